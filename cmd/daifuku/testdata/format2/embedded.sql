--
-- PostgreSQL database dump
--


-- Dumped from database version 15.18 (Debian 15.18-0+deb12u1)
-- Dumped by pg_dump version 15.18 (Debian 15.18-0+deb12u1)

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

--
-- Name: daifuku; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA daifuku;


--
-- Name: daifuku_meta; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA daifuku_meta;


--
-- Name: masked; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA masked;


--
-- Name: ops; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA ops;


--
-- Name: report; Type: SCHEMA; Schema: -; Owner: -
--

CREATE SCHEMA report;


--
-- Name: approve_job(uuid); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.approve_job(job uuid) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
BEGIN
    PERFORM daifuku.decide_job($1, true, NULL);
    UPDATE daifuku.queue SET due_at = 'epoch', run_at = now() WHERE id = $1;
END $_$;


--
-- Name: FUNCTION approve_job(job uuid); Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON FUNCTION daifuku.approve_job(job uuid) IS 'Starts a job that is awaiting approval. Another login than the one that asked must call it.';


--
-- Name: as_bool(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_bool(v jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (jsonb_typeof(v) = 'boolean'::text) THEN (v)::boolean ELSE NULL::boolean END;


--
-- Name: as_text(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_text(v jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (jsonb_typeof(v) = 'string'::text) THEN (v #>> '{}'::text[]) ELSE NULL::text END;


--
-- Name: parse_bytes(text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.parse_bytes(s text) RETURNS bytea
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
    AS $_$
BEGIN
    RETURN CASE WHEN length(s) % 4 = 0 AND s ~ '^[A-Za-z0-9+/]*={0,2}$' THEN decode(s, 'base64') END;
END $_$;


--
-- Name: as_bytes(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_bytes(v jsonb) RETURNS bytea
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN daifuku.parse_bytes(daifuku.as_text(v));


--
-- Name: parse_date(text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.parse_date(s text) RETURNS date
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
    AS $_$
DECLARE
    found_day date;
BEGIN
    IF s !~ '^[0-9]{4}-(0[1-9]|1[0-2])-[0-3][0-9]$' OR s LIKE '0000%' THEN
        RETURN NULL;
    END IF;
    found_day := make_date(left(s, 4)::int, substr(s, 6, 2)::int, 1) + (right(s, 2)::int - 1);
    RETURN CASE WHEN date_part('day', found_day) = right(s, 2)::int THEN found_day END;
END $_$;


--
-- Name: as_date(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_date(v jsonb) RETURNS date
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN daifuku.parse_date((v #>> '{}'::text[]));


--
-- Name: parse_decimal(text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.parse_decimal(s text) RETURNS numeric
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
    AS $_$
BEGIN
    RETURN CASE WHEN length(s) <= 2000 AND s ~ '^-?[0-9]+([.][0-9]+)?([eE][+-]?[0-9]{1,4})?$' THEN s::numeric END;
END $_$;


--
-- Name: as_decimal(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_decimal(v jsonb) RETURNS numeric
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE jsonb_typeof(v) WHEN 'number'::text THEN (v)::numeric WHEN 'string'::text THEN daifuku.parse_decimal((v #>> '{}'::text[])) ELSE NULL::numeric END;


--
-- Name: fit_float(numeric); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.fit_float(n numeric) RETURNS double precision
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
    AS $$
BEGIN
    RETURN CASE WHEN abs(n) < 2.5e-324 THEN 0 WHEN abs(n) < 1.797693134862315807e308 THEN n::double precision END;
END $$;


--
-- Name: as_float(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_float(v jsonb) RETURNS double precision
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN daifuku.fit_float(daifuku.as_decimal(v));


--
-- Name: fit_int(numeric); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.fit_int(n numeric) RETURNS bigint
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
    AS $$
BEGIN
    RETURN CASE WHEN n = trunc(n) AND n BETWEEN -9223372036854775808 AND 9223372036854775807 THEN n::bigint END;
END $$;


--
-- Name: as_int(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_int(v jsonb) RETURNS bigint
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN daifuku.fit_int(daifuku.as_decimal(v));


--
-- Name: as_json(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_json(v jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN NULLIF(v, 'null'::jsonb);


--
-- Name: as_list(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_list(v jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (jsonb_typeof(v) = 'array'::text) THEN v ELSE NULL::jsonb END;


--
-- Name: as_object(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_object(v jsonb) RETURNS jsonb
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN (jsonb_typeof(v) = 'object'::text) THEN v ELSE NULL::jsonb END;


--
-- Name: as_short_text(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_short_text(v jsonb) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN CASE WHEN ((jsonb_typeof(v) = 'string'::text) AND (octet_length((v #>> '{}'::text[])) <= 1024)) THEN (v #>> '{}'::text[]) ELSE NULL::text END;


--
-- Name: parse_time(date, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.parse_time(on_day date, s text) RETURNS timestamp with time zone
    LANGUAGE plpgsql IMMUTABLE STRICT PARALLEL SAFE
    AS $_$
DECLARE
    zone text := CASE WHEN s LIKE '%Z' THEN 'Z' ELSE right(s, 6) END;
    utc timestamp;
BEGIN
    IF s !~ '^T([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]([.][0-9]+)?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$' THEN
        RETURN NULL;
    END IF;
    utc := on_day + substr(left(s, -length(zone)), 2, 15)::time - CASE zone WHEN 'Z' THEN '0' ELSE zone::interval END;
    RETURN CASE WHEN utc >= '0001-01-01' AND utc < '10000-01-01' THEN utc AT TIME ZONE 'UTC' END;
END $_$;


--
-- Name: as_time(jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.as_time(v jsonb) RETURNS timestamp with time zone
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN daifuku.parse_time(daifuku.parse_date("left"((v #>> '{}'::text[]), 10)), substr((v #>> '{}'::text[]), 11));


--
-- Name: asked(uuid, text, jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.asked(of_job uuid, of_kind text, moves jsonb) RETURNS TABLE(key text, group_key text, parent_key text, seq bigint, old jsonb, doc jsonb)
    LANGUAGE sql STABLE
    AS $_$
    SELECT q.key, q.group_key, regexp_replace(q.key, '/?[^/]+/[^/]+$', ''), live.seq, live.doc,
        CASE q.op WHEN 'patch' THEN daifuku.merge_patch(live.doc, daifuku.renamed(q.doc, moves)) ELSE daifuku.renamed(q.doc, moves) END
    FROM daifuku.request_log q
    LEFT JOIN LATERAL (SELECT seq, daifuku.renamed(doc, moves) AS doc FROM daifuku.live_revisions(ARRAY[q.key]) OFFSET 0) live ON true
    WHERE q.job = of_job AND q.state = 'pending' AND q.op <> 'undo' AND split_part(q.key, '/', -2) = of_kind AND (q.op = 'add') = (live.doc IS NULL)
$_$;


SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: request_log; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.request_log (
    job uuid NOT NULL,
    group_key text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    place integer NOT NULL,
    op text NOT NULL,
    expected_rev bigint,
    of_rev bigint,
    doc jsonb,
    reason text,
    state text DEFAULT 'pending'::text NOT NULL,
    refusal text,
    commit_no bigint,
    ordinal bigint
)
WITH (fillfactor='80');


--
-- Name: asked_op(uuid, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.asked_op(of_job uuid, of_key text) RETURNS text
    LANGUAGE sql STABLE
    RETURN (SELECT request_log.op FROM daifuku.request_log WHERE ((request_log.job = asked_op.of_job) AND (request_log.key = asked_op.of_key) AND (request_log.group_key = ((split_part(asked_op.of_key, '/'::text, 1) || '/'::text) || split_part(asked_op.of_key, '/'::text, 2)))));


--
-- Name: begin_job(text, uuid); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.begin_job(reason text, undoes uuid) RETURNS uuid
    LANGUAGE plpgsql
    AS $$
DECLARE
    id uuid;
BEGIN
    INSERT INTO daifuku.job_log (actor, reason, undoes) VALUES (daifuku.caller(), reason, undoes) RETURNING job INTO id;
    RAISE NOTICE 'job % starts when this transaction commits; until then daifuku.dry_run() shows what the schema would refuse, and afterwards daifuku.jobs its progress', id;
    RETURN id;
END $$;


--
-- Name: caller(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.caller() RETURNS text
    LANGUAGE sql STABLE
    RETURN COALESCE(CASE WHEN has_table_privilege(SESSION_USER, 'daifuku.decision_log'::text, 'INSERT'::text) THEN NULLIF(current_setting('daifuku.visitor'::text, true), ''::text) ELSE NULL::text END, ('sql:'::text || (SESSION_USER)::text));


--
-- Name: last_position; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.last_position (
    only_row boolean DEFAULT true NOT NULL,
    "position" bigint NOT NULL,
    complete_through timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    late_at timestamp with time zone,
    CONSTRAINT last_position_only_row_check CHECK (only_row)
);


--
-- Name: complete_through(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.complete_through() RETURNS timestamp with time zone
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN (SELECT last_position.complete_through FROM daifuku.last_position);


--
-- Name: FUNCTION complete_through(); Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON FUNCTION daifuku.complete_through() IS 'The time up to which as-of answers are final.';


--
-- Name: count_request(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.count_request() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    most bigint := (SELECT over_rows FROM daifuku.job_policy FOR SHARE);
BEGIN
    IF most IS NULL THEN
        RETURN NEW;
    ELSIF NEW.expected_rev IS NOT NULL AND (SELECT true FROM daifuku.change_log WHERE key = NEW.key AND rev = NEW.expected_rev AND digest IS NOT NULL) IS NULL THEN
        RAISE EXCEPTION 'the warehouse has no revision % of %, so an approver could not see what would change', NEW.expected_rev, NEW.key
            USING ERRCODE = 'no_data_found';
    ELSIF NOT (SELECT needs_approval FROM daifuku.job_log WHERE job = NEW.job) THEN
        NEW.ordinal := 1 + coalesce((SELECT ordinal FROM daifuku.request_log WHERE job = NEW.job AND ordinal IS NOT NULL ORDER BY ordinal DESC LIMIT 1), 0);
        IF NEW.ordinal > most THEN
            UPDATE daifuku.job_log SET needs_approval = true WHERE job = NEW.job;
            UPDATE daifuku.queue SET due_at = 'infinity' WHERE id = NEW.job;
            RAISE NOTICE 'job % needs approval by another login before it starts', NEW.job;
        END IF;
    END IF;
    RETURN NEW;
END $$;


--
-- Name: current_job(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.current_job() RETURNS uuid
    LANGUAGE sql
    AS $$
    SELECT job FROM daifuku.job_log WHERE requested_at = now() AND xid = pg_current_xact_id_if_assigned()
$$;


--
-- Name: decide_job(uuid, boolean, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.decide_job(chosen uuid, approves boolean, why text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
    asked daifuku.job_log;
BEGIN
    SELECT * INTO asked FROM daifuku.job_log WHERE job = chosen FOR UPDATE;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'there is no job %', chosen USING ERRCODE = 'no_data_found';
    ELSIF NOT asked.needs_approval OR EXISTS (SELECT FROM daifuku.decision_log WHERE job = chosen) THEN
        RAISE EXCEPTION 'job % is not awaiting approval', chosen USING ERRCODE = 'object_not_in_prerequisite_state';
    ELSIF regexp_replace(daifuku.caller(), '^sql:', '') = regexp_replace(asked.actor, '^sql:', '') THEN
        RAISE EXCEPTION '% asked for job %, so another login must decide on it', regexp_replace(asked.actor, '^sql:', ''), chosen USING ERRCODE = 'insufficient_privilege';
    END IF;
    INSERT INTO daifuku.decision_log (job, approved, actor, reason) VALUES (chosen, approves, daifuku.caller(), why);
END $$;


--
-- Name: diff(jsonb, jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.diff(old_doc jsonb, new_doc jsonb) RETURNS TABLE(path text, old_value jsonb, new_value jsonb)
    LANGUAGE sql IMMUTABLE ROWS 4 PARALLEL SAFE
    SET jit TO 'off'
    AS $_$
    WITH RECURSIVE walk (path, steps, was, becomes, opens) AS (
        SELECT '', ARRAY[]::text[] COLLATE "C", old_doc #> '{}', new_doc #> '{}', 'object'
        UNION ALL
        SELECT part.path, walk.steps || part.step, part.was, part.becomes,
            CASE WHEN coalesce(jsonb_typeof(part.was) = jsonb_typeof(part.becomes), coalesce(part.was, part.becomes) NOT IN ('{}', '[]'))
                THEN jsonb_typeof(coalesce(part.was, part.becomes)) ELSE 'neither' END
        FROM walk, LATERAL (
            SELECT concat(nullif(walk.path, '') || '.', CASE WHEN key ~ '^$|[].["]' THEN to_jsonb(key)::text ELSE key END), key, a.value, b.value
            FROM jsonb_each(CASE walk.opens WHEN 'object' THEN walk.was END) a
            FULL JOIN jsonb_each(CASE walk.opens WHEN 'object' THEN walk.becomes END) b USING (key)
            UNION ALL
            SELECT walk.path || '[' || n - 1 || ']', lpad(n::text, 7, '0'), a, b
            FROM ROWS FROM (jsonb_array_elements(CASE walk.opens WHEN 'array' THEN walk.was END),
                jsonb_array_elements(CASE walk.opens WHEN 'array' THEN walk.becomes END)) WITH ORDINALITY AS items (a, b, n)
        ) part (path, step, was, becomes)
        WHERE walk.opens IN ('object', 'array') AND part.was::text IS DISTINCT FROM part.becomes::text
    )
    SELECT path, was, becomes FROM walk WHERE opens NOT IN ('object', 'array') ORDER BY steps
$_$;


--
-- Name: dry_run(uuid); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.dry_run(job uuid DEFAULT daifuku.current_job()) RETURNS TABLE(key text, path text, problem text, line text)
    LANGUAGE plpgsql
    SET jit TO 'off'
    AS $_$
#variable_conflict use_column
DECLARE kinds text[] := ARRAY(SELECT DISTINCT split_part(key, '/', -2) FROM daifuku.request_log WHERE job = $1);
BEGIN
IF 'Shop' = ANY (kinds) THEN RETURN QUERY WITH r AS MATERIALIZED (SELECT * FROM daifuku.asked($1, 'Shop', '[]'))
SELECT r.key, v.path, v.problem, v.line FROM r,
	LATERAL unnest(ARRAY['',
		''], ARRAY['its key must look like Shop/ID',
		'cannot be deleted while a live Invoice needs it'], ARRAY['',
		'needs parent'], ARRAY[r.doc IS NOT NULL AND r.key || '/' !~ '^Shop/[^/]+/$',
		r.doc IS NULL AND EXISTS (SELECT FROM report."invoice" x WHERE x._parent_key = r.key AND daifuku.will_live($1, x._key))]) v (path, problem, line, fails) WHERE v.fails
UNION ALL SELECT r.key, v.path, v.problem, v.line FROM (SELECT * FROM r WHERE doc IS NOT NULL) r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d,
	LATERAL unnest(ARRAY['',
		'name',
		'till'], ARRAY['has a field that is not in the schema',
		'does not fit',
		'does not fit'], ARRAY['',
		'name: string',
		'till: decimal scale(2) = 0'], ARRAY[EXISTS (SELECT FROM jsonb_each(daifuku.as_object(d.doc) - 'name' - 'till') m WHERE m.value IS DISTINCT FROM r.old -> m.key),
		d.doc -> 'name' IS DISTINCT FROM r.old -> 'name' AND d.doc -> 'name' <> 'null' AND (daifuku.as_text(d.doc -> 'name') IS NOT NULL) IS NOT TRUE,
		d.doc -> 'till' IS DISTINCT FROM r.old -> 'till' AND d.doc -> 'till' <> 'null' AND (daifuku.as_decimal(d.doc -> 'till') IS NOT NULL AND min_scale(daifuku.as_decimal(d.doc -> 'till')) <= 2) IS NOT TRUE]) v (path, problem, line, fails) WHERE v.fails;
END IF;
IF 'Customer' = ANY (kinds) THEN RETURN QUERY WITH r AS MATERIALIZED (SELECT * FROM daifuku.asked($1, 'Customer', '[]'))
SELECT r.key, v.path, v.problem, v.line FROM r,
	LATERAL unnest(ARRAY['',
		''], ARRAY['its key must look like Shop/ID/Customer/ID',
		'cannot be deleted while a live Invoice needs it'], ARRAY['',
		'customer: ref(Customer) exists'], ARRAY[r.doc IS NOT NULL AND r.key || '/' !~ '^Shop/[^/]+/Customer/[^/]+/$',
		r.doc IS NULL AND EXISTS (SELECT FROM report."invoice" x WHERE x."customer" = r.key AND daifuku.asked_op($1, x._key) IS NULL)]) v (path, problem, line, fails) WHERE v.fails
UNION ALL SELECT r.key, v.path, v.problem, v.line FROM (SELECT * FROM r WHERE doc IS NOT NULL) r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d,
	LATERAL unnest(ARRAY['',
		'email',
		'contacts'], ARRAY['has a field that is not in the schema',
		'does not fit',
		'does not fit'], ARRAY['',
		'email: string personal',
		'contacts: []'], ARRAY[EXISTS (SELECT FROM jsonb_each(daifuku.as_object(d.doc) - 'email' - 'contacts') m WHERE m.value IS DISTINCT FROM r.old -> m.key),
		d.doc -> 'email' IS DISTINCT FROM r.old -> 'email' AND d.doc -> 'email' <> 'null' AND (daifuku.as_text(d.doc -> 'email') IS NOT NULL) IS NOT TRUE,
		d.doc -> 'contacts' IS DISTINCT FROM r.old -> 'contacts' AND d.doc -> 'contacts' <> 'null' AND (daifuku.as_list(d.doc -> 'contacts') IS NOT NULL) IS NOT TRUE]) v (path, problem, line, fails) WHERE v.fails
UNION ALL SELECT r.key, v.path, v.problem, v.line FROM (SELECT * FROM r WHERE r.doc -> 'contacts' IS DISTINCT FROM r.old -> 'contacts') r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d,
	LATERAL jsonb_array_elements(daifuku.as_list(d.doc -> 'contacts')) WITH ORDINALITY item1 (value, n),
	LATERAL unnest(ARRAY['contacts' || '[' || item1.n - 1 || ']',
		'contacts' || '[' || item1.n - 1 || ']',
		'contacts' || '[' || item1.n - 1 || ']' || '.phone',
		'contacts' || '[' || item1.n - 1 || ']' || '.role'], ARRAY['does not fit',
		'has a field that is not in the schema',
		'does not fit',
		'does not fit'], ARRAY['contacts: ',
		'contacts: ',
		'phone: string personal',
		'role: string'], ARRAY[item1.value IS DISTINCT FROM NULL::jsonb AND (daifuku.as_object(item1.value) IS NOT NULL) IS NOT TRUE,
		EXISTS (SELECT FROM jsonb_each(daifuku.as_object(item1.value) - 'phone' - 'role') m WHERE m.value IS DISTINCT FROM NULL::jsonb -> m.key),
		item1.value -> 'phone' IS DISTINCT FROM NULL::jsonb AND item1.value -> 'phone' <> 'null' AND (daifuku.as_text(item1.value -> 'phone') IS NOT NULL) IS NOT TRUE,
		item1.value -> 'role' IS DISTINCT FROM NULL::jsonb AND item1.value -> 'role' <> 'null' AND (daifuku.as_text(item1.value -> 'role') IS NOT NULL) IS NOT TRUE]) v (path, problem, line, fails) WHERE v.fails
UNION ALL SELECT key, '', 'another record has the same value', 'unique(email nocase) in Shop' FROM (
	SELECT key, asks, count(*) OVER (PARTITION BY (string_to_array(r.key, '/'))[:2], lower(daifuku.as_text(r.doc -> 'email'))) AS holders FROM (
		SELECT key, doc, (false OR daifuku.as_text(r.doc -> 'email') IS DISTINCT FROM daifuku.as_text(r.old -> 'email')) AS asks FROM r
		UNION ALL SELECT key, doc, false FROM daifuku.records held
		WHERE kind = 'Customer' AND NOT EXISTS (SELECT FROM r WHERE r.key = held.key) AND EXISTS (SELECT FROM r WHERE (false OR daifuku.as_text(r.doc -> 'email') IS DISTINCT FROM daifuku.as_text(r.old -> 'email')))
	) r WHERE ROW((string_to_array(r.key, '/'))[:2], lower(daifuku.as_text(r.doc -> 'email'))) IS NOT NULL) counted WHERE asks AND holders > 1;
END IF;
IF 'Invoice' = ANY (kinds) THEN RETURN QUERY WITH r AS MATERIALIZED (SELECT * FROM daifuku.asked($1, 'Invoice', '[[["sum"],["total"]]]'))
SELECT r.key, v.path, v.problem, v.line FROM r,
	LATERAL unnest(ARRAY['',
		'number',
		'',
		'',
		'',
		''], ARRAY['its key must look like Shop/ID/Invoice/ID',
		'is the ledger''s to give',
		'does not pass',
		'cannot change so',
		'cannot be deleted, or go back to meeting the condition',
		'its parent is not live'], ARRAY['',
		'number: int serial(1001)',
		'check(paid <= total)',
		'frozen(total) unless status = draft',
		'keep unless status = draft',
		'needs parent'], ARRAY[r.doc IS NOT NULL AND r.key || '/' !~ '^Shop/[^/]+/Invoice/[^/]+/$',
		nullif(daifuku.as_int(r.doc -> 'number'), 0) <> coalesce(daifuku.as_int(r.old -> 'number'), 1000 + r.seq),
		NOT (daifuku.as_decimal(coalesce(nullif(r.doc -> 'paid', 'null'), CASE WHEN jsonb_typeof(r.doc) = 'object' THEN '0'::jsonb END)) <= daifuku.as_decimal(coalesce(nullif(r.doc -> 'total', 'null'), nullif(r.doc -> 'sum', 'null')))) AND (r.old IS NULL OR (false OR daifuku.as_decimal(coalesce(nullif(r.doc -> 'paid', 'null'), CASE WHEN jsonb_typeof(r.doc) = 'object' THEN '0'::jsonb END)) IS DISTINCT FROM daifuku.as_decimal(coalesce(nullif(r.old -> 'paid', 'null'), CASE WHEN jsonb_typeof(r.old) = 'object' THEN '0'::jsonb END)) OR daifuku.as_decimal(coalesce(nullif(r.doc -> 'total', 'null'), nullif(r.doc -> 'sum', 'null'))) IS DISTINCT FROM daifuku.as_decimal(coalesce(nullif(r.old -> 'total', 'null'), nullif(r.old -> 'sum', 'null'))))),
		r.old IS NOT NULL AND (daifuku.as_short_text(coalesce(nullif(r.old -> 'status', 'null'), CASE WHEN jsonb_typeof(r.old) = 'object' THEN '"draft"'::jsonb END)) = daifuku.as_short_text('"draft"'::jsonb)) IS NOT TRUE AND r.doc IS NOT NULL AND ((daifuku.as_short_text(coalesce(nullif(r.doc -> 'status', 'null'), CASE WHEN jsonb_typeof(r.doc) = 'object' THEN '"draft"'::jsonb END)) = daifuku.as_short_text('"draft"'::jsonb)) OR (false OR daifuku.as_decimal(coalesce(nullif(r.doc -> 'total', 'null'), nullif(r.doc -> 'sum', 'null'))) IS DISTINCT FROM daifuku.as_decimal(coalesce(nullif(r.old -> 'total', 'null'), nullif(r.old -> 'sum', 'null'))))),
		r.old IS NOT NULL AND (daifuku.as_short_text(coalesce(nullif(r.old -> 'status', 'null'), CASE WHEN jsonb_typeof(r.old) = 'object' THEN '"draft"'::jsonb END)) = daifuku.as_short_text('"draft"'::jsonb)) IS NOT TRUE AND (r.doc IS NULL OR (daifuku.as_short_text(coalesce(nullif(r.doc -> 'status', 'null'), CASE WHEN jsonb_typeof(r.doc) = 'object' THEN '"draft"'::jsonb END)) = daifuku.as_short_text('"draft"'::jsonb))),
		r.doc IS NOT NULL AND NOT daifuku.will_live($1, r.parent_key)]) v (path, problem, line, fails) WHERE v.fails
UNION ALL SELECT r.key, v.path, v.problem, v.line FROM (SELECT * FROM r WHERE doc IS NOT NULL) r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d,
	LATERAL unnest(ARRAY['',
		'number',
		'status',
		'total',
		'total',
		'paid',
		'customer',
		'customer',
		'note'], ARRAY['has a field that is not in the schema',
		'does not fit',
		'does not fit',
		'is required',
		'does not fit',
		'does not fit',
		'does not fit',
		'is not a live record of this group',
		'does not fit'], ARRAY['',
		'number: int serial(1001)',
		'status: enum(draft, issued) = draft',
		'total: decimal! was sum',
		'total: decimal! was sum',
		'paid: decimal = 0',
		'customer: ref(Customer) exists',
		'customer: ref(Customer) exists',
		'note: string nocolumn'], ARRAY[EXISTS (SELECT FROM jsonb_each(daifuku.as_object(d.doc) - 'number' - 'status' - 'total' - 'sum' - 'paid' - 'customer' - 'note') m WHERE m.value IS DISTINCT FROM r.old -> m.key),
		d.doc -> 'number' IS DISTINCT FROM r.old -> 'number' AND d.doc -> 'number' <> 'null' AND (daifuku.as_int(d.doc -> 'number') IS NOT NULL) IS NOT TRUE,
		d.doc -> 'status' IS DISTINCT FROM r.old -> 'status' AND d.doc -> 'status' <> 'null' AND (daifuku.as_short_text(d.doc -> 'status') IS NOT NULL AND '["draft","issued"]'::jsonb ? daifuku.as_short_text(d.doc -> 'status')) IS NOT TRUE,
		jsonb_typeof(d.doc) = 'object' AND coalesce(coalesce(nullif(d.doc -> 'total', 'null'), nullif(d.doc -> 'sum', 'null')), 'null') = 'null',
		coalesce(nullif(d.doc -> 'total', 'null'), nullif(d.doc -> 'sum', 'null')) IS DISTINCT FROM coalesce(nullif(r.old -> 'total', 'null'), nullif(r.old -> 'sum', 'null')) AND coalesce(nullif(d.doc -> 'total', 'null'), nullif(d.doc -> 'sum', 'null')) <> 'null' AND (daifuku.as_decimal(coalesce(nullif(d.doc -> 'total', 'null'), nullif(d.doc -> 'sum', 'null'))) IS NOT NULL) IS NOT TRUE,
		d.doc -> 'paid' IS DISTINCT FROM r.old -> 'paid' AND d.doc -> 'paid' <> 'null' AND (daifuku.as_decimal(d.doc -> 'paid') IS NOT NULL) IS NOT TRUE,
		d.doc -> 'customer' IS DISTINCT FROM r.old -> 'customer' AND d.doc -> 'customer' <> 'null' AND (daifuku.as_short_text(d.doc -> 'customer') COLLATE "C" IS NOT NULL AND daifuku.as_short_text(d.doc -> 'customer') COLLATE "C" || '/' ~ '^Shop/[^/]+/Customer/[^/]+/$') IS NOT TRUE,
		d.doc -> 'customer' IS DISTINCT FROM r.old -> 'customer' AND d.doc -> 'customer' <> 'null' AND NOT (starts_with(daifuku.as_short_text(d.doc -> 'customer') COLLATE "C" || '/', r.group_key || '/') AND daifuku.will_live($1, daifuku.as_short_text(d.doc -> 'customer') COLLATE "C")),
		d.doc -> 'note' IS DISTINCT FROM r.old -> 'note' AND d.doc -> 'note' <> 'null' AND (daifuku.as_text(d.doc -> 'note') IS NOT NULL) IS NOT TRUE]) v (path, problem, line, fails) WHERE v.fails;
END IF;
IF 'Seat' = ANY (kinds) THEN RETURN QUERY WITH r AS MATERIALIZED (SELECT * FROM daifuku.asked($1, 'Seat', '[]'))
SELECT r.key, v.path, v.problem, v.line FROM r,
	LATERAL unnest(ARRAY[''], ARRAY['its key must look like Shop/ID/Seat/ID'], ARRAY[''], ARRAY[r.doc IS NOT NULL AND r.key || '/' !~ '^Shop/[^/]+/Seat/[^/]+/$']) v (path, problem, line, fails) WHERE v.fails
UNION ALL SELECT r.key, v.path, v.problem, v.line FROM (SELECT * FROM r WHERE doc IS NOT NULL) r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d,
	LATERAL unnest(ARRAY[''], ARRAY['has a field that is not in the schema'], ARRAY[''], ARRAY[EXISTS (SELECT FROM jsonb_each(daifuku.as_object(d.doc)) m WHERE m.value IS DISTINCT FROM r.old -> m.key)]) v (path, problem, line, fails) WHERE v.fails;
END IF;
IF 'Tag' = ANY (kinds) THEN RETURN QUERY WITH r AS MATERIALIZED (SELECT * FROM daifuku.asked($1, 'Tag', '[]'))
SELECT r.key, v.path, v.problem, v.line FROM r,
	LATERAL unnest(ARRAY[''], ARRAY['its key must look like Tag/ID'], ARRAY[''], ARRAY[r.doc IS NOT NULL AND r.key || '/' !~ '^Tag/[^/]+/$']) v (path, problem, line, fails) WHERE v.fails
UNION ALL SELECT r.key, v.path, v.problem, v.line FROM (SELECT * FROM r WHERE doc IS NOT NULL) r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d,
	LATERAL unnest(ARRAY['',
		'label'], ARRAY['has a field that is not in the schema',
		'does not fit'], ARRAY['',
		'label: string'], ARRAY[EXISTS (SELECT FROM jsonb_each(daifuku.as_object(d.doc) - 'label') m WHERE m.value IS DISTINCT FROM r.old -> m.key),
		d.doc -> 'label' IS DISTINCT FROM r.old -> 'label' AND d.doc -> 'label' <> 'null' AND (daifuku.as_text(d.doc -> 'label') IS NOT NULL) IS NOT TRUE]) v (path, problem, line, fails) WHERE v.fails
UNION ALL SELECT key, '', 'another record has the same value', 'unique(label)' FROM (
	SELECT key, asks, count(*) OVER (PARTITION BY true, daifuku.as_text(r.doc -> 'label')) AS holders FROM (
		SELECT key, doc, (false OR daifuku.as_text(r.doc -> 'label') IS DISTINCT FROM daifuku.as_text(r.old -> 'label')) AS asks FROM r
		UNION ALL SELECT key, doc, false FROM daifuku.records held
		WHERE kind = 'Tag' AND NOT EXISTS (SELECT FROM r WHERE r.key = held.key) AND EXISTS (SELECT FROM r WHERE (false OR daifuku.as_text(r.doc -> 'label') IS DISTINCT FROM daifuku.as_text(r.old -> 'label')))
	) r WHERE ROW(true, daifuku.as_text(r.doc -> 'label')) IS NOT NULL) counted WHERE asks AND holders > 1;
END IF;
RETURN QUERY SELECT key COLLATE "default", '', 'the schema has no such kind', '' FROM daifuku.request_log
WHERE job = $1 AND op <> 'delete' AND split_part(key, '/', -2) NOT IN ('Shop', 'Customer', 'Invoice', 'Seat', 'Tag');
END
$_$;


--
-- Name: FUNCTION dry_run(job uuid); Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON FUNCTION daifuku.dry_run(job uuid) IS 'What the schema would refuse of the changes that this transaction has asked for.';


--
-- Name: reach(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.reach() RETURNS text[]
    LANGUAGE plpgsql STABLE SECURITY DEFINER PARALLEL SAFE
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $$
BEGIN
    RETURN (WITH limits AS (
            SELECT who.is_login, coalesce((
                SELECT array_agg(path || '/') FROM daifuku.grant_log g JOIN pg_roles r ON r.rolname = g.role::name, unnest(g.under) path
                WHERE pg_has_role(who.name, r.oid, 'MEMBER') AND NOT pg_has_role(who.name, current_user, 'MEMBER')
                    AND NOT EXISTS (SELECT FROM daifuku.grant_log later WHERE later.role = g.role AND later.number > g.number)), '{""}') AS prefixes
            FROM (VALUES (true, session_user), (false, coalesce(nullif(current_setting('role'), 'none')::name, session_user))) who (is_login, name))
        SELECT ARRAY(SELECT DISTINCT CASE WHEN starts_with(a, b) THEN a ELSE b END
            FROM limits login, limits assumed, unnest(login.prefixes) a, unnest(assumed.prefixes) b
            WHERE login.is_login AND NOT assumed.is_login AND (starts_with(a, b) OR starts_with(b, a))));
END $$;


--
-- Name: reaches(text, text[]); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.reaches(key text, prefixes text[]) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (NULLIF(((key || '/'::text) ^@ ANY (prefixes)), false) IS NOT NULL);


--
-- Name: change_log; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.change_log (
    commit_no bigint NOT NULL,
    committed_at timestamp with time zone NOT NULL,
    rev bigint NOT NULL,
    seq bigint,
    change_index integer NOT NULL,
    group_key text NOT NULL COLLATE pg_catalog."C",
    key text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    id text NOT NULL COLLATE pg_catalog."C",
    parent_key text COLLATE pg_catalog."C",
    op text NOT NULL,
    digest bytea,
    salt bytea,
    doc jsonb,
    salts jsonb
);


--
-- Name: commit_log; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.commit_log (
    group_key text NOT NULL COLLATE pg_catalog."C",
    commit_no bigint NOT NULL,
    committed_at timestamp with time zone NOT NULL,
    actor text,
    on_behalf_of text,
    reason text,
    correlation_id text,
    extra jsonb,
    commit_id uuid NOT NULL,
    prev_hash bytea NOT NULL,
    hash bytea NOT NULL,
    batch_id uuid NOT NULL
);


--
-- Name: redactions; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.redactions WITH (security_barrier='true') AS
 SELECT whole.key,
    whole.rev,
    whole.group_key,
    whole.commit_no,
    whole.committed_at,
    whole.fields
   FROM ( SELECT x.key,
            x.rev,
            x.group_key,
            x.commit_no,
            x.committed_at,
            ARRAY( SELECT jsonb_array_elements_text((((c.extra ->> 'personal'::text))::jsonb -> x.kind)) AS jsonb_array_elements_text
                   FROM daifuku.commit_log c
                  WHERE ((c.group_key = x.group_key) AND (c.commit_no = x.commit_no))) AS fields
           FROM daifuku.change_log x
          WHERE (x.op = 'redact'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW redactions; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.redactions IS 'One row a key whose personal fields were erased, with the paths that the revisions before rev have lost.';


--
-- Name: erased_fields(text, bigint); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.erased_fields(of_key text, of_rev bigint) RETURNS text[]
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN ARRAY(SELECT DISTINCT unnest(redactions.fields) AS unnest FROM daifuku.redactions WHERE ((redactions.key = erased_fields.of_key) AND (redactions.rev > erased_fields.of_rev)));


--
-- Name: erased_requests(text, boolean); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.erased_requests(path text, subtree boolean) RETURNS SETOF daifuku.request_log
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT * FROM daifuku.request_log r
    WHERE r.key >= path AND r.key < path || '0' AND (r.key = path OR subtree AND r.key > path || '/')
        AND r.doc IS NOT NULL AND daifuku.request_is_erased(r)
$$;


--
-- Name: task_log; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.task_log (
    task uuid DEFAULT gen_random_uuid() NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    run integer NOT NULL,
    collection text NOT NULL COLLATE pg_catalog."C",
    params text NOT NULL,
    actor text NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: erased_tasks(text, bigint); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.erased_tasks(of_group text, of_commit bigint) RETURNS SETOF daifuku.task_log
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
    SELECT * FROM daifuku.task_log WHERE params ~ '^patch [0-9a-f]{64}$' AND collection IN (
        SELECT concat(parent_key || '/', kind) FROM daifuku.change_log WHERE group_key = of_group AND commit_no = of_commit AND op IN ('erase', 'redact'))
$_$;


--
-- Name: batch_log; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.batch_log (
    "position" bigint NOT NULL,
    batch_id uuid NOT NULL,
    replicated_at timestamp with time zone NOT NULL,
    complete_through timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    format integer
);


--
-- Name: document_changes; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.document_changes WITH (security_barrier='true') AS
 SELECT whole.key,
    whole.kind,
    whole.rev,
    whole.op,
    whole.change_index,
    whole.group_key,
    whole.commit_no,
    whole.committed_at,
    whole.actor,
    whole.on_behalf_of,
    whole.reason,
    whole.correlation_id,
    whole.hash,
    whole."position",
    whole.replicated_at,
    whole.old_doc,
    whole.new_doc,
    whole.transaction_id,
    whole.imported_at,
    whole.approved_by
   FROM ( SELECT x.key,
            x.kind,
            x.rev,
            x.op,
            x.change_index,
            c.group_key,
            c.commit_no,
            c.committed_at,
            c.actor,
            c.on_behalf_of,
            c.reason,
            c.correlation_id,
            c.hash,
            b."position",
            b.replicated_at,
            ( SELECT was.doc
                   FROM daifuku.change_log was
                  WHERE ((was.key = x.key) AND (was.rev = (x.rev - ((x.digest IS NOT NULL))::integer)) AND (was.digest IS NOT NULL) AND ((x.op = 'delete'::text) OR (NOT (EXISTS ( SELECT
                           FROM daifuku.change_log d
                          WHERE ((d.key = was.key) AND (d.rev = was.rev) AND (d.digest IS NULL)))))))) AS old_doc,
            x.doc AS new_doc,
            ((c.extra ->> 'transaction'::text))::uuid AS transaction_id,
            ((c.extra ->> 'imported_at'::text))::timestamp with time zone AS imported_at,
            (c.extra ->> 'approved_by'::text) AS approved_by
           FROM ((daifuku.change_log x
             JOIN daifuku.commit_log c USING (group_key, commit_no))
             LEFT JOIN daifuku.batch_log b USING (batch_id))
          WHERE (((x.digest IS NOT NULL) OR (x.digest IS NULL)) AND (x.kind <> '~note'::text))) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW document_changes; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.document_changes IS 'changes, with the document before and after each.';


--
-- Name: feed(bigint, integer); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.feed(after bigint, batches integer DEFAULT 100) RETURNS SETOF daifuku.document_changes
    LANGUAGE sql STABLE
    SET jit TO 'off'
    AS $$
    SELECT c.* FROM (
        SELECT position FROM daifuku.batch_log b WHERE position > after AND (
            SELECT true FROM daifuku.commit_log c JOIN daifuku.change_log x USING (group_key, commit_no)
            WHERE c.batch_id = b.batch_id AND x.kind <> '~note' LIMIT 1)
        ORDER BY position LIMIT batches
    ) b, LATERAL (SELECT * FROM daifuku.document_changes WHERE position = b.position OFFSET 0) c
    ORDER BY c.position, c.group_key, c.commit_no, c.change_index
$$;


--
-- Name: FUNCTION feed(after bigint, batches integer); Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON FUNCTION daifuku.feed(after bigint, batches integer) IS 'The changes of the next batches after a position. None ever appears at or below a position later.';


--
-- Name: guard(text[]); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.guard(typed text[] DEFAULT NULL::text[]) RETURNS void
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
DECLARE
    relation regclass;
    c record;
    target text;
BEGIN
    IF NOT EXISTS (SELECT FROM daifuku.grant_log) THEN
        RETURN;
    END IF;
    -- An array, since a table cannot be altered while a query has it open.
    FOREACH relation IN ARRAY ARRAY(SELECT oid FROM daifuku.unguarded(typed) ORDER BY oid) LOOP
        SELECT relname, relkind, relrowsecurity INTO c FROM pg_class WHERE oid = relation;
        IF c.relkind = 'v' THEN
            EXECUTE format($$CREATE OR REPLACE VIEW %s WITH (security_barrier = true) AS SELECT * FROM (%s) whole WHERE (SELECT '' = ANY (daifuku.reach())) OR %s$$,
                relation, rtrim(pg_get_viewdef(relation), ';'), daifuku.rule_for(relation, 'whole'));
            CONTINUE;
        ELSIF NOT c.relrowsecurity THEN
            EXECUTE format('ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY; DROP POLICY IF EXISTS daifuku_others ON %1$s; CREATE POLICY daifuku_others ON %1$s USING (true)', relation);
        END IF;
        EXECUTE format('DROP POLICY IF EXISTS daifuku_limits ON %1$s; CREATE POLICY daifuku_limits ON %1$s AS RESTRICTIVE USING (daifuku.is_unlimited() OR %2$s)',
            relation, daifuku.rule_for(relation, c.relname));
    END LOOP;
    FOREACH target IN ARRAY ARRAY['INSERT ON daifuku.request_log', 'INSERT ON daifuku.decision_log', 'UPDATE OF skipped_by ON daifuku.chain_states'] LOOP
        IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgname = 'a_limit' AND tgrelid = split_part(target, ' ', -1)::regclass) THEN
            -- Triggers run in the order of their names, and no other may tell of a key that is out of reach.
            EXECUTE format('CREATE TRIGGER a_limit BEFORE %s FOR EACH ROW EXECUTE FUNCTION daifuku.keep_within_reach()', target);
        END IF;
    END LOOP;
    ALTER FUNCTION daifuku.is_unlimited() IMMUTABLE; -- drops the plans that have worked it out
END $_$;


--
-- Name: guard_after(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.guard_after() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    PERFORM daifuku.guard();
    RETURN NULL;
END $$;


--
-- Name: has_any(jsonb, text[]); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.has_any(doc jsonb, paths text[]) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (EXISTS (SELECT FROM unnest(has_any.paths) path(path) WHERE (has_any.doc @? (('$.'::text || path.path))::jsonpath)));


--
-- Name: hold_back_request(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.hold_back_request() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF (SELECT needs_approval FROM daifuku.job_log WHERE job = NEW.id) THEN
        NEW.due_at := 'infinity';
    END IF;
    RETURN NEW;
END $$;


--
-- Name: is_erased(text, bigint); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.is_erased(of_key text, of_rev bigint) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN (EXISTS (SELECT FROM daifuku.change_log WHERE ((change_log.key = is_erased.of_key) AND (change_log.rev >= is_erased.of_rev) AND (change_log.digest IS NULL) AND (change_log.op = 'erase'::text))));


--
-- Name: is_unlimited(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.is_unlimited() RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (''::text = ANY (daifuku.reach()));


--
-- Name: keep_atomic(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.keep_atomic() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
DECLARE
    asked text := coalesce(nullif(current_setting('daifuku.atomic', true), ''), 'off');
    this_job uuid := daifuku.current_job();
BEGIN
    IF lower(asked) NOT IN ('on', 'off', 'true', 'false', 'yes', 'no', '1', '0') THEN
        RAISE EXCEPTION 'daifuku.atomic is %; set it to on or off', quote_literal(left(asked, 200)) USING ERRCODE = 'invalid_parameter_value';
    END IF;
    UPDATE daifuku.job_log j SET atomic = true
    WHERE j.job = this_job AND NOT j.atomic AND (asked::boolean OR (SELECT u.atomic FROM daifuku.job_log u WHERE u.job = j.undoes));
    IF (SELECT atomic FROM daifuku.job_log WHERE job = this_job)
        AND (SELECT count(*) > 25 OR sum(requests) > 500 OR sum(bytes) > 3670016 FROM daifuku.queue WHERE id = this_job) THEN
        RAISE EXCEPTION 'an atomic job may change at most 25 entity groups, 500 rows and 3.5 MiB' USING ERRCODE = 'program_limit_exceeded',
            HINT = 'Use several transactions. Without daifuku.atomic a job may change any number of groups, one by one.';
    END IF;
    RETURN NULL;
END $$;


--
-- Name: keep_within_reach(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.keep_within_reach() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
DECLARE
    prefixes text[] := daifuku.reach();
    reached boolean;
BEGIN
    CASE TG_TABLE_NAME
        WHEN 'request_log' THEN reached := daifuku.reaches(NEW.key, prefixes);
        WHEN 'chain_states' THEN reached := '' = ANY (prefixes) OR daifuku.reaches(NEW.group_key, prefixes);
        ELSE reached := NOT EXISTS (SELECT FROM daifuku.request_log WHERE job = NEW.job AND NOT daifuku.reaches(key, prefixes));
    END CASE;
    IF NOT reached THEN
        RAISE EXCEPTION 'this role is limited to the keys under %', coalesce((SELECT string_agg(left(p, -1), ', ' ORDER BY p) FROM unnest(prefixes) p), 'nothing')
            USING ERRCODE = 'insufficient_privilege';
    END IF;
    RETURN NEW;
END $$;


--
-- Name: chain_turns; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.chain_turns (
    source text NOT NULL COLLATE pg_catalog."C",
    target text NOT NULL COLLATE pg_catalog."C",
    commit_no bigint NOT NULL,
    chain uuid NOT NULL,
    last boolean NOT NULL
);


--
-- Name: quarantine; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.quarantine (
    group_key text NOT NULL COLLATE pg_catalog."C",
    commit_no bigint NOT NULL,
    problem text NOT NULL,
    since timestamp with time zone DEFAULT now() NOT NULL
);


--
-- Name: queue; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.queue (
    id uuid NOT NULL,
    group_key text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL,
    run_at timestamp with time zone DEFAULT now() NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    error text,
    requests integer DEFAULT 0 NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    own_failures integer DEFAULT 0 NOT NULL,
    due_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    CONSTRAINT queue_kind_check CHECK ((kind = ANY (ARRAY['followup'::text, 'timer'::text, 'request'::text, 'erasure'::text])))
);


--
-- Name: keeps_turn(daifuku.chain_turns); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.keeps_turn(t daifuku.chain_turns) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN (SELECT ((q.own_failures < 5) AND (NOT ((q.attempts >= 5) AND (q.group_key <> (keeps_turn.t).target) AND (EXISTS (SELECT FROM daifuku.quarantine x WHERE (x.group_key = q.group_key)))))) FROM daifuku.queue q WHERE (q.id = (keeps_turn.t).chain) LIMIT 1);


--
-- Name: live_revisions(text[]); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.live_revisions(keys text[]) RETURNS TABLE(key text, id text, parent_key text, rev bigint, seq bigint, doc jsonb, created_at timestamp with time zone)
    LANGUAGE sql STABLE
    AS $$
    SELECT r.key, r.id, r.parent_key, r.rev, r.seq, r.doc, r.committed_at
    FROM unnest(keys) k,
        LATERAL (SELECT * FROM daifuku.change_log x WHERE x.key = k AND x.digest IS NOT NULL ORDER BY x.rev DESC LIMIT 1) r
    WHERE (SELECT true FROM daifuku.change_log x WHERE x.key = r.key AND x.rev = r.rev AND x.digest IS NULL AND x.op = 'delete') IS NULL
$$;


--
-- Name: log_job_policy(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.log_job_policy() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
BEGIN
    INSERT INTO daifuku.job_policy_log (actor, over_rows, reason) VALUES ('sql:' || session_user, NEW.over_rows, NEW.reason);
    RETURN NULL;
END $$;


--
-- Name: merge_patch(jsonb, jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.merge_patch(doc jsonb, patch jsonb) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $$
DECLARE
    member record;
BEGIN
    IF jsonb_typeof(patch) <> 'object' THEN
        RETURN patch;
    END IF;
    doc := coalesce(daifuku.as_object(doc), '{}');
    FOR member IN SELECT * FROM jsonb_each(patch) LOOP
        doc := CASE member.value WHEN 'null' THEN doc - member.key
            ELSE doc || jsonb_build_object(member.key, daifuku.merge_patch(doc -> member.key, member.value)) END;
    END LOOP;
    RETURN doc;
END $$;


--
-- Name: misfits_of(text, bigint); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.misfits_of(key text, rev bigint) RETURNS TABLE(path text, problem text, live boolean)
    LANGUAGE sql STABLE COST 1 ROWS 1
    SET jit TO 'off'
    AS $_$
    SELECT m.path, m.problem, m.live FROM daifuku.misfits m WHERE m.key = $1 COLLATE "C" AND m.rev = $2
$_$;


--
-- Name: moves(text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.moves(kind text) RETURNS jsonb
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN (CASE kind WHEN 'Shop'::text THEN '[]'::text WHEN 'Customer'::text THEN '[]'::text WHEN 'Invoice'::text THEN '[[["sum"],["total"]]]'::text WHEN 'Seat'::text THEN '[]'::text WHEN 'Tag'::text THEN '[]'::text ELSE '[]'::text END)::jsonb;


--
-- Name: project(text, text[], boolean); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.project(of_kind text, keys text[], refill boolean) RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET plan_cache_mode TO 'force_generic_plan'
    AS $_$
#variable_conflict use_column
DECLARE starts bigint[];
BEGIN
DELETE FROM daifuku.projection_failures WHERE key = ANY ($2);
CASE $1
WHEN 'Shop' THEN
WITH r AS MATERIALIZED (SELECT * FROM daifuku.live_revisions($2) WHERE $3),
gone AS (DELETE FROM report."shop" WHERE _key = ANY (ARRAY(SELECT unnest($2) EXCEPT SELECT key FROM r)))
INSERT INTO report."shop" ("_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", "name", "till")
SELECT r.key,
	r.id,
	r.parent_key,
	r.rev,
	r.seq,
	CASE r.rev WHEN 0 THEN r.created_at ELSE (SELECT x.committed_at FROM daifuku.change_log x WHERE x.key = r.key AND x.digest IS NOT NULL ORDER BY x.rev LIMIT 1) END,
	r.created_at,
	daifuku.as_text(d.doc -> 'name'),
	daifuku.as_decimal(d.doc -> 'till')
FROM r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d
ON CONFLICT (_key) DO UPDATE SET "_id" = excluded."_id", "_parent_key" = excluded."_parent_key", "_rev" = excluded."_rev", "_seq" = excluded."_seq", "_created_at" = excluded."_created_at", "_updated_at" = excluded."_updated_at", "name" = excluded."name", "till" = excluded."till";
WHEN 'Customer' THEN
DELETE FROM report."customer__contacts" WHERE _key = ANY ($2);
WITH r AS MATERIALIZED (SELECT * FROM daifuku.live_revisions($2) WHERE $3),
gone AS (DELETE FROM report."customer" WHERE _key = ANY (ARRAY(SELECT unnest($2) EXCEPT SELECT key FROM r))),
list0 AS (INSERT INTO report."customer__contacts" ("_key", "_rev", "_index", "phone", "role")
SELECT r.key,
	r.rev,
	(item1.n - 1)::integer,
	daifuku.as_text(item1.value -> 'phone'),
	daifuku.as_text(item1.value -> 'role')
FROM r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d,
	LATERAL jsonb_array_elements(daifuku.as_list(d.doc -> 'contacts')) WITH ORDINALITY item1 (value, n))
INSERT INTO report."customer" ("_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", "email")
SELECT r.key,
	r.id,
	r.parent_key,
	r.rev,
	r.seq,
	CASE r.rev WHEN 0 THEN r.created_at ELSE (SELECT x.committed_at FROM daifuku.change_log x WHERE x.key = r.key AND x.digest IS NOT NULL ORDER BY x.rev LIMIT 1) END,
	r.created_at,
	daifuku.as_text(d.doc -> 'email')
FROM r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d
ON CONFLICT (_key) DO UPDATE SET "_id" = excluded."_id", "_parent_key" = excluded."_parent_key", "_rev" = excluded."_rev", "_seq" = excluded."_seq", "_created_at" = excluded."_created_at", "_updated_at" = excluded."_updated_at", "email" = excluded."email";
WHEN 'Invoice' THEN
WITH r AS MATERIALIZED (SELECT * FROM daifuku.live_revisions($2) WHERE $3),
gone AS (DELETE FROM report."invoice" WHERE _key = ANY (ARRAY(SELECT unnest($2) EXCEPT SELECT key FROM r)))
INSERT INTO report."invoice" ("_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", "number", "status", "total", "paid", "customer")
SELECT r.key,
	r.id,
	r.parent_key,
	r.rev,
	r.seq,
	CASE r.rev WHEN 0 THEN r.created_at ELSE (SELECT x.committed_at FROM daifuku.change_log x WHERE x.key = r.key AND x.digest IS NOT NULL ORDER BY x.rev LIMIT 1) END,
	r.created_at,
	daifuku.as_int(d.doc -> 'number'),
	daifuku.as_short_text(d.doc -> 'status'),
	daifuku.as_decimal(coalesce(nullif(d.doc -> 'total', 'null'), nullif(d.doc -> 'sum', 'null'))),
	daifuku.as_decimal(d.doc -> 'paid'),
	daifuku.as_short_text(d.doc -> 'customer') COLLATE "C"
FROM r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d
ON CONFLICT (_key) DO UPDATE SET "_id" = excluded."_id", "_parent_key" = excluded."_parent_key", "_rev" = excluded."_rev", "_seq" = excluded."_seq", "_created_at" = excluded."_created_at", "_updated_at" = excluded."_updated_at", "number" = excluded."number", "status" = excluded."status", "total" = excluded."total", "paid" = excluded."paid", "customer" = excluded."customer";
starts := ARRAY(SELECT CASE WHEN $3 AND NOT daifuku.is_erased(k, 0)
	THEN coalesce((SELECT _rev FROM report."_past_0_3efa5f5a46a6" WHERE _key = k ORDER BY _rev DESC LIMIT 1), 0) ELSE 0 END FROM unnest($2) k);
DELETE FROM report."_past_0_3efa5f5a46a6" WHERE ctid = ANY (ARRAY(SELECT p.ctid FROM unnest($2, starts) s (key, rev),
	LATERAL (SELECT ctid FROM report."_past_0_3efa5f5a46a6" WHERE _key = s.key AND _rev >= s.rev OFFSET 0) p));
WITH r AS MATERIALIZED (SELECT * FROM daifuku.revisions_from($2, starts) WHERE $3)
INSERT INTO report."_past_0_3efa5f5a46a6" ("_valid_from", "_valid_to", "_end_reason", "_erased", "_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "c7", "c8", "c9", "c10", "c11")
SELECT r.created_at,
	r.ended_at,
	r.end_reason,
	(r.doc IS NULL),
	r.key,
	r.id,
	r.parent_key,
	r.rev,
	r.seq,
	CASE r.rev WHEN 0 THEN r.created_at ELSE (SELECT x.committed_at FROM daifuku.change_log x WHERE x.key = r.key AND x.digest IS NOT NULL ORDER BY x.rev LIMIT 1) END,
	daifuku.as_int(d.doc -> 'number'),
	daifuku.as_short_text(d.doc -> 'status'),
	daifuku.as_decimal(coalesce(nullif(d.doc -> 'total', 'null'), nullif(d.doc -> 'sum', 'null'))),
	daifuku.as_decimal(d.doc -> 'paid'),
	daifuku.as_short_text(d.doc -> 'customer') COLLATE "C"
FROM r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d;
WHEN 'Seat' THEN
WITH r AS MATERIALIZED (SELECT * FROM daifuku.live_revisions($2) WHERE $3),
gone AS (DELETE FROM report."seat" WHERE _key = ANY (ARRAY(SELECT unnest($2) EXCEPT SELECT key FROM r)))
INSERT INTO report."seat" ("_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at")
SELECT r.key,
	r.id,
	r.parent_key,
	r.rev,
	r.seq,
	CASE r.rev WHEN 0 THEN r.created_at ELSE (SELECT x.committed_at FROM daifuku.change_log x WHERE x.key = r.key AND x.digest IS NOT NULL ORDER BY x.rev LIMIT 1) END,
	r.created_at
FROM r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d
ON CONFLICT (_key) DO UPDATE SET "_id" = excluded."_id", "_parent_key" = excluded."_parent_key", "_rev" = excluded."_rev", "_seq" = excluded."_seq", "_created_at" = excluded."_created_at", "_updated_at" = excluded."_updated_at";
WHEN 'Tag' THEN
WITH r AS MATERIALIZED (SELECT * FROM daifuku.live_revisions($2) WHERE $3),
gone AS (DELETE FROM report."tag" WHERE _key = ANY (ARRAY(SELECT unnest($2) EXCEPT SELECT key FROM r)))
INSERT INTO report."tag" ("_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", "label")
SELECT r.key,
	r.id,
	r.parent_key,
	r.rev,
	r.seq,
	CASE r.rev WHEN 0 THEN r.created_at ELSE (SELECT x.committed_at FROM daifuku.change_log x WHERE x.key = r.key AND x.digest IS NOT NULL ORDER BY x.rev LIMIT 1) END,
	r.created_at,
	daifuku.as_text(d.doc -> 'label')
FROM r, LATERAL (SELECT r.doc #> '{}' AS doc OFFSET 0) d
ON CONFLICT (_key) DO UPDATE SET "_id" = excluded."_id", "_parent_key" = excluded."_parent_key", "_rev" = excluded."_rev", "_seq" = excluded."_seq", "_created_at" = excluded."_created_at", "_updated_at" = excluded."_updated_at", "label" = excluded."label";
ELSE NULL;
END CASE;
END
$_$;


--
-- Name: put(jsonb, text[], jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.put(doc jsonb, path text[], value jsonb) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $$
BEGIN
    IF value IS NULL THEN
        RETURN doc #- path;
    ELSIF cardinality(path) > 1 THEN
        value := daifuku.put(doc -> path[1], path[2:], value);
    END IF;
    RETURN CASE WHEN jsonb_typeof(doc) = 'object' THEN doc ELSE '{}' END || jsonb_build_object(path[1], value);
END $$;


--
-- Name: quotes(jsonb, text, boolean); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.quotes(note jsonb, path text, subtree boolean) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (EXISTS (SELECT FROM jsonb_array_elements_text((quotes.note -> 'keys'::text)) key(value) WHERE ((key.value = quotes.path) OR (quotes.subtree AND starts_with(key.value, (quotes.path || '/'::text))))));


--
-- Name: takes(jsonb, text, jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.takes(fields jsonb, key text, doc jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ((fields IS NULL) OR daifuku.has_any(doc, ARRAY(SELECT jsonb_array_elements_text((fields -> split_part(key, '/'::text, '-2'::integer))) AS jsonb_array_elements_text)));


--
-- Name: quotes(jsonb, text, boolean, jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.quotes(note jsonb, path text, subtree boolean, fields jsonb) RETURNS boolean
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN (daifuku.quotes(note, path, subtree) AND ((fields IS NULL) OR (EXISTS (SELECT FROM jsonb_array_elements_text((quotes.note -> 'keys'::text)) key(value) WHERE (((key.value = quotes.path) OR (quotes.subtree AND starts_with(key.value, (quotes.path || '/'::text)))) AND (quotes.fields ? split_part(key.value, '/'::text, '-2'::integer)) AND ((quotes.note ? 'error'::text) OR (EXISTS (SELECT FROM jsonb_array_elements((quotes.note -> 'ops'::text)) op(value) WHERE (((op.value ->> 'key'::text) = key.value) AND (daifuku.takes(quotes.fields, key.value, (op.value -> 'doc'::text)) OR daifuku.takes(quotes.fields, key.value, (op.value -> 'if'::text))))))))))));


--
-- Name: reason_or_default(text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.reason_or_default(reason text) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
    reason := coalesce(reason, nullif(current_setting('daifuku.reason', true), ''));
    IF octet_length(reason) > 16384 THEN
        RAISE EXCEPTION 'the reason has % bytes; the limit is 16384', octet_length(reason) USING ERRCODE = 'program_limit_exceeded';
    END IF;
    RETURN reason;
END $$;


--
-- Name: revisions; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.revisions WITH (security_barrier='true') AS
 SELECT whole.key,
    whole.kind,
    whole.id,
    whole.parent_key,
    whole.group_key,
    whole.rev,
    whole.seq,
    whole.doc,
    whole.commit_no,
    whole.created_at,
    whole.ended_at,
    whole.ended_commit_no,
    whole.end_reason
   FROM ( SELECT r.key,
            r.kind,
            r.id,
            r.parent_key,
            r.group_key,
            r.rev,
            r.seq,
            r.doc,
            r.commit_no,
            r.committed_at AS created_at,
            COALESCE(deletion.committed_at, successor.committed_at) AS ended_at,
            COALESCE(deletion.commit_no, successor.commit_no) AS ended_commit_no,
                CASE
                    WHEN (deletion.key IS NOT NULL) THEN 'deleted'::text
                    WHEN (successor.key IS NOT NULL) THEN 'superseded'::text
                    ELSE NULL::text
                END AS end_reason
           FROM ((daifuku.change_log r
             LEFT JOIN daifuku.change_log deletion ON (((deletion.key = r.key) AND (deletion.rev = r.rev) AND (deletion.digest IS NULL) AND (deletion.op =
                CASE
                    WHEN (r.rev >= 0) THEN 'delete'::text
                    ELSE NULL::text
                END))))
             LEFT JOIN daifuku.change_log successor ON (((successor.key = r.key) AND (successor.rev = (r.rev + 1)) AND (successor.digest IS NOT NULL))))
          WHERE ((r.digest IS NOT NULL) AND (r.kind <> '~note'::text))) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW revisions; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.revisions IS 'Every revision ever written. Each holds for created_at <= t < ended_at. doc is NULL if it was erased.';


--
-- Name: records_as_of(timestamp with time zone); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.records_as_of(t timestamp with time zone) RETURNS SETOF daifuku.revisions
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT * FROM daifuku.revisions WHERE created_at <= t AND coalesce(ended_at > t, true)
$$;


--
-- Name: FUNCTION records_as_of(t timestamp with time zone); Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON FUNCTION daifuku.records_as_of(t timestamp with time zone) IS 'The revisions that were live at time t.';


--
-- Name: refusal_text(text, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.refusal_text(code text, note text) RETURNS text
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN (code || COALESCE((': '::text || (SELECT (change_log.doc ->> 'error'::text) FROM daifuku.change_log WHERE ((change_log.key = refusal_text.note) AND (change_log.rev = 0) AND (change_log.digest IS NOT NULL)))), ''::text));


--
-- Name: refuse_format_1(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.refuse_format_1() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION 'this replicator is of an earlier release than the warehouse; upgrade daifuku' USING ERRCODE = 'object_not_in_prerequisite_state';
END
$$;


--
-- Name: refuse_rewrite(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.refuse_rewrite() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    RAISE EXCEPTION 'daifuku.% is history, and refuses %', TG_TABLE_NAME, TG_OP
        USING ERRCODE = 'insufficient_privilege', HINT = 'Change records through the front.';
END
$$;


--
-- Name: reject_job(uuid, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.reject_job(job uuid, reason text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
BEGIN
    IF coalesce(btrim($2), '') = '' THEN
        RAISE EXCEPTION 'give a reason for rejecting job %', $1 USING ERRCODE = 'invalid_parameter_value';
    END IF;
    PERFORM daifuku.decide_job($1, false, daifuku.reason_or_default($2));
    DELETE FROM daifuku.queue WHERE id = $1;
    UPDATE daifuku.request_log r SET state = 'rejected', doc = CASE WHEN NOT daifuku.request_is_erased(r) THEN r.doc END WHERE r.job = $1;
END $_$;


--
-- Name: FUNCTION reject_job(job uuid, reason text); Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON FUNCTION daifuku.reject_job(job uuid, reason text) IS 'Ends a job that is awaiting approval, with nothing applied.';


--
-- Name: renamed(jsonb, jsonb); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.renamed(doc jsonb, moves jsonb) RETURNS jsonb
    LANGUAGE plpgsql IMMUTABLE
    AS $$
DECLARE
    former text[];
    present text[];
BEGIN
    FOR former, present IN
        SELECT ARRAY(SELECT jsonb_array_elements_text(m -> 0)), ARRAY(SELECT jsonb_array_elements_text(m -> 1)) FROM jsonb_array_elements(moves) m
    LOOP
        IF doc #> former IS NOT NULL AND coalesce(doc #> present, 'null') = 'null' THEN
            doc := daifuku.put(doc, present, doc #> former);
        END IF;
        doc := CASE WHEN doc #> former IS NULL THEN doc ELSE doc #- former END;
    END LOOP;
    RETURN doc;
END $$;


--
-- Name: request(text, text, bigint, jsonb, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.request(op text, key text, rev bigint, doc jsonb, reason text) RETURNS uuid
    LANGUAGE plpgsql
    AS $_$
DECLARE
    id uuid := (SELECT job FROM daifuku.job_log WHERE requested_at = now() AND xid = pg_current_xact_id());
    in_group text := split_part(key, '/', 1) || '/' || split_part(key, '/', 2);
    so_far daifuku.queue;
BEGIN
    IF key IS NULL OR octet_length(key) > 1024 OR key ~ '/[.][.]?(/|$)'
        OR key || '/' !~ '^(?:[A-Za-z][A-Za-z0-9_]*/(?:[^/%\u0001-\u001f\u007f-\u009f]|%25|%2F)+/)+$' THEN
        RAISE EXCEPTION '% is not a key', quote_nullable(left(key, 200)) USING ERRCODE = 'invalid_parameter_value',
            HINT = 'A key is Kind/id pairs, such as Customer/c1, of at most 1024 bytes. In an id, % and / are %25 and %2F.';
    ELSIF op <> 'add' AND NOT coalesce(rev >= 0, false) THEN
        RAISE EXCEPTION 'a change to % needs the revision that it is based on', key USING ERRCODE = 'invalid_parameter_value';
    ELSIF op <> 'delete' AND jsonb_typeof(doc) IS DISTINCT FROM 'object' THEN
        RAISE EXCEPTION 'the document for % must be a JSON object', key USING ERRCODE = 'invalid_parameter_value';
    END IF;
    reason := daifuku.reason_or_default(reason);
    id := coalesce(id, daifuku.begin_job(reason, NULL));

    INSERT INTO daifuku.queue AS q (id, group_key, kind, requests, bytes)
    VALUES (id, in_group, 'request', 1, octet_length(concat(key, doc, reason)))
    ON CONFLICT ON CONSTRAINT queue_pkey DO UPDATE SET requests = q.requests + 1, bytes = q.bytes + excluded.bytes
    RETURNING * INTO so_far;
    IF so_far.requests > 500 OR so_far.bytes > 3670016 THEN
        RAISE EXCEPTION 'this transaction changes more than 500 rows, or 3.5 MiB, of the entity group %', in_group
            USING ERRCODE = 'program_limit_exceeded', HINT = 'Rows of one group apply together. Use several transactions, or daifuku task patch.';
    END IF;

    INSERT INTO daifuku.request_log (job, group_key, key, place, op, expected_rev, doc, reason)
    VALUES (id, in_group, key, so_far.requests, op, rev, doc, reason) ON CONFLICT DO NOTHING;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'this transaction has already asked for a change to %', key USING ERRCODE = 'unique_violation',
            HINT = 'A statement does not see the requests before it. Make both changes in one, and let a join match each row once.';
    END IF;
    RETURN id;
END $_$;


--
-- Name: request_add(text, jsonb, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.request_add(key text, doc jsonb, reason text DEFAULT NULL::text) RETURNS uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    RETURN daifuku.request('add'::text, key, NULL::bigint, doc, reason);


--
-- Name: request_delete(text, bigint, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.request_delete(key text, rev bigint, reason text DEFAULT NULL::text) RETURNS uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    RETURN daifuku.request('delete'::text, key, rev, NULL::jsonb, reason);


--
-- Name: job_log; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.job_log (
    job uuid DEFAULT gen_random_uuid() NOT NULL,
    xid xid8 DEFAULT pg_current_xact_id() NOT NULL,
    requested_at timestamp with time zone DEFAULT now() NOT NULL,
    actor text NOT NULL,
    reason text,
    undoes uuid,
    atomic boolean DEFAULT false NOT NULL,
    needs_approval boolean DEFAULT false NOT NULL
);


--
-- Name: request_is_erased(daifuku.request_log); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.request_is_erased(r daifuku.request_log) RETURNS boolean
    LANGUAGE sql STABLE PARALLEL SAFE
    RETURN (EXISTS (SELECT FROM daifuku.commit_log c WHERE ((c.group_key = (request_is_erased.r).group_key) AND (c.extra ? 'erase'::text) AND (((request_is_erased.r).key = (c.extra ->> 'erase'::text)) OR ((c.extra ? 'subtree'::text) AND starts_with((request_is_erased.r).key, ((c.extra ->> 'erase'::text) || '/'::text)))) AND daifuku.takes(((c.extra ->> 'personal'::text))::jsonb, (request_is_erased.r).key, (request_is_erased.r).doc) AND ((c.committed_at >= (SELECT job_log.requested_at FROM daifuku.job_log WHERE (job_log.job = (request_is_erased.r).job))) OR daifuku.is_erased((request_is_erased.r).key, (request_is_erased.r).expected_rev) OR daifuku.has_any((request_is_erased.r).doc, daifuku.erased_fields((request_is_erased.r).key, (request_is_erased.r).expected_rev))))));


--
-- Name: request_patch(text, bigint, jsonb, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.request_patch(key text, rev bigint, patch jsonb, reason text DEFAULT NULL::text) RETURNS uuid
    LANGUAGE sql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    RETURN daifuku.request('patch'::text, key, rev, patch, reason);


--
-- Name: request_row(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.request_row() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET "TimeZone" TO 'UTC'
    SET bytea_output TO 'hex'
    SET extra_float_digits TO '1'
    AS $$
DECLARE
    was jsonb := to_jsonb(OLD);
    becomes jsonb := to_jsonb(NEW);
    op text := CASE TG_OP WHEN 'INSERT' THEN 'add' ELSE 'patch' END;
    patch jsonb := '{}';
    whole jsonb;
    field record;
BEGIN
    IF TG_OP = 'DELETE' THEN
        PERFORM daifuku.request('delete', OLD._key, OLD._rev, NULL, NULL);
        RETURN OLD;
    ELSIF (NEW._rev, NEW._seq, NEW._created_at, NEW._updated_at) IS DISTINCT FROM (OLD._rev, OLD._seq, OLD._created_at, OLD._updated_at)
        OR TG_OP = 'UPDATE' AND (NEW._key, NEW._id, NEW._parent_key) IS DISTINCT FROM (OLD._key, OLD._id, OLD._parent_key) THEN
        RAISE EXCEPTION 'the columns of ops.% that start with _ are the ledger''s', TG_TABLE_NAME USING ERRCODE = 'generated_always',
            HINT = 'An INSERT may give _key, or _id and _parent_key.';
    ELSIF TG_OP = 'INSERT' THEN
        NEW._key := coalesce(NEW._key, concat(NEW._parent_key || '/', TG_ARGV[0], '/',
            replace(replace(coalesce(NEW._id, gen_random_uuid()::text), '%', '%25'), '/', '%2F')));
        IF split_part(NEW._key, '/', -2) <> TG_ARGV[0] OR NEW._key <> NEW._parent_key || '/' || TG_ARGV[0] || '/' || split_part(NEW._key, '/', -1)
            OR split_part(NEW._key, '/', -1) <> replace(replace(NEW._id, '%', '%25'), '/', '%2F') THEN
            RAISE EXCEPTION '% is not the key of a % with that _id and _parent_key', quote_literal(NEW._key), TG_ARGV[0]
                USING ERRCODE = 'invalid_parameter_value';
        END IF;
    END IF;

    FOR field IN
        SELECT c ->> 'type' AS type, ARRAY(SELECT jsonb_array_elements_text(c -> 'path')) AS path, nullif(becomes -> (c ->> 'column'), 'null') AS value
        FROM jsonb_array_elements(TG_ARGV[1]::jsonb) c
        WHERE (becomes -> (c ->> 'column'))::text <> coalesce(was -> (c ->> 'column'), 'null')::text
        ORDER BY c ->> 'type' <> 'json'
    LOOP
        field.value := CASE field.type
            WHEN 'time' THEN to_jsonb(replace(field.value #>> '{}', '+00:00', 'Z'))
            WHEN 'bytes' THEN to_jsonb(translate(encode((field.value #>> '{}')::bytea, 'base64'), E'\n', ''))
            ELSE field.value END;
        -- A merge patch would merge into a json field, and cannot hold a null. The revision makes the whole document as safe.
        IF field.type = 'json' AND op = 'patch' THEN
            op := 'update';
            whole := (SELECT daifuku.renamed(doc, TG_ARGV[2]::jsonb) FROM daifuku.change_log WHERE key = OLD._key AND rev = OLD._rev AND digest IS NOT NULL);
        END IF;
        IF op = 'update' THEN
            whole := daifuku.put(whole, field.path, field.value);
        ELSE
            patch := daifuku.put(patch, field.path, coalesce(field.value, 'null'));
        END IF;
    END LOOP;
    IF op <> 'patch' OR patch <> '{}' THEN
        PERFORM daifuku.request(op, NEW._key, OLD._rev, coalesce(whole, patch), NULL);
    END IF;
    RETURN NEW;
END $$;


--
-- Name: retry_followups(uuid, boolean); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.retry_followups(chain uuid DEFAULT NULL::uuid, skip boolean DEFAULT false) RETURNS bigint
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $_$
DECLARE
    chosen ALIAS FOR $1;
    retried bigint;
BEGIN
    IF skip AND NOT EXISTS (SELECT FROM daifuku.chain_states s WHERE s.chain = chosen AND s.state = 'stuck') THEN
        RAISE EXCEPTION 'only a compensation that was refused can be skipped, and one chain at a time' USING ERRCODE = 'invalid_parameter_value';
    END IF;
    WITH stuck AS (
        SELECT s.chain, s.step_group FROM daifuku.chain_states s
        WHERE s.step IS NOT NULL AND s.chain IN (SELECT f.chain FROM daifuku.followups f WHERE f.chain = chosen OR chosen IS NULL AND f.state = 'stuck')
        ORDER BY s.chain FOR UPDATE
    ), marked AS (
        UPDATE daifuku.chain_states s SET skipped_by = CASE WHEN skip THEN daifuku.caller() END FROM stuck WHERE s.chain = stuck.chain
    )
    INSERT INTO daifuku.queue (id, group_key, kind) SELECT stuck.chain, stuck.step_group, 'followup' FROM stuck
    ON CONFLICT (id, group_key) DO UPDATE SET run_at = now(), attempts = 0, error = NULL;
    GET DIAGNOSTICS retried = ROW_COUNT;
    RETURN retried;
END $_$;


--
-- Name: FUNCTION retry_followups(chain uuid, skip boolean); Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON FUNCTION daifuku.retry_followups(chain uuid, skip boolean) IS 'Tries one chain again, or every stuck one. skip passes over a compensation that was refused.';


--
-- Name: revisions_from(text[], bigint[]); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.revisions_from(keys text[], revs bigint[]) RETURNS TABLE(key text, id text, parent_key text, rev bigint, seq bigint, doc jsonb, created_at timestamp with time zone, ended_at timestamp with time zone, end_reason text)
    LANGUAGE sql STABLE
    AS $$
    SELECT r.key, r.id, r.parent_key, r.rev, r.seq, CASE WHEN r.rev > erased.rev THEN r.doc END, r.committed_at, coalesce(deletion.at, r.next_at),
        CASE WHEN deletion.at IS NOT NULL THEN 'deleted' WHEN r.next_at IS NOT NULL THEN 'superseded' END
    FROM unnest(keys, revs) k (key, rev),
        LATERAL (SELECT coalesce(max(x.rev) FILTER (WHERE x.op = 'erase'), -1) AS rev FROM daifuku.change_log x
            WHERE x.key = k.key AND x.rev >= k.rev AND x.digest IS NULL) erased,
        LATERAL (SELECT x.*, lead(x.committed_at) OVER (ORDER BY x.rev) AS next_at FROM daifuku.change_log x
            WHERE x.key = k.key AND x.rev >= k.rev AND x.digest IS NOT NULL) r,
        LATERAL (SELECT (SELECT x.committed_at FROM daifuku.change_log x
            WHERE x.key = r.key AND x.rev = r.rev AND x.digest IS NULL AND x.op = 'delete') AS at OFFSET 0) deletion
$$;


--
-- Name: rule_for(regclass, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.rule_for(relation regclass, alias text) RETURNS text
    LANGUAGE sql STABLE
    RETURN (SELECT format(CASE WHEN ('_key'::text = ANY (found.columns)) THEN 'daifuku.reaches(%1$I._key, %2$s)'::text WHEN ((rule_for.relation)::oid = ('daifuku.change_log'::regclass)::oid) THEN 'daifuku.reaches(key, %2$s) AND (kind <> ''~note'' OR daifuku.reaches(doc ->> ''group'', %2$s))'::text WHEN ('key'::text = ANY (found.columns)) THEN 'daifuku.reaches(%1$I.key, %2$s)'::text WHEN ('{group_key,commit_no}'::text[] <@ found.columns) THEN 'daifuku.reaches(%1$I.group_key, %2$s) OR (SELECT true FROM daifuku.change_log part
            WHERE part.group_key = %1$I.group_key AND part.commit_no = %1$I.commit_no AND daifuku.reaches(part.key, %2$s) LIMIT 1)'::text WHEN ('job'::text = ANY (found.columns)) THEN '(SELECT true FROM daifuku.request_log part WHERE part.job = %1$I.job AND daifuku.reaches(part.key, %2$s) LIMIT 1)'::text ELSE 'false'::text END, rule_for.alias, '(SELECT daifuku.reach())') AS format FROM (SELECT array_agg((pg_attribute.attname)::text) AS columns FROM pg_attribute WHERE ((pg_attribute.attrelid = (rule_for.relation)::oid) AND (NOT pg_attribute.attisdropped))) found);


--
-- Name: erasures; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.erasures WITH (security_barrier='true') AS
 SELECT whole.key,
    whole.subtree,
    whole.group_key,
    whole.commit_no,
    whole.erased_at,
    whole.actor,
    whole.on_behalf_of,
    whole.reason,
    whole.commit_id,
    whole.done,
    whole.fields
   FROM ( SELECT ((c.extra ->> 'erase'::text) COLLATE "C") AS key,
            (c.extra ? 'subtree'::text) AS subtree,
            c.group_key,
            c.commit_no,
            c.committed_at AS erased_at,
            c.actor,
            c.on_behalf_of,
            c.reason,
            c.commit_id,
            ((NOT (EXISTS ( SELECT
                   FROM daifuku.queue q
                  WHERE (q.id = c.commit_id)))) AND (NOT (EXISTS ( SELECT
                   FROM daifuku.erased_requests((c.extra ->> 'erase'::text), (c.extra ? 'subtree'::text)) erased_requests(job, group_key, key, place, op, expected_rev, of_rev, doc, reason, state, refusal, commit_no, ordinal)
                  WHERE (erased_requests.state = 'pending'::text))))) AS done,
            ((c.extra ->> 'personal'::text))::jsonb AS fields
           FROM daifuku.commit_log c
          WHERE ((c.extra ? 'erase'::text) AND ((c.extra ->> 'erase'::text) !~ '/~note/[^/]+$'::text))) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW erasures; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.erasures IS 'One row an erasing commit. done means that nothing within reach is left.';


--
-- Name: scrub_work(daifuku.erasures); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.scrub_work(e daifuku.erasures) RETURNS void
    LANGUAGE sql
    AS $_$
    UPDATE daifuku.request_log SET doc = NULL
    WHERE (job, group_key, key) IN (SELECT job, group_key, key FROM daifuku.erased_requests(e.key, e.subtree) WHERE state <> 'pending');
    UPDATE daifuku.task_log SET params = 'patch erased', name = CASE WHEN name ~ '^patch-[0-9a-f]{12}$' THEN 'patch-' || task ELSE name END
    WHERE task IN (SELECT task FROM daifuku.erased_tasks(e.group_key, e.commit_no));
$_$;


--
-- Name: take_in(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.take_in() RETURNS trigger
    LANGUAGE plpgsql
    AS $$
BEGIN
    IF TG_TABLE_NAME = 'commit_inlet' THEN
        INSERT INTO daifuku.commit_log VALUES (NEW.*);
    ELSE
        INSERT INTO daifuku.change_log VALUES (NEW.*);
    END IF;
    RETURN NEW;
END $$;


--
-- Name: try_project(text, text[], boolean, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.try_project(of_kind text, keys text[], refill boolean, patience text DEFAULT '5s'::text, OUT code text, OUT message text) RETURNS record
    LANGUAGE plpgsql
    SET lock_timeout TO '0'
    AS $$
BEGIN
    PERFORM set_config('lock_timeout', patience, true);
    PERFORM daifuku.project(of_kind, keys, refill);
EXCEPTION WHEN query_canceled OR OTHERS THEN
    code := SQLSTATE;
    message := left(SQLERRM, 1000);
END $$;


--
-- Name: undo_job(uuid, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.undo_job(job uuid, reason text DEFAULT NULL::text) RETURNS uuid
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET jit TO 'off'
    AS $_$
DECLARE
    undone ALIAS FOR $1;
    why text := daifuku.reason_or_default(concat_ws(': ', 'undo of job ' || undone, daifuku.reason_or_default(reason)));
    undoing uuid;
BEGIN
    PERFORM FROM daifuku.job_log j WHERE j.job = undone FOR UPDATE;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'there is no job %', undone USING ERRCODE = 'no_data_found';
    ELSIF EXISTS (SELECT FROM daifuku.queue q WHERE q.id = undone) THEN
        RAISE EXCEPTION 'job % is still being applied; undo it when it has ended', undone USING ERRCODE = 'object_in_use';
    ELSIF daifuku.current_job() IS NOT NULL THEN
        RAISE EXCEPTION 'an undo needs a transaction of its own' USING ERRCODE = 'active_sql_transaction';
    END IF;
    undoing := daifuku.begin_job(why, undone);

    -- Subqueries, since a job that has just been written is unknown to the statistics.
    WITH asked AS (
        INSERT INTO daifuku.request_log (job, group_key, key, place, op, expected_rev, of_rev, reason)
        SELECT undoing, r.group_key, r.key, r.place, 'undo', CASE WHEN x.digest IS NULL THEN x.rev END, CASE WHEN x.digest IS NOT NULL THEN x.rev END, why
        FROM daifuku.request_log r,
            LATERAL (SELECT * FROM daifuku.change_log x WHERE x.group_key = r.group_key AND x.commit_no = r.commit_no AND x.change_index = r.place - 1 OFFSET 0) x
        WHERE r.job = undone AND r.state = 'applied' AND (
            SELECT true FROM daifuku.request_log u
            WHERE u.job = ANY (ARRAY(SELECT j.job FROM daifuku.job_log j WHERE j.undoes = undone AND j.job <> undoing))
                AND u.group_key = r.group_key AND u.key = r.key AND u.state IN ('pending', 'applied') LIMIT 1) IS NULL
        RETURNING group_key, key
    )
    INSERT INTO daifuku.queue (id, group_key, kind, requests, bytes)
    SELECT undoing, group_key, 'request', count(*), sum(octet_length(key) + octet_length(why)) FROM asked GROUP BY group_key;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'job % has nothing left to undo', undone USING ERRCODE = 'no_data_found';
    END IF;
    RETURN undoing;
END $_$;


--
-- Name: FUNCTION undo_job(job uuid, reason text); Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON FUNCTION daifuku.undo_job(job uuid, reason text) IS 'Asks for all that a job applied to be taken back, and returns the new job.';


--
-- Name: suspects; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.suspects (
    key text NOT NULL COLLATE pg_catalog."C",
    rev bigint NOT NULL
);


--
-- Name: unexamined(); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.unexamined() RETURNS SETOF daifuku.suspects
    LANGUAGE sql STABLE ROWS 1
    SET jit TO 'off'
    AS $$
    SELECT x.key, x.rev FROM daifuku.backfills b JOIN daifuku.change_log x ON x.kind = b.kind AND x.key > b.after_key AND x.digest IS NOT NULL
$$;


--
-- Name: unguarded(text[]); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.unguarded(typed text[] DEFAULT NULL::text[]) RETURNS SETOF pg_class
    LANGUAGE sql STABLE
    AS $_$
    SELECT c.* FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
        (SELECT coalesce(typed, (SELECT tables FROM daifuku.schema_log ORDER BY version DESC LIMIT 1)) AS names) ours
    WHERE EXISTS (SELECT FROM daifuku.grant_log) AND c.relkind IN ('r', 'v')
        AND c.relowner = (SELECT relowner FROM pg_class WHERE oid = 'daifuku.grant_log'::regclass)
        AND CASE WHEN n.nspname = 'daifuku' THEN c.relname <> ALL ('{applied_migrations, batch_log, job_policies, last_position, ledger, ledger_schemas, schema_log, schema_versions}')
            ELSE n.nspname IN ('report', 'ops', 'masked') AND (starts_with(c.relname, '_past_') OR ARRAY[c.relname::text, regexp_replace(c.relname, '_history$', '')] && names) END
        AND NOT CASE c.relkind WHEN 'r' THEN c.relrowsecurity AND EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid AND polname = 'daifuku_limits')
            ELSE coalesce('security_barrier=true' = ANY (c.reloptions), false) AND EXISTS (SELECT FROM pg_rewrite w JOIN pg_depend d
                ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_proc'::regclass AND d.refobjid = 'daifuku.reach'::regproc
                WHERE w.ev_class = c.oid) END
$_$;


--
-- Name: unredacted(text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.unredacted(of_key text) RETURNS SETOF daifuku.change_log
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $$
    SELECT * FROM daifuku.change_log r
    WHERE key = of_key AND digest IS NOT NULL AND rev < (SELECT max(rev) FROM daifuku.change_log WHERE key = of_key AND op = 'redact')
        AND doc IS NOT NULL AND (salts IS NULL OR daifuku.has_any(doc, daifuku.erased_fields(key, rev)))
$$;


--
-- Name: will_live(uuid, text); Type: FUNCTION; Schema: daifuku; Owner: -
--

CREATE FUNCTION daifuku.will_live(of_job uuid, of_key text) RETURNS boolean
    LANGUAGE sql STABLE
    RETURN COALESCE((daifuku.asked_op(of_job, of_key) <> 'delete'::text), (EXISTS (SELECT FROM daifuku.live_revisions(ARRAY[will_live.of_key]) live_revisions(key, id, parent_key, rev, seq, doc, created_at))));


--
-- Name: customer__contacts; Type: TABLE; Schema: report; Owner: -
--

CREATE TABLE report.customer__contacts (
    _key text NOT NULL COLLATE pg_catalog."C",
    _rev bigint,
    _index integer NOT NULL,
    phone text,
    role text
);


--
-- Name: TABLE customer__contacts; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON TABLE report.customer__contacts IS 'The items of contacts in customer.';


--
-- Name: COLUMN customer__contacts._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts._key IS 'The record''s key.';


--
-- Name: COLUMN customer__contacts._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts._rev IS 'The revision, from 0.';


--
-- Name: COLUMN customer__contacts._index; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts._index IS 'The item''s place in the list, from 0.';


--
-- Name: COLUMN customer__contacts.phone; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts.phone IS 'phone: string personal';


--
-- Name: COLUMN customer__contacts.role; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts.role IS 'role: string';


--
-- Name: customer__contacts; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.customer__contacts WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._rev,
    whole._index,
    whole.phone,
    whole.role
   FROM ( SELECT customer__contacts._key,
            customer__contacts._rev,
            customer__contacts._index,
            NULL::text AS phone,
            customer__contacts.role
           FROM report.customer__contacts) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: customer__contacts_as_of(timestamp with time zone); Type: FUNCTION; Schema: masked; Owner: -
--

CREATE FUNCTION masked.customer__contacts_as_of(t timestamp with time zone) RETURNS SETOF masked.customer__contacts
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_rev", "_index", NULL::text, "role" FROM masked."customer__contacts_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: customer; Type: TABLE; Schema: report; Owner: -
--

CREATE TABLE report.customer (
    _key text NOT NULL COLLATE pg_catalog."C",
    _id text COLLATE pg_catalog."C",
    _parent_key text COLLATE pg_catalog."C",
    _rev bigint,
    _seq bigint,
    _created_at timestamp with time zone,
    _updated_at timestamp with time zone,
    email text
);


--
-- Name: TABLE customer; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON TABLE report.customer IS 'The live records with keys like Shop/ID/Customer/ID.';


--
-- Name: COLUMN customer._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer._key IS 'The record''s key.';


--
-- Name: COLUMN customer._id; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer._id IS 'The last id of the key, unescaped.';


--
-- Name: COLUMN customer._parent_key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer._parent_key IS 'The _key of the parent. NULL for a root record.';


--
-- Name: COLUMN customer._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer._rev IS 'The revision, from 0.';


--
-- Name: COLUMN customer._seq; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer._seq IS 'The record''s number among its parent''s, from 1. NULL for a root record.';


--
-- Name: COLUMN customer._created_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer._created_at IS 'When the key was first added.';


--
-- Name: COLUMN customer._updated_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer._updated_at IS 'When this revision was written.';


--
-- Name: COLUMN customer.email; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer.email IS 'email: string personal';


--
-- Name: customer; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.customer WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole.email
   FROM ( SELECT customer._key,
            customer._id,
            customer._parent_key,
            customer._rev,
            customer._seq,
            customer._created_at,
            customer._updated_at,
            NULL::text AS email
           FROM report.customer) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: customer_as_of(timestamp with time zone); Type: FUNCTION; Schema: masked; Owner: -
--

CREATE FUNCTION masked.customer_as_of(t timestamp with time zone) RETURNS SETOF masked.customer
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", NULL::text FROM masked."customer_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: invoice; Type: TABLE; Schema: report; Owner: -
--

CREATE TABLE report.invoice (
    _key text NOT NULL COLLATE pg_catalog."C",
    _id text COLLATE pg_catalog."C",
    _parent_key text COLLATE pg_catalog."C",
    _rev bigint,
    _seq bigint,
    _created_at timestamp with time zone,
    _updated_at timestamp with time zone,
    number bigint,
    status text,
    total numeric,
    paid numeric,
    customer text COLLATE pg_catalog."C"
);


--
-- Name: TABLE invoice; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON TABLE report.invoice IS 'The live records with keys like Shop/ID/Invoice/ID.';


--
-- Name: COLUMN invoice._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice._key IS 'The record''s key.';


--
-- Name: COLUMN invoice._id; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice._id IS 'The last id of the key, unescaped.';


--
-- Name: COLUMN invoice._parent_key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice._parent_key IS 'The _key of the parent. NULL for a root record.';


--
-- Name: COLUMN invoice._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice._rev IS 'The revision, from 0.';


--
-- Name: COLUMN invoice._seq; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice._seq IS 'The record''s number among its parent''s, from 1. NULL for a root record.';


--
-- Name: COLUMN invoice._created_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice._created_at IS 'When the key was first added.';


--
-- Name: COLUMN invoice._updated_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice._updated_at IS 'When this revision was written.';


--
-- Name: COLUMN invoice.number; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice.number IS 'number: int serial(1001)';


--
-- Name: COLUMN invoice.status; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice.status IS 'status: enum(draft, issued) = draft';


--
-- Name: COLUMN invoice.total; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice.total IS 'total: decimal! was sum';


--
-- Name: COLUMN invoice.paid; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice.paid IS 'paid: decimal = 0';


--
-- Name: COLUMN invoice.customer; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice.customer IS 'customer: ref(Customer) exists';


--
-- Name: invoice; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.invoice WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole.number,
    whole.status,
    whole.total,
    whole.paid,
    whole.customer
   FROM ( SELECT invoice._key,
            invoice._id,
            invoice._parent_key,
            invoice._rev,
            invoice._seq,
            invoice._created_at,
            invoice._updated_at,
            invoice.number,
            invoice.status,
            invoice.total,
            invoice.paid,
            invoice.customer
           FROM report.invoice) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: invoice_as_of(timestamp with time zone); Type: FUNCTION; Schema: masked; Owner: -
--

CREATE FUNCTION masked.invoice_as_of(t timestamp with time zone) RETURNS SETOF masked.invoice
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", "number", "status", "total", "paid", "customer" FROM masked."invoice_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: seat; Type: TABLE; Schema: report; Owner: -
--

CREATE TABLE report.seat (
    _key text NOT NULL COLLATE pg_catalog."C",
    _id text COLLATE pg_catalog."C",
    _parent_key text COLLATE pg_catalog."C",
    _rev bigint,
    _seq bigint,
    _created_at timestamp with time zone,
    _updated_at timestamp with time zone
);


--
-- Name: TABLE seat; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON TABLE report.seat IS 'The live records with keys like Shop/ID/Seat/ID.';


--
-- Name: COLUMN seat._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat._key IS 'The record''s key.';


--
-- Name: COLUMN seat._id; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat._id IS 'The last id of the key, unescaped.';


--
-- Name: COLUMN seat._parent_key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat._parent_key IS 'The _key of the parent. NULL for a root record.';


--
-- Name: COLUMN seat._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat._rev IS 'The revision, from 0.';


--
-- Name: COLUMN seat._seq; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat._seq IS 'The record''s number among its parent''s, from 1. NULL for a root record.';


--
-- Name: COLUMN seat._created_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat._created_at IS 'When the key was first added.';


--
-- Name: COLUMN seat._updated_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat._updated_at IS 'When this revision was written.';


--
-- Name: seat; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.seat WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at
   FROM ( SELECT seat._key,
            seat._id,
            seat._parent_key,
            seat._rev,
            seat._seq,
            seat._created_at,
            seat._updated_at
           FROM report.seat) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: seat_as_of(timestamp with time zone); Type: FUNCTION; Schema: masked; Owner: -
--

CREATE FUNCTION masked.seat_as_of(t timestamp with time zone) RETURNS SETOF masked.seat
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at" FROM masked."seat_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: shop; Type: TABLE; Schema: report; Owner: -
--

CREATE TABLE report.shop (
    _key text NOT NULL COLLATE pg_catalog."C",
    _id text COLLATE pg_catalog."C",
    _parent_key text COLLATE pg_catalog."C",
    _rev bigint,
    _seq bigint,
    _created_at timestamp with time zone,
    _updated_at timestamp with time zone,
    name text,
    till numeric
);


--
-- Name: TABLE shop; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON TABLE report.shop IS 'The live records with keys like Shop/ID.';


--
-- Name: COLUMN shop._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop._key IS 'The record''s key.';


--
-- Name: COLUMN shop._id; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop._id IS 'The last id of the key, unescaped.';


--
-- Name: COLUMN shop._parent_key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop._parent_key IS 'The _key of the parent. NULL for a root record.';


--
-- Name: COLUMN shop._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop._rev IS 'The revision, from 0.';


--
-- Name: COLUMN shop._seq; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop._seq IS 'The record''s number among its parent''s, from 1. NULL for a root record.';


--
-- Name: COLUMN shop._created_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop._created_at IS 'When the key was first added.';


--
-- Name: COLUMN shop._updated_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop._updated_at IS 'When this revision was written.';


--
-- Name: COLUMN shop.name; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop.name IS 'name: string';


--
-- Name: COLUMN shop.till; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop.till IS 'till: decimal scale(2) = 0';


--
-- Name: shop; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.shop WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole.name,
    whole.till
   FROM ( SELECT shop._key,
            shop._id,
            shop._parent_key,
            shop._rev,
            shop._seq,
            shop._created_at,
            shop._updated_at,
            shop.name,
            shop.till
           FROM report.shop) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: shop_as_of(timestamp with time zone); Type: FUNCTION; Schema: masked; Owner: -
--

CREATE FUNCTION masked.shop_as_of(t timestamp with time zone) RETURNS SETOF masked.shop
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", "name", "till" FROM masked."shop_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: tag; Type: TABLE; Schema: report; Owner: -
--

CREATE TABLE report.tag (
    _key text NOT NULL COLLATE pg_catalog."C",
    _id text COLLATE pg_catalog."C",
    _parent_key text COLLATE pg_catalog."C",
    _rev bigint,
    _seq bigint,
    _created_at timestamp with time zone,
    _updated_at timestamp with time zone,
    label text
);


--
-- Name: TABLE tag; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON TABLE report.tag IS 'The live records with keys like Tag/ID.';


--
-- Name: COLUMN tag._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag._key IS 'The record''s key.';


--
-- Name: COLUMN tag._id; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag._id IS 'The last id of the key, unescaped.';


--
-- Name: COLUMN tag._parent_key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag._parent_key IS 'The _key of the parent. NULL for a root record.';


--
-- Name: COLUMN tag._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag._rev IS 'The revision, from 0.';


--
-- Name: COLUMN tag._seq; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag._seq IS 'The record''s number among its parent''s, from 1. NULL for a root record.';


--
-- Name: COLUMN tag._created_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag._created_at IS 'When the key was first added.';


--
-- Name: COLUMN tag._updated_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag._updated_at IS 'When this revision was written.';


--
-- Name: COLUMN tag.label; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag.label IS 'label: string';


--
-- Name: tag; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.tag WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole.label
   FROM ( SELECT tag._key,
            tag._id,
            tag._parent_key,
            tag._rev,
            tag._seq,
            tag._created_at,
            tag._updated_at,
            tag.label
           FROM report.tag) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: tag_as_of(timestamp with time zone); Type: FUNCTION; Schema: masked; Owner: -
--

CREATE FUNCTION masked.tag_as_of(t timestamp with time zone) RETURNS SETOF masked.tag
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", "label" FROM masked."tag_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: customer__contacts_as_of(timestamp with time zone); Type: FUNCTION; Schema: report; Owner: -
--

CREATE FUNCTION report.customer__contacts_as_of(t timestamp with time zone) RETURNS SETOF report.customer__contacts
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_rev", "_index", "phone", "role" FROM report."customer__contacts_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: customer_as_of(timestamp with time zone); Type: FUNCTION; Schema: report; Owner: -
--

CREATE FUNCTION report.customer_as_of(t timestamp with time zone) RETURNS SETOF report.customer
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", "email" FROM report."customer_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: invoice_as_of(timestamp with time zone); Type: FUNCTION; Schema: report; Owner: -
--

CREATE FUNCTION report.invoice_as_of(t timestamp with time zone) RETURNS SETOF report.invoice
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", "number", "status", "total", "paid", "customer" FROM report."invoice_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: seat_as_of(timestamp with time zone); Type: FUNCTION; Schema: report; Owner: -
--

CREATE FUNCTION report.seat_as_of(t timestamp with time zone) RETURNS SETOF report.seat
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at" FROM report."seat_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: shop_as_of(timestamp with time zone); Type: FUNCTION; Schema: report; Owner: -
--

CREATE FUNCTION report.shop_as_of(t timestamp with time zone) RETURNS SETOF report.shop
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", "name", "till" FROM report."shop_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: tag_as_of(timestamp with time zone); Type: FUNCTION; Schema: report; Owner: -
--

CREATE FUNCTION report.tag_as_of(t timestamp with time zone) RETURNS SETOF report.tag
    LANGUAGE sql STABLE PARALLEL SAFE
    AS $_$
SELECT "_key", "_id", "_parent_key", "_rev", "_seq", "_created_at", "_updated_at", "label" FROM report."tag_history"
WHERE _valid_from <= $1 AND coalesce(_valid_to > $1, true)
$_$;


--
-- Name: applied_migrations; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.applied_migrations (
    version integer NOT NULL
);


--
-- Name: backfills; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.backfills (
    kind text NOT NULL COLLATE pg_catalog."C",
    after_key text DEFAULT ''::text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: backups; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.backups (
    began_at timestamp with time zone NOT NULL,
    recorded_at timestamp with time zone DEFAULT now() NOT NULL,
    actor text
);


--
-- Name: TABLE backups; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON TABLE daifuku.backups IS 'One row a backup of this database that an operator has recorded. A trim spares what the latest may lack.';


--
-- Name: chain_states; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.chain_states (
    chain uuid NOT NULL,
    group_key text COLLATE pg_catalog."C",
    commit_no bigint,
    state text,
    step text,
    step_group text COLLATE pg_catalog."C",
    idempotency_key text,
    last_at timestamp with time zone,
    refusal text,
    refusal_note text COLLATE pg_catalog."C",
    skipped_by text,
    due_at timestamp with time zone
);


--
-- Name: change_inlet; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.change_inlet WITH (security_barrier='true') AS
 SELECT whole.commit_no,
    whole.committed_at,
    whole.rev,
    whole.seq,
    whole.change_index,
    whole.group_key,
    whole.key,
    whole.kind,
    whole.id,
    whole.parent_key,
    whole.op,
    whole.digest,
    whole.salt,
    whole.doc,
    whole.salts
   FROM ( SELECT change_log.commit_no,
            change_log.committed_at,
            change_log.rev,
            change_log.seq,
            change_log.change_index,
            change_log.group_key,
            change_log.key,
            change_log.kind,
            change_log.id,
            change_log.parent_key,
            change_log.op,
            change_log.digest,
            change_log.salt,
            change_log.doc,
            change_log.salts
           FROM daifuku.change_log
          WHERE false) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: change_requests; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.change_requests WITH (security_barrier='true') AS
 SELECT whole.job,
    whole.key,
    whole.expected_rev,
    whole.state,
    whole.error,
    whole.op,
    whole.doc,
    whole.reason,
    whole.actor,
    whole.requested_at,
    whole.group_key,
    whole.commit_no
   FROM ( SELECT r.job,
            r.key,
            r.expected_rev,
            r.state,
                CASE
                    WHEN (r.refusal IS NOT NULL) THEN daifuku.refusal_text(r.refusal, (((r.group_key || '/~note/'::text) || r.commit_no) || '.refusal'::text))
                    ELSE NULL::text
                END AS error,
            r.op,
            r.doc,
            r.reason,
            j.actor,
            j.requested_at,
            r.group_key,
            r.commit_no
           FROM (daifuku.request_log r
             JOIN daifuku.job_log j USING (job))) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW change_requests; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.change_requests IS 'One row a change asked in SQL: pending, applied, conflict or refused.';


--
-- Name: changes; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.changes WITH (security_barrier='true') AS
 SELECT whole.key,
    whole.kind,
    whole.rev,
    whole.op,
    whole.change_index,
    whole.group_key,
    whole.commit_no,
    whole.committed_at,
    whole.actor,
    whole.on_behalf_of,
    whole.reason,
    whole.correlation_id,
    whole.hash,
    whole."position",
    whole.replicated_at,
    whole.transaction_id,
    whole.imported_at,
    whole.approved_by
   FROM ( SELECT x.key,
            x.kind,
            x.rev,
            x.op,
            x.change_index,
            c.group_key,
            c.commit_no,
            c.committed_at,
            c.actor,
            c.on_behalf_of,
            c.reason,
            c.correlation_id,
            c.hash,
            b."position",
            b.replicated_at,
            ((c.extra ->> 'transaction'::text))::uuid AS transaction_id,
            ((c.extra ->> 'imported_at'::text))::timestamp with time zone AS imported_at,
            (c.extra ->> 'approved_by'::text) AS approved_by
           FROM ((daifuku.change_log x
             JOIN daifuku.commit_log c USING (group_key, commit_no))
             LEFT JOIN daifuku.batch_log b USING (batch_id))
          WHERE (((x.digest IS NOT NULL) OR (x.digest IS NULL)) AND (x.kind <> '~note'::text))) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW changes; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.changes IS 'One row an operation, deletes included, with its commit''s columns.';


--
-- Name: commit_inlet; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.commit_inlet WITH (security_barrier='true') AS
 SELECT whole.group_key,
    whole.commit_no,
    whole.committed_at,
    whole.actor,
    whole.on_behalf_of,
    whole.reason,
    whole.correlation_id,
    whole.extra,
    whole.commit_id,
    whole.prev_hash,
    whole.hash,
    whole.batch_id
   FROM ( SELECT commit_log.group_key,
            commit_log.commit_no,
            commit_log.committed_at,
            commit_log.actor,
            commit_log.on_behalf_of,
            commit_log.reason,
            commit_log.correlation_id,
            commit_log.extra,
            commit_log.commit_id,
            commit_log.prev_hash,
            commit_log.hash,
            commit_log.batch_id
           FROM daifuku.commit_log
          WHERE false) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.group_key, ( SELECT daifuku.reach() AS reach)) OR ( SELECT true
           FROM daifuku.change_log part
          WHERE ((part.group_key = whole.group_key) AND (part.commit_no = whole.commit_no) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
         LIMIT 1));


--
-- Name: commits; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.commits WITH (security_barrier='true') AS
 SELECT whole.group_key,
    whole.commit_no,
    whole.committed_at,
    whole.actor,
    whole.on_behalf_of,
    whole.reason,
    whole.correlation_id,
    whole.hash,
    whole."position",
    whole.replicated_at,
    whole.transaction_id,
    whole.imported_at,
    whole.approved_by
   FROM ( SELECT c.group_key,
            c.commit_no,
            c.committed_at,
            c.actor,
            c.on_behalf_of,
            c.reason,
            c.correlation_id,
            c.hash,
            b."position",
            b.replicated_at,
            ((c.extra ->> 'transaction'::text))::uuid AS transaction_id,
            ((c.extra ->> 'imported_at'::text))::timestamp with time zone AS imported_at,
            (c.extra ->> 'approved_by'::text) AS approved_by
           FROM (daifuku.commit_log c
             LEFT JOIN daifuku.batch_log b USING (batch_id))
          WHERE (c.group_key <> '$schema/ledger'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.group_key, ( SELECT daifuku.reach() AS reach)) OR ( SELECT true
           FROM daifuku.change_log part
          WHERE ((part.group_key = whole.group_key) AND (part.commit_no = whole.commit_no) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
         LIMIT 1));


--
-- Name: VIEW commits; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.commits IS 'One row a commit: who, when and why. position is the order of arrival. Those of a transaction across groups share a transaction_id. imported_at is when one from another system was loaded. approved_by is who approved its job.';


--
-- Name: cursors; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.cursors (
    group_key text NOT NULL COLLATE pg_catalog."C",
    commit_no bigint DEFAULT 0 NOT NULL,
    hash bytea DEFAULT '\x'::bytea NOT NULL,
    root_live boolean DEFAULT false NOT NULL
)
WITH (fillfactor='70');


--
-- Name: decision_log; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.decision_log (
    job uuid NOT NULL,
    approved boolean NOT NULL,
    decided_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    actor text NOT NULL,
    reason text
);


--
-- Name: field_changes; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.field_changes WITH (security_barrier='true') AS
 SELECT whole.key,
    whole.kind,
    whole.rev,
    whole.op,
    whole.change_index,
    whole.path,
    whole.old_value,
    whole.new_value,
    whole.group_key,
    whole.commit_no,
    whole.committed_at,
    whole.actor,
    whole.on_behalf_of,
    whole.reason,
    whole.correlation_id,
    whole.hash,
    whole."position",
    whole.replicated_at,
    whole.transaction_id,
    whole.imported_at,
    whole.approved_by
   FROM ( SELECT c.key,
            c.kind,
            c.rev,
            c.op,
            c.change_index,
            d.path,
            d.old_value,
            d.new_value,
            c.group_key,
            c.commit_no,
            c.committed_at,
            c.actor,
            c.on_behalf_of,
            c.reason,
            c.correlation_id,
            c.hash,
            c."position",
            c.replicated_at,
            c.transaction_id,
            c.imported_at,
            c.approved_by
           FROM daifuku.document_changes c,
            LATERAL daifuku.diff(c.old_doc, c.new_doc) d(path, old_value, new_value)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW field_changes; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.field_changes IS 'One row a field that an operation changed. NULL means that the field was absent.';


--
-- Name: followups; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.followups WITH (security_barrier='true') AS
 SELECT whole.chain,
    whole.group_key,
    whole.commit_no,
    whole.asked_at,
    whole.actor,
    whole.reason,
    whole.correlation_id,
    whole.state,
    whole.step,
    whole.step_group,
    whole.attempts,
    whole.error
   FROM ( SELECT s.chain,
            s.group_key,
            s.commit_no,
            c.committed_at AS asked_at,
            c.actor,
            c.reason,
            c.correlation_id,
                CASE
                    WHEN (q.attempts >= 5) THEN 'stuck'::text
                    WHEN ((s.state = 'stuck'::text) AND (q.id IS NOT NULL)) THEN 'compensating'::text
                    ELSE s.state
                END AS state,
            s.step,
            s.step_group,
            COALESCE(q.attempts, 0) AS attempts,
            COALESCE(q.error,
                CASE
                    WHEN (q.attempts >= 5) THEN 'its outcome has not reached the warehouse; see daifuku status'::text
                    ELSE NULL::text
                END, daifuku.refusal_text(s.refusal, s.refusal_note)) AS error
           FROM ((daifuku.chain_states s
             JOIN daifuku.commit_log c USING (group_key, commit_no))
             LEFT JOIN daifuku.queue q ON ((q.id = s.chain)))) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.group_key, ( SELECT daifuku.reach() AS reach)) OR ( SELECT true
           FROM daifuku.change_log part
          WHERE ((part.group_key = whole.group_key) AND (part.commit_no = whole.commit_no) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
         LIMIT 1));


--
-- Name: VIEW followups; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.followups IS 'One row a chain of follow-ups: pending, done, compensating, compensated or stuck.';


--
-- Name: grant_log; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.grant_log (
    number bigint NOT NULL,
    granted_at timestamp with time zone DEFAULT now() NOT NULL,
    actor text DEFAULT ('sql:'::text || (SESSION_USER)::text) NOT NULL,
    role text NOT NULL,
    under text[]
);


--
-- Name: grants; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.grants WITH (security_barrier='true') AS
 SELECT whole.role,
    whole.under,
    whole.granted_at,
    whole.actor,
    whole.replaced_at
   FROM ( SELECT grant_log.role,
            grant_log.under,
            grant_log.granted_at,
            grant_log.actor,
            lead(grant_log.granted_at) OVER (PARTITION BY grant_log.role ORDER BY grant_log.number) AS replaced_at
           FROM daifuku.grant_log) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR false);


--
-- Name: VIEW grants; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.grants IS 'One row a limit of a role to some keys or, where under is NULL, the end of one. replaced_at is NULL while it is in force.';


--
-- Name: held_back; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.held_back (
    group_key text NOT NULL COLLATE pg_catalog."C",
    commit_no bigint NOT NULL,
    waits_for text NOT NULL COLLATE pg_catalog."C"
);


--
-- Name: TABLE held_back; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON TABLE daifuku.held_back IS 'One row a sound group whose next commit cannot be shipped before a quarantined group is released.';


--
-- Name: holds; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.holds WITH (security_barrier='true') AS
 SELECT whole.key,
    whole.group_key,
    whole.commit_no,
    whole.held_at,
    whole.actor,
    whole.on_behalf_of,
    whole.reason,
    whole.released_at,
    whole.released_by,
    whole.release_reason
   FROM ( SELECT ((c.extra ->> 'hold'::text) COLLATE "C") AS key,
            c.group_key,
            c.commit_no,
            c.committed_at AS held_at,
            c.actor,
            c.on_behalf_of,
            c.reason,
            r.committed_at AS released_at,
            r.actor AS released_by,
            r.reason AS release_reason
           FROM (daifuku.commit_log c
             LEFT JOIN LATERAL ( SELECT r_1.group_key,
                    r_1.commit_no,
                    r_1.committed_at,
                    r_1.actor,
                    r_1.on_behalf_of,
                    r_1.reason,
                    r_1.correlation_id,
                    r_1.extra,
                    r_1.commit_id,
                    r_1.prev_hash,
                    r_1.hash,
                    r_1.batch_id
                   FROM daifuku.commit_log r_1
                  WHERE ((r_1.extra ?| '{hold,release}'::text[]) AND (r_1.group_key = c.group_key) AND (r_1.commit_no > c.commit_no) AND ((r_1.extra ->> 'release'::text) = (c.extra ->> 'hold'::text)))
                  ORDER BY r_1.commit_no
                 LIMIT 1) r ON (true))
          WHERE ((c.extra ?| '{hold,release}'::text[]) AND (c.extra ? 'hold'::text))) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW holds; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.holds IS 'One row a legal hold. released_at is NULL while it is in force.';


--
-- Name: job_changes; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.job_changes WITH (security_barrier='true') AS
 SELECT whole.job,
    whole.key,
    whole.op,
    whole.path,
    whole.old_value,
    whole.new_value
   FROM ( SELECT r.job,
            r.key,
            r.op,
            d.path,
            d.old_value,
            d.new_value
           FROM daifuku.request_log r,
            LATERAL ( SELECT daifuku.moves(split_part(r.key, '/'::text, '-2'::integer)) AS moves
                 OFFSET 0) kind,
            (LATERAL ( SELECT daifuku.renamed(r.doc, kind.moves) AS asked,
                    daifuku.renamed(( SELECT change_log.doc
                           FROM daifuku.change_log
                          WHERE ((change_log.key = r.key) AND (change_log.rev = COALESCE(r.of_rev, r.expected_rev)) AND (change_log.digest IS NOT NULL))), kind.moves) AS based,
                    daifuku.renamed(( SELECT x.doc
                           FROM daifuku.change_log x
                          WHERE ((x.key = r.key) AND (x.rev = (r.of_rev - 1)) AND (x.digest IS NOT NULL) AND (NOT (EXISTS ( SELECT
                                   FROM daifuku.change_log
                                  WHERE ((change_log.key = x.key) AND (change_log.rev = x.rev) AND (change_log.digest IS NULL))))))), kind.moves) AS earlier
                 OFFSET 0) docs
             LEFT JOIN LATERAL daifuku.diff(
                CASE
                    WHEN ((r.op = 'delete'::text) OR (r.of_rev IS NOT NULL) OR (docs.asked IS NOT NULL)) THEN docs.based
                    ELSE NULL::jsonb
                END,
                CASE
                    WHEN (r.of_rev IS NOT NULL) THEN docs.earlier
                    WHEN (r.op = 'undo'::text) THEN docs.based
                    WHEN ((r.op = 'patch'::text) AND (docs.asked IS NOT NULL)) THEN daifuku.merge_patch(docs.based, docs.asked)
                    ELSE docs.asked
                END) d(path, old_value, new_value) ON (true))) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW job_changes; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.job_changes IS 'One row a field that a job asks to change, with its old and its new value. NULL means that the field is absent.';


--
-- Name: job_decisions; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.job_decisions WITH (security_barrier='true') AS
 SELECT whole.job,
    whole.approved,
    whole.decided_at,
    whole.actor,
    whole.reason
   FROM ( SELECT decision_log.job,
            decision_log.approved,
            decision_log.decided_at,
            decision_log.actor,
            decision_log.reason
           FROM daifuku.decision_log) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR ( SELECT true
           FROM daifuku.request_log part
          WHERE ((part.job = whole.job) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
         LIMIT 1));


--
-- Name: VIEW job_decisions; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.job_decisions IS 'One row a job that was approved or rejected, with who did that.';


--
-- Name: job_policy_log; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.job_policy_log (
    changed_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    actor text NOT NULL,
    over_rows bigint,
    reason text
);


--
-- Name: job_policies; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.job_policies AS
 SELECT job_policy_log.changed_at,
    job_policy_log.actor,
    (job_policy_log.over_rows IS NOT NULL) AS requires_approval,
    job_policy_log.over_rows,
    job_policy_log.reason
   FROM daifuku.job_policy_log;


--
-- Name: VIEW job_policies; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.job_policies IS 'One row a change of the rule for which jobs need approval. The latest is in force.';


--
-- Name: job_policy; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.job_policy (
    only_row boolean DEFAULT true NOT NULL,
    over_rows bigint,
    reason text,
    CONSTRAINT job_policy_only_row_check CHECK (only_row),
    CONSTRAINT job_policy_over_rows_check CHECK ((over_rows >= 0))
);


--
-- Name: jobs; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.jobs WITH (security_barrier='true') AS
 SELECT whole.job,
    whole.requested_at,
    whole.actor,
    whole.reason,
    whole.undoes,
    whole.state,
    whole.requests,
    whole.pending,
    whole.applied,
    whole.conflicts,
    whole.refused,
    whole.atomic
   FROM ( SELECT j.job,
            j.requested_at,
            j.actor,
            j.reason,
            j.undoes,
                CASE
                    WHEN (j.needs_approval AND (d.job IS NULL)) THEN 'awaiting_approval'::text
                    WHEN (NOT d.approved) THEN 'rejected'::text
                    WHEN (r.pending > 0) THEN 'running'::text
                    ELSE 'done'::text
                END AS state,
            r.requests,
            r.pending,
            r.applied,
            r.conflicts,
            r.refused,
            j.atomic
           FROM (daifuku.job_log j
             LEFT JOIN daifuku.decision_log d ON ((d.job = j.job))),
            LATERAL ( SELECT count(*) AS requests,
                    count(*) FILTER (WHERE (request_log.state = 'pending'::text)) AS pending,
                    count(*) FILTER (WHERE (request_log.state = 'applied'::text)) AS applied,
                    count(*) FILTER (WHERE (request_log.state = 'conflict'::text)) AS conflicts,
                    count(*) FILTER (WHERE (request_log.state = 'refused'::text)) AS refused
                   FROM daifuku.request_log
                  WHERE (request_log.job = j.job)) r) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR ( SELECT true
           FROM daifuku.request_log part
          WHERE ((part.job = whole.job) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
         LIMIT 1));


--
-- Name: VIEW jobs; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.jobs IS 'One row a SQL transaction that asked for changes, with its progress.';


--
-- Name: late_commits; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.late_commits WITH (security_barrier='true') AS
 SELECT whole.group_key,
    whole.commit_no,
    whole.committed_at,
    whole.complete_through,
    whole."position",
    whole.replicated_at
   FROM ( SELECT c.group_key,
            c.commit_no,
            c.committed_at,
            b.complete_through,
            b."position",
            b.replicated_at
           FROM (daifuku.commit_log c
             JOIN daifuku.batch_log b USING (batch_id))
          WHERE ((COALESCE(((c.extra ->> 'imported_at'::text))::timestamp with time zone, c.committed_at) <= b.complete_through) AND (c.group_key <> '$schema/ledger'::text))) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.group_key, ( SELECT daifuku.reach() AS reach)) OR ( SELECT true
           FROM daifuku.change_log part
          WHERE ((part.group_key = whole.group_key) AND (part.commit_no = whole.commit_no) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
         LIMIT 1));


--
-- Name: VIEW late_commits; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.late_commits IS 'Commits that arrived after complete_through() had passed their time. It should be empty.';


--
-- Name: ledger; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.ledger (
    only_row boolean DEFAULT true NOT NULL,
    ledger_id uuid NOT NULL,
    epoch bigint NOT NULL,
    CONSTRAINT ledger_only_row_check CHECK (only_row)
);


--
-- Name: ledger_schemas; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.ledger_schemas AS
 SELECT c.commit_no AS version,
    c.committed_at,
    c.actor,
    c.on_behalf_of,
    c.reason,
    (x.doc ->> 'source'::text) AS source,
    c.hash
   FROM (daifuku.commit_log c
     JOIN daifuku.change_log x USING (group_key, commit_no))
  WHERE (c.group_key = '$schema/ledger'::text);


--
-- Name: VIEW ledger_schemas; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.ledger_schemas IS 'Each schema that the ledger has held, and who gave it.';


--
-- Name: misfits; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.misfits WITH (security_barrier='true') AS
 SELECT whole.key,
    whole.rev,
    whole.path,
    whole.problem,
    whole.live
   FROM ( SELECT (NULL::text COLLATE "C") AS key,
            NULL::bigint AS rev,
            NULL::text AS path,
            NULL::text AS problem,
            NULL::boolean AS live
          WHERE false
        UNION ALL
         SELECT r.key,
            r.rev,
            v.path,
            v.problem,
            (r.ended_at IS NULL) AS live
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d,
            LATERAL UNNEST(ARRAY['name'::text, 'till'::text], ARRAY[
                CASE
                    WHEN ((daifuku.as_text((d.doc -> 'name'::text)) IS NULL) AND ((d.doc -> 'name'::text) <> 'null'::jsonb)) THEN ('expected string, found '::text || "left"(((d.doc -> 'name'::text))::text, 80))
                    ELSE NULL::text
                END,
                CASE
                    WHEN ((NULLIF((min_scale(daifuku.as_decimal((d.doc -> 'till'::text))) <= 2), false) IS NULL) AND ((d.doc -> 'till'::text) <> 'null'::jsonb)) THEN ('expected decimal scale(2), found '::text || "left"(((d.doc -> 'till'::text))::text, 80))
                    ELSE NULL::text
                END]) v(path, problem)
          WHERE ((r.kind = 'Shop'::text) AND (v.problem IS NOT NULL))
        UNION ALL
         SELECT r.key,
            r.rev,
            v.path,
            v.problem,
            (r.ended_at IS NULL) AS live
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d,
            LATERAL UNNEST(ARRAY['email'::text, 'contacts'::text], ARRAY[
                CASE
                    WHEN ((daifuku.as_text((d.doc -> 'email'::text)) IS NULL) AND ((d.doc -> 'email'::text) <> 'null'::jsonb)) THEN ('expected string, found '::text || "left"(((d.doc -> 'email'::text))::text, 80))
                    ELSE NULL::text
                END,
                CASE
                    WHEN ((daifuku.as_list((d.doc -> 'contacts'::text)) IS NULL) AND ((d.doc -> 'contacts'::text) <> 'null'::jsonb)) THEN ('expected list, found '::text || "left"(((d.doc -> 'contacts'::text))::text, 80))
                    ELSE NULL::text
                END]) v(path, problem)
          WHERE ((r.kind = 'Customer'::text) AND (v.problem IS NOT NULL))
        UNION ALL
         SELECT r.key,
            r.rev,
            v.path,
            v.problem,
            (r.ended_at IS NULL) AS live
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d,
            LATERAL jsonb_array_elements(daifuku.as_list((d.doc -> 'contacts'::text))) WITH ORDINALITY item1(value, n),
            LATERAL UNNEST(ARRAY[((('contacts'::text || '['::text) || (item1.n - 1)) || ']'::text), (((('contacts'::text || '['::text) || (item1.n - 1)) || ']'::text) || '.phone'::text), (((('contacts'::text || '['::text) || (item1.n - 1)) || ']'::text) || '.role'::text)], ARRAY[
                CASE
                    WHEN ((daifuku.as_object(item1.value) IS NULL) AND (item1.value <> 'null'::jsonb)) THEN ('expected object, found '::text || "left"((item1.value)::text, 80))
                    ELSE NULL::text
                END,
                CASE
                    WHEN ((daifuku.as_text((item1.value -> 'phone'::text)) IS NULL) AND ((item1.value -> 'phone'::text) <> 'null'::jsonb)) THEN ('expected string, found '::text || "left"(((item1.value -> 'phone'::text))::text, 80))
                    ELSE NULL::text
                END,
                CASE
                    WHEN ((daifuku.as_text((item1.value -> 'role'::text)) IS NULL) AND ((item1.value -> 'role'::text) <> 'null'::jsonb)) THEN ('expected string, found '::text || "left"(((item1.value -> 'role'::text))::text, 80))
                    ELSE NULL::text
                END]) v(path, problem)
          WHERE ((r.kind = 'Customer'::text) AND (v.problem IS NOT NULL))
        UNION ALL
         SELECT r.key,
            r.rev,
            v.path,
            v.problem,
            (r.ended_at IS NULL) AS live
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d,
            LATERAL UNNEST(ARRAY['number'::text, 'status'::text, 'total'::text, 'paid'::text, 'customer'::text, 'note'::text], ARRAY[
                CASE
                    WHEN ((daifuku.as_int((d.doc -> 'number'::text)) IS NULL) AND ((d.doc -> 'number'::text) <> 'null'::jsonb)) THEN ('expected int, found '::text || "left"(((d.doc -> 'number'::text))::text, 80))
                    ELSE NULL::text
                END,
                CASE
                    WHEN ((daifuku.as_short_text((d.doc -> 'status'::text)) IS NULL) AND ((d.doc -> 'status'::text) <> 'null'::jsonb)) THEN ('expected enum, found '::text || "left"(((d.doc -> 'status'::text))::text, 80))
                    ELSE NULL::text
                END,
                CASE
                    WHEN ((daifuku.as_decimal(COALESCE(NULLIF((d.doc -> 'total'::text), 'null'::jsonb), NULLIF((d.doc -> 'sum'::text), 'null'::jsonb))) IS NULL) AND (COALESCE(NULLIF((d.doc -> 'total'::text), 'null'::jsonb), NULLIF((d.doc -> 'sum'::text), 'null'::jsonb)) <> 'null'::jsonb)) THEN ('expected decimal, found '::text || "left"((COALESCE(NULLIF((d.doc -> 'total'::text), 'null'::jsonb), NULLIF((d.doc -> 'sum'::text), 'null'::jsonb)))::text, 80))
                    ELSE NULL::text
                END,
                CASE
                    WHEN ((daifuku.as_decimal((d.doc -> 'paid'::text)) IS NULL) AND ((d.doc -> 'paid'::text) <> 'null'::jsonb)) THEN ('expected decimal, found '::text || "left"(((d.doc -> 'paid'::text))::text, 80))
                    ELSE NULL::text
                END,
                CASE
                    WHEN (((daifuku.as_short_text((d.doc -> 'customer'::text)) COLLATE "C") IS NULL) AND ((d.doc -> 'customer'::text) <> 'null'::jsonb)) THEN ('expected ref, found '::text || "left"(((d.doc -> 'customer'::text))::text, 80))
                    ELSE NULL::text
                END,
                CASE
                    WHEN ((daifuku.as_text((d.doc -> 'note'::text)) IS NULL) AND ((d.doc -> 'note'::text) <> 'null'::jsonb)) THEN ('expected string, found '::text || "left"(((d.doc -> 'note'::text))::text, 80))
                    ELSE NULL::text
                END]) v(path, problem)
          WHERE ((r.kind = 'Invoice'::text) AND (v.problem IS NOT NULL))
        UNION ALL
         SELECT r.key,
            r.rev,
            v.path,
            v.problem,
            (r.ended_at IS NULL) AS live
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d,
            LATERAL UNNEST(ARRAY['label'::text], ARRAY[
                CASE
                    WHEN ((daifuku.as_text((d.doc -> 'label'::text)) IS NULL) AND ((d.doc -> 'label'::text) <> 'null'::jsonb)) THEN ('expected string, found '::text || "left"(((d.doc -> 'label'::text))::text, 80))
                    ELSE NULL::text
                END]) v(path, problem)
          WHERE ((r.kind = 'Tag'::text) AND (v.problem IS NOT NULL))) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: pending_indexes; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.pending_indexes (
    name text NOT NULL,
    definition text NOT NULL
);


--
-- Name: presence; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.presence (
    process uuid NOT NULL,
    store text NOT NULL,
    replicates boolean NOT NULL,
    seen_at timestamp with time zone NOT NULL
);


--
-- Name: projection_failures; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.projection_failures (
    key text NOT NULL COLLATE pg_catalog."C",
    kind text NOT NULL COLLATE pg_catalog."C",
    problem text NOT NULL,
    retry_at timestamp with time zone NOT NULL
);


--
-- Name: problems; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.problems WITH (security_barrier='true') AS
 SELECT whole.key,
    whole.rev,
    whole.path,
    whole.problem,
    whole.live
   FROM ( SELECT s.key,
            s.rev,
            m.path,
            m.problem,
            m.live
           FROM ( SELECT suspects.key,
                    suspects.rev
                   FROM daifuku.suspects
                UNION
                 SELECT unexamined.key,
                    unexamined.rev
                   FROM daifuku.unexamined() unexamined(key, rev)
                  WHERE (EXISTS ( SELECT
                           FROM daifuku.backfills))) s,
            LATERAL daifuku.misfits_of(s.key, s.rev) m(path, problem, live)
        UNION ALL
         SELECT f.key,
            ( SELECT max(x.rev) AS max
                   FROM daifuku.change_log x
                  WHERE ((x.key = f.key) AND (x.digest IS NOT NULL))) AS rev,
            ''::text AS path,
            f.problem,
            true AS live
           FROM daifuku.projection_failures f) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW problems; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.problems IS 'Values that did not fit their column in report, and so are NULL there. live marks those of current revisions.';


--
-- Name: records; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.records WITH (security_barrier='true') AS
 SELECT whole.key,
    whole.kind,
    whole.id,
    whole.parent_key,
    whole.group_key,
    whole.rev,
    whole.seq,
    whole.doc,
    whole.commit_no,
    whole.created_at,
    whole.ended_at,
    whole.ended_commit_no,
    whole.end_reason
   FROM ( SELECT r.key,
            r.kind,
            r.id,
            r.parent_key,
            r.group_key,
            r.rev,
            r.seq,
            r.doc,
            r.commit_no,
            r.committed_at AS created_at,
            NULL::timestamp with time zone AS ended_at,
            NULL::bigint AS ended_commit_no,
            NULL::text AS end_reason
           FROM daifuku.change_log r
          WHERE ((r.digest IS NOT NULL) AND (r.kind <> '~note'::text) AND (NOT (EXISTS ( SELECT
                   FROM daifuku.change_log x
                  WHERE ((x.key = r.key) AND (x.rev = r.rev) AND (x.digest IS NULL))))) AND (NOT (EXISTS ( SELECT
                   FROM daifuku.change_log x
                  WHERE ((x.key = r.key) AND (x.rev = (r.rev + 1)) AND (x.digest IS NOT NULL))))))) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW records; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.records IS 'The revisions that are live now.';


--
-- Name: root_counts; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.root_counts (
    kind text NOT NULL COLLATE pg_catalog."C",
    live bigint NOT NULL
);


--
-- Name: schema_log; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.schema_log (
    version integer NOT NULL,
    applied_at timestamp with time zone DEFAULT now() NOT NULL,
    source text NOT NULL,
    kinds text[] NOT NULL,
    tables text[] NOT NULL
);


--
-- Name: unsettled; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.unsettled (
    only_row boolean DEFAULT true NOT NULL,
    swaps boolean NOT NULL,
    CONSTRAINT unsettled_only_row_check CHECK (only_row)
);


--
-- Name: schema_versions; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.schema_versions AS
 SELECT schema_log.version,
    schema_log.applied_at,
    schema_log.source,
    ((NOT (EXISTS ( SELECT
           FROM daifuku.backfills))) AND (NOT (EXISTS ( SELECT
           FROM daifuku.pending_indexes))) AND (NOT (EXISTS ( SELECT
           FROM daifuku.unsettled)))) AS ready
   FROM daifuku.schema_log;


--
-- Name: VIEW schema_versions; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.schema_versions IS 'Each schema that report has had. ready means that the latest is backfilled and indexed.';


--
-- Name: subscription_secrets; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.subscription_secrets (
    name text NOT NULL COLLATE pg_catalog."C",
    url text NOT NULL,
    secret text NOT NULL
);


--
-- Name: subscription_states; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.subscription_states (
    name text NOT NULL COLLATE pg_catalog."C",
    host text,
    under text NOT NULL COLLATE pg_catalog."C",
    kinds text[] NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL,
    actor text,
    paused boolean DEFAULT false NOT NULL,
    cursor text NOT NULL,
    done bigint NOT NULL,
    delivered text[] DEFAULT '{}'::text[] NOT NULL,
    lease uuid,
    leased_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    offered text[] DEFAULT '{}'::text[] NOT NULL,
    offered_next text,
    due_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    attempts integer DEFAULT 0 NOT NULL,
    failed text,
    error text
)
WITH (fillfactor='50');


--
-- Name: subscriptions; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.subscriptions WITH (security_barrier='true') AS
 SELECT whole.name,
    whole.host,
    whole.under,
    whole.kinds,
    whole.state,
    whole."position",
    whole.behind_since,
    whole.attempts,
    whole.error,
    whole.retry_at,
    whole.created_at,
    whole.actor
   FROM ( SELECT subscription_states.name,
            subscription_states.host,
            NULLIF(subscription_states.under, ''::text) AS under,
            subscription_states.kinds,
                CASE
                    WHEN subscription_states.paused THEN 'paused'::text
                    WHEN (subscription_states.attempts > 0) THEN 'failing'::text
                    ELSE 'active'::text
                END AS state,
            subscription_states.done AS "position",
            ( SELECT batch_log.replicated_at
                   FROM daifuku.batch_log
                  WHERE (batch_log."position" > subscription_states.done)
                  ORDER BY batch_log."position"
                 LIMIT 1) AS behind_since,
            subscription_states.attempts,
            subscription_states.error,
                CASE
                    WHEN (subscription_states.attempts > 0) THEN GREATEST(subscription_states.due_at, now())
                    ELSE NULL::timestamp with time zone
                END AS retry_at,
            subscription_states.created_at,
            subscription_states.actor
           FROM daifuku.subscription_states) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR false);


--
-- Name: VIEW subscriptions; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.subscriptions IS 'One row a webhook or consumer: active, failing or paused. It has had every batch through position.';


--
-- Name: sweepers; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.sweepers (
    process uuid NOT NULL,
    renewed_at timestamp with time zone NOT NULL
);


--
-- Name: swept; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.swept (
    shard integer NOT NULL,
    through timestamp with time zone NOT NULL
);


--
-- Name: task_ranges; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.task_ranges (
    task uuid NOT NULL,
    number integer NOT NULL,
    after text NOT NULL COLLATE pg_catalog."C",
    through text NOT NULL COLLATE pg_catalog."C",
    run_at timestamp with time zone DEFAULT '-infinity'::timestamp with time zone,
    records bigint DEFAULT 0 NOT NULL
);


--
-- Name: tasks; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.tasks WITH (security_barrier='true') AS
 SELECT whole.task,
    whole.name,
    whole.run,
    whole.collection,
    whole.actor,
    whole.created_at,
    whole.ranges,
    whole.ranges_done,
    whole.records
   FROM ( SELECT t.task,
            t.name,
            t.run,
            t.collection,
            t.actor,
            t.created_at,
            r.ranges,
            r.ranges_done,
            r.records
           FROM daifuku.task_log t,
            LATERAL ( SELECT count(*) AS ranges,
                    count(*) FILTER (WHERE (task_ranges.run_at IS NULL)) AS ranges_done,
                    (COALESCE(sum(task_ranges.records), (0)::numeric))::bigint AS records
                   FROM daifuku.task_ranges
                  WHERE (task_ranges.task = t.task)) r) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR false);


--
-- Name: VIEW tasks; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.tasks IS 'One row a run of a task, with its progress.';


--
-- Name: timers; Type: VIEW; Schema: daifuku; Owner: -
--

CREATE VIEW daifuku.timers WITH (security_barrier='true') AS
 SELECT whole.chain,
    whole.group_key,
    whole.commit_no,
    whole.due_at,
    whole.step,
    whole.step_group,
    whole.asked_at,
    whole.actor,
    whole.reason,
    whole.correlation_id
   FROM ( SELECT s.chain,
            s.group_key,
            s.commit_no,
            s.due_at,
            s.step,
            s.step_group,
            c.committed_at AS asked_at,
            c.actor,
            c.reason,
            c.correlation_id
           FROM (daifuku.chain_states s
             JOIN daifuku.commit_log c USING (group_key, commit_no))
          WHERE (s.due_at IS NOT NULL)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole.group_key, ( SELECT daifuku.reach() AS reach)) OR ( SELECT true
           FROM daifuku.change_log part
          WHERE ((part.group_key = whole.group_key) AND (part.commit_no = whole.commit_no) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
         LIMIT 1));


--
-- Name: VIEW timers; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON VIEW daifuku.timers IS 'One row a chain of follow-ups whose next step is a timer.';


--
-- Name: trims; Type: TABLE; Schema: daifuku; Owner: -
--

CREATE TABLE daifuku.trims (
    trim_id uuid NOT NULL,
    began_at timestamp with time zone DEFAULT now() NOT NULL,
    seen_at timestamp with time zone DEFAULT now() NOT NULL,
    done boolean DEFAULT false NOT NULL,
    automatic boolean NOT NULL,
    forced boolean NOT NULL,
    actor text,
    older_than timestamp with time zone,
    commits bigint DEFAULT 0 NOT NULL,
    keys bigint DEFAULT 0 NOT NULL
);


--
-- Name: TABLE trims; Type: COMMENT; Schema: daifuku; Owner: -
--

COMMENT ON TABLE daifuku.trims IS 'One row a trim of the front, with the commits and idempotency keys that it had removed when it was last seen.';


--
-- Name: schema_migrations; Type: TABLE; Schema: daifuku_meta; Owner: -
--

CREATE TABLE daifuku_meta.schema_migrations (
    version bigint NOT NULL,
    dirty boolean NOT NULL
);


--
-- Name: customer__contacts_history; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.customer__contacts_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._rev,
    whole._index,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole.phone,
    whole.role
   FROM ( SELECT r.key AS _key,
            r.rev AS _rev,
            ((item1.n - 1))::integer AS _index,
            r.created_at AS _valid_from,
            r.ended_at AS _valid_to,
            r.end_reason AS _end_reason,
            NULL::text AS phone,
            daifuku.as_text((item1.value -> 'role'::text)) AS role
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d,
            LATERAL jsonb_array_elements(daifuku.as_list((d.doc -> 'contacts'::text))) WITH ORDINALITY item1(value, n)
          WHERE (r.kind = 'Customer'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: customer_history; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.customer_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole.email,
    whole._erased
   FROM ( SELECT r.key AS _key,
            r.id AS _id,
            r.parent_key AS _parent_key,
            r.rev AS _rev,
            r.seq AS _seq,
                CASE r.rev
                    WHEN 0 THEN r.created_at
                    ELSE ( SELECT x.committed_at
                       FROM daifuku.change_log x
                      WHERE ((x.key = r.key) AND (x.digest IS NOT NULL))
                      ORDER BY x.rev
                     LIMIT 1)
                END AS _created_at,
            r.created_at AS _updated_at,
            r.created_at AS _valid_from,
            r.ended_at AS _valid_to,
            r.end_reason AS _end_reason,
            NULL::text AS email,
            (r.doc IS NULL) AS _erased
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d
          WHERE (r.kind = 'Customer'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: _past_0_3efa5f5a46a6; Type: TABLE; Schema: report; Owner: -
--

CREATE TABLE report._past_0_3efa5f5a46a6 (
    _valid_from timestamp with time zone,
    _valid_to timestamp with time zone,
    _end_reason text,
    _erased boolean,
    _key text NOT NULL COLLATE pg_catalog."C",
    _id text COLLATE pg_catalog."C",
    _parent_key text COLLATE pg_catalog."C",
    _rev bigint NOT NULL,
    _seq bigint,
    _created_at timestamp with time zone,
    c7 bigint,
    c8 text,
    c9 numeric,
    c10 numeric,
    c11 text COLLATE pg_catalog."C"
);


--
-- Name: TABLE _past_0_3efa5f5a46a6; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON TABLE report._past_0_3efa5f5a46a6 IS 'Daifuku''s own. Read the _history view instead.';


--
-- Name: invoice_history; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.invoice_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole.number,
    whole.status,
    whole.total,
    whole.paid,
    whole.customer,
    whole._erased
   FROM ( SELECT _past_0_3efa5f5a46a6._key,
            _past_0_3efa5f5a46a6._id,
            _past_0_3efa5f5a46a6._parent_key,
            _past_0_3efa5f5a46a6._rev,
            _past_0_3efa5f5a46a6._seq,
            _past_0_3efa5f5a46a6._created_at,
            _past_0_3efa5f5a46a6._valid_from AS _updated_at,
            _past_0_3efa5f5a46a6._valid_from,
            _past_0_3efa5f5a46a6._valid_to,
            _past_0_3efa5f5a46a6._end_reason,
            _past_0_3efa5f5a46a6.c7 AS number,
            _past_0_3efa5f5a46a6.c8 AS status,
            _past_0_3efa5f5a46a6.c9 AS total,
            _past_0_3efa5f5a46a6.c10 AS paid,
            _past_0_3efa5f5a46a6.c11 AS customer,
            _past_0_3efa5f5a46a6._erased
           FROM report._past_0_3efa5f5a46a6) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: seat_history; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.seat_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole._erased
   FROM ( SELECT r.key AS _key,
            r.id AS _id,
            r.parent_key AS _parent_key,
            r.rev AS _rev,
            r.seq AS _seq,
                CASE r.rev
                    WHEN 0 THEN r.created_at
                    ELSE ( SELECT x.committed_at
                       FROM daifuku.change_log x
                      WHERE ((x.key = r.key) AND (x.digest IS NOT NULL))
                      ORDER BY x.rev
                     LIMIT 1)
                END AS _created_at,
            r.created_at AS _updated_at,
            r.created_at AS _valid_from,
            r.ended_at AS _valid_to,
            r.end_reason AS _end_reason,
            (r.doc IS NULL) AS _erased
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d
          WHERE (r.kind = 'Seat'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: shop_history; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.shop_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole.name,
    whole.till,
    whole._erased
   FROM ( SELECT r.key AS _key,
            r.id AS _id,
            r.parent_key AS _parent_key,
            r.rev AS _rev,
            r.seq AS _seq,
                CASE r.rev
                    WHEN 0 THEN r.created_at
                    ELSE ( SELECT x.committed_at
                       FROM daifuku.change_log x
                      WHERE ((x.key = r.key) AND (x.digest IS NOT NULL))
                      ORDER BY x.rev
                     LIMIT 1)
                END AS _created_at,
            r.created_at AS _updated_at,
            r.created_at AS _valid_from,
            r.ended_at AS _valid_to,
            r.end_reason AS _end_reason,
            daifuku.as_text((d.doc -> 'name'::text)) AS name,
            daifuku.as_decimal((d.doc -> 'till'::text)) AS till,
            (r.doc IS NULL) AS _erased
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d
          WHERE (r.kind = 'Shop'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: tag_history; Type: VIEW; Schema: masked; Owner: -
--

CREATE VIEW masked.tag_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole.label,
    whole._erased
   FROM ( SELECT r.key AS _key,
            r.id AS _id,
            r.parent_key AS _parent_key,
            r.rev AS _rev,
            r.seq AS _seq,
                CASE r.rev
                    WHEN 0 THEN r.created_at
                    ELSE ( SELECT x.committed_at
                       FROM daifuku.change_log x
                      WHERE ((x.key = r.key) AND (x.digest IS NOT NULL))
                      ORDER BY x.rev
                     LIMIT 1)
                END AS _created_at,
            r.created_at AS _updated_at,
            r.created_at AS _valid_from,
            r.ended_at AS _valid_to,
            r.end_reason AS _end_reason,
            daifuku.as_text((d.doc -> 'label'::text)) AS label,
            (r.doc IS NULL) AS _erased
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d
          WHERE (r.kind = 'Tag'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: customer; Type: VIEW; Schema: ops; Owner: -
--

CREATE VIEW ops.customer WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole.email
   FROM ( SELECT customer._key,
            customer._id,
            customer._parent_key,
            customer._rev,
            customer._seq,
            customer._created_at,
            customer._updated_at,
            customer.email
           FROM report.customer) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW customer; Type: COMMENT; Schema: ops; Owner: -
--

COMMENT ON VIEW ops.customer IS 'The rows of report.customer. INSERT, UPDATE and DELETE queue change requests.';


--
-- Name: invoice; Type: VIEW; Schema: ops; Owner: -
--

CREATE VIEW ops.invoice WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole.number,
    whole.status,
    whole.total,
    whole.paid,
    whole.customer
   FROM ( SELECT invoice._key,
            invoice._id,
            invoice._parent_key,
            invoice._rev,
            invoice._seq,
            invoice._created_at,
            invoice._updated_at,
            invoice.number,
            invoice.status,
            invoice.total,
            invoice.paid,
            invoice.customer
           FROM report.invoice) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW invoice; Type: COMMENT; Schema: ops; Owner: -
--

COMMENT ON VIEW ops.invoice IS 'The rows of report.invoice. INSERT, UPDATE and DELETE queue change requests.';


--
-- Name: seat; Type: VIEW; Schema: ops; Owner: -
--

CREATE VIEW ops.seat WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at
   FROM ( SELECT seat._key,
            seat._id,
            seat._parent_key,
            seat._rev,
            seat._seq,
            seat._created_at,
            seat._updated_at
           FROM report.seat) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW seat; Type: COMMENT; Schema: ops; Owner: -
--

COMMENT ON VIEW ops.seat IS 'The rows of report.seat. INSERT, UPDATE and DELETE queue change requests.';


--
-- Name: shop; Type: VIEW; Schema: ops; Owner: -
--

CREATE VIEW ops.shop WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole.name,
    whole.till
   FROM ( SELECT shop._key,
            shop._id,
            shop._parent_key,
            shop._rev,
            shop._seq,
            shop._created_at,
            shop._updated_at,
            shop.name,
            shop.till
           FROM report.shop) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW shop; Type: COMMENT; Schema: ops; Owner: -
--

COMMENT ON VIEW ops.shop IS 'The rows of report.shop. INSERT, UPDATE and DELETE queue change requests.';


--
-- Name: tag; Type: VIEW; Schema: ops; Owner: -
--

CREATE VIEW ops.tag WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole.label
   FROM ( SELECT tag._key,
            tag._id,
            tag._parent_key,
            tag._rev,
            tag._seq,
            tag._created_at,
            tag._updated_at,
            tag.label
           FROM report.tag) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW tag; Type: COMMENT; Schema: ops; Owner: -
--

COMMENT ON VIEW ops.tag IS 'The rows of report.tag. INSERT, UPDATE and DELETE queue change requests.';


--
-- Name: customer__contacts_history; Type: VIEW; Schema: report; Owner: -
--

CREATE VIEW report.customer__contacts_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._rev,
    whole._index,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole.phone,
    whole.role
   FROM ( SELECT r.key AS _key,
            r.rev AS _rev,
            ((item1.n - 1))::integer AS _index,
            r.created_at AS _valid_from,
            r.ended_at AS _valid_to,
            r.end_reason AS _end_reason,
            daifuku.as_text((item1.value -> 'phone'::text)) AS phone,
            daifuku.as_text((item1.value -> 'role'::text)) AS role
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d,
            LATERAL jsonb_array_elements(daifuku.as_list((d.doc -> 'contacts'::text))) WITH ORDINALITY item1(value, n)
          WHERE (r.kind = 'Customer'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW customer__contacts_history; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON VIEW report.customer__contacts_history IS 'Every revision of customer__contacts.';


--
-- Name: COLUMN customer__contacts_history._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts_history._key IS 'The record''s key.';


--
-- Name: COLUMN customer__contacts_history._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts_history._rev IS 'The revision, from 0.';


--
-- Name: COLUMN customer__contacts_history._index; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts_history._index IS 'The item''s place in the list, from 0.';


--
-- Name: COLUMN customer__contacts_history._valid_from; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts_history._valid_from IS 'The revision holds for _valid_from <= t < _valid_to.';


--
-- Name: COLUMN customer__contacts_history._valid_to; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts_history._valid_to IS 'NULL while the revision is live.';


--
-- Name: COLUMN customer__contacts_history._end_reason; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts_history._end_reason IS 'NULL, superseded or deleted.';


--
-- Name: COLUMN customer__contacts_history.phone; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts_history.phone IS 'phone: string personal';


--
-- Name: COLUMN customer__contacts_history.role; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer__contacts_history.role IS 'role: string';


--
-- Name: customer_history; Type: VIEW; Schema: report; Owner: -
--

CREATE VIEW report.customer_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole.email,
    whole._erased
   FROM ( SELECT r.key AS _key,
            r.id AS _id,
            r.parent_key AS _parent_key,
            r.rev AS _rev,
            r.seq AS _seq,
                CASE r.rev
                    WHEN 0 THEN r.created_at
                    ELSE ( SELECT x.committed_at
                       FROM daifuku.change_log x
                      WHERE ((x.key = r.key) AND (x.digest IS NOT NULL))
                      ORDER BY x.rev
                     LIMIT 1)
                END AS _created_at,
            r.created_at AS _updated_at,
            r.created_at AS _valid_from,
            r.ended_at AS _valid_to,
            r.end_reason AS _end_reason,
            daifuku.as_text((d.doc -> 'email'::text)) AS email,
            (r.doc IS NULL) AS _erased
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d
          WHERE (r.kind = 'Customer'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW customer_history; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON VIEW report.customer_history IS 'Every revision of customer.';


--
-- Name: COLUMN customer_history._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history._key IS 'The record''s key.';


--
-- Name: COLUMN customer_history._id; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history._id IS 'The last id of the key, unescaped.';


--
-- Name: COLUMN customer_history._parent_key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history._parent_key IS 'The _key of the parent. NULL for a root record.';


--
-- Name: COLUMN customer_history._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history._rev IS 'The revision, from 0.';


--
-- Name: COLUMN customer_history._seq; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history._seq IS 'The record''s number among its parent''s, from 1. NULL for a root record.';


--
-- Name: COLUMN customer_history._created_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history._created_at IS 'When the key was first added.';


--
-- Name: COLUMN customer_history._updated_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history._updated_at IS 'When this revision was written.';


--
-- Name: COLUMN customer_history._valid_from; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history._valid_from IS 'The revision holds for _valid_from <= t < _valid_to.';


--
-- Name: COLUMN customer_history._valid_to; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history._valid_to IS 'NULL while the revision is live.';


--
-- Name: COLUMN customer_history._end_reason; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history._end_reason IS 'NULL, superseded or deleted.';


--
-- Name: COLUMN customer_history.email; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history.email IS 'email: string personal';


--
-- Name: COLUMN customer_history._erased; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.customer_history._erased IS 'The revision was erased, and so its fields are NULL.';


--
-- Name: invoice_history; Type: VIEW; Schema: report; Owner: -
--

CREATE VIEW report.invoice_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole.number,
    whole.status,
    whole.total,
    whole.paid,
    whole.customer,
    whole._erased
   FROM ( SELECT _past_0_3efa5f5a46a6._key,
            _past_0_3efa5f5a46a6._id,
            _past_0_3efa5f5a46a6._parent_key,
            _past_0_3efa5f5a46a6._rev,
            _past_0_3efa5f5a46a6._seq,
            _past_0_3efa5f5a46a6._created_at,
            _past_0_3efa5f5a46a6._valid_from AS _updated_at,
            _past_0_3efa5f5a46a6._valid_from,
            _past_0_3efa5f5a46a6._valid_to,
            _past_0_3efa5f5a46a6._end_reason,
            _past_0_3efa5f5a46a6.c7 AS number,
            _past_0_3efa5f5a46a6.c8 AS status,
            _past_0_3efa5f5a46a6.c9 AS total,
            _past_0_3efa5f5a46a6.c10 AS paid,
            _past_0_3efa5f5a46a6.c11 AS customer,
            _past_0_3efa5f5a46a6._erased
           FROM report._past_0_3efa5f5a46a6) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW invoice_history; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON VIEW report.invoice_history IS 'Every revision of invoice.';


--
-- Name: COLUMN invoice_history._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history._key IS 'The record''s key.';


--
-- Name: COLUMN invoice_history._id; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history._id IS 'The last id of the key, unescaped.';


--
-- Name: COLUMN invoice_history._parent_key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history._parent_key IS 'The _key of the parent. NULL for a root record.';


--
-- Name: COLUMN invoice_history._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history._rev IS 'The revision, from 0.';


--
-- Name: COLUMN invoice_history._seq; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history._seq IS 'The record''s number among its parent''s, from 1. NULL for a root record.';


--
-- Name: COLUMN invoice_history._created_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history._created_at IS 'When the key was first added.';


--
-- Name: COLUMN invoice_history._updated_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history._updated_at IS 'When this revision was written.';


--
-- Name: COLUMN invoice_history._valid_from; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history._valid_from IS 'The revision holds for _valid_from <= t < _valid_to.';


--
-- Name: COLUMN invoice_history._valid_to; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history._valid_to IS 'NULL while the revision is live.';


--
-- Name: COLUMN invoice_history._end_reason; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history._end_reason IS 'NULL, superseded or deleted.';


--
-- Name: COLUMN invoice_history.number; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history.number IS 'number: int serial(1001)';


--
-- Name: COLUMN invoice_history.status; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history.status IS 'status: enum(draft, issued) = draft';


--
-- Name: COLUMN invoice_history.total; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history.total IS 'total: decimal! was sum';


--
-- Name: COLUMN invoice_history.paid; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history.paid IS 'paid: decimal = 0';


--
-- Name: COLUMN invoice_history.customer; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history.customer IS 'customer: ref(Customer) exists';


--
-- Name: COLUMN invoice_history._erased; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.invoice_history._erased IS 'The revision was erased, and so its fields are NULL.';


--
-- Name: seat_history; Type: VIEW; Schema: report; Owner: -
--

CREATE VIEW report.seat_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole._erased
   FROM ( SELECT r.key AS _key,
            r.id AS _id,
            r.parent_key AS _parent_key,
            r.rev AS _rev,
            r.seq AS _seq,
                CASE r.rev
                    WHEN 0 THEN r.created_at
                    ELSE ( SELECT x.committed_at
                       FROM daifuku.change_log x
                      WHERE ((x.key = r.key) AND (x.digest IS NOT NULL))
                      ORDER BY x.rev
                     LIMIT 1)
                END AS _created_at,
            r.created_at AS _updated_at,
            r.created_at AS _valid_from,
            r.ended_at AS _valid_to,
            r.end_reason AS _end_reason,
            (r.doc IS NULL) AS _erased
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d
          WHERE (r.kind = 'Seat'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW seat_history; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON VIEW report.seat_history IS 'Every revision of seat.';


--
-- Name: COLUMN seat_history._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat_history._key IS 'The record''s key.';


--
-- Name: COLUMN seat_history._id; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat_history._id IS 'The last id of the key, unescaped.';


--
-- Name: COLUMN seat_history._parent_key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat_history._parent_key IS 'The _key of the parent. NULL for a root record.';


--
-- Name: COLUMN seat_history._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat_history._rev IS 'The revision, from 0.';


--
-- Name: COLUMN seat_history._seq; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat_history._seq IS 'The record''s number among its parent''s, from 1. NULL for a root record.';


--
-- Name: COLUMN seat_history._created_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat_history._created_at IS 'When the key was first added.';


--
-- Name: COLUMN seat_history._updated_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat_history._updated_at IS 'When this revision was written.';


--
-- Name: COLUMN seat_history._valid_from; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat_history._valid_from IS 'The revision holds for _valid_from <= t < _valid_to.';


--
-- Name: COLUMN seat_history._valid_to; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat_history._valid_to IS 'NULL while the revision is live.';


--
-- Name: COLUMN seat_history._end_reason; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat_history._end_reason IS 'NULL, superseded or deleted.';


--
-- Name: COLUMN seat_history._erased; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.seat_history._erased IS 'The revision was erased, and so its fields are NULL.';


--
-- Name: shop_history; Type: VIEW; Schema: report; Owner: -
--

CREATE VIEW report.shop_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole.name,
    whole.till,
    whole._erased
   FROM ( SELECT r.key AS _key,
            r.id AS _id,
            r.parent_key AS _parent_key,
            r.rev AS _rev,
            r.seq AS _seq,
                CASE r.rev
                    WHEN 0 THEN r.created_at
                    ELSE ( SELECT x.committed_at
                       FROM daifuku.change_log x
                      WHERE ((x.key = r.key) AND (x.digest IS NOT NULL))
                      ORDER BY x.rev
                     LIMIT 1)
                END AS _created_at,
            r.created_at AS _updated_at,
            r.created_at AS _valid_from,
            r.ended_at AS _valid_to,
            r.end_reason AS _end_reason,
            daifuku.as_text((d.doc -> 'name'::text)) AS name,
            daifuku.as_decimal((d.doc -> 'till'::text)) AS till,
            (r.doc IS NULL) AS _erased
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d
          WHERE (r.kind = 'Shop'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW shop_history; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON VIEW report.shop_history IS 'Every revision of shop.';


--
-- Name: COLUMN shop_history._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history._key IS 'The record''s key.';


--
-- Name: COLUMN shop_history._id; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history._id IS 'The last id of the key, unescaped.';


--
-- Name: COLUMN shop_history._parent_key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history._parent_key IS 'The _key of the parent. NULL for a root record.';


--
-- Name: COLUMN shop_history._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history._rev IS 'The revision, from 0.';


--
-- Name: COLUMN shop_history._seq; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history._seq IS 'The record''s number among its parent''s, from 1. NULL for a root record.';


--
-- Name: COLUMN shop_history._created_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history._created_at IS 'When the key was first added.';


--
-- Name: COLUMN shop_history._updated_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history._updated_at IS 'When this revision was written.';


--
-- Name: COLUMN shop_history._valid_from; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history._valid_from IS 'The revision holds for _valid_from <= t < _valid_to.';


--
-- Name: COLUMN shop_history._valid_to; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history._valid_to IS 'NULL while the revision is live.';


--
-- Name: COLUMN shop_history._end_reason; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history._end_reason IS 'NULL, superseded or deleted.';


--
-- Name: COLUMN shop_history.name; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history.name IS 'name: string';


--
-- Name: COLUMN shop_history.till; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history.till IS 'till: decimal scale(2) = 0';


--
-- Name: COLUMN shop_history._erased; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.shop_history._erased IS 'The revision was erased, and so its fields are NULL.';


--
-- Name: tag_history; Type: VIEW; Schema: report; Owner: -
--

CREATE VIEW report.tag_history WITH (security_barrier='true') AS
 SELECT whole._key,
    whole._id,
    whole._parent_key,
    whole._rev,
    whole._seq,
    whole._created_at,
    whole._updated_at,
    whole._valid_from,
    whole._valid_to,
    whole._end_reason,
    whole.label,
    whole._erased
   FROM ( SELECT r.key AS _key,
            r.id AS _id,
            r.parent_key AS _parent_key,
            r.rev AS _rev,
            r.seq AS _seq,
                CASE r.rev
                    WHEN 0 THEN r.created_at
                    ELSE ( SELECT x.committed_at
                       FROM daifuku.change_log x
                      WHERE ((x.key = r.key) AND (x.digest IS NOT NULL))
                      ORDER BY x.rev
                     LIMIT 1)
                END AS _created_at,
            r.created_at AS _updated_at,
            r.created_at AS _valid_from,
            r.ended_at AS _valid_to,
            r.end_reason AS _end_reason,
            daifuku.as_text((d.doc -> 'label'::text)) AS label,
            (r.doc IS NULL) AS _erased
           FROM daifuku.revisions r,
            LATERAL ( SELECT (r.doc #> '{}'::text[]) AS doc
                 OFFSET 0) d
          WHERE (r.kind = 'Tag'::text)) whole
  WHERE (( SELECT (''::text = ANY (daifuku.reach()))) OR daifuku.reaches(whole._key, ( SELECT daifuku.reach() AS reach)));


--
-- Name: VIEW tag_history; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON VIEW report.tag_history IS 'Every revision of tag.';


--
-- Name: COLUMN tag_history._key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history._key IS 'The record''s key.';


--
-- Name: COLUMN tag_history._id; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history._id IS 'The last id of the key, unescaped.';


--
-- Name: COLUMN tag_history._parent_key; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history._parent_key IS 'The _key of the parent. NULL for a root record.';


--
-- Name: COLUMN tag_history._rev; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history._rev IS 'The revision, from 0.';


--
-- Name: COLUMN tag_history._seq; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history._seq IS 'The record''s number among its parent''s, from 1. NULL for a root record.';


--
-- Name: COLUMN tag_history._created_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history._created_at IS 'When the key was first added.';


--
-- Name: COLUMN tag_history._updated_at; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history._updated_at IS 'When this revision was written.';


--
-- Name: COLUMN tag_history._valid_from; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history._valid_from IS 'The revision holds for _valid_from <= t < _valid_to.';


--
-- Name: COLUMN tag_history._valid_to; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history._valid_to IS 'NULL while the revision is live.';


--
-- Name: COLUMN tag_history._end_reason; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history._end_reason IS 'NULL, superseded or deleted.';


--
-- Name: COLUMN tag_history.label; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history.label IS 'label: string';


--
-- Name: COLUMN tag_history._erased; Type: COMMENT; Schema: report; Owner: -
--

COMMENT ON COLUMN report.tag_history._erased IS 'The revision was erased, and so its fields are NULL.';


--
-- Data for Name: applied_migrations; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.applied_migrations (version) FROM stdin;
1
2
3
4
5
6
7
8
9
10
11
12
13
14
15
16
17
18
\.


--
-- Data for Name: backfills; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.backfills (kind, after_key) FROM stdin;
\.


--
-- Data for Name: backups; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.backups (began_at, recorded_at, actor) FROM stdin;
2026-12-31 06:47:25.240029+00	2026-12-31 06:47:25.243333+00	till
\.


--
-- Data for Name: batch_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.batch_log ("position", batch_id, replicated_at, complete_through, format) FROM stdin;
1	a6943d71-bee0-5926-25a3-0c572d8cfc6e	2026-12-31 06:47:25.042185+00	1970-01-01 00:00:00+00	2
2	d00502ff-d2b8-8a36-ab91-3c4307db9d13	2026-12-31 06:47:25.062306+00	2026-12-31 06:47:25.037309+00	2
3	5f7c1ed4-0d74-7974-3e86-fe896d4297f0	2026-12-31 06:47:25.163796+00	2026-12-31 06:47:25.115497+00	2
4	d0781b2d-28ac-9432-3b54-f5baa02bd551	2026-12-31 06:47:25.187143+00	2026-12-31 06:47:25.115497+00	2
5	0e0bb662-3714-64e2-a837-fbf92470a899	2026-12-31 06:47:25.218472+00	2026-12-31 06:47:25.115497+00	2
6	58a07c6d-6e8b-02c3-1fe7-2b1fd7307f48	2026-12-31 06:47:26.356527+00	2026-12-31 06:47:26.13044+00	2
7	106c7e51-2f9c-b54d-aebd-93a15a516ce2	2026-12-31 06:47:26.390541+00	2026-12-31 06:47:26.13044+00	2
8	5dacf38d-54eb-ef03-a8d9-428be6862f38	2026-12-31 06:47:26.419726+00	2026-12-31 06:47:26.13044+00	2
9	8697604e-0892-bd05-f8f5-04eab58e1649	2026-12-31 06:47:26.445262+00	2026-12-31 06:47:26.13044+00	2
10	584b040d-f8c9-b1c8-9a7e-03a89d5d5cc7	2026-12-31 06:47:26.58232+00	2026-12-31 06:47:26.497714+00	2
11	80e0d289-b4bb-bec4-eddf-726a551a7413	2026-12-31 06:47:26.647096+00	2026-12-31 06:47:26.497714+00	2
12	300439e6-ed43-c814-fd64-340cb26db3e9	2026-12-31 06:47:26.673761+00	2026-12-31 06:47:26.497714+00	2
13	94ca9b70-cb55-24c5-cfea-c8ab9bb720be	2026-12-31 06:47:26.707214+00	2026-12-31 06:47:26.497714+00	2
14	afc9ad7f-d67f-c88a-6468-5cab2cc1cbe0	2026-12-31 06:47:26.740277+00	2026-12-31 06:47:26.497714+00	2
15	4452844c-8567-72ac-5e70-f77227947831	2026-12-31 06:47:26.771813+00	2026-12-31 06:47:26.497714+00	2
16	4b52a106-e6c6-77ec-653c-d809f839e9b4	2026-12-31 06:47:26.801983+00	2026-12-31 06:47:26.497714+00	2
17	e9094341-c78f-091e-0f57-48151e30a035	2026-12-31 06:47:26.829507+00	2026-12-31 06:47:26.807738+00	2
18	212f62bf-e952-6a7a-7d3b-79fe3713127a	2026-12-31 06:47:26.865169+00	2026-12-31 06:47:26.807738+00	2
19	f8d5556d-679f-28b4-30b5-88d6a4b20192	2026-12-31 06:47:26.900903+00	2026-12-31 06:47:26.807738+00	2
20	3c5c657f-6394-4b39-c9f9-bad0f2b39871	2026-12-31 06:47:26.93692+00	2026-12-31 06:47:26.807738+00	2
21	2c8514e5-ab64-98a0-298e-010095f98981	2026-12-31 06:47:26.965957+00	2026-12-31 06:47:26.807738+00	2
22	51dd124b-a83c-10b0-e0ec-59cf325f0664	2026-12-31 06:47:26.998176+00	2026-12-31 06:47:26.807738+00	2
23	42c82f70-4b23-1339-c110-42f43b4ad746	2026-12-31 06:47:27.030025+00	2026-12-31 06:47:26.807738+00	2
24	06af786a-569d-3f46-ff26-aee845c98e5f	2026-12-31 06:47:27.059102+00	2026-12-31 06:47:26.807738+00	2
25	fc07fcb4-e234-1294-10e1-b53d1ef9d9c7	2026-12-31 06:47:27.153383+00	2026-12-31 06:47:26.807738+00	2
26	cb2bd37f-8213-bb63-0e39-3b14219ef01d	2026-12-31 06:47:27.361917+00	2026-12-31 06:47:27.174996+00	2
\.


--
-- Data for Name: chain_states; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.chain_states (chain, group_key, commit_no, state, step, step_group, idempotency_key, last_at, refusal, refusal_note, skipped_by, due_at) FROM stdin;
c8d58226-b20e-47ec-5c1d-4c1a8d4e639e	Tag/late	1	pending	1	Tag/late	daifuku:then/c8d58226-b20e-47ec-5c1d-4c1a8d4e639e/1/0	2026-12-31 06:47:26.857022+00	\N	\N	\N	2120-01-01 00:00:00+00
63ad0630-d0e7-3d07-e8eb-220a81d1e6ac	Tag/kept	1	cancelled	\N	\N	\N	2026-12-31 06:47:26.928982+00	cancelled	Tag/kept/~note/2.refusal	\N	\N
\.


--
-- Data for Name: chain_turns; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.chain_turns (source, target, commit_no, chain, last) FROM stdin;
\.


--
-- Data for Name: change_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.change_log (commit_no, committed_at, rev, seq, change_index, group_key, key, kind, id, parent_key, op, digest, salt, doc, salts) FROM stdin;
1	2026-12-31 06:47:24.756627+00	0	\N	0	$schema/ledger	$schema/ledger/~note/1.schema	~note	1.schema	$schema/ledger	add	\\x64666b3294ce5ff40c5882251405ee0b6ae54cb632f4f401a3047b81ca8d4813	\\x758a9d0d2c084ab11d317c6ba9c00837	{"source": "Shop\\n  name: string\\n  till: decimal scale(2) = 0\\n  Customer\\n    email: string personal\\n    contacts[]\\n      phone: string personal\\n      role: string\\n    unique(email nocase) in Shop\\n  Invoice\\n    number: int serial(1001)\\n    status: enum(draft, issued) = draft\\n    sum: decimal!\\n    paid: decimal = 0\\n    customer: ref(Customer) exists\\n    note: string nocolumn\\n    sorted(status, sum desc) in Shop\\n    check(paid <= sum)\\n    frozen(sum) unless status = draft\\n    keep unless status = draft\\n    needs parent\\n    stored history\\n  Seat\\n\\nTag\\n  label: string\\n"}	\N
1	2019-04-01 09:00:00+00	0	\N	0	Shop/a	Shop/a	Shop	a	\N	add	\\x64666b321b76ab82e612cc416c53fce675391973c1e4f4448a8efc8b2b237db4	\\xb61a441d7faebdf48596527c121c10ea	{"name": "大福", "till": 0}	\N
1	2026-12-31 06:47:25.151762+00	0	\N	0	Shop/b	Shop/b	Shop	b	\N	add	\\x64666b32ef1d8a528ac25189948cb3098c7987a341afcef1bc2babbaab0a7da7	\\x9a559a81deb655ad0634292e2f1fdf94	{"till": 0}	\N
3	2026-12-31 06:47:25.207715+00	0	1	0	Shop/a	Shop/a/Invoice/i1	Invoice	i1	Shop/a	add	\\x64666b325045dd9aca65b465594258beb23cabb2efe2c8ad122ffa992d4116a6	\\xb207e94771b34e465ec9a2ca362deae1	{"sum": 1.10, "note": "by phone", "paid": 0, "number": 1001, "status": "draft", "customer": "Shop/a/Customer/c1"}	\N
2	2026-12-31 06:47:26.348934+00	0	1	0	Shop/b	Shop/b/Seat/1	Seat	1	Shop/b	add	\\x64666b3204188df37da7de21441d1bf6561bcc569a2a46db21cb8300681ad73e	\\x66c6250e0d59934c062a3b962a63ba2b	{}	\N
2	2026-12-31 06:47:26.348934+00	0	2	1	Shop/b	Shop/b/Seat/2	Seat	2	Shop/b	add	\\x64666b326482ce3b34fb9eef0e9319f5e61c644028afb3bca6784cc6c990e1c5	\\xcab9ced8f0ec9cbfc49bca8705e5b547	{}	\N
2	2026-12-31 06:47:26.348934+00	0	3	2	Shop/b	Shop/b/Seat/3	Seat	3	Shop/b	add	\\x64666b325893c5e108c6720f908f378561e662319f258e9ca0e696e0a851c8e2	\\x07d35ad8dd7106cfd34225c5a7ca3e29	{}	\N
2	2026-12-31 06:47:26.348934+00	0	4	3	Shop/b	Shop/b/Seat/4	Seat	4	Shop/b	add	\\x64666b326aa6ac7cb5b869e2ca9f6e3286044d25b1b182d4d6ea6f13df0a2e20	\\xf978f2729c30234f43828f8d18b9a913	{}	\N
2	2026-12-31 06:47:26.348934+00	0	5	4	Shop/b	Shop/b/Seat/5	Seat	5	Shop/b	add	\\x64666b324c9281564bcf1a212450ce0f5ceeff00c26fb9ec3eea7c147d072cbc	\\xa93550b8ed35dac265f5c161bb525da2	{}	\N
2	2026-12-31 06:47:26.348934+00	0	6	5	Shop/b	Shop/b/Seat/6	Seat	6	Shop/b	add	\\x64666b32e6691e71fc77caae6e65e354c889346c9140c40dea0be912c7937bf4	\\xf6db8e617a32e2671eadcbdf7288e1c6	{}	\N
2	2026-12-31 06:47:26.348934+00	0	7	6	Shop/b	Shop/b/Seat/7	Seat	7	Shop/b	add	\\x64666b32b7e80ab5f754d85cf14491382bf6d5552ac7383ed272e5baaf3f6e42	\\x3dfb22c9de1db051234e46fa3edde3f5	{}	\N
2	2026-12-31 06:47:26.348934+00	0	8	7	Shop/b	Shop/b/Seat/8	Seat	8	Shop/b	add	\\x64666b3219de76382999cd829576d86f060191cb1f839756109fff015fe9da4d	\\xbb672c634689db13b0aeabaeb7ffc0af	{}	\N
2	2026-12-31 06:47:26.348934+00	0	9	8	Shop/b	Shop/b/Seat/9	Seat	9	Shop/b	add	\\x64666b32fa741ec66c9de20405260fba1abf69f1052cf0d600bad48a267ab2ae	\\x629807d7bc190f99af23183e379f8223	{}	\N
2	2026-12-31 06:47:26.348934+00	0	10	9	Shop/b	Shop/b/Seat/10	Seat	10	Shop/b	add	\\x64666b327918c053e7b6735ae3d6520f7adc0a2eb92fcead2c386230dbb99e20	\\x697848bd661a3e663cbe9015f5c9cf8c	{}	\N
2	2026-12-31 06:47:26.348934+00	0	11	10	Shop/b	Shop/b/Seat/11	Seat	11	Shop/b	add	\\x64666b322f8182dd12086ba008d1b5f4624bd6ed29d0b4c6e1c6c636b942f288	\\x8ed70521e869a52ab744c4eb6e66e004	{}	\N
2	2026-12-31 06:47:26.348934+00	0	12	11	Shop/b	Shop/b/Seat/12	Seat	12	Shop/b	add	\\x64666b3220ceddd9ae29bc68738841e7c425bd6c36b93523be61ee105f37cb82	\\x34c0b3d07054253f84802eec9a137213	{}	\N
2	2026-12-31 06:47:26.348934+00	0	13	12	Shop/b	Shop/b/Seat/13	Seat	13	Shop/b	add	\\x64666b32f5812b79f14e0da9e6eede09f341f41a07e1c428728db5860c27c5d9	\\x1c64c13156419d74908a80683e4d6530	{}	\N
2	2026-12-31 06:47:26.348934+00	0	14	13	Shop/b	Shop/b/Seat/14	Seat	14	Shop/b	add	\\x64666b322e7543a8735a082df5a50252e36400efc9b57aff7b1cb05708bdf198	\\xb276a05a7214d7fd1fa38139f52aa6e6	{}	\N
2	2026-12-31 06:47:26.348934+00	0	15	14	Shop/b	Shop/b/Seat/15	Seat	15	Shop/b	add	\\x64666b321b95a72b2e3a7ca7c676591d0cd18bae7cdfd3ea596699cc90a0fd54	\\xee51698af1425dfccb826530ed27b6fa	{}	\N
2	2026-12-31 06:47:26.348934+00	0	16	15	Shop/b	Shop/b/Seat/16	Seat	16	Shop/b	add	\\x64666b320b67b5010c3f23208919b0d6cda5922299991934f8acd394dfa89537	\\x7aea73507671e9b9f7bd3c3281a8500d	{}	\N
2	2026-12-31 06:47:26.348934+00	0	17	16	Shop/b	Shop/b/Seat/17	Seat	17	Shop/b	add	\\x64666b32a01c849fd5a75120682d84395bd7ed5da8a2a4aa129f959f2f0e8865	\\x47379980091c79e46ed4a804047e01ad	{}	\N
2	2026-12-31 06:47:26.348934+00	0	18	17	Shop/b	Shop/b/Seat/18	Seat	18	Shop/b	add	\\x64666b3228213887f7b104db8d572aaa15bde9cccb606575b23ae915e69426dd	\\x7d31c568e22d5e00b586dde40aae426e	{}	\N
2	2026-12-31 06:47:26.348934+00	0	19	18	Shop/b	Shop/b/Seat/19	Seat	19	Shop/b	add	\\x64666b32c84902db5a4471a29de166fb925fa7fbd289b53ab588c106ed3e0ac5	\\xd05e4d217400a75a4e9bed80519f6ccb	{}	\N
2	2026-12-31 06:47:26.348934+00	0	20	19	Shop/b	Shop/b/Seat/20	Seat	20	Shop/b	add	\\x64666b3235ad7a6e3ea90c4bcdddddd7b57f7ebec39fe3dd7b830b6fad1842d9	\\x5af4ea040d49cc5242ed743620476bf5	{}	\N
2	2026-12-31 06:47:26.348934+00	0	21	20	Shop/b	Shop/b/Seat/21	Seat	21	Shop/b	add	\\x64666b328063468864b4d9e8be07678825e3eaa9747bae0c52a3bad936f76627	\\x7ad9fe564e24ab25c13ae85eb9553d54	{}	\N
2	2026-12-31 06:47:26.348934+00	0	22	21	Shop/b	Shop/b/Seat/22	Seat	22	Shop/b	add	\\x64666b328e352f60219cf56f69862ddf8bb403dc2501e024c5cb369cd0c9e045	\\x75a6bacaccf3304a745469b124d549c2	{}	\N
2	2026-12-31 06:47:26.348934+00	0	23	22	Shop/b	Shop/b/Seat/23	Seat	23	Shop/b	add	\\x64666b3289add21589f23ad0cc41f77b53a6ab09db9d4e0adb575d2dc1fd3977	\\xb6a49ed6ec8564e21c128b16987c5bf1	{}	\N
2	2026-12-31 06:47:26.348934+00	0	24	23	Shop/b	Shop/b/Seat/24	Seat	24	Shop/b	add	\\x64666b323ef3758a4d8276a673f91765c7d0856394dcbb9ae0040bfe0c293dbb	\\xba136e16e4c01cbc3f0cb652d869bdbc	{}	\N
2	2026-12-31 06:47:26.348934+00	0	25	24	Shop/b	Shop/b/Seat/25	Seat	25	Shop/b	add	\\x64666b32a04a254c6b8ea71edd45680d3f1f8a9dd988ec7c6ee4f3a2b0a76567	\\xbb35aad877ea245a9b405847bf93663e	{}	\N
2	2026-12-31 06:47:26.348934+00	0	26	25	Shop/b	Shop/b/Seat/26	Seat	26	Shop/b	add	\\x64666b3215905bcf4f083eaac76b53beace643d8f5b186267a0cb2bfc7cc11f6	\\x2bba589d722a7264d0e2b19bad265d75	{}	\N
2	2026-12-31 06:47:26.348934+00	0	27	26	Shop/b	Shop/b/Seat/27	Seat	27	Shop/b	add	\\x64666b32edb5eeb364650d7eb2061e8a0743b4c4da3bd1b9af934c71077b63f3	\\xfc845742edd31698000754edeb657c5b	{}	\N
2	2026-12-31 06:47:26.348934+00	0	28	27	Shop/b	Shop/b/Seat/28	Seat	28	Shop/b	add	\\x64666b32718c0d4ec783fa5e261ccbcf7d802d4a7588c7234ee7ef9a2a08b785	\\xcaa80a39d983c54b28e3fac5263c52f6	{}	\N
2	2026-12-31 06:47:26.348934+00	0	29	28	Shop/b	Shop/b/Seat/29	Seat	29	Shop/b	add	\\x64666b32ce3d3194f60c055898dfc93048c804861264babd5530439869a720ba	\\x9c106ce73b105f0318919bb4132a6ca7	{}	\N
2	2026-12-31 06:47:26.348934+00	0	30	29	Shop/b	Shop/b/Seat/30	Seat	30	Shop/b	add	\\x64666b3280dfebf8ea6d676189a797065724fcc805e2868aab422f857da5b3b0	\\x8d7f5ce44a36b0d94bf3590f89588100	{}	\N
2	2026-12-31 06:47:26.348934+00	0	31	30	Shop/b	Shop/b/Seat/31	Seat	31	Shop/b	add	\\x64666b32fc9faed6a5eaee9b6df8a2c16283edbd9c27ac39c4bf59860094c711	\\x1b74f9833c2825af53d1de73fccff2bc	{}	\N
2	2026-12-31 06:47:26.348934+00	0	32	31	Shop/b	Shop/b/Seat/32	Seat	32	Shop/b	add	\\x64666b327785f08c47a5e3b2271f400082feca5f2f6d1f99d53c5bc58bc51b91	\\x87e73392c64aeb2fb11608b709bd50f3	{}	\N
2	2026-12-31 06:47:26.348934+00	0	33	32	Shop/b	Shop/b/Seat/33	Seat	33	Shop/b	add	\\x64666b32cab95d6eb63084a6f423e254829436590c202da40064db984af3c505	\\x1a51454ca17fbd0e03708f43d3d082df	{}	\N
2	2026-12-31 06:47:26.348934+00	0	34	33	Shop/b	Shop/b/Seat/34	Seat	34	Shop/b	add	\\x64666b32d3307d595da27caf65c2c43e014e89f477166f58afb913df76de1b21	\\x96ba082f28a089aed305e22dcb7de630	{}	\N
2	2026-12-31 06:47:26.348934+00	0	35	34	Shop/b	Shop/b/Seat/35	Seat	35	Shop/b	add	\\x64666b329d5f6d66df36512c97c11071e007c14950b56a96b2665ba5ca1a53ff	\\x0ac193ecd63a36e5939cb2160af85667	{}	\N
2	2026-12-31 06:47:26.348934+00	0	36	35	Shop/b	Shop/b/Seat/36	Seat	36	Shop/b	add	\\x64666b32dec3ea28d18e14b1a572648be9685be6d8d7687d384d864ae88925f2	\\x7b326eeb895a1a907dba189d9c96a7e1	{}	\N
2	2026-12-31 06:47:26.348934+00	0	37	36	Shop/b	Shop/b/Seat/37	Seat	37	Shop/b	add	\\x64666b3232ba60d8002a19338df335cd3e2fd29634de8f448222188bb5af63bb	\\x43abf22adfd9caf483e2453420325340	{}	\N
2	2026-12-31 06:47:26.348934+00	0	38	37	Shop/b	Shop/b/Seat/38	Seat	38	Shop/b	add	\\x64666b320299a6c5f3f924721deea44f8e09e2f7439315876c9c3fa311d57268	\\x814157e8eca304e0be1a8fedbbfc2b8b	{}	\N
2	2026-12-31 06:47:26.348934+00	0	39	38	Shop/b	Shop/b/Seat/39	Seat	39	Shop/b	add	\\x64666b32f4472a22b605330c017c253268f60be32dd870b570c8e04d2dc8257a	\\xbbe43c88268988cf5eb5d8168073644c	{}	\N
2	2026-12-31 06:47:26.348934+00	0	40	39	Shop/b	Shop/b/Seat/40	Seat	40	Shop/b	add	\\x64666b32be1feecea1ef200e22fe8f00140623904099bdfc34b916fcbf3285b2	\\x76b024ecf2a61a5625119d8abe853ac5	{}	\N
2	2026-12-31 06:47:26.348934+00	0	41	40	Shop/b	Shop/b/Seat/41	Seat	41	Shop/b	add	\\x64666b32796007226df0b5614c3ff43a08503945a2a227925562260b2d8a55dc	\\xf76e9d916684c507ea5592c0fec431a2	{}	\N
2	2026-12-31 06:47:26.348934+00	0	42	41	Shop/b	Shop/b/Seat/42	Seat	42	Shop/b	add	\\x64666b32b282bbbfb6e90b1c7646ccebed2e5894f1dc7629278b3f1eee27cce5	\\xb54d363b8fb1b7f128c80a4ab4280ed3	{}	\N
2	2026-12-31 06:47:26.348934+00	0	43	42	Shop/b	Shop/b/Seat/43	Seat	43	Shop/b	add	\\x64666b3226cf69645a4f144f333cd8c946cb93234fcd4ab250b446dfe3b0814e	\\x9a056f8493db08a10933f87e39090097	{}	\N
2	2026-12-31 06:47:26.348934+00	0	44	43	Shop/b	Shop/b/Seat/44	Seat	44	Shop/b	add	\\x64666b328075161d36c985300343abe3ab5ff9725d0f8493a88c7813c5e1f77c	\\x5aa8f18cb9c9bba53a504022139f3e6e	{}	\N
2	2026-12-31 06:47:26.348934+00	0	45	44	Shop/b	Shop/b/Seat/45	Seat	45	Shop/b	add	\\x64666b325ef7abafbf539ec88519efbd52f1e668d571131bb2c0272ae81c228f	\\x32d05673e662e8776829c9eb784c372d	{}	\N
2	2026-12-31 06:47:26.348934+00	0	46	45	Shop/b	Shop/b/Seat/46	Seat	46	Shop/b	add	\\x64666b32bd19be4ba33542381a8815ba31aa9ff4230ee9dda26341a26d1cfdca	\\x6548f9e262c9161edf1cc53509066fb4	{}	\N
2	2026-12-31 06:47:26.348934+00	0	47	46	Shop/b	Shop/b/Seat/47	Seat	47	Shop/b	add	\\x64666b32b6bd5396ff82f0be326ca5adb123e6dda1c18feb7e828a8f6f804cf8	\\x02893dfc497c07a09432e858a8233f9e	{}	\N
2	2026-12-31 06:47:26.348934+00	0	48	47	Shop/b	Shop/b/Seat/48	Seat	48	Shop/b	add	\\x64666b326d39753a539f2d1f817db454a083065812aa45d759b13f854c60ec90	\\xf689d52d593e23a533539cc35762d51e	{}	\N
2	2026-12-31 06:47:26.348934+00	0	49	48	Shop/b	Shop/b/Seat/49	Seat	49	Shop/b	add	\\x64666b32befef9d0820dcfab87cb669e1eaa4b9eb350d810546efef8a3c70768	\\xbb50f54ad19b8f4758374f8b0e0410e5	{}	\N
2	2026-12-31 06:47:26.348934+00	0	50	49	Shop/b	Shop/b/Seat/50	Seat	50	Shop/b	add	\\x64666b326476dbeabd8e39bc96288a2fe324c7a70e73f88860f8ca3a10cbde43	\\x0e6f11472896e844fc00f855bfc8d5c3	{}	\N
2	2026-12-31 06:47:26.348934+00	0	51	50	Shop/b	Shop/b/Seat/51	Seat	51	Shop/b	add	\\x64666b32c395ba721d22b41884de2aa3c6bb94f46d43942a6937177cc2423d38	\\x42978ec297ab1e7868933b959e28ea68	{}	\N
2	2026-12-31 06:47:26.348934+00	0	52	51	Shop/b	Shop/b/Seat/52	Seat	52	Shop/b	add	\\x64666b32bd2beb6227e8a4ab7f782dc620ccc4c94c95cfcd775c6f4189674e07	\\x3ebf048aef59331e01b09d229afe5bf7	{}	\N
2	2026-12-31 06:47:26.348934+00	0	53	52	Shop/b	Shop/b/Seat/53	Seat	53	Shop/b	add	\\x64666b32e96cb96ab0ac2c6e7728cfa2158f96462568c4a87fa15dd30b7c3524	\\xc547b1098917d531edd3533f7b6999e5	{}	\N
2	2026-12-31 06:47:26.348934+00	0	54	53	Shop/b	Shop/b/Seat/54	Seat	54	Shop/b	add	\\x64666b3221a3e822056dd8725ea8800ed35041cc0aa236171873e1764e9f58d7	\\x8ae3cbfcce1fcd773f6a23c908a2760f	{}	\N
2	2026-12-31 06:47:26.348934+00	0	55	54	Shop/b	Shop/b/Seat/55	Seat	55	Shop/b	add	\\x64666b32c79f35bbaa16d0837d3011eaabc3d48095cd4ab2947219e761f92091	\\x019a2a2f1058be8c6107819cc81ddea2	{}	\N
2	2026-12-31 06:47:26.348934+00	0	56	55	Shop/b	Shop/b/Seat/56	Seat	56	Shop/b	add	\\x64666b32bf532c5ae854d2f1141bdbb8a1808e9c5eeacda2e4cebc91d4c76cce	\\xfe4b258ca21eef55d77599178b4bf697	{}	\N
2	2026-12-31 06:47:26.348934+00	0	57	56	Shop/b	Shop/b/Seat/57	Seat	57	Shop/b	add	\\x64666b326d45e9425e5a3fb341db8a430725892a94a059247b12340d03417ac6	\\xa076c3868ba3fe8be824a59eb07f49ac	{}	\N
2	2026-12-31 06:47:26.348934+00	0	58	57	Shop/b	Shop/b/Seat/58	Seat	58	Shop/b	add	\\x64666b3286064fd125aec4e05896e1c416fe404420c941dd120a9c45ea42ed86	\\x6a97258a96eaf454041ce93444ef257e	{}	\N
2	2026-12-31 06:47:26.348934+00	0	59	58	Shop/b	Shop/b/Seat/59	Seat	59	Shop/b	add	\\x64666b32758afa7f2e719eed19a3c6efd6e395bf39bb703a6b03d310b0c54cfc	\\x70ef95eb7ffc2c8e71e7b1e04961592b	{}	\N
2	2026-12-31 06:47:26.348934+00	0	60	59	Shop/b	Shop/b/Seat/60	Seat	60	Shop/b	add	\\x64666b3298d2165d6d386bb1d571c7e27c6a29f4c2fb5ca77d599a68a6c3e89e	\\x11a1ab868b4e0466c027ee77fc1e13c1	{}	\N
2	2026-12-31 06:47:26.348934+00	0	61	60	Shop/b	Shop/b/Seat/61	Seat	61	Shop/b	add	\\x64666b32da2ddccb3c8dab50d4700de0f30d599c52d6ddc501d93899b71ef2ec	\\x8fa60612937677083fb7848e4c0284ee	{}	\N
2	2026-12-31 06:47:26.348934+00	0	62	61	Shop/b	Shop/b/Seat/62	Seat	62	Shop/b	add	\\x64666b32a2e1785ef292735e771cb6c94d906e8f463d26a3ea89bfc0fca88751	\\xdacbdc968f1e198a3f13905458c420d5	{}	\N
2	2026-12-31 06:47:26.348934+00	0	63	62	Shop/b	Shop/b/Seat/63	Seat	63	Shop/b	add	\\x64666b321f44f1ae56570a2fff057d9c066362d27d6ab4725cd09096e4237d49	\\xec7f531943f1965fd6703254840a1451	{}	\N
2	2026-12-31 06:47:26.348934+00	0	64	63	Shop/b	Shop/b/Seat/64	Seat	64	Shop/b	add	\\x64666b3282b1e459ea45917bb22ee1e1510791eec2cfcad55007a093f13517d1	\\x5235e3d387245fbbce8aa08ac35821e1	{}	\N
2	2026-12-31 06:47:26.348934+00	0	65	64	Shop/b	Shop/b/Seat/65	Seat	65	Shop/b	add	\\x64666b32a6505439576dd8bb604b5bef52d096b730cd88070dd73dfd8009bb32	\\x6c57a758a71ca7fdd8168366598e645d	{}	\N
2	2026-12-31 06:47:26.348934+00	0	66	65	Shop/b	Shop/b/Seat/66	Seat	66	Shop/b	add	\\x64666b3221dc4149981cd8272b38e9d9b0616715e7dd875155b8060fbc851766	\\x68cc650cd18e335fdead71252d625b6c	{}	\N
2	2026-12-31 06:47:26.348934+00	0	67	66	Shop/b	Shop/b/Seat/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx	Seat	xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx	Shop/b	add	\\x64666b3219e0bac9bee985fd0c7995a19c8aab8311b6299844fdec47cd65a09e	\\xc6313515a258872961fbc67a09a8a86b	{}	\N
3	2026-12-31 06:47:26.382124+00	1	\N	0	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32e0937fe1e024aa90a67a022979666e8b7b7dffb50a7f1226592edede	\\xc6146ed9136ab47eeb4254347fe34792	{"till": 1}	\N
3	2026-12-31 06:47:26.382124+00	2	\N	1	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32bb9f6e1f858d0a24766ea3fbb4e3de2012f28f56c2f96cf62b476a09	\\x2dc600f4acd3c678eb150b5b69da21ba	{"till": 2}	\N
3	2026-12-31 06:47:26.382124+00	3	\N	2	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3240e7dafa894d7ac8877ae8fd738f4936a4b89d7053ddb5036c51f494	\\x0cc5de540b8b52757aa30cf86e92c2a1	{"till": 3}	\N
3	2026-12-31 06:47:26.382124+00	4	\N	3	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32d4ac393dc52120ffeca28dc645431a1451ad0563c4e781c93043e234	\\xe563a120558b7843e148014f182bce92	{"till": 4}	\N
3	2026-12-31 06:47:26.382124+00	5	\N	4	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b326f7f36d2d07b8b7cdacf75060b44bda56d6119046d567828e313d969	\\x6bf2584ef2f8b0a15aa8fd0c1d4c8236	{"till": 5}	\N
3	2026-12-31 06:47:26.382124+00	6	\N	5	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32cd93d3a7f0976b994b732291a5fd7b122286536d9f86cafe64ba62dc	\\xecca1e7ab7f7cfb12fd799ed89616230	{"till": 6}	\N
3	2026-12-31 06:47:26.382124+00	7	\N	6	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32349eab234a55cd4ea0ecbd0e3473e5274c3c29bb7778712b4544f322	\\x78c0bf44fae3db26e0eb314217ba489c	{"till": 7}	\N
3	2026-12-31 06:47:26.382124+00	8	\N	7	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32c2cb585232755441f067d96ff747b86d09097199f1ce72995a8e8040	\\x268c906656aeeae6dd6d0664e31880a0	{"till": 8}	\N
3	2026-12-31 06:47:26.382124+00	9	\N	8	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b328a6e2d6161ee4e8306ab81f5711a47225841c29e83cf2e4d41838cbc	\\xbe646678b7a1e246b5a823251788f743	{"till": 9}	\N
3	2026-12-31 06:47:26.382124+00	10	\N	9	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b326b53a779ee12338073aa873933b79b6cc3f8aaf42c13771841c33e2a	\\x9b2c80bf4a7ae98df5c1235075754f7e	{"till": 10}	\N
3	2026-12-31 06:47:26.382124+00	11	\N	10	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32c11fc8d6369d74de11814ca31a1eb5dcaa6cd0848289ede6c55331b7	\\x8ab631fb5df630a3e5a4253b60d42238	{"till": 11}	\N
3	2026-12-31 06:47:26.382124+00	12	\N	11	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b321326adba3d7cc5aad4ecb62fd1e20ed563d6a87eba8558400c7ea5c9	\\xa0439ec8f783b591e268d5cc5c99cb2f	{"till": 12}	\N
3	2026-12-31 06:47:26.382124+00	13	\N	12	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b326284541d8aaf9d62b2da37d3b8ff48eb58457f80d4fed402c8fc9b90	\\x12ad773eccbcf59d05ae9e2889453b13	{"till": 13}	\N
3	2026-12-31 06:47:26.382124+00	14	\N	13	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32eff3d20607df79bfb97c11ce6408df1ef5a9cfa2fa4aabe34bd8fd3e	\\x115271acbe1ed951b4a78041950da27a	{"till": 14}	\N
3	2026-12-31 06:47:26.382124+00	15	\N	14	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32c81a5a610357d43a8f031b76fe0fbd877ce7689f8ef04a505e7897e9	\\x17d97800b1804837c73f0a49b51eca04	{"till": 15}	\N
3	2026-12-31 06:47:26.382124+00	16	\N	15	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32551d5658a5c4ad41d5109b72c1c501a6974fa3c6b94e47e1ffde7950	\\xda336d5c69385e7e6991608a20931835	{"till": 16}	\N
3	2026-12-31 06:47:26.382124+00	17	\N	16	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b326555162f0eda28e008a12a8afdecdb1ce0e692b4bd14d9c9696f9bc0	\\x58d4e4faac93114f41ed5913eba36ae4	{"till": 17}	\N
3	2026-12-31 06:47:26.382124+00	18	\N	17	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32b881f68fd2b289182b84c7ad4c20dcdeae351bf96d1dad6958088fa6	\\x1616a2567556d3a26e167a852d92b0b1	{"till": 18}	\N
3	2026-12-31 06:47:26.382124+00	19	\N	18	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b323089a2c2872d0bc4ac7b34fc115e0cbab955d595ca4edd603a4fd651	\\x8ba833db2dc90ade7107354a8fb41b73	{"till": 19}	\N
3	2026-12-31 06:47:26.382124+00	20	\N	19	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32ac60c3281a8db6ef4930b9470ea8444bf1703023a4cdaa86ecbcdcbb	\\xc8fd2c2a56d9919658a8b9432d739350	{"till": 20}	\N
3	2026-12-31 06:47:26.382124+00	21	\N	20	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32c9b0f7e5c95ca453c389f93931c4c8e9415582d49fe137a7ca7abd87	\\xab684fb58f01dad6567e07caee3d583d	{"till": 21}	\N
3	2026-12-31 06:47:26.382124+00	22	\N	21	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b328c2101a2ec4f72bd14c7e5233053435e7e961f916e90acff3a47637d	\\xe28529be3d5a84a97abebf314b633815	{"till": 22}	\N
3	2026-12-31 06:47:26.382124+00	23	\N	22	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b324634e81833dcbb86b0d2b010b29f0abafff029d9c22bfe8f7704862a	\\x71c0082f108978904f88ef4cded2c311	{"till": 23}	\N
3	2026-12-31 06:47:26.382124+00	24	\N	23	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32a66a4f2ef559bc43fcac11f18a904a8649456b33f52255d127636449	\\x31e6885648fc636e2af5b21f650e9ba5	{"till": 24}	\N
3	2026-12-31 06:47:26.382124+00	25	\N	24	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b322dd7531deed7b2044dc76c1002f5310074a8bba992ffeef3990e252a	\\x00845a0086c1a6730ce04f8e67274e05	{"till": 25}	\N
3	2026-12-31 06:47:26.382124+00	26	\N	25	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32046370d5ff7c3cc7a5f11efe8cb71769fdd132c7fe7f6214f5628451	\\x7b54272563d4107d8494328df4bf6d8c	{"till": 26}	\N
3	2026-12-31 06:47:26.382124+00	27	\N	26	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32d502710955f405f6366af982d54d57e4e1912760f025c4da0b88d725	\\x9900355051576ff64a92f17f52afa262	{"till": 27}	\N
3	2026-12-31 06:47:26.382124+00	28	\N	27	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32a10538e32c43a44f783a75a415c00151e4dbe884ccb1afac1276d23b	\\x30b25d3bc32cc40331b958aef2416caf	{"till": 28}	\N
3	2026-12-31 06:47:26.382124+00	29	\N	28	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32288b9167c9aa8d59af583ac8823b1fa34f09cc202585bba40e760542	\\x2945d66825f00c4712d9c7c154ca42a7	{"till": 29}	\N
3	2026-12-31 06:47:26.382124+00	30	\N	29	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32a58632caa0fffda1ade3a06e1807882b278ba7219cf89716f470a16a	\\x788860390496a06d709ff80c0042422d	{"till": 30}	\N
3	2026-12-31 06:47:26.382124+00	31	\N	30	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32af409e6cfe62b301a681a6484247c8b4719fae7a25847082ed7c980f	\\x7f375ed8884d7feb97fa03934ce7bfc1	{"till": 31}	\N
3	2026-12-31 06:47:26.382124+00	32	\N	31	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b321b46c974569bf9a2ff374fbcc3039577de74224d36a23d8bd0d5e0a8	\\xda79e550e4f10557e114c2df09f5aca6	{"till": 32}	\N
3	2026-12-31 06:47:26.382124+00	33	\N	32	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32b7c5adfbb3a9c2d2c2740647ef68381102074b8eb08e46166ec14d1c	\\x48d4b089017a13bfffdd9b99f0572daa	{"till": 33}	\N
3	2026-12-31 06:47:26.382124+00	34	\N	33	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32264ee3fe8ebbc0e2fccd189481258103d4b0cdf8a3dc0c6cd9d379e0	\\x052a7ce3ba2bb7270a653c1049b9c2c7	{"till": 34}	\N
3	2026-12-31 06:47:26.382124+00	35	\N	34	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3249ded86e9dcaa06185ef46123cc0167330ee74ab5423dd7c5e635284	\\x5c6bc49a885b9779e94f9bd3fe3f438e	{"till": 35}	\N
3	2026-12-31 06:47:26.382124+00	36	\N	35	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32c2c2158d5250eff140f52f3f6542e6a2d6a137f5a337c1d417e9af56	\\x71e8faac811fa4fa639dac112fe50946	{"till": 36}	\N
3	2026-12-31 06:47:26.382124+00	37	\N	36	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3230295fa283c3d104e4070660ef3560fa272f22f8c1b826c76327e655	\\x7364885ca9e290d97831396e350ade33	{"till": 37}	\N
3	2026-12-31 06:47:26.382124+00	38	\N	37	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32481f572aa8dde6660bbfc76535fd34f9d9c4b5bb1e2c7bb4bddf7399	\\xf5e01cef1473f0011d62127026c9cd76	{"till": 38}	\N
3	2026-12-31 06:47:26.382124+00	39	\N	38	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32361ab143a5570246f77df0d7c429319429350be1231f2639f8f28f9b	\\x3eb16e12bede2706d0a719d713cd2034	{"till": 39}	\N
3	2026-12-31 06:47:26.382124+00	40	\N	39	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32dc5a9a8ddb55d676a027f38654194292fc3a78ae5ef5826f501e461b	\\xac523b43c55c450d6332b16ad4dac4c3	{"till": 40}	\N
3	2026-12-31 06:47:26.382124+00	41	\N	40	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3271c7f4037158ebdc0b8ade15e690c376eae26ca27983ca80c168eef3	\\xc93d2798ffa789864544fa9896de7dec	{"till": 41}	\N
3	2026-12-31 06:47:26.382124+00	42	\N	41	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b326eaddce30e568871505d2142d0641cad547c9bbc4a147566b578a8cb	\\x456893783c4f1bdc5ca3eca92775c75a	{"till": 42}	\N
3	2026-12-31 06:47:26.382124+00	43	\N	42	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3271bf0fd9b91f539f68c77b75bbecce4c840aab4c8831b8b414bf72eb	\\xc070abdf2f6720d4406e79229acbb0c1	{"till": 43}	\N
3	2026-12-31 06:47:26.382124+00	44	\N	43	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b321d79c7b6baae8b1da63a72c843b9322c0efed602cb35d51435b75037	\\x68c4342612887797a75b4a56d11c663b	{"till": 44}	\N
3	2026-12-31 06:47:26.382124+00	45	\N	44	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b321d0d22bc1e327598dc5c3e104b22d7cd90a741e30c7b63f7952e799d	\\xefadb068cf3a3686afcb51bdcbe3ce96	{"till": 45}	\N
3	2026-12-31 06:47:26.382124+00	46	\N	45	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32c689b787b5ee57c03bbc5923a8059124a9e5ac0ca391078ecdde8c99	\\x6069f50832da13ee04f340555aeb9dde	{"till": 46}	\N
3	2026-12-31 06:47:26.382124+00	47	\N	46	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b325af7a0fea31b13a8274a465c659be159b55a9fa1572f9310a2146898	\\xb643fb62a5ce4c41a19af66b9244e807	{"till": 47}	\N
3	2026-12-31 06:47:26.382124+00	48	\N	47	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32b7989fee621cac1400152a613c723af8433244ee0eae8a58625f2330	\\xf71e9f931784aab349c6999c315e6e04	{"till": 48}	\N
3	2026-12-31 06:47:26.382124+00	49	\N	48	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3258a35fe3a2ad17b8a3dcbe52dffe0c19fab5266553f0f6362b9643db	\\x56a8aabbdeeb88aca7111389ff3d1bf6	{"till": 49}	\N
3	2026-12-31 06:47:26.382124+00	50	\N	49	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32b380893e29505421f2d1d72e932436aacf131a61cc1d46f4cc7e72cb	\\x483e9482d51499d95bea3873ff156fc0	{"till": 50}	\N
3	2026-12-31 06:47:26.382124+00	51	\N	50	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b328e9d7072a0b4d30f008f1589b51d2cc8ba653de7e1f814c030f46192	\\x382812c5cf7805bdb47f3862f8dd790c	{"till": 51}	\N
3	2026-12-31 06:47:26.382124+00	52	\N	51	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32ba5ba1fe87f81e9e9889952811300b60c23a64c1acfc8fdf0bbc564c	\\x17e88f198aa8b3281e5efe6d125c3ffc	{"till": 52}	\N
3	2026-12-31 06:47:26.382124+00	53	\N	52	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3216f9a608a994c90acb18d092a491c770ae787da794aa1fced210929b	\\x2c49ac85c2a79f0d5906cf35d515949a	{"till": 53}	\N
3	2026-12-31 06:47:26.382124+00	54	\N	53	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32bbf2544c7bf800f4e0258d29a92a5f22667e6e3d432c53683f862785	\\xa71084ffb9fcacd665cef6f49a97fa27	{"till": 54}	\N
3	2026-12-31 06:47:26.382124+00	55	\N	54	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32f420c2deb7368c7f84a9522326d6de32a50f68cfe259832e916c861e	\\x817f153bba8852d3fe7cd1f61261b3aa	{"till": 55}	\N
3	2026-12-31 06:47:26.382124+00	56	\N	55	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32e3b80eee3bb8abb121f339cc4ecab81a6de9d17c2238a659cec55dd4	\\x4c366ca8e480959c576b575bdeb060c3	{"till": 56}	\N
3	2026-12-31 06:47:26.382124+00	57	\N	56	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32337b0fc7035c274ed7983c045f4e1305f703b4e061e29432462f9c59	\\x8656314d4bfb944808ff509f70e9b049	{"till": 57}	\N
3	2026-12-31 06:47:26.382124+00	58	\N	57	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3289e053ea8eea4588f4f97fd7492eed4c3193d757a2ec25a891f80386	\\xf7a0791dc2adf3fee89c0c179c5decb3	{"till": 58}	\N
3	2026-12-31 06:47:26.382124+00	59	\N	58	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b323d719c31519ec13a2c499cbe227d640a9a413a8395ad25096f1f650b	\\x40d9d0d008d5aaa25361c8f5dff3d177	{"till": 59}	\N
3	2026-12-31 06:47:26.382124+00	60	\N	59	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32d8be60b9cf7b271cd37e5728c1349959f06b84365d0722a86c5b8850	\\xab0d77507f5598059761273b799d96af	{"till": 60}	\N
3	2026-12-31 06:47:26.382124+00	61	\N	60	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3241c906a2df0ea5cd378be0ed197ebaff0dc024a8f28414b2ff402cb3	\\x665650b4cef6bf3ca95647f063df41ca	{"till": 61}	\N
3	2026-12-31 06:47:26.382124+00	62	\N	61	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3210001c8c1cf270be8588acfa6bbd1ffe7d8a9fb23f9ebf4e25bf5e59	\\xf352eb60a8e87257c08a0eec67a6acf9	{"till": 62}	\N
3	2026-12-31 06:47:26.382124+00	63	\N	62	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b329e516ea2b42365c61b329471086f364296b9f18e133cdf27405b942f	\\x861c0960df134b212bd53c8b5152915b	{"till": 63}	\N
3	2026-12-31 06:47:26.382124+00	64	\N	63	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b327a0941f679f7eaea251c73626455baa3cc179a7a4d48c637099afb90	\\x1ad0c1b854c01202bb401cebaf703343	{"till": 64}	\N
3	2026-12-31 06:47:26.382124+00	65	\N	64	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32442709761c26a95a785d0b07d89b84b7deeb1865b2d6ade564d9537f	\\x3b033731752f381bad96916290463203	{"till": 65}	\N
3	2026-12-31 06:47:26.382124+00	66	\N	65	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3273602c7a06473b5e77cdf3086f8289347e5f1713de81193a901841ca	\\x1e55836a3b8a884a9d880c7945838088	{"till": 66}	\N
1	2026-12-31 06:47:26.413057+00	0	\N	0	Tag/1	Tag/1	Tag	1	\N	add	\\x64666b321a0b59d240891b22bf390c59417f09019a821d8ea9bf5e8f4fe38eb3	\\xf0e3fed88081905b11f0bd02e760ae14	{"label": "twin"}	\N
1	2026-12-31 06:47:26.439403+00	0	\N	0	Tag/2	Tag/2	Tag	2	\N	add	\\x64666b32543baf9589b9898ad97d2281c3417d3a608ab4a397f10be3f00e17ca	\\xed9a5b3b2829386dabc24783d6db9ec8	{"label": "twin"}	\N
2	2026-12-31 06:47:26.577527+00	0	\N	0	$schema/ledger	$schema/ledger/~note/2.schema	~note	2.schema	$schema/ledger	add	\\x64666b32fca09540d3c92cd12c46f2f6571cfa1546b1226c06936c7ddaa3b53c	\\x1de248292daf47efef58c65b89667ce7	{"source": "Shop\\n  name: string\\n  till: decimal scale(2) = 0\\n  Customer\\n    email: string personal\\n    contacts[]\\n      phone: string personal\\n      role: string\\n    unique(email nocase) in Shop\\n  Invoice\\n    number: int serial(1001)\\n    status: enum(draft, issued) = draft\\n    total: decimal! was sum\\n    paid: decimal = 0\\n    customer: ref(Customer) exists\\n    note: string nocolumn\\n    sorted(status, total desc) in Shop\\n    check(paid <= total)\\n    frozen(total) unless status = draft\\n    keep unless status = draft\\n    needs parent\\n    stored history\\n  Seat\\n\\nTag\\n  label: string\\n  unique(label)\\n"}	\N
13	2026-12-31 06:47:27.353284+00	2	\N	0	Shop/a	Shop/a	Shop	a	\N	patch	\\x64666b3210c729c9c47c808c0a20bb924124451fbf7494d2cd62c00571fce71d	\\x15e446ac4343f5ff671506f61475123c	{"name": "branch a", "till": 6}	\N
5	2026-12-31 06:47:27.353284+00	68	\N	0	Shop/b	Shop/b	Shop	b	\N	patch	\\x64666b324941e3c972a13476cfc821ae63f496ac8843893788a2419b00096d2c	\\x913a6cd79b329591be57989c4f285015	{"name": "branch b", "till": 60}	\N
4	2026-12-31 06:47:26.639838+00	0	2	0	Shop/a	Shop/a/Customer/c2	Customer	c2	Shop/a	add	\\x64666b32b4e23f3574aeca8602d79a798d860e9edee5890d15dd467005c69b4c	\\xf3d7e0a4d956fc085119f1fa04d44868	{"email": "Second@shop.example"}	\N
6	2026-12-31 06:47:26.698118+00	0	2	0	Shop/a	Shop/a/Invoice/i2	Invoice	i2	Shop/a	add	\\x64666b32023d099b8af8ec11c0275e63f08f297e4abc5e1fe5dacf8d9e31c76b	\\x41cc93c6ba6113d8253f266fb4f534c3	{"paid": 0, "total": 9007199254740993, "number": 1002, "status": "issued", "customer": "Shop/a/Customer/c2"}	\N
7	2026-12-31 06:47:26.734337+00	1	\N	0	Shop/a	Shop/a	Shop	a	\N	increment	\\x64666b322e0b571d145c010fc522f911ebdcacf165304eb33d0f6f141bc608b4	\\xbdcc4b682331290f162a1a446d0db29a	{"name": "大福", "till": 6}	\N
4	2026-12-31 06:47:26.734337+00	67	\N	0	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32760b75082af83974ad5e25470be9b52c6a9a464470434cb651a93ddc	\\xdb661885adc0af413db58959f3634a35	{"till": 60}	\N
1	2026-12-31 06:47:26.766658+00	0	\N	0	Shop/closed	Shop/closed	Shop	closed	\N	add	\\x64666b3253e236409681a5209b63785e016c123fc54f2a081f319c8b286f0fc5	\\xee8760f2781fea6da11b13043cf7f57f	{"till": 0}	\N
2	2026-12-31 06:47:26.797183+00	0	1	0	Shop/closed	Shop/closed/Seat/1	Seat	1	Shop/closed	add	\\x64666b32e31dc62dd7f5b18598dcecfe3c885c90e090fc8cad0dfce0311992ef	\\xaa3bf281972cea27953ba014b04effa7	{}	\N
3	2026-12-31 06:47:26.82412+00	0	1	0	Shop/closed	Shop/closed/Seat/1	Seat	1	Shop/closed	delete	\N	\N	\N	\N
3	2026-12-31 06:47:26.82412+00	0	\N	1	Shop/closed	Shop/closed	Shop	closed	\N	delete	\N	\N	\N	\N
3	2026-12-31 06:47:26.82412+00	0	\N	2	Shop/closed	Shop/closed/~note/tree.bccfa60787d59a6b613c14c65d9981be	~note	tree.bccfa60787d59a6b613c14c65d9981be	Shop/closed	add	\\x64666b32cb806cd7c427378998b733c296bdb608a81f258e299bd39dce7a48ce	\\xc25c003414f6297ec2cb78d7ad380a17	{"done": true, "from": 3}	\N
1	2026-12-31 06:47:26.857022+00	0	\N	0	Tag/late	Tag/late	Tag	late	\N	add	\\x64666b32918063e84746f934ff3d606e4131f9473e474d0bf2ac569c1521607f	\\x0c13ef03b642232b963c23f4e739effd	{}	\N
1	2026-12-31 06:47:26.857022+00	0	\N	1	Tag/late	Tag/late/~note/1.1	~note	1.1	Tag/late	add	\\x64666b32ada014f31a2c01c4d6188d54b0c355a4eceb2c8514ca1e9a4e65afa2	\\x225409301bafed1a7e72ed3518f76345	{"ops": [{"op": "delete", "key": "Tag/late", "rev": "*"}], "keys": ["Tag/late"], "group": "Tag/late"}	\N
1	2026-12-31 06:47:26.895244+00	0	\N	0	Tag/kept	Tag/kept	Tag	kept	\N	add	\\x64666b3210a35a8c07e61dfb0a0e28cbfcbdbb13cc15331069951b4d7c2661bd	\\xc53b0564d0f1dc105bcbd4f1360d9868	{}	\N
1	2026-12-31 06:47:26.895244+00	0	\N	1	Tag/kept	Tag/kept/~note/1.1	~note	1.1	Tag/kept	add	\\x64666b32fef6b7eba22b1874a8776f2a2fa0475405498df3fc1dd9481d5cb1de	\\x574511e5ea9f76f9dc663e7fd6b8faa1	{"ops": [{"op": "delete", "key": "Tag/kept", "rev": "*"}], "keys": ["Tag/kept"], "group": "Tag/kept"}	\N
2	2026-12-31 06:47:26.928982+00	0	\N	0	Tag/kept	Tag/kept/~note/2.refusal	~note	2.refusal	Tag/kept	add	\\x64666b3298d37c20097e1baee1ca3a4923c0c06f835f0aaff0cef96e0a004520	\\x799667555aa0c5c4253943713af1fb2e	{"keys": [], "error": "the timer was cancelled", "group": "Tag/kept"}	\N
8	2026-12-31 06:47:26.961001+00	0	\N	0	Shop/a	Shop/a/~note/holds	~note	holds	Shop/a	add	\\x64666b32a9d442e2af222218c5c2ecb07896942d14cf4b4c5e8ad650452d5143	\\x81f950bf23a40334a2d51f2fd12c1aef	{"held": ["Shop/a/Customer/c3"]}	\N
9	2026-12-31 06:47:26.992778+00	1	\N	0	Shop/a	Shop/a/~note/holds	~note	holds	Shop/a	update	\\x64666b320a716abcb61fca67c8443d1696e5e9d1ad9d40c316e1bf489e289cbb	\\xb7378c8bed3a28866129618ee07cb3f3	{"held": []}	\N
10	2026-12-31 06:47:27.024325+00	2	\N	0	Shop/a	Shop/a/~note/holds	~note	holds	Shop/a	update	\\x64666b32bed8019c2217210fd52c0ce9ff09a19f6a225ab3fe791387bcc6f94f	\\x572a16d3ad0750f2765237241bfd1a0f	{"held": ["Shop/a/Customer/c2"]}	\N
11	2026-12-31 06:47:27.052638+00	0	3	0	Shop/a	Shop/a/Customer/c3	Customer	c3	Shop/a	delete	\N	\N	\N	\N
11	2026-12-31 06:47:27.052638+00	0	3	1	Shop/a	Shop/a/Customer/c3	Customer	c3	Shop/a	erase	\N	\N	\N	\N
5	2026-12-31 06:47:26.670068+00	0	3	0	Shop/a	Shop/a/Customer/c3	Customer	c3	Shop/a	add	\\x64666b32ec850d9608d59f26f387ed028bd7bf5f6f348743ffcd8716776515d8	\N	\N	\N
12	2026-12-31 06:47:27.144873+00	1	1	0	Shop/a	Shop/a/Customer/c1	Customer	c1	Shop/a	redact	\\x64666b320974950581563df41e8a7fd03a225314cb6f475c5996df7922e0b140	\\x5f00cb5b0eb5f7e64cf650a3ed4baf2d	{"contacts": [{"role": "buyer"}]}	\N
2	2026-12-31 06:47:25.180369+00	0	1	0	Shop/a	Shop/a/Customer/c1	Customer	c1	Shop/a	add	\\x64666b32581912550e0f7233062de7804007bf84e549758a7f8107c8ee451eb0	\N	{"contacts": [{"role": "buyer"}]}	{"email": "4O1v8X2WUlTRhsg9w9m4bXVmh1WzSnaPflCIHB3vU5g", "contacts": [{"role": "PNiAav4ZVs7kSDISbkQGsw", "phone": "PtqbmImZt-v8MVLpw7j_kzThUqy4UwNNKbRBOCJg9Y4"}]}
\.


--
-- Data for Name: commit_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.commit_log (group_key, commit_no, committed_at, actor, on_behalf_of, reason, correlation_id, extra, commit_id, prev_hash, hash, batch_id) FROM stdin;
$schema/ledger	1	2026-12-31 06:47:24.756627+00	\N	\N	\N	\N	\N	1970ff20-7583-81a2-450e-3ad3f3d39a05	\\x0000000000000000000000000000000000000000000000000000000000000000	\\xe55e888379975aa7ac0561f395b56f0f65665ac6383a0245b6a8e5bdaefd03ce	a6943d71-bee0-5926-25a3-0c572d8cfc6e
Shop/a	1	2019-04-01 09:00:00+00	desk	\N	opened	\N	{"imported_at": "2026-12-31T06:47:25.04988Z", "imported_by": "till"}	5879686d-64e1-2911-7398-a227e4dc9caa	\\x0000000000000000000000000000000000000000000000000000000000000000	\\xf48328d5fb256694a823d47ca45348ebd7047fccd2f8e8c07bf63f106001575d	d00502ff-d2b8-8a36-ab91-3c4307db9d13
Shop/b	1	2026-12-31 06:47:25.151762+00	till	till	\N	\N	{"request": "91c2e3890a5de06674e8f33717f8173e2db7df2a6fc71c6747e4e00bb8fbec3e", "idempotency_key": "daifuku-client:4ADOHSARKJCDC3OZIIQK7V2JBW"}	5066bebd-9670-da6a-39bb-a8484042a0d4	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x56343ad6aca5b0924c8b9afa68cd315e152daffacb0c6c30dc1e25c0c49903e2	5f7c1ed4-0d74-7974-3e86-fe896d4297f0
Shop/a	2	2026-12-31 06:47:25.180369+00	till	till	\N	\N	{"request": "71b2c1e51f4c5805c3611abdbb9675fedc1baa502d1ece4667346b4f617e1df0", "idempotency_key": "daifuku-client:ETZYJ6UKO4XKD2JF77PWXVLLYT"}	7c8ac2a1-dced-05a2-1ec1-2a1af9cb717c	\\xf48328d5fb256694a823d47ca45348ebd7047fccd2f8e8c07bf63f106001575d	\\x699e6aec718ff821312b7f2192c89a6d1c328c79fb296b96755a2edf370bd89f	d0781b2d-28ac-9432-3b54-f5baa02bd551
Shop/a	3	2026-12-31 06:47:25.207715+00	till	till	\N	\N	{"request": "8f50fa4ec91e604323a47da6cda9ed65be0598c5ea5e7037e9470bfddef1d07f", "idempotency_key": "sale-1"}	551004a1-fcd2-922f-2f2d-072f49a1f946	\\x699e6aec718ff821312b7f2192c89a6d1c328c79fb296b96755a2edf370bd89f	\\x1ebb8f51bc17179059648ad02e38d04f34e80dc5dfe04984bbcc680ab220216f	0e0bb662-3714-64e2-a837-fbf92470a899
Shop/b	2	2026-12-31 06:47:26.348934+00	till	till	\N	\N	{"request": "a34284d6c588cdbbad0c7e20af63bb2282d8d5bfed76b00487ec5307b36debfb", "idempotency_key": "daifuku-client:MPWZQ2Y6C2MZOBVD7DSBVO7ACK"}	b0ecd259-305d-6c9f-823b-fe80329bdaea	\\x56343ad6aca5b0924c8b9afa68cd315e152daffacb0c6c30dc1e25c0c49903e2	\\x49f0488084cd4e59b5eee6498c81337da05f711e50c5b12d3fe26cb41dde4d93	58a07c6d-6e8b-02c3-1fe7-2b1fd7307f48
Shop/b	3	2026-12-31 06:47:26.382124+00	till	till	\N	\N	{"request": "9e792adf2891154657041ee0b948f6f1ff86fa0646c10f4b7892623c2cafe16d", "idempotency_key": "daifuku-client:54GYXFGCHDWPM3IUNVAAE3J66D"}	e3349354-2390-671d-f520-982b2067d933	\\x49f0488084cd4e59b5eee6498c81337da05f711e50c5b12d3fe26cb41dde4d93	\\x03b76f112ae087d85576bddebec7b6b2fe426fcc591377721d0b7942c479c77e	106c7e51-2f9c-b54d-aebd-93a15a516ce2
Tag/1	1	2026-12-31 06:47:26.413057+00	till	till	\N	\N	{"request": "cf583272e9827839b05cc7d23a1984589a2ec9e020b7c862706aa5fa9fa6f780", "idempotency_key": "daifuku-client:WFHNAMZPN5EIJUHD2XKW2JUJ2A"}	43d744c2-3bce-7a31-50a1-d6e592fa3d27	\\x0000000000000000000000000000000000000000000000000000000000000000	\\xdc6bbb4dd3da7f2456530356da02f162ce6478adf7743c6f7134c9bc5eed0747	5dacf38d-54eb-ef03-a8d9-428be6862f38
Tag/2	1	2026-12-31 06:47:26.439403+00	till	till	\N	\N	{"request": "bc5a6aff80644d9a392836c20d09521781040e9ed36493ece6bf69cf53c24452", "idempotency_key": "daifuku-client:BGFMDEDI37A7V42WDTAVMD56B3"}	2164e99c-56a4-05e0-43c5-99383aff6e07	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x2bd18216b5142700958050aefdfc406e265a56f21d6b5c5a60d57a2ac874ede8	8697604e-0892-bd05-f8f5-04eab58e1649
$schema/ledger	2	2026-12-31 06:47:26.577527+00	till	till	sum is total	\N	\N	8ed09c96-f961-7f29-78ae-58cc92f909d1	\\xe55e888379975aa7ac0561f395b56f0f65665ac6383a0245b6a8e5bdaefd03ce	\\x19d9c72145af84f10c9fd95cccc432d718395366853c2671f4b09a77d56349e3	584b040d-f8c9-b1c8-9a7e-03a89d5d5cc7
Shop/a	4	2026-12-31 06:47:26.639838+00	till	till	\N	\N	{"request": "29535f57b1fb46930b3e24c6d272474d85dba679f9f86ab6c00f4bc0b8377798", "idempotency_key": "daifuku-client:QKMNPHGR4DRG6H7F7VX5JO64MC"}	e3c2f523-8fb6-6862-77f4-e8958a4858d9	\\x1ebb8f51bc17179059648ad02e38d04f34e80dc5dfe04984bbcc680ab220216f	\\x4234f02d76c92a6339fc89cfb79d0887ce16926983c482814c97f099a796e496	80e0d289-b4bb-bec4-eddf-726a551a7413
Shop/a	5	2026-12-31 06:47:26.670068+00	till	till	\N	\N	{"request": "468eee0eda23fab1134402aa15b631eeb2b86f861aa7029f6911c7c2fefb56e3", "idempotency_key": "daifuku-client:JUGQ5S62DVGRL32EZSMZCPIQTI"}	67b5040b-9bbc-2f1d-f5fa-c3eeabec17f5	\\x4234f02d76c92a6339fc89cfb79d0887ce16926983c482814c97f099a796e496	\\xb973a78d42e4c969d814d21d9ef8d1e8446532c8af81d758aa07c45da0f033b4	300439e6-ed43-c814-fd64-340cb26db3e9
Shop/a	6	2026-12-31 06:47:26.698118+00	till	till	\N	\N	{"request": "b9559669116c0e89fe6bc3581c176a292b918ee888f55108c654649f16749a3c", "idempotency_key": "daifuku-client:VJFA4CAK4SCLURVHRZ4SIL7EOF"}	6fd8f5c4-5a7c-8c6d-a815-3c1b0625aad0	\\xb973a78d42e4c969d814d21d9ef8d1e8446532c8af81d758aa07c45da0f033b4	\\x2882bc8c014c4ca3ce3c1677a58c50abb30d48f9991e37f13e33baef20c7ce48	94ca9b70-cb55-24c5-cfea-c8ab9bb720be
Shop/a	7	2026-12-31 06:47:26.734337+00	till	till	\N	\N	{"after": "{\\"Tag/1\\":1}", "order": "ba", "parts": "{\\"Shop/a\\":7,\\"Shop/b\\":4}", "request": "4786d60ec556cd374d4c07d6d6ea3d10c5d174ea62f0739a37028d2587f748d7", "transaction": "733964d9-7054-35a4-8c4b-4004b4e4bda1", "idempotency_key": "transfer-1"}	733964d9-7054-35a4-8c4b-4004b4e4bda1	\\x2882bc8c014c4ca3ce3c1677a58c50abb30d48f9991e37f13e33baef20c7ce48	\\x304445385a2f6cd239cd25ba21457a61ce95e2a7c909f18bd3af213ef54d8ee8	afc9ad7f-d67f-c88a-6468-5cab2cc1cbe0
Shop/b	4	2026-12-31 06:47:26.734337+00	till	till	\N	\N	{"after": "{\\"Tag/1\\":1}", "parts": "{\\"Shop/a\\":7,\\"Shop/b\\":4}", "transaction": "733964d9-7054-35a4-8c4b-4004b4e4bda1"}	2bae726b-4a72-524d-3b95-b3eb3982e987	\\x03b76f112ae087d85576bddebec7b6b2fe426fcc591377721d0b7942c479c77e	\\xc807b7f42b947b49babe73328516863a91f3e04f22f8850eab8711196beaf2a3	afc9ad7f-d67f-c88a-6468-5cab2cc1cbe0
Shop/closed	1	2026-12-31 06:47:26.766658+00	till	till	\N	\N	{"request": "b59b3fc9c8eef01691d6206570af210bbcb8a5531436f7070b8049958825f1df", "idempotency_key": "daifuku-client:YICT6B2OPWOYWUD2SWTV2DSGZV"}	280d2882-64b2-4828-39aa-bd5e061f8fd2	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x8180b1ec9990c521470e87ffe6f506d0ade8526b8891a376824842e831cd4c11	4452844c-8567-72ac-5e70-f77227947831
Shop/closed	2	2026-12-31 06:47:26.797183+00	till	till	\N	\N	{"request": "22f39e75a25c701db64f6ce7e04e1fa79606bdbd368cfef0ada2c00877b9ade3", "idempotency_key": "daifuku-client:ACFIALPS2NRC2GLF6VUSD5OH6B"}	c41adb84-8496-f561-f9a6-4b142659bbec	\\x8180b1ec9990c521470e87ffe6f506d0ade8526b8891a376824842e831cd4c11	\\x0ff7057b8f19ada323bdbda8f6b67439a10c52c668e2e9353e0923ad24e7716b	4b52a106-e6c6-77ec-653c-d809f839e9b4
Shop/closed	3	2026-12-31 06:47:26.82412+00	till	till	\N	\N	{"delete_tree": "Shop/closed"}	9d61e126-cebb-ad62-51d0-e2c91a4b336b	\\x0ff7057b8f19ada323bdbda8f6b67439a10c52c668e2e9353e0923ad24e7716b	\\x7be68cecb0d7ec0cfafc0e14be1329118195a642b5b6ef3958312a551159f67e	e9094341-c78f-091e-0f57-48151e30a035
Tag/late	1	2026-12-31 06:47:26.857022+00	till	till	\N	c8d58226-b20e-47ec-5c1d-4c1a8d4e639e	{"then": "{\\"1\\":\\"Tag/late\\"}", "chain": "c8d58226-b20e-47ec-5c1d-4c1a8d4e639e", "timers": "{\\"1\\":\\"2120-01-01T00:00:00Z\\"}", "checked": "true", "request": "72bbd5f73dfffec3f56982b7002053231f4cb2dcafb92819e58e6ed91c950b64", "idempotency_key": "daifuku-client:GXAAZECHFKHH53T474WNIHUZVW"}	c8d58226-b20e-47ec-5c1d-4c1a8d4e639e	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x2e89342f095e90c6da55c2cbc87e07666260f7b345537bd0c3d4824abb93a8b5	212f62bf-e952-6a7a-7d3b-79fe3713127a
Tag/kept	1	2026-12-31 06:47:26.895244+00	till	till	\N	63ad0630-d0e7-3d07-e8eb-220a81d1e6ac	{"then": "{\\"1\\":\\"Tag/kept\\"}", "chain": "63ad0630-d0e7-3d07-e8eb-220a81d1e6ac", "timers": "{\\"1\\":\\"720h0m0s\\"}", "checked": "true", "request": "eb35ea2b551ebf3a1f2fec85f0ee79f65db998a73407712499d0fb6b44959956", "idempotency_key": "daifuku-client:DT7XIBDOLYIYREFYJJUOQE54P6"}	63ad0630-d0e7-3d07-e8eb-220a81d1e6ac	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x3a71c7ca242954f6b5b0f12e18858b221d3e0dd4c3bf4a9da02623e0f651f07f	f8d5556d-679f-28b4-30b5-88d6a4b20192
Tag/kept	2	2026-12-31 06:47:26.928982+00	till	till	the timer was cancelled by till for root: kept	63ad0630-d0e7-3d07-e8eb-220a81d1e6ac	{"step": "1", "chain": "63ad0630-d0e7-3d07-e8eb-220a81d1e6ac", "refusal": "cancelled", "idempotency_key": "daifuku:then/63ad0630-d0e7-3d07-e8eb-220a81d1e6ac/1/0"}	791132b9-db4d-b83c-2a1e-7d7a673075ec	\\x3a71c7ca242954f6b5b0f12e18858b221d3e0dd4c3bf4a9da02623e0f651f07f	\\x566292e2fce981668b2762408385a93ae936ef62579646b36859fd3fc99a24a0	3c5c657f-6394-4b39-c9f9-bad0f2b39871
Shop/a	8	2026-12-31 06:47:26.961001+00	till	till	case 1	\N	{"hold": "Shop/a/Customer/c3"}	413219f9-c459-fd19-f471-e919e3bc5b6d	\\x304445385a2f6cd239cd25ba21457a61ce95e2a7c909f18bd3af213ef54d8ee8	\\xfb47a3f6d67c3c48edf17a57fd9ce96214a44cbbc5c2b45aafd0906c8265c3d8	2c8514e5-ab64-98a0-298e-010095f98981
Shop/a	9	2026-12-31 06:47:26.992778+00	till	till	closed	\N	{"release": "Shop/a/Customer/c3"}	6c49f22a-8801-b55b-97d1-c0a590f4fa5d	\\xfb47a3f6d67c3c48edf17a57fd9ce96214a44cbbc5c2b45aafd0906c8265c3d8	\\x8718da1c514dc7a6d5e2642ed756942182111589a21ce35c87fa29c7b58b9fe3	51dd124b-a83c-10b0-e0ec-59cf325f0664
Shop/a	10	2026-12-31 06:47:27.024325+00	till	till	case 2	\N	{"hold": "Shop/a/Customer/c2"}	8f4ca4ce-0971-a040-8067-692c612fd471	\\x8718da1c514dc7a6d5e2642ed756942182111589a21ce35c87fa29c7b58b9fe3	\\xc451bd2b470c7c25d212f7aa31255dd67f4328b163f4d94ee4445ab5bebf1c56	42c82f70-4b23-1339-c110-42f43b4ad746
Shop/a	11	2026-12-31 06:47:27.052638+00	till	till	\N	\N	{"erase": "Shop/a/Customer/c3"}	b2bf8ba1-1851-1978-d1e4-16879fd09dc2	\\xc451bd2b470c7c25d212f7aa31255dd67f4328b163f4d94ee4445ab5bebf1c56	\\x64053086f0618cb26190d3fb323ffca3c213922eb024e322e391b69174d9a060	06af786a-569d-3f46-ff26-aee845c98e5f
Shop/a	12	2026-12-31 06:47:27.144873+00	till	till	\N	\N	{"erase": "Shop/a/Customer/c1", "personal": "{\\"Customer\\":[\\"email\\",\\"contacts.phone\\"]}"}	4b2b3d79-1397-f40b-4e15-2526542c53d7	\\x64053086f0618cb26190d3fb323ffca3c213922eb024e322e391b69174d9a060	\\x85f04466c408189e7b478b42c5060adca8f9e2afa3fd00c70f036b178b5b258c	fc07fcb4-e234-1294-10e1-b53d1ef9d9c7
Shop/a	13	2026-12-31 06:47:27.353284+00	sql:daifuku	\N	\N	7825ad10-a348-4e33-bb13-2493ad922844	{"job": "7825ad10-a348-4e33-bb13-2493ad922844", "parts": "{\\"Shop/a\\":13,\\"Shop/b\\":5}", "approved_by": "sql:controller", "transaction": "c8b5e44e-d47b-bee4-1c44-23a18fc3de4c", "idempotency_key": "daifuku:job/7825ad10-a348-4e33-bb13-2493ad922844"}	c8b5e44e-d47b-bee4-1c44-23a18fc3de4c	\\x85f04466c408189e7b478b42c5060adca8f9e2afa3fd00c70f036b178b5b258c	\\x37bbd2d4461394750b8db769522bad94fcb18c071a87f74e9d5bee2b45d50054	cb2bd37f-8213-bb63-0e39-3b14219ef01d
Shop/b	5	2026-12-31 06:47:27.353284+00	sql:daifuku	\N	\N	7825ad10-a348-4e33-bb13-2493ad922844	{"job": "7825ad10-a348-4e33-bb13-2493ad922844", "parts": "{\\"Shop/a\\":13,\\"Shop/b\\":5}", "approved_by": "sql:controller", "transaction": "c8b5e44e-d47b-bee4-1c44-23a18fc3de4c"}	6d0a591b-1ff3-39b1-49cc-cb2e2e184153	\\xc807b7f42b947b49babe73328516863a91f3e04f22f8850eab8711196beaf2a3	\\xa7e1365334681c8e831b32e37e014f97f4e1e4d674bdf7cb24fc566e058d4df6	cb2bd37f-8213-bb63-0e39-3b14219ef01d
\.


--
-- Data for Name: cursors; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.cursors (group_key, commit_no, hash, root_live) FROM stdin;
Tag/1	1	\\xdc6bbb4dd3da7f2456530356da02f162ce6478adf7743c6f7134c9bc5eed0747	t
Tag/2	1	\\x2bd18216b5142700958050aefdfc406e265a56f21d6b5c5a60d57a2ac874ede8	t
$schema/ledger	2	\\x19d9c72145af84f10c9fd95cccc432d718395366853c2671f4b09a77d56349e3	f
Shop/closed	3	\\x7be68cecb0d7ec0cfafc0e14be1329118195a642b5b6ef3958312a551159f67e	f
Tag/late	1	\\x2e89342f095e90c6da55c2cbc87e07666260f7b345537bd0c3d4824abb93a8b5	t
Tag/kept	2	\\x566292e2fce981668b2762408385a93ae936ef62579646b36859fd3fc99a24a0	t
Shop/a	13	\\x37bbd2d4461394750b8db769522bad94fcb18c071a87f74e9d5bee2b45d50054	t
Shop/b	5	\\xa7e1365334681c8e831b32e37e014f97f4e1e4d674bdf7cb24fc566e058d4df6	t
\.


--
-- Data for Name: decision_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.decision_log (job, approved, decided_at, actor, reason) FROM stdin;
7825ad10-a348-4e33-bb13-2493ad922844	t	2026-12-31 06:47:27.342556+00	sql:controller	\N
\.


--
-- Data for Name: grant_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.grant_log (number, granted_at, actor, role, under) FROM stdin;
1	2026-12-31 06:47:27.550942+00	sql:daifuku	shop_a_staff	{Shop/a}
\.


--
-- Data for Name: held_back; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.held_back (group_key, commit_no, waits_for) FROM stdin;
\.


--
-- Data for Name: job_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.job_log (job, xid, requested_at, actor, reason, undoes, atomic, needs_approval) FROM stdin;
7825ad10-a348-4e33-bb13-2493ad922844	813	2026-12-31 06:47:27.261939+00	sql:daifuku	\N	\N	t	t
d7040f5b-9148-4a4a-a418-5ed97f3ed9ad	818	2026-12-31 06:47:27.44164+00	sql:daifuku	\N	\N	f	t
\.


--
-- Data for Name: job_policy; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.job_policy (only_row, over_rows, reason) FROM stdin;
t	0	four eyes
\.


--
-- Data for Name: job_policy_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.job_policy_log (changed_at, actor, over_rows, reason) FROM stdin;
2026-12-31 06:47:27.241805+00	sql:daifuku	0	four eyes
\.


--
-- Data for Name: last_position; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.last_position (only_row, "position", complete_through, late_at) FROM stdin;
t	26	2026-12-31 06:47:27.819174+00	\N
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.ledger (only_row, ledger_id, epoch) FROM stdin;
t	593390f8-20fc-0b34-922d-b57036e0994c	2
\.


--
-- Data for Name: pending_indexes; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.pending_indexes (name, definition) FROM stdin;
\.


--
-- Data for Name: presence; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.presence (process, store, replicates, seen_at) FROM stdin;
\.


--
-- Data for Name: projection_failures; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.projection_failures (key, kind, problem, retry_at) FROM stdin;
\.


--
-- Data for Name: quarantine; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.quarantine (group_key, commit_no, problem, since) FROM stdin;
\.


--
-- Data for Name: queue; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.queue (id, group_key, kind, run_at, attempts, error, requests, bytes, own_failures, due_at) FROM stdin;
c8d58226-b20e-47ec-5c1d-4c1a8d4e639e	Tag/late	timer	2026-12-31 06:47:26.858008+00	0	\N	0	101	0	2120-01-01 00:00:00+00
d7040f5b-9148-4a4a-a418-5ed97f3ed9ad	Shop/a	request	2026-12-31 06:47:27.44164+00	0	\N	1	28	0	infinity
\.


--
-- Data for Name: request_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.request_log (job, group_key, key, place, op, expected_rev, of_rev, doc, reason, state, refusal, commit_no, ordinal) FROM stdin;
7825ad10-a348-4e33-bb13-2493ad922844	Shop/a	Shop/a	1	patch	1	\N	{"name": "branch a"}	\N	applied	\N	13	1
7825ad10-a348-4e33-bb13-2493ad922844	Shop/b	Shop/b	1	patch	67	\N	{"name": "branch b"}	\N	applied	\N	5	\N
d7040f5b-9148-4a4a-a418-5ed97f3ed9ad	Shop/a	Shop/a/Invoice/i1	1	patch	0	\N	{"paid": 1}	\N	pending	\N	\N	1
\.


--
-- Data for Name: root_counts; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.root_counts (kind, live) FROM stdin;
Shop	2
Tag	4
\.


--
-- Data for Name: schema_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.schema_log (version, applied_at, source, kinds, tables) FROM stdin;
1	2026-12-31 06:47:24.935819+00	Shop\n  name: string\n  till: decimal scale(2) = 0\n  Customer\n    email: string personal\n    contacts[]\n      phone: string personal\n      role: string\n    unique(email nocase) in Shop\n  Invoice\n    number: int serial(1001)\n    status: enum(draft, issued) = draft\n    sum: decimal!\n    paid: decimal = 0\n    customer: ref(Customer) exists\n    note: string nocolumn\n    sorted(status, sum desc) in Shop\n    check(paid <= sum)\n    frozen(sum) unless status = draft\n    keep unless status = draft\n    needs parent\n    stored history\n  Seat\n\nTag\n  label: string\n	{Shop,Customer,Invoice,Seat,Tag}	{shop,customer,customer__contacts,invoice,seat,tag}
2	2026-12-31 06:47:26.472065+00	Shop\n  name: string\n  till: decimal scale(2) = 0\n  Customer\n    email: string personal\n    contacts[]\n      phone: string personal\n      role: string\n    unique(email nocase) in Shop\n  Invoice\n    number: int serial(1001)\n    status: enum(draft, issued) = draft\n    total: decimal! was sum\n    paid: decimal = 0\n    customer: ref(Customer) exists\n    note: string nocolumn\n    sorted(status, total desc) in Shop\n    check(paid <= total)\n    frozen(total) unless status = draft\n    keep unless status = draft\n    needs parent\n    stored history\n  Seat\n\nTag\n  label: string\n  unique(label)\n	{Shop,Customer,Invoice,Seat,Tag}	{shop,customer,customer__contacts,invoice,seat,tag}
\.


--
-- Data for Name: subscription_secrets; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.subscription_secrets (name, url, secret) FROM stdin;
mailer	http://127.0.0.1:9/orders	whsec_yKDOno0PWYEVPx9rhM4EZLtbl35GIyvpcVEY4HgkurA=
\.


--
-- Data for Name: subscription_states; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.subscription_states (name, host, under, kinds, created_at, actor, paused, cursor, done, delivered, lease, leased_until, offered, offered_next, due_at, attempts, failed, error) FROM stdin;
mailer	127.0.0.1:9		{Invoice}	2026-12-31 06:47:27.484599+00	till	t	26.EMsr03-CE7tjDjk7FCGe8B0AAA	26	{}	\N	1970-01-01 00:00:00+00	{}	\N	1970-01-01 00:00:00+00	0	\N	\N
\.


--
-- Data for Name: suspects; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.suspects (key, rev) FROM stdin;
\.


--
-- Data for Name: sweepers; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.sweepers (process, renewed_at) FROM stdin;
\.


--
-- Data for Name: swept; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.swept (shard, through) FROM stdin;
\.


--
-- Data for Name: task_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.task_log (task, name, run, collection, params, actor, created_at) FROM stdin;
\.


--
-- Data for Name: task_ranges; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.task_ranges (task, number, after, through, run_at, records) FROM stdin;
\.


--
-- Data for Name: trims; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.trims (trim_id, began_at, seen_at, done, automatic, forced, actor, older_than, commits, keys) FROM stdin;
a0815ae4-493f-f0be-e762-7547f052fd72	2026-12-31 06:47:26.280539+00	2026-12-31 06:47:26.31206+00	t	f	t	till	2026-12-31 06:47:26.276601+00	4	0
\.


--
-- Data for Name: unsettled; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.unsettled (only_row, swaps) FROM stdin;
\.


--
-- Data for Name: schema_migrations; Type: TABLE DATA; Schema: daifuku_meta; Owner: -
--

COPY daifuku_meta.schema_migrations (version, dirty) FROM stdin;
18	f
\.


--
-- Data for Name: _past_0_3efa5f5a46a6; Type: TABLE DATA; Schema: report; Owner: -
--

COPY report._past_0_3efa5f5a46a6 (_valid_from, _valid_to, _end_reason, _erased, _key, _id, _parent_key, _rev, _seq, _created_at, c7, c8, c9, c10, c11) FROM stdin;
2026-12-31 06:47:25.207715+00	\N	\N	f	Shop/a/Invoice/i1	i1	Shop/a	0	1	2026-12-31 06:47:25.207715+00	1001	draft	1.10	0	Shop/a/Customer/c1
2026-12-31 06:47:26.698118+00	\N	\N	f	Shop/a/Invoice/i2	i2	Shop/a	0	2	2026-12-31 06:47:26.698118+00	1002	issued	9007199254740993	0	Shop/a/Customer/c2
\.


--
-- Data for Name: customer; Type: TABLE DATA; Schema: report; Owner: -
--

COPY report.customer (_key, _id, _parent_key, _rev, _seq, _created_at, _updated_at, email) FROM stdin;
Shop/a/Customer/c2	c2	Shop/a	0	2	2026-12-31 06:47:26.639838+00	2026-12-31 06:47:26.639838+00	Second@shop.example
Shop/a/Customer/c1	c1	Shop/a	1	1	2026-12-31 06:47:25.180369+00	2026-12-31 06:47:27.144873+00	\N
\.


--
-- Data for Name: customer__contacts; Type: TABLE DATA; Schema: report; Owner: -
--

COPY report.customer__contacts (_key, _rev, _index, phone, role) FROM stdin;
Shop/a/Customer/c1	1	0	\N	buyer
\.


--
-- Data for Name: invoice; Type: TABLE DATA; Schema: report; Owner: -
--

COPY report.invoice (_key, _id, _parent_key, _rev, _seq, _created_at, _updated_at, number, status, total, paid, customer) FROM stdin;
Shop/a/Invoice/i1	i1	Shop/a	0	1	2026-12-31 06:47:25.207715+00	2026-12-31 06:47:25.207715+00	1001	draft	1.10	0	Shop/a/Customer/c1
Shop/a/Invoice/i2	i2	Shop/a	0	2	2026-12-31 06:47:26.698118+00	2026-12-31 06:47:26.698118+00	1002	issued	9007199254740993	0	Shop/a/Customer/c2
\.


--
-- Data for Name: seat; Type: TABLE DATA; Schema: report; Owner: -
--

COPY report.seat (_key, _id, _parent_key, _rev, _seq, _created_at, _updated_at) FROM stdin;
Shop/b/Seat/1	1	Shop/b	0	1	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/10	10	Shop/b	0	10	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/11	11	Shop/b	0	11	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/12	12	Shop/b	0	12	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/13	13	Shop/b	0	13	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/14	14	Shop/b	0	14	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/15	15	Shop/b	0	15	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/16	16	Shop/b	0	16	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/17	17	Shop/b	0	17	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/18	18	Shop/b	0	18	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/19	19	Shop/b	0	19	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/2	2	Shop/b	0	2	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/20	20	Shop/b	0	20	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/21	21	Shop/b	0	21	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/22	22	Shop/b	0	22	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/23	23	Shop/b	0	23	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/24	24	Shop/b	0	24	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/25	25	Shop/b	0	25	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/26	26	Shop/b	0	26	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/27	27	Shop/b	0	27	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/28	28	Shop/b	0	28	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/29	29	Shop/b	0	29	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/3	3	Shop/b	0	3	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/30	30	Shop/b	0	30	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/31	31	Shop/b	0	31	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/32	32	Shop/b	0	32	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/33	33	Shop/b	0	33	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/34	34	Shop/b	0	34	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/35	35	Shop/b	0	35	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/36	36	Shop/b	0	36	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/37	37	Shop/b	0	37	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/38	38	Shop/b	0	38	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/39	39	Shop/b	0	39	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/4	4	Shop/b	0	4	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/40	40	Shop/b	0	40	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/41	41	Shop/b	0	41	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/42	42	Shop/b	0	42	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/43	43	Shop/b	0	43	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/44	44	Shop/b	0	44	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/45	45	Shop/b	0	45	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/46	46	Shop/b	0	46	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/47	47	Shop/b	0	47	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/48	48	Shop/b	0	48	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/49	49	Shop/b	0	49	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/5	5	Shop/b	0	5	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/50	50	Shop/b	0	50	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/51	51	Shop/b	0	51	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/52	52	Shop/b	0	52	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/53	53	Shop/b	0	53	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/54	54	Shop/b	0	54	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/55	55	Shop/b	0	55	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/56	56	Shop/b	0	56	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/57	57	Shop/b	0	57	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/58	58	Shop/b	0	58	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/59	59	Shop/b	0	59	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/6	6	Shop/b	0	6	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/60	60	Shop/b	0	60	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/61	61	Shop/b	0	61	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/62	62	Shop/b	0	62	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/63	63	Shop/b	0	63	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/64	64	Shop/b	0	64	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/65	65	Shop/b	0	65	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/66	66	Shop/b	0	66	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/7	7	Shop/b	0	7	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/8	8	Shop/b	0	8	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/9	9	Shop/b	0	9	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
Shop/b/Seat/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx	xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx	Shop/b	0	67	2026-12-31 06:47:26.348934+00	2026-12-31 06:47:26.348934+00
\.


--
-- Data for Name: shop; Type: TABLE DATA; Schema: report; Owner: -
--

COPY report.shop (_key, _id, _parent_key, _rev, _seq, _created_at, _updated_at, name, till) FROM stdin;
Shop/a	a	\N	2	\N	2019-04-01 09:00:00+00	2026-12-31 06:47:27.353284+00	branch a	6
Shop/b	b	\N	68	\N	2026-12-31 06:47:25.151762+00	2026-12-31 06:47:27.353284+00	branch b	60
\.


--
-- Data for Name: tag; Type: TABLE DATA; Schema: report; Owner: -
--

COPY report.tag (_key, _id, _parent_key, _rev, _seq, _created_at, _updated_at, label) FROM stdin;
Tag/1	1	\N	0	\N	2026-12-31 06:47:26.413057+00	2026-12-31 06:47:26.413057+00	twin
Tag/2	2	\N	0	\N	2026-12-31 06:47:26.439403+00	2026-12-31 06:47:26.439403+00	twin
Tag/late	late	\N	0	\N	2026-12-31 06:47:26.857022+00	2026-12-31 06:47:26.857022+00	\N
Tag/kept	kept	\N	0	\N	2026-12-31 06:47:26.895244+00	2026-12-31 06:47:26.895244+00	\N
\.


--
-- Name: applied_migrations applied_migrations_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.applied_migrations
    ADD CONSTRAINT applied_migrations_pkey PRIMARY KEY (version);


--
-- Name: backfills backfills_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.backfills
    ADD CONSTRAINT backfills_pkey PRIMARY KEY (kind);


--
-- Name: backups backups_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.backups
    ADD CONSTRAINT backups_pkey PRIMARY KEY (began_at);


--
-- Name: batch_log batch_log_batch_id_key; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.batch_log
    ADD CONSTRAINT batch_log_batch_id_key UNIQUE (batch_id);


--
-- Name: batch_log batch_log_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.batch_log
    ADD CONSTRAINT batch_log_pkey PRIMARY KEY ("position");


--
-- Name: chain_states chain_states_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.chain_states
    ADD CONSTRAINT chain_states_pkey PRIMARY KEY (chain);


--
-- Name: chain_turns chain_turns_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.chain_turns
    ADD CONSTRAINT chain_turns_pkey PRIMARY KEY (source, target, commit_no);


--
-- Name: change_log change_log_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.change_log
    ADD CONSTRAINT change_log_pkey PRIMARY KEY (group_key, commit_no, change_index);


--
-- Name: commit_log commit_log_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.commit_log
    ADD CONSTRAINT commit_log_pkey PRIMARY KEY (group_key, commit_no);


--
-- Name: cursors cursors_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.cursors
    ADD CONSTRAINT cursors_pkey PRIMARY KEY (group_key);


--
-- Name: decision_log decision_log_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.decision_log
    ADD CONSTRAINT decision_log_pkey PRIMARY KEY (job);


--
-- Name: grant_log grant_log_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.grant_log
    ADD CONSTRAINT grant_log_pkey PRIMARY KEY (number);


--
-- Name: held_back held_back_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.held_back
    ADD CONSTRAINT held_back_pkey PRIMARY KEY (group_key);


--
-- Name: job_log job_log_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.job_log
    ADD CONSTRAINT job_log_pkey PRIMARY KEY (job);


--
-- Name: job_log job_log_requested_at_xid_key; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.job_log
    ADD CONSTRAINT job_log_requested_at_xid_key UNIQUE (requested_at, xid);


--
-- Name: job_policy job_policy_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.job_policy
    ADD CONSTRAINT job_policy_pkey PRIMARY KEY (only_row);


--
-- Name: last_position last_position_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.last_position
    ADD CONSTRAINT last_position_pkey PRIMARY KEY (only_row);


--
-- Name: ledger ledger_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.ledger
    ADD CONSTRAINT ledger_pkey PRIMARY KEY (only_row);


--
-- Name: pending_indexes pending_indexes_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.pending_indexes
    ADD CONSTRAINT pending_indexes_pkey PRIMARY KEY (name);


--
-- Name: presence presence_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.presence
    ADD CONSTRAINT presence_pkey PRIMARY KEY (process);


--
-- Name: projection_failures projection_failures_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.projection_failures
    ADD CONSTRAINT projection_failures_pkey PRIMARY KEY (key);


--
-- Name: quarantine quarantine_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.quarantine
    ADD CONSTRAINT quarantine_pkey PRIMARY KEY (group_key);


--
-- Name: queue queue_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.queue
    ADD CONSTRAINT queue_pkey PRIMARY KEY (id, group_key);


--
-- Name: request_log request_log_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.request_log
    ADD CONSTRAINT request_log_pkey PRIMARY KEY (job, group_key, key);


--
-- Name: root_counts root_counts_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.root_counts
    ADD CONSTRAINT root_counts_pkey PRIMARY KEY (kind);


--
-- Name: schema_log schema_log_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.schema_log
    ADD CONSTRAINT schema_log_pkey PRIMARY KEY (version);


--
-- Name: subscription_secrets subscription_secrets_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.subscription_secrets
    ADD CONSTRAINT subscription_secrets_pkey PRIMARY KEY (name);


--
-- Name: subscription_states subscription_states_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.subscription_states
    ADD CONSTRAINT subscription_states_pkey PRIMARY KEY (name);


--
-- Name: suspects suspects_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.suspects
    ADD CONSTRAINT suspects_pkey PRIMARY KEY (key, rev);


--
-- Name: sweepers sweepers_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.sweepers
    ADD CONSTRAINT sweepers_pkey PRIMARY KEY (process);


--
-- Name: swept swept_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.swept
    ADD CONSTRAINT swept_pkey PRIMARY KEY (shard);


--
-- Name: task_log task_log_name_actor_run_key; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.task_log
    ADD CONSTRAINT task_log_name_actor_run_key UNIQUE (name, actor, run);


--
-- Name: task_log task_log_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.task_log
    ADD CONSTRAINT task_log_pkey PRIMARY KEY (task);


--
-- Name: task_ranges task_ranges_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.task_ranges
    ADD CONSTRAINT task_ranges_pkey PRIMARY KEY (task, number);


--
-- Name: trims trims_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.trims
    ADD CONSTRAINT trims_pkey PRIMARY KEY (trim_id);


--
-- Name: unsettled unsettled_pkey; Type: CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.unsettled
    ADD CONSTRAINT unsettled_pkey PRIMARY KEY (only_row);


--
-- Name: schema_migrations schema_migrations_pkey; Type: CONSTRAINT; Schema: daifuku_meta; Owner: -
--

ALTER TABLE ONLY daifuku_meta.schema_migrations
    ADD CONSTRAINT schema_migrations_pkey PRIMARY KEY (version);


--
-- Name: customer__contacts _customer__contacts_key_5717f4c0d419; Type: CONSTRAINT; Schema: report; Owner: -
--

ALTER TABLE ONLY report.customer__contacts
    ADD CONSTRAINT _customer__contacts_key_5717f4c0d419 PRIMARY KEY (_key, _index);


--
-- Name: customer _customer_key_b6c45863875e; Type: CONSTRAINT; Schema: report; Owner: -
--

ALTER TABLE ONLY report.customer
    ADD CONSTRAINT _customer_key_b6c45863875e PRIMARY KEY (_key);


--
-- Name: invoice _invoice_key_52d6e3de4fa0; Type: CONSTRAINT; Schema: report; Owner: -
--

ALTER TABLE ONLY report.invoice
    ADD CONSTRAINT _invoice_key_52d6e3de4fa0 PRIMARY KEY (_key);


--
-- Name: _past_0_3efa5f5a46a6 _past_0_3efa5f5a46a6_pkey; Type: CONSTRAINT; Schema: report; Owner: -
--

ALTER TABLE ONLY report._past_0_3efa5f5a46a6
    ADD CONSTRAINT _past_0_3efa5f5a46a6_pkey PRIMARY KEY (_key, _rev);


--
-- Name: seat _seat_key_5d2c13d6f9fa; Type: CONSTRAINT; Schema: report; Owner: -
--

ALTER TABLE ONLY report.seat
    ADD CONSTRAINT _seat_key_5d2c13d6f9fa PRIMARY KEY (_key);


--
-- Name: shop _shop_key_8d9001d32c6a; Type: CONSTRAINT; Schema: report; Owner: -
--

ALTER TABLE ONLY report.shop
    ADD CONSTRAINT _shop_key_8d9001d32c6a PRIMARY KEY (_key);


--
-- Name: tag _tag_key_2a1073a6e67f; Type: CONSTRAINT; Schema: report; Owner: -
--

ALTER TABLE ONLY report.tag
    ADD CONSTRAINT _tag_key_2a1073a6e67f PRIMARY KEY (_key);


--
-- Name: chain_states_by_due; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX chain_states_by_due ON daifuku.chain_states USING btree (due_at, chain) WHERE (due_at IS NOT NULL);


--
-- Name: chain_states_due_by_group; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX chain_states_due_by_group ON daifuku.chain_states USING btree (group_key, due_at, chain) WHERE (due_at IS NOT NULL);


--
-- Name: chain_states_stuck; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX chain_states_stuck ON daifuku.chain_states USING btree (chain) WHERE (state = 'stuck'::text);


--
-- Name: chain_turns_by_chain; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX chain_turns_by_chain ON daifuku.chain_turns USING btree (chain);


--
-- Name: change_log_by_kind; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX change_log_by_kind ON daifuku.change_log USING btree (kind);


--
-- Name: change_log_keys_by_kind; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX change_log_keys_by_kind ON daifuku.change_log USING btree (kind, key) WHERE ((rev = 0) AND (digest IS NOT NULL));


--
-- Name: change_log_notes_by_group; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX change_log_notes_by_group ON daifuku.change_log USING btree (((doc ->> 'group'::text)) COLLATE "C") WHERE ((kind = '~note'::text) AND (doc IS NOT NULL));


--
-- Name: change_log_one_ending; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE UNIQUE INDEX change_log_one_ending ON daifuku.change_log USING btree (key, rev, op) WHERE (digest IS NULL);


--
-- Name: change_log_one_revision; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE UNIQUE INDEX change_log_one_revision ON daifuku.change_log USING btree (key, rev) WHERE (digest IS NOT NULL);


--
-- Name: change_log_redactions; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX change_log_redactions ON daifuku.change_log USING btree (key, rev) WHERE (op = 'redact'::text);


--
-- Name: commit_log_by_actor; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX commit_log_by_actor ON daifuku.commit_log USING btree (actor, committed_at) WHERE (actor IS NOT NULL);


--
-- Name: commit_log_by_batch; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX commit_log_by_batch ON daifuku.commit_log USING btree (batch_id);


--
-- Name: commit_log_by_chain; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX commit_log_by_chain ON daifuku.commit_log USING btree (((extra ->> 'chain'::text)) COLLATE "C") WHERE (extra ? 'chain'::text);


--
-- Name: commit_log_by_correlation; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX commit_log_by_correlation ON daifuku.commit_log USING btree (correlation_id) WHERE (correlation_id IS NOT NULL);


--
-- Name: commit_log_by_on_behalf_of; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX commit_log_by_on_behalf_of ON daifuku.commit_log USING btree (on_behalf_of, committed_at) WHERE (on_behalf_of IS NOT NULL);


--
-- Name: commit_log_by_time; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX commit_log_by_time ON daifuku.commit_log USING btree (committed_at);


--
-- Name: commit_log_by_transaction; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX commit_log_by_transaction ON daifuku.commit_log USING btree ((((extra ->> 'transaction'::text))::uuid)) WHERE (((extra ->> 'transaction'::text))::uuid IS NOT NULL);


--
-- Name: commit_log_erasures; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX commit_log_erasures ON daifuku.commit_log USING btree (group_key) WHERE (extra ? 'erase'::text);


--
-- Name: commit_log_holds; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX commit_log_holds ON daifuku.commit_log USING btree (group_key, commit_no) WHERE (extra ?| '{hold,release}'::text[]);


--
-- Name: held_back_by_cause; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX held_back_by_cause ON daifuku.held_back USING btree (waits_for);


--
-- Name: job_log_undos; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX job_log_undos ON daifuku.job_log USING btree (undoes) WHERE (undoes IS NOT NULL);


--
-- Name: projection_failures_by_time; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX projection_failures_by_time ON daifuku.projection_failures USING btree (retry_at);


--
-- Name: queue_by_time; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX queue_by_time ON daifuku.queue USING btree (kind, GREATEST(run_at, due_at));


--
-- Name: request_log_by_key; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX request_log_by_key ON daifuku.request_log USING btree (key);


--
-- Name: request_log_counted; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX request_log_counted ON daifuku.request_log USING btree (job, ordinal) WHERE (ordinal IS NOT NULL);


--
-- Name: request_log_unapplied; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX request_log_unapplied ON daifuku.request_log USING btree (job) WHERE (refusal IS NOT NULL);


--
-- Name: task_ranges_open; Type: INDEX; Schema: daifuku; Owner: -
--

CREATE INDEX task_ranges_open ON daifuku.task_ranges USING btree (task, run_at, number) WHERE (run_at IS NOT NULL);


--
-- Name: _customer__parent_key_8ad344bbbc0e; Type: INDEX; Schema: report; Owner: -
--

CREATE INDEX _customer__parent_key_8ad344bbbc0e ON report.customer USING btree (_parent_key);


--
-- Name: _invoice__parent_key_fdc57bbcff93; Type: INDEX; Schema: report; Owner: -
--

CREATE INDEX _invoice__parent_key_fdc57bbcff93 ON report.invoice USING btree (_parent_key);


--
-- Name: _invoice_customer_e0a85b206575; Type: INDEX; Schema: report; Owner: -
--

CREATE INDEX _invoice_customer_e0a85b206575 ON report.invoice USING btree (customer);


--
-- Name: _past_0_3efa5f5a46a6__valid_from_idx; Type: INDEX; Schema: report; Owner: -
--

CREATE INDEX _past_0_3efa5f5a46a6__valid_from_idx ON report._past_0_3efa5f5a46a6 USING btree (_valid_from);


--
-- Name: _seat__parent_key_98819707f32d; Type: INDEX; Schema: report; Owner: -
--

CREATE INDEX _seat__parent_key_98819707f32d ON report.seat USING btree (_parent_key);


--
-- Name: chain_states a_limit; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER a_limit BEFORE UPDATE OF skipped_by ON daifuku.chain_states FOR EACH ROW EXECUTE FUNCTION daifuku.keep_within_reach();


--
-- Name: decision_log a_limit; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER a_limit BEFORE INSERT ON daifuku.decision_log FOR EACH ROW EXECUTE FUNCTION daifuku.keep_within_reach();


--
-- Name: request_log a_limit; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER a_limit BEFORE INSERT ON daifuku.request_log FOR EACH ROW EXECUTE FUNCTION daifuku.keep_within_reach();


--
-- Name: job_log atomic_at_last; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE CONSTRAINT TRIGGER atomic_at_last AFTER INSERT ON daifuku.job_log DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION daifuku.keep_atomic();


--
-- Name: request_log atomic_so_far; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER atomic_so_far AFTER INSERT ON daifuku.request_log FOR EACH ROW WHEN ((current_setting('daifuku.atomic'::text, true) <> ''::text)) EXECUTE FUNCTION daifuku.keep_atomic();


--
-- Name: request_log counted; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER counted BEFORE INSERT ON daifuku.request_log FOR EACH ROW EXECUTE FUNCTION daifuku.count_request();


--
-- Name: batch_log format_2; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER format_2 BEFORE INSERT ON daifuku.batch_log FOR EACH ROW WHEN ((new.format IS NULL)) EXECUTE FUNCTION daifuku.refuse_format_1();


--
-- Name: applied_migrations guard; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER guard AFTER INSERT ON daifuku.applied_migrations FOR EACH STATEMENT EXECUTE FUNCTION daifuku.guard_after();


--
-- Name: queue held_back; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER held_back BEFORE INSERT ON daifuku.queue FOR EACH ROW WHEN ((new.kind = 'request'::text)) EXECUTE FUNCTION daifuku.hold_back_request();


--
-- Name: batch_log insert_only; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER insert_only BEFORE DELETE OR UPDATE OR TRUNCATE ON daifuku.batch_log FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();


--
-- Name: change_log insert_only; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER insert_only BEFORE DELETE OR UPDATE OF commit_no, committed_at, rev, seq, change_index, group_key, key, kind, id, parent_key, op, digest OR TRUNCATE ON daifuku.change_log FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();


--
-- Name: commit_log insert_only; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER insert_only BEFORE DELETE OR UPDATE OR TRUNCATE ON daifuku.commit_log FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();


--
-- Name: decision_log insert_only; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER insert_only BEFORE DELETE OR UPDATE OR TRUNCATE ON daifuku.decision_log FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();


--
-- Name: grant_log insert_only; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER insert_only BEFORE DELETE OR UPDATE OR TRUNCATE ON daifuku.grant_log FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();


--
-- Name: job_policy_log insert_only; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER insert_only BEFORE DELETE OR UPDATE OR TRUNCATE ON daifuku.job_policy_log FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();


--
-- Name: schema_log insert_only; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER insert_only BEFORE DELETE OR UPDATE OR TRUNCATE ON daifuku.schema_log FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();


--
-- Name: job_policy logged; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER logged AFTER UPDATE ON daifuku.job_policy FOR EACH ROW EXECUTE FUNCTION daifuku.log_job_policy();


--
-- Name: records read_only; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER read_only INSTEAD OF INSERT OR DELETE OR UPDATE ON daifuku.records FOR EACH ROW EXECUTE FUNCTION daifuku.refuse_rewrite();


--
-- Name: change_log scrub_only; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER scrub_only BEFORE UPDATE OF doc, salt, salts ON daifuku.change_log FOR EACH ROW WHEN ((NOT COALESCE(((new.salt IS NULL) AND
        CASE
            WHEN (new.doc IS NULL) THEN ((new.salts IS NULL) AND daifuku.is_erased(old.key, old.rev))
            ELSE ((new.salts IS NOT NULL) AND (daifuku.erased_fields(old.key, old.rev) <> '{}'::text[]) AND (old.doc @> new.doc))
        END), false))) EXECUTE FUNCTION daifuku.refuse_rewrite();


--
-- Name: job_policy stays; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER stays BEFORE DELETE OR TRUNCATE ON daifuku.job_policy FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();


--
-- Name: change_inlet take_in; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER take_in INSTEAD OF INSERT ON daifuku.change_inlet FOR EACH ROW EXECUTE FUNCTION daifuku.take_in();


--
-- Name: commit_inlet take_in; Type: TRIGGER; Schema: daifuku; Owner: -
--

CREATE TRIGGER take_in INSTEAD OF INSERT ON daifuku.commit_inlet FOR EACH ROW EXECUTE FUNCTION daifuku.take_in();


--
-- Name: customer request; Type: TRIGGER; Schema: ops; Owner: -
--

CREATE TRIGGER request INSTEAD OF INSERT OR DELETE OR UPDATE ON ops.customer FOR EACH ROW EXECUTE FUNCTION daifuku.request_row('Customer', '[{"column":"email","type":"string","path":["email"]}]', '[]');


--
-- Name: invoice request; Type: TRIGGER; Schema: ops; Owner: -
--

CREATE TRIGGER request INSTEAD OF INSERT OR DELETE OR UPDATE ON ops.invoice FOR EACH ROW EXECUTE FUNCTION daifuku.request_row('Invoice', '[{"column":"number","type":"int","path":["number"]},{"column":"status","type":"enum","path":["status"]},{"column":"total","type":"decimal","path":["total"]},{"column":"paid","type":"decimal","path":["paid"]},{"column":"customer","type":"ref","path":["customer"]}]', '[[["sum"],["total"]]]');


--
-- Name: seat request; Type: TRIGGER; Schema: ops; Owner: -
--

CREATE TRIGGER request INSTEAD OF INSERT OR DELETE OR UPDATE ON ops.seat FOR EACH ROW EXECUTE FUNCTION daifuku.request_row('Seat', '[]', '[]');


--
-- Name: shop request; Type: TRIGGER; Schema: ops; Owner: -
--

CREATE TRIGGER request INSTEAD OF INSERT OR DELETE OR UPDATE ON ops.shop FOR EACH ROW EXECUTE FUNCTION daifuku.request_row('Shop', '[{"column":"name","type":"string","path":["name"]},{"column":"till","type":"decimal","path":["till"]}]', '[]');


--
-- Name: tag request; Type: TRIGGER; Schema: ops; Owner: -
--

CREATE TRIGGER request INSTEAD OF INSERT OR DELETE OR UPDATE ON ops.tag FOR EACH ROW EXECUTE FUNCTION daifuku.request_row('Tag', '[{"column":"label","type":"string","path":["label"]}]', '[]');


--
-- Name: held_back held_back_waits_for_fkey; Type: FK CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.held_back
    ADD CONSTRAINT held_back_waits_for_fkey FOREIGN KEY (waits_for) REFERENCES daifuku.quarantine(group_key) ON DELETE CASCADE;


--
-- Name: subscription_secrets subscription_secrets_name_fkey; Type: FK CONSTRAINT; Schema: daifuku; Owner: -
--

ALTER TABLE ONLY daifuku.subscription_secrets
    ADD CONSTRAINT subscription_secrets_name_fkey FOREIGN KEY (name) REFERENCES daifuku.subscription_states(name) ON DELETE CASCADE;


--
-- Name: backfills; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.backfills ENABLE ROW LEVEL SECURITY;

--
-- Name: backups; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.backups ENABLE ROW LEVEL SECURITY;

--
-- Name: chain_states; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.chain_states ENABLE ROW LEVEL SECURITY;

--
-- Name: chain_turns; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.chain_turns ENABLE ROW LEVEL SECURITY;

--
-- Name: change_log; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.change_log ENABLE ROW LEVEL SECURITY;

--
-- Name: commit_log; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.commit_log ENABLE ROW LEVEL SECURITY;

--
-- Name: cursors; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.cursors ENABLE ROW LEVEL SECURITY;

--
-- Name: backfills daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.backfills AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: backups daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.backups AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: chain_states daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.chain_states AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(group_key, ( SELECT daifuku.reach() AS reach)) OR ( SELECT true
   FROM daifuku.change_log part
  WHERE ((part.group_key = chain_states.group_key) AND (part.commit_no = chain_states.commit_no) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
 LIMIT 1)));


--
-- Name: chain_turns daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.chain_turns AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: change_log daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.change_log AS RESTRICTIVE USING ((daifuku.is_unlimited() OR (daifuku.reaches(key, ( SELECT daifuku.reach() AS reach)) AND ((kind <> '~note'::text) OR daifuku.reaches((doc ->> 'group'::text), ( SELECT daifuku.reach() AS reach))))));


--
-- Name: commit_log daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.commit_log AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(group_key, ( SELECT daifuku.reach() AS reach)) OR ( SELECT true
   FROM daifuku.change_log part
  WHERE ((part.group_key = commit_log.group_key) AND (part.commit_no = commit_log.commit_no) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
 LIMIT 1)));


--
-- Name: cursors daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.cursors AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(group_key, ( SELECT daifuku.reach() AS reach)) OR ( SELECT true
   FROM daifuku.change_log part
  WHERE ((part.group_key = cursors.group_key) AND (part.commit_no = cursors.commit_no) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
 LIMIT 1)));


--
-- Name: decision_log daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.decision_log AS RESTRICTIVE USING ((daifuku.is_unlimited() OR ( SELECT true
   FROM daifuku.request_log part
  WHERE ((part.job = decision_log.job) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
 LIMIT 1)));


--
-- Name: grant_log daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.grant_log AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: held_back daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.held_back AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(group_key, ( SELECT daifuku.reach() AS reach)) OR ( SELECT true
   FROM daifuku.change_log part
  WHERE ((part.group_key = held_back.group_key) AND (part.commit_no = held_back.commit_no) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
 LIMIT 1)));


--
-- Name: job_log daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.job_log AS RESTRICTIVE USING ((daifuku.is_unlimited() OR ( SELECT true
   FROM daifuku.request_log part
  WHERE ((part.job = job_log.job) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
 LIMIT 1)));


--
-- Name: job_policy daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.job_policy AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: job_policy_log daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.job_policy_log AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: pending_indexes daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.pending_indexes AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: presence daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.presence AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: projection_failures daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.projection_failures AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(key, ( SELECT daifuku.reach() AS reach))));


--
-- Name: quarantine daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.quarantine AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(group_key, ( SELECT daifuku.reach() AS reach)) OR ( SELECT true
   FROM daifuku.change_log part
  WHERE ((part.group_key = quarantine.group_key) AND (part.commit_no = quarantine.commit_no) AND daifuku.reaches(part.key, ( SELECT daifuku.reach() AS reach)))
 LIMIT 1)));


--
-- Name: queue daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.queue AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: request_log daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.request_log AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(key, ( SELECT daifuku.reach() AS reach))));


--
-- Name: root_counts daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.root_counts AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: subscription_secrets daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.subscription_secrets AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: subscription_states daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.subscription_states AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: suspects daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.suspects AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(key, ( SELECT daifuku.reach() AS reach))));


--
-- Name: sweepers daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.sweepers AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: swept daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.swept AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: task_log daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.task_log AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: task_ranges daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.task_ranges AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: trims daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.trims AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: unsettled daifuku_limits; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_limits ON daifuku.unsettled AS RESTRICTIVE USING ((daifuku.is_unlimited() OR false));


--
-- Name: backfills daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.backfills USING (true);


--
-- Name: backups daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.backups USING (true);


--
-- Name: chain_states daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.chain_states USING (true);


--
-- Name: chain_turns daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.chain_turns USING (true);


--
-- Name: change_log daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.change_log USING (true);


--
-- Name: commit_log daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.commit_log USING (true);


--
-- Name: cursors daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.cursors USING (true);


--
-- Name: decision_log daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.decision_log USING (true);


--
-- Name: grant_log daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.grant_log USING (true);


--
-- Name: held_back daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.held_back USING (true);


--
-- Name: job_log daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.job_log USING (true);


--
-- Name: job_policy daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.job_policy USING (true);


--
-- Name: job_policy_log daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.job_policy_log USING (true);


--
-- Name: pending_indexes daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.pending_indexes USING (true);


--
-- Name: presence daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.presence USING (true);


--
-- Name: projection_failures daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.projection_failures USING (true);


--
-- Name: quarantine daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.quarantine USING (true);


--
-- Name: queue daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.queue USING (true);


--
-- Name: request_log daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.request_log USING (true);


--
-- Name: root_counts daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.root_counts USING (true);


--
-- Name: subscription_states daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.subscription_states USING (true);


--
-- Name: suspects daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.suspects USING (true);


--
-- Name: sweepers daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.sweepers USING (true);


--
-- Name: swept daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.swept USING (true);


--
-- Name: task_log daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.task_log USING (true);


--
-- Name: task_ranges daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.task_ranges USING (true);


--
-- Name: trims daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.trims USING (true);


--
-- Name: unsettled daifuku_others; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY daifuku_others ON daifuku.unsettled USING (true);


--
-- Name: decision_log; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.decision_log ENABLE ROW LEVEL SECURITY;

--
-- Name: grant_log; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.grant_log ENABLE ROW LEVEL SECURITY;

--
-- Name: held_back; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.held_back ENABLE ROW LEVEL SECURITY;

--
-- Name: job_log; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.job_log ENABLE ROW LEVEL SECURITY;

--
-- Name: job_policy; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.job_policy ENABLE ROW LEVEL SECURITY;

--
-- Name: job_policy_log; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.job_policy_log ENABLE ROW LEVEL SECURITY;

--
-- Name: pending_indexes; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.pending_indexes ENABLE ROW LEVEL SECURITY;

--
-- Name: presence; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.presence ENABLE ROW LEVEL SECURITY;

--
-- Name: projection_failures; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.projection_failures ENABLE ROW LEVEL SECURITY;

--
-- Name: quarantine; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.quarantine ENABLE ROW LEVEL SECURITY;

--
-- Name: queue; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.queue ENABLE ROW LEVEL SECURITY;

--
-- Name: request_log; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.request_log ENABLE ROW LEVEL SECURITY;

--
-- Name: root_counts; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.root_counts ENABLE ROW LEVEL SECURITY;

--
-- Name: subscription_secrets; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.subscription_secrets ENABLE ROW LEVEL SECURITY;

--
-- Name: subscription_states; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.subscription_states ENABLE ROW LEVEL SECURITY;

--
-- Name: suspects; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.suspects ENABLE ROW LEVEL SECURITY;

--
-- Name: sweepers; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.sweepers ENABLE ROW LEVEL SECURITY;

--
-- Name: swept; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.swept ENABLE ROW LEVEL SECURITY;

--
-- Name: task_log; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.task_log ENABLE ROW LEVEL SECURITY;

--
-- Name: task_ranges; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.task_ranges ENABLE ROW LEVEL SECURITY;

--
-- Name: trims; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.trims ENABLE ROW LEVEL SECURITY;

--
-- Name: unsettled; Type: ROW SECURITY; Schema: daifuku; Owner: -
--

ALTER TABLE daifuku.unsettled ENABLE ROW LEVEL SECURITY;

--
-- Name: subscription_secrets writers_only; Type: POLICY; Schema: daifuku; Owner: -
--

CREATE POLICY writers_only ON daifuku.subscription_secrets USING (has_table_privilege(('daifuku.subscription_secrets'::regclass)::oid, 'INSERT'::text));


--
-- Name: _past_0_3efa5f5a46a6; Type: ROW SECURITY; Schema: report; Owner: -
--

ALTER TABLE report._past_0_3efa5f5a46a6 ENABLE ROW LEVEL SECURITY;

--
-- Name: customer; Type: ROW SECURITY; Schema: report; Owner: -
--

ALTER TABLE report.customer ENABLE ROW LEVEL SECURITY;

--
-- Name: customer__contacts; Type: ROW SECURITY; Schema: report; Owner: -
--

ALTER TABLE report.customer__contacts ENABLE ROW LEVEL SECURITY;

--
-- Name: _past_0_3efa5f5a46a6 daifuku_limits; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_limits ON report._past_0_3efa5f5a46a6 AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(_key, ( SELECT daifuku.reach() AS reach))));


--
-- Name: customer daifuku_limits; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_limits ON report.customer AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(_key, ( SELECT daifuku.reach() AS reach))));


--
-- Name: customer__contacts daifuku_limits; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_limits ON report.customer__contacts AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(_key, ( SELECT daifuku.reach() AS reach))));


--
-- Name: invoice daifuku_limits; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_limits ON report.invoice AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(_key, ( SELECT daifuku.reach() AS reach))));


--
-- Name: seat daifuku_limits; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_limits ON report.seat AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(_key, ( SELECT daifuku.reach() AS reach))));


--
-- Name: shop daifuku_limits; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_limits ON report.shop AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(_key, ( SELECT daifuku.reach() AS reach))));


--
-- Name: tag daifuku_limits; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_limits ON report.tag AS RESTRICTIVE USING ((daifuku.is_unlimited() OR daifuku.reaches(_key, ( SELECT daifuku.reach() AS reach))));


--
-- Name: _past_0_3efa5f5a46a6 daifuku_others; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_others ON report._past_0_3efa5f5a46a6 USING (true);


--
-- Name: customer daifuku_others; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_others ON report.customer USING (true);


--
-- Name: customer__contacts daifuku_others; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_others ON report.customer__contacts USING (true);


--
-- Name: invoice daifuku_others; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_others ON report.invoice USING (true);


--
-- Name: seat daifuku_others; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_others ON report.seat USING (true);


--
-- Name: shop daifuku_others; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_others ON report.shop USING (true);


--
-- Name: tag daifuku_others; Type: POLICY; Schema: report; Owner: -
--

CREATE POLICY daifuku_others ON report.tag USING (true);


--
-- Name: invoice; Type: ROW SECURITY; Schema: report; Owner: -
--

ALTER TABLE report.invoice ENABLE ROW LEVEL SECURITY;

--
-- Name: seat; Type: ROW SECURITY; Schema: report; Owner: -
--

ALTER TABLE report.seat ENABLE ROW LEVEL SECURITY;

--
-- Name: shop; Type: ROW SECURITY; Schema: report; Owner: -
--

ALTER TABLE report.shop ENABLE ROW LEVEL SECURITY;

--
-- Name: tag; Type: ROW SECURITY; Schema: report; Owner: -
--

ALTER TABLE report.tag ENABLE ROW LEVEL SECURITY;

--
-- PostgreSQL database dump complete
--


