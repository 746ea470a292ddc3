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
2026-12-31 06:47:36.053132+00	2026-12-31 06:47:36.057635+00	till
\.


--
-- Data for Name: batch_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.batch_log ("position", batch_id, replicated_at, complete_through, format) FROM stdin;
1	fa04aca1-3729-29ed-3597-ec0daab54d86	2026-12-31 06:47:29.097269+00	1970-01-01 00:00:00+00	2
2	ce3ecd68-b298-ff63-2b77-b20670e9dd80	2026-12-31 06:47:35.33819+00	2026-12-31 06:47:14.060518+00	2
3	20c9f5cd-3a44-1a19-5209-6b5b0ec2b2fd	2026-12-31 06:47:35.876254+00	2026-12-31 06:47:20.74611+00	2
4	065f103b-2be0-3b10-9510-70870dd3bea5	2026-12-31 06:47:35.948116+00	2026-12-31 06:47:20.74611+00	2
5	75367aa8-aab4-3b35-728f-c567cfe16405	2026-12-31 06:47:36.021708+00	2026-12-31 06:47:20.74611+00	2
6	c8950618-d652-2b53-da8d-af385a6332ea	2026-12-31 06:47:37.344764+00	2026-12-31 06:47:20.74611+00	2
7	fd707d8d-10b6-8a5b-59dd-d4d76b39511e	2026-12-31 06:47:37.401086+00	2026-12-31 06:47:20.74611+00	2
8	615e6c8b-2345-8ee6-5267-bbbbe8ca3c00	2026-12-31 06:47:37.46031+00	2026-12-31 06:47:20.74611+00	2
9	ea8d7441-c0ff-c762-8190-1252a6eb7924	2026-12-31 06:47:37.504232+00	2026-12-31 06:47:20.74611+00	2
10	96e3539d-544d-48af-57fc-a4d494d216ab	2026-12-31 06:47:37.664641+00	2026-12-31 06:47:20.74611+00	2
11	078daea5-b4f7-7334-b388-9a62221908aa	2026-12-31 06:47:50.163034+00	2026-12-31 06:47:31.063105+00	2
12	924808bd-57e3-5566-0e79-2ed2ee3ac94f	2026-12-31 06:47:50.20978+00	2026-12-31 06:47:31.063105+00	2
13	5a59c523-951c-e1fa-a097-e92739441729	2026-12-31 06:47:50.285785+00	2026-12-31 06:47:31.063105+00	2
14	425f6805-d8bc-d970-62b1-f8859d629a93	2026-12-31 06:47:50.365536+00	2026-12-31 06:47:31.063105+00	2
15	53fb18ae-5b88-cb46-615b-9ac7aa51114f	2026-12-31 06:47:50.421623+00	2026-12-31 06:47:31.063105+00	2
16	734c1e05-4de5-0b1c-89e2-0752095dc627	2026-12-31 06:47:50.476092+00	2026-12-31 06:47:31.063105+00	2
17	acd7cf32-e6bd-5da8-3916-b9a5378c2b24	2026-12-31 06:47:50.558927+00	2026-12-31 06:47:31.063105+00	2
18	d1eca30e-9480-a471-aabd-b03c461b4dde	2026-12-31 06:47:50.618625+00	2026-12-31 06:47:31.063105+00	2
19	4625ec0e-656d-27de-6d2b-6353849f63c5	2026-12-31 06:47:50.693819+00	2026-12-31 06:47:31.063105+00	2
20	e17a1494-f472-f0df-d40b-0b6f403fa1b7	2026-12-31 06:47:50.799966+00	2026-12-31 06:47:31.063105+00	2
21	ec9d9a84-a385-e0be-124b-cee3974342b5	2026-12-31 06:47:50.878189+00	2026-12-31 06:47:31.063105+00	2
22	3b456873-ee94-332e-13eb-35a5bda7a35d	2026-12-31 06:47:50.939826+00	2026-12-31 06:47:31.063105+00	2
23	318f2026-2784-d483-0d84-2f51039713ce	2026-12-31 06:47:50.991504+00	2026-12-31 06:47:31.063105+00	2
24	e1731e38-459e-4747-c647-7d04a93e31db	2026-12-31 06:47:51.059328+00	2026-12-31 06:47:31.063105+00	2
25	3ea6f03e-922b-bbf8-a9da-a89ce3e207e9	2026-12-31 06:47:57.240083+00	2026-12-31 06:47:41.364569+00	2
26	4da8290d-d0dc-2b47-6840-97d36b26d12b	2026-12-31 06:48:03.593699+00	2026-12-31 06:47:46.453887+00	2
\.


--
-- Data for Name: chain_states; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.chain_states (chain, group_key, commit_no, state, step, step_group, idempotency_key, last_at, refusal, refusal_note, skipped_by, due_at) FROM stdin;
d06efec0-d2ed-f5e3-9384-cadad181bcaf	Tag/late	1	pending	1	Tag/late	daifuku:then/d06efec0-d2ed-f5e3-9384-cadad181bcaf/1/0	2026-12-31 06:47:50.595259+00	\N	\N	\N	2120-01-01 00:00:00+00
94621888-2ff3-c345-5f32-4f285b33e0d1	Tag/kept	1	cancelled	\N	\N	\N	2026-12-31 06:47:50.773421+00	cancelled	Tag/kept/~note/2.refusal	\N	\N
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
1	2026-12-31 06:47:28.595851+00	0	\N	0	$schema/ledger	$schema/ledger/~note/1.schema	~note	1.schema	$schema/ledger	add	\\x64666b3291dc0281d89df52d2a5d24db314b9158c8fc5c332639b110bec72e28	\\x597093ca333902abf31359d668b88ac3	{"source": "Shop\\n  name: string\\n  till: decimal scale(2) = 0\\n  Customer\\n    email: string personal\\n    contacts[]\\n      phone: string personal\\n      role: string\\n    unique(email nocase) in Shop\\n  Invoice\\n    number: int serial(1001)\\n    status: enum(draft, issued) = draft\\n    sum: decimal!\\n    paid: decimal = 0\\n    customer: ref(Customer) exists\\n    note: string nocolumn\\n    sorted(status, sum desc) in Shop\\n    check(paid <= sum)\\n    frozen(sum) unless status = draft\\n    keep unless status = draft\\n    needs parent\\n    stored history\\n  Seat\\n\\nTag\\n  label: string\\n"}	\N
1	2019-04-01 09:00:00+00	0	\N	0	Shop/a	Shop/a	Shop	a	\N	add	\\x64666b32f54114a725a7fbcc2bc2137187075c485c0731c8edeb47c25838dc66	\\xe823b836440700d6d1bd8bda73450e91	{"name": "大福", "till": 0}	\N
1	2026-12-31 06:47:35.835115+00	0	\N	0	Shop/b	Shop/b	Shop	b	\N	add	\\x64666b32f9f9abf11fcbec86b0519da8d26d46d4d92681b39d1567bee1ac9a1a	\\x3947dfbb0bb173f07ecbe3d49cd9be8e	{"till": 0}	\N
3	2026-12-31 06:47:35.977045+00	0	1	0	Shop/a	Shop/a/Invoice/i1	Invoice	i1	Shop/a	add	\\x64666b322443927203450b734fbed6f8f30410e9205a2545af56883d27834ab6	\\xa08be9bd43aa0dbf880954fa9adee68b	{"sum": 1.10, "note": "by phone", "paid": 0, "number": 1001, "status": "draft", "customer": "Shop/a/Customer/c1"}	\N
2	2026-12-31 06:47:37.220457+00	0	1	0	Shop/b	Shop/b/Seat/1	Seat	1	Shop/b	add	\\x64666b327f49750a102bfa62c8e577103142d291b84ab177e74b242830abde8f	\\xa5b254d6cf83aba21678845dcbc1cd4c	{}	\N
2	2026-12-31 06:47:37.220457+00	0	2	1	Shop/b	Shop/b/Seat/2	Seat	2	Shop/b	add	\\x64666b320d9c877a3add3afa19bcd12637002153ac123ecb23326073521c3b4b	\\xf9993b7d4e2535f9c951e7ed438281df	{}	\N
2	2026-12-31 06:47:37.220457+00	0	3	2	Shop/b	Shop/b/Seat/3	Seat	3	Shop/b	add	\\x64666b322b50089f3e6429da509c581a3c25a999b20ec484bb5417f78a819399	\\xe6be5fd383334bc0ac13d50b9a0d48fa	{}	\N
2	2026-12-31 06:47:37.220457+00	0	4	3	Shop/b	Shop/b/Seat/4	Seat	4	Shop/b	add	\\x64666b3269946e0d3f537fe31ef84d80276199be3ac4ea10cf8ced02ee8ed7c2	\\x8757b7a948f3155ef1c3cab4be4ae16a	{}	\N
2	2026-12-31 06:47:37.220457+00	0	5	4	Shop/b	Shop/b/Seat/5	Seat	5	Shop/b	add	\\x64666b32de4fd059d9c819ffcf424a2b899adc540396b74d6b99cf301709bc92	\\xb8c7115c426284f06210e672d515307f	{}	\N
2	2026-12-31 06:47:37.220457+00	0	6	5	Shop/b	Shop/b/Seat/6	Seat	6	Shop/b	add	\\x64666b322bc00d36df0a1cc317279891d6f81835d1bdcdb9ea6e0e364044f0b7	\\x2afc45c18008b56fc1394ef8f38a1b1e	{}	\N
2	2026-12-31 06:47:37.220457+00	0	7	6	Shop/b	Shop/b/Seat/7	Seat	7	Shop/b	add	\\x64666b32c704ac7c9aee7155c970b1b3cb135381e2a90910d828231c73118197	\\x7fbd415b136ea27b3c647ac72f7dfddf	{}	\N
2	2026-12-31 06:47:37.220457+00	0	8	7	Shop/b	Shop/b/Seat/8	Seat	8	Shop/b	add	\\x64666b32782055bae05a7243b1a990be229e7f04263473b71874a6d6d8be8e4b	\\xeffc146089535fe1297a7c044368c5c8	{}	\N
2	2026-12-31 06:47:37.220457+00	0	9	8	Shop/b	Shop/b/Seat/9	Seat	9	Shop/b	add	\\x64666b32f9c8bd58b7e65cd68d3c90d49b56516a4be7d77ec6d94eea46cca7b7	\\x95f2ae4c52cb0e3e6b132bcdd0490471	{}	\N
2	2026-12-31 06:47:37.220457+00	0	10	9	Shop/b	Shop/b/Seat/10	Seat	10	Shop/b	add	\\x64666b32c560fb20e5eed191b4ea5889e6a34b30ae245edb85055b89cf774384	\\x1b2170eb6821dedddc598768d8cba9bd	{}	\N
2	2026-12-31 06:47:37.220457+00	0	11	10	Shop/b	Shop/b/Seat/11	Seat	11	Shop/b	add	\\x64666b322f5bdb71ca8f06bba30e27094ce24b90033f4efe50b6e8d5828c5b93	\\x91c0e713a3ab2ad8d65af5aa20ca8bc8	{}	\N
2	2026-12-31 06:47:37.220457+00	0	12	11	Shop/b	Shop/b/Seat/12	Seat	12	Shop/b	add	\\x64666b326efc50dc0ffc30ccf377fcb86bb9aa1d1a62bc1308a1d6c6a652e687	\\x8539c2ba1c6ecefe85baf55980a35231	{}	\N
2	2026-12-31 06:47:37.220457+00	0	13	12	Shop/b	Shop/b/Seat/13	Seat	13	Shop/b	add	\\x64666b3251785abd6293f0882daea716109534e828f8cc58d9fabe9d9c9b38da	\\x4e6d58b2ba37252401a1402c8de92d37	{}	\N
2	2026-12-31 06:47:37.220457+00	0	14	13	Shop/b	Shop/b/Seat/14	Seat	14	Shop/b	add	\\x64666b32a0bf01d4ef3b4c3d1a57596aa1d2b60a76e68b69998c69503c2437e3	\\x94a4c3a5fb3e08595cac38b3f719b288	{}	\N
2	2026-12-31 06:47:37.220457+00	0	15	14	Shop/b	Shop/b/Seat/15	Seat	15	Shop/b	add	\\x64666b327e51ee07fa86c598e1afb7212e126645dedb29fe37deabd189171808	\\x4c6d28ee1b6350a36d77473bbff15356	{}	\N
2	2026-12-31 06:47:37.220457+00	0	16	15	Shop/b	Shop/b/Seat/16	Seat	16	Shop/b	add	\\x64666b3213fd48e37dd9da2e7771cbb06b68cb1165fedc9b7a2b4f231600c4bc	\\xebac9fbe9f0ca425bfb9f882c78a75d8	{}	\N
2	2026-12-31 06:47:37.220457+00	0	17	16	Shop/b	Shop/b/Seat/17	Seat	17	Shop/b	add	\\x64666b32cb3a0ec4056490f59c5136e31e585374eb3699a328167eac8dddf8a7	\\xf42f2fa4e372578298a72f7be1aec5f5	{}	\N
2	2026-12-31 06:47:37.220457+00	0	18	17	Shop/b	Shop/b/Seat/18	Seat	18	Shop/b	add	\\x64666b3281c4c142b87a8c3362c6d257ee28e408da02474d3a6e88cc07c545cc	\\x5631c9081aca3f533142ef2678d84c82	{}	\N
2	2026-12-31 06:47:37.220457+00	0	19	18	Shop/b	Shop/b/Seat/19	Seat	19	Shop/b	add	\\x64666b32cda45f3d7eef31ac120385c0d337ec7f529bdd8c95968258b6614241	\\x7adbb361a5c61e5d96cb91e3e23f4a5f	{}	\N
2	2026-12-31 06:47:37.220457+00	0	20	19	Shop/b	Shop/b/Seat/20	Seat	20	Shop/b	add	\\x64666b329a6a0e612a43d1fe2c1983f2f4bf6d9b59e0b6d347da9eeb0a8876ab	\\xe2e04db25183416e99a73b4f251c7e7f	{}	\N
2	2026-12-31 06:47:37.220457+00	0	21	20	Shop/b	Shop/b/Seat/21	Seat	21	Shop/b	add	\\x64666b32554758c72cb1e3eed577fe636d664453ebcd4856b529c17d11137f07	\\xdf62e84a51ed881981a3c0135e103599	{}	\N
2	2026-12-31 06:47:37.220457+00	0	22	21	Shop/b	Shop/b/Seat/22	Seat	22	Shop/b	add	\\x64666b3292e33f0abcde4e19df590e63f1ae859add65a75052264d890a81f5c9	\\x0852fb025441dfc1def50f962e6d3b58	{}	\N
2	2026-12-31 06:47:37.220457+00	0	23	22	Shop/b	Shop/b/Seat/23	Seat	23	Shop/b	add	\\x64666b32688631fd0f2f9b63578c0467093ba5caacfefdaae4fceb3ad0094e32	\\x542582ae8179f70c98ccc6259c7350d5	{}	\N
2	2026-12-31 06:47:37.220457+00	0	24	23	Shop/b	Shop/b/Seat/24	Seat	24	Shop/b	add	\\x64666b32b99eb9f7a50b475496d828b324403852a2d6cf2fee8e27a764918a20	\\x5b14051c71ad647284a6c362486c937a	{}	\N
2	2026-12-31 06:47:37.220457+00	0	25	24	Shop/b	Shop/b/Seat/25	Seat	25	Shop/b	add	\\x64666b32ba448b38c50031762adf8634616a7b443018e03204e67a088c8b0e5f	\\x4dbb26673bf0dc60a13f3c1d13bbb1e7	{}	\N
2	2026-12-31 06:47:37.220457+00	0	26	25	Shop/b	Shop/b/Seat/26	Seat	26	Shop/b	add	\\x64666b321bd59d6be47a836e749991ea3aec11dffcf7f35a92b656dec2732c5d	\\xe5463c4018020ee80e2d1013e6c444df	{}	\N
2	2026-12-31 06:47:37.220457+00	0	27	26	Shop/b	Shop/b/Seat/27	Seat	27	Shop/b	add	\\x64666b32178c74c269ab89bc219d55ec13170d9e69b0a712abe4dad1cbe23b13	\\x9371a571458617528aae810b887d2cdf	{}	\N
2	2026-12-31 06:47:37.220457+00	0	28	27	Shop/b	Shop/b/Seat/28	Seat	28	Shop/b	add	\\x64666b32cc412f4d214167b1acf7bf3eeb1d42e9858faac85f1b7bacfc558466	\\x635ab407ec38e8cb4b04840bd8118556	{}	\N
2	2026-12-31 06:47:37.220457+00	0	29	28	Shop/b	Shop/b/Seat/29	Seat	29	Shop/b	add	\\x64666b322e1c8bb5bbd55c08e47ec7ad1d530a7774ebc6e54d0e4d86d1767b30	\\x3105a42997ad54f98a0a6c09f167003c	{}	\N
2	2026-12-31 06:47:37.220457+00	0	30	29	Shop/b	Shop/b/Seat/30	Seat	30	Shop/b	add	\\x64666b3263424208c45de0b2a65ba3a54712de158d26a941878ba2f688f0716d	\\xd570c844c55f8f4d32317c9017bd1bfc	{}	\N
2	2026-12-31 06:47:37.220457+00	0	31	30	Shop/b	Shop/b/Seat/31	Seat	31	Shop/b	add	\\x64666b32d4764e9dec18dde7f9c1cf1b5c447c5129d5ffe25dda0c6340ec72e9	\\xcab03373e5e1ed5ef36612a75afec02d	{}	\N
2	2026-12-31 06:47:37.220457+00	0	32	31	Shop/b	Shop/b/Seat/32	Seat	32	Shop/b	add	\\x64666b32eec68f1f2d2b61ec21076be3f01e2edb9708c772f9608041ecbbfeed	\\x184ca1249b8320c8fe62e8a4351490b9	{}	\N
2	2026-12-31 06:47:37.220457+00	0	33	32	Shop/b	Shop/b/Seat/33	Seat	33	Shop/b	add	\\x64666b3227d37a8048cdc4108347163b6fee46ae965e645f6d533ccf9b948e67	\\x9b440475ba2805b4ba33afc784c05898	{}	\N
2	2026-12-31 06:47:37.220457+00	0	34	33	Shop/b	Shop/b/Seat/34	Seat	34	Shop/b	add	\\x64666b32e9ba8deb293c47f7494c40ff4c768b9e2b6a38d9f990f249a96deced	\\x1c3e62aa9868629076c97d81b7178093	{}	\N
2	2026-12-31 06:47:37.220457+00	0	35	34	Shop/b	Shop/b/Seat/35	Seat	35	Shop/b	add	\\x64666b322bcb60baf0d9617ad83d7381fd3a9259f436656d35e5e80856fcabf0	\\x937d52e93cb22ad617c96997547b5f90	{}	\N
2	2026-12-31 06:47:37.220457+00	0	36	35	Shop/b	Shop/b/Seat/36	Seat	36	Shop/b	add	\\x64666b3225f4643c03558488da14ba9f6e731aecbf6aaa04381672f928c33870	\\x45241f28205fc5aa7cce5c95221daccd	{}	\N
2	2026-12-31 06:47:37.220457+00	0	37	36	Shop/b	Shop/b/Seat/37	Seat	37	Shop/b	add	\\x64666b32e95ceddacc8c6a601d51d237268e40c55760997873ae7be56962aa4b	\\x37d60dde4ff707f7ab2419618bf93d90	{}	\N
2	2026-12-31 06:47:37.220457+00	0	38	37	Shop/b	Shop/b/Seat/38	Seat	38	Shop/b	add	\\x64666b32539c932fec02cbd688a55052e1cd34eaeb1ce5947b03e925ddb87d1b	\\x5bdf9a6c329db1d5201d6af88ef50d8f	{}	\N
2	2026-12-31 06:47:37.220457+00	0	39	38	Shop/b	Shop/b/Seat/39	Seat	39	Shop/b	add	\\x64666b3280f362b7aa58bcf3bf6023635b215412f8b2864ce4d0ebc42e5f2012	\\x300daa0d9ead84b45f4fde2ef7286a2d	{}	\N
2	2026-12-31 06:47:37.220457+00	0	40	39	Shop/b	Shop/b/Seat/40	Seat	40	Shop/b	add	\\x64666b32bb33f3eb5a117869f49b6f2464674ba92674e33e58fd64eb084b1428	\\xd9d968a41c7f761e6a3ee9d8cf10cfa9	{}	\N
2	2026-12-31 06:47:37.220457+00	0	41	40	Shop/b	Shop/b/Seat/41	Seat	41	Shop/b	add	\\x64666b328a41f33b575290ade39cf99f99e21c86e50efdae5f25565a389b966c	\\x77eef56fb7aa7d8b12380002033ad0ad	{}	\N
2	2026-12-31 06:47:37.220457+00	0	42	41	Shop/b	Shop/b/Seat/42	Seat	42	Shop/b	add	\\x64666b32a0fc99ab1d5b4564435f91187a986baad2f909c8649c7c5bdc6c6b85	\\xb327fc0fb4b426add61c2b2f5a213bb5	{}	\N
2	2026-12-31 06:47:37.220457+00	0	43	42	Shop/b	Shop/b/Seat/43	Seat	43	Shop/b	add	\\x64666b3286dc9965dc9a95411a4b4adf39130a1d87951f8ac1037a85c8574a5b	\\xecd33021554f1f2027b5bd9aa8b807d7	{}	\N
2	2026-12-31 06:47:37.220457+00	0	44	43	Shop/b	Shop/b/Seat/44	Seat	44	Shop/b	add	\\x64666b326e3641032b14de5cf2357b1ed3b26e42f0632923f0dd91c6dff624c0	\\xe0127bfe0ef1f8e2f5e7bdc4198f6fb0	{}	\N
2	2026-12-31 06:47:37.220457+00	0	45	44	Shop/b	Shop/b/Seat/45	Seat	45	Shop/b	add	\\x64666b32eb434f4415fc6dc4a4135462f70ec7f6c7e0cf4ad65a829f17e2a190	\\xf92dfbe01e3ceed7f04cb912b9bf9b1d	{}	\N
2	2026-12-31 06:47:37.220457+00	0	46	45	Shop/b	Shop/b/Seat/46	Seat	46	Shop/b	add	\\x64666b3292728c6a3373ebedb33390b2334e5b6e242ba23ac68b4515bfbad335	\\x8504edd332b271a82c65104fbcea4012	{}	\N
2	2026-12-31 06:47:37.220457+00	0	47	46	Shop/b	Shop/b/Seat/47	Seat	47	Shop/b	add	\\x64666b32e8706b4eaf9e59714a17a8e5d23201534fb128eb1fd1815f1f7848df	\\x1744fb8e24bd139a21c6c623e7ff0a3f	{}	\N
2	2026-12-31 06:47:37.220457+00	0	48	47	Shop/b	Shop/b/Seat/48	Seat	48	Shop/b	add	\\x64666b32cac3d643be1ff6b537cfe1ce1867527e1f59ba5c4d54004f2e531032	\\xa7d213c08529a5b0a876fdaba81901e6	{}	\N
2	2026-12-31 06:47:37.220457+00	0	49	48	Shop/b	Shop/b/Seat/49	Seat	49	Shop/b	add	\\x64666b329cf390f9ed4898e987430f424bf890e392a0aed400e5175b55aa8c96	\\x0fff000804707cbb5118912adb37f903	{}	\N
2	2026-12-31 06:47:37.220457+00	0	50	49	Shop/b	Shop/b/Seat/50	Seat	50	Shop/b	add	\\x64666b3270930a93b57a5a043c1a1ab6283a22b608ddc0c0cc71cad2eae08b30	\\xbb43e7cd580ba995e8a4da76a7eff3ef	{}	\N
2	2026-12-31 06:47:37.220457+00	0	51	50	Shop/b	Shop/b/Seat/51	Seat	51	Shop/b	add	\\x64666b3255ec809f2850dae92093c10d3615d59d5e3371e77ca10e2b3689f641	\\x4b4d006093769322f7f8433383d5eaf1	{}	\N
2	2026-12-31 06:47:37.220457+00	0	52	51	Shop/b	Shop/b/Seat/52	Seat	52	Shop/b	add	\\x64666b32e88fa99cb430491736b7011449a032f590c5df6e09bab20384a54bb9	\\xd47514263a5439a42da8b1a31fde7446	{}	\N
2	2026-12-31 06:47:37.220457+00	0	53	52	Shop/b	Shop/b/Seat/53	Seat	53	Shop/b	add	\\x64666b3229e1da3796857f1f6dcd7b4e8fbb8250116d73238ec88cd26abb755a	\\x0c0bb9f2bb61f7cc0ca030472b65381e	{}	\N
2	2026-12-31 06:47:37.220457+00	0	54	53	Shop/b	Shop/b/Seat/54	Seat	54	Shop/b	add	\\x64666b32670e2e94898bc505cd867569dd82708ef237e83675b75fafe888051b	\\x699b1840614227385cd879b6423805d6	{}	\N
2	2026-12-31 06:47:37.220457+00	0	55	54	Shop/b	Shop/b/Seat/55	Seat	55	Shop/b	add	\\x64666b327caadd49534e458a08b233574d4f4466c94eab34b57e0771d238bc22	\\xb8347dca746b8630e93975073cf1d2c5	{}	\N
2	2026-12-31 06:47:37.220457+00	0	56	55	Shop/b	Shop/b/Seat/56	Seat	56	Shop/b	add	\\x64666b329c880648d4f1ae86e513e4eef784c7e593fed474588eb042ec71caa6	\\x99badd48c15e066d339aa47bce40f69a	{}	\N
2	2026-12-31 06:47:37.220457+00	0	57	56	Shop/b	Shop/b/Seat/57	Seat	57	Shop/b	add	\\x64666b32ed908628dfa3bddeb614969dd0aa6fe4cb15df94acc961f3255ec0cd	\\x15ed8772a63b1ebd407283005e1978bd	{}	\N
2	2026-12-31 06:47:37.220457+00	0	58	57	Shop/b	Shop/b/Seat/58	Seat	58	Shop/b	add	\\x64666b3289fd87820419f611c8de5b53f64dcfa20baa3c2945ceb593e3b46972	\\x7aaa2ec68538c896f806fb5b2c4577a6	{}	\N
2	2026-12-31 06:47:37.220457+00	0	59	58	Shop/b	Shop/b/Seat/59	Seat	59	Shop/b	add	\\x64666b324eba4a86cd811a375e693aeb1741267870aef24227400d0fdbb94796	\\xb57bfe8fad94ecd5c9648983a2a1bd00	{}	\N
2	2026-12-31 06:47:37.220457+00	0	60	59	Shop/b	Shop/b/Seat/60	Seat	60	Shop/b	add	\\x64666b3200517b457ef857942aa668ffd23cd47e789801603ab70ea5f85a9af9	\\x86da9aa7a114ecb706f5106a52623fac	{}	\N
2	2026-12-31 06:47:37.220457+00	0	61	60	Shop/b	Shop/b/Seat/61	Seat	61	Shop/b	add	\\x64666b32df3159992b9b55a6bd49183ab676809d7e7f0d75c777e0ccacc609e9	\\x7f23018874d21e89e8cf62ee2ef70e8f	{}	\N
2	2026-12-31 06:47:37.220457+00	0	62	61	Shop/b	Shop/b/Seat/62	Seat	62	Shop/b	add	\\x64666b322d1dd4f5dae7aedb3e997c7adbaa71f096e04281393dc616ee710142	\\x4f75ae1bfc754236177e1888ab6e37c1	{}	\N
2	2026-12-31 06:47:37.220457+00	0	63	62	Shop/b	Shop/b/Seat/63	Seat	63	Shop/b	add	\\x64666b3223564caa5fc7bb3929a66926fb7f4fcd9f7bf35592d6604760a0f905	\\x6a68fae86209572c350ef06dd50ea6ff	{}	\N
2	2026-12-31 06:47:37.220457+00	0	64	63	Shop/b	Shop/b/Seat/64	Seat	64	Shop/b	add	\\x64666b32d664c0127c2d976b576bd6657820dc42e3754ef033995532f67b8edd	\\x542025e7265845a19571c898543b4fff	{}	\N
2	2026-12-31 06:47:37.220457+00	0	65	64	Shop/b	Shop/b/Seat/65	Seat	65	Shop/b	add	\\x64666b3233077debaca777287654a6a40abea3650188f45497fa0681082112e1	\\xf780dd0b9f80401cbb988c35b6f8bfa7	{}	\N
2	2026-12-31 06:47:37.220457+00	0	66	65	Shop/b	Shop/b/Seat/66	Seat	66	Shop/b	add	\\x64666b32da343830b34fc42fb59f4878918018f8cf93f9f6146f2740007f3db4	\\x677260ffec4ae8b5385bd93c1dcf2764	{}	\N
2	2026-12-31 06:47:37.220457+00	0	67	66	Shop/b	Shop/b/Seat/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx	Seat	xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx	Shop/b	add	\\x64666b327296f4945841282e3f8569a84a32120a1f81672fc9061dace180e780	\\x8246226126120c27868d3fd205e4d201	{}	\N
4	2026-12-31 06:47:50.136908+00	0	2	0	Shop/a	Shop/a/Customer/c2	Customer	c2	Shop/a	add	\\x64666b32f12f246f12e3864372064c882d36a0856038b16396769f554a03b5c2	\\x799852af3cb44a39b36e6ea87007cd0f	{"email": "Second@shop.example"}	\N
5	2026-12-31 06:47:50.188573+00	0	3	0	Shop/a	Shop/a/Customer/c3	Customer	c3	Shop/a	add	\\x64666b328311d9aa5b625974b9b6cbada0a56419052389293941826134933833	\N	\N	\N
12	2026-12-31 06:47:57.206652+00	1	1	0	Shop/a	Shop/a/Customer/c1	Customer	c1	Shop/a	redact	\\x64666b32a373ea99c3d03dfd680cee0ed63f57f92fb1eff0675b80106f241392	\\x56645d46e77dc73756d30a2a5562062b	{"contacts": [{"role": "buyer"}]}	\N
2	2026-12-31 06:47:35.911228+00	0	1	0	Shop/a	Shop/a/Customer/c1	Customer	c1	Shop/a	add	\\x64666b3277888484d4f14c9697f800f891d410aaee2739eb84b00d4df6918d98	\N	{"contacts": [{"role": "buyer"}]}	{"email": "1a4M-rjvEW9NVuhQaRXgPccEczFC8L09gOGSN61kfJc", "contacts": [{"role": "FrYtZtzjPK3Jn0dsYJzcCA", "phone": "xQrIQe9i1ufc_y2joMCoTZ3FyF9cymvlBXOM2W41GlU"}]}
3	2026-12-31 06:47:37.374419+00	1	\N	0	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b328eb93a4d1d3ae6e022350ce268f8fb9ee9bea755aac57f1a42ce5691	\\x0c37ac8565e79b72a6a75e08d54bdb52	{"till": 1}	\N
3	2026-12-31 06:47:37.374419+00	2	\N	1	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32c51241d4a43c0443529e7db695c6ce8a672ff133d2a62bd0b2876cef	\\xb7eed414ecfe05d30ec690e42b6c1238	{"till": 2}	\N
3	2026-12-31 06:47:37.374419+00	3	\N	2	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32b6977f4ed9e1070b0f6ef72c0a649c7fb39e0fe52c92da951dc13b45	\\xb860c51255ccc3acb9366b9267229e0b	{"till": 3}	\N
3	2026-12-31 06:47:37.374419+00	4	\N	3	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32bbe5d4b4adadd8b10a15df158da09a4d1af9047508d0aa601811c8db	\\x9dee4dc82351fb1b40eba32ccbf99b19	{"till": 4}	\N
3	2026-12-31 06:47:37.374419+00	5	\N	4	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32bcb449194225589f735515176f13b40d7848dcc01b8343e5fc34361c	\\x3529cffedcbe9eda2b78a48621c9d2c1	{"till": 5}	\N
3	2026-12-31 06:47:37.374419+00	6	\N	5	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b320eee43eefe305d12a174203ec35e29bed862efcd40d38004756252cd	\\x2739517b0c6903135222df2bf8bd78f5	{"till": 6}	\N
3	2026-12-31 06:47:37.374419+00	7	\N	6	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b320998308919b4408f97918ea9195ee35376bd04937dd18ebcd5cc4d85	\\xc948973749130a04fbdbf11e9b8c7aec	{"till": 7}	\N
3	2026-12-31 06:47:37.374419+00	8	\N	7	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3263698fb81f2043aa4f0dd7ac0fbccc4c02147b92b12da0a465f47a17	\\x373e51913ddb30470af6cceaa8f0e8f7	{"till": 8}	\N
3	2026-12-31 06:47:37.374419+00	9	\N	8	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b323fb245372f800c5a9d2b2f226995d4ea0bda96e0128cbf902ecb6b30	\\xf2d34ce3b4c69a28ef5cbcc10c15b461	{"till": 9}	\N
3	2026-12-31 06:47:37.374419+00	10	\N	9	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3265cd2f4f403c73dd7724add99ac1c94d072b22893d81d66c64386e0e	\\xbaf3330271656a12cc638e65bac4024a	{"till": 10}	\N
3	2026-12-31 06:47:37.374419+00	11	\N	10	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32d2f6dd6d1dc2b26170db601f81a38cf4620000cb44ee053336acd776	\\xfeb1cbee7902ed9dc49c3e50a0824cff	{"till": 11}	\N
3	2026-12-31 06:47:37.374419+00	12	\N	11	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32aa0b67ff2a47587a32f49c9fab46e0a4f12c0aa24850bd13afc3dde9	\\xf915c1af99dac563baffde5471dbc102	{"till": 12}	\N
3	2026-12-31 06:47:37.374419+00	13	\N	12	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b329df2bdcf7075763bf5d4eb29b023be3f0b4fe626723905d03d1336ab	\\x14df0a8a62429fe5a96d9a98c5f8b7a9	{"till": 13}	\N
3	2026-12-31 06:47:37.374419+00	14	\N	13	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32a123e5455ef67c90b6c40286e2e889dcfcd4d521e095dead8fbf7c72	\\x2b320ce093fedc702819549151e12fad	{"till": 14}	\N
3	2026-12-31 06:47:37.374419+00	15	\N	14	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32516e24ba6e3f322425becb58a45506390ea66c38e3e04076451d7027	\\x3a687b09bd57a308d400e395e639ecf2	{"till": 15}	\N
3	2026-12-31 06:47:37.374419+00	16	\N	15	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b327cd681dd4d792c4f3af7c4b40f59656b0c43bcaab38bbb84b28424c4	\\xa62007dd57f79beda5ed5c779f68fe6e	{"till": 16}	\N
3	2026-12-31 06:47:37.374419+00	17	\N	16	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3246d0ed08a57af835a96479e5ef270274cfda54b4af8bc9585343105a	\\xe4f1e7ddcc7f7c9c43574b7e25e8b820	{"till": 17}	\N
3	2026-12-31 06:47:37.374419+00	18	\N	17	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3294e9d8100a500a191fc09a1a588ca5f23327f9cffe7cbb59ea5c16d6	\\x27eb574701e06eacb170d28bdc052d19	{"till": 18}	\N
3	2026-12-31 06:47:37.374419+00	19	\N	18	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32b004a6079086148ffe6e28a47fe873faa52422212f8f823fea3ac816	\\x3060555788957fc8a545fba4df132a5d	{"till": 19}	\N
3	2026-12-31 06:47:37.374419+00	20	\N	19	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32954a0dc9ce3045a3e1d6cc97e43c2eb884a9c6b9e8b4cf724ca3be4d	\\xe79dfa2ea8ad71abc78972948a302bec	{"till": 20}	\N
3	2026-12-31 06:47:37.374419+00	21	\N	20	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32bd16f8e8b7166499343625c2a62edd0a70b72b31ccc1cdf672654ffe	\\x2b9545c321e32e0553a7ce1188b1927c	{"till": 21}	\N
3	2026-12-31 06:47:37.374419+00	22	\N	21	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b325d3ec07a7b8c332a851d8745674c9e71c3839c0fdda213a613b882f0	\\xe3ca09e55409a7475ba69af11095deef	{"till": 22}	\N
3	2026-12-31 06:47:37.374419+00	23	\N	22	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32ff298e6b059d5925e1a2f2fab2291256b00065bd63d0423ec9756911	\\x1cdcac6edf5271df01a078a631516330	{"till": 23}	\N
3	2026-12-31 06:47:37.374419+00	24	\N	23	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32b5fd94b4c66b947ab64131c1a9e02486858340cd5d65c2c0d81b88e1	\\x2fd1860ce379cc59f79c5d3b03755df1	{"till": 24}	\N
3	2026-12-31 06:47:37.374419+00	25	\N	24	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3285c05597867d3dab816c813b2e080596460a8968a6e7b6d12d272f6f	\\xc50b846874a5659f1bd7ada9a2bdd1dc	{"till": 25}	\N
3	2026-12-31 06:47:37.374419+00	26	\N	25	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32cff3d3200ff7ec5e61e181a83630019f61e0cc73dbfb2bd14431ad7b	\\x52f5323c78822a8a5efd83c6fab8f823	{"till": 26}	\N
3	2026-12-31 06:47:37.374419+00	27	\N	26	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32c9a81979165e6127f2f90da877e7e5f908f483874d7b27bb3406c315	\\x3daba4ccf5e255bbb5a236344b7e2b56	{"till": 27}	\N
3	2026-12-31 06:47:37.374419+00	28	\N	27	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32a8bffb11c4c8b9f8d70763162a105801e28ea6aee905b991788c8b1f	\\x7581da50283cff4a450ca556a3027583	{"till": 28}	\N
3	2026-12-31 06:47:37.374419+00	29	\N	28	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b322d40701a01fc051c6de0502432e5a7d67df7b74c1f4daa085ffa875f	\\xc71f492d019dda396270c2e1219d7a3d	{"till": 29}	\N
3	2026-12-31 06:47:37.374419+00	30	\N	29	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32e5d56f5eac57b7bb3041b4d919967387e5444a2e2af4a59e66ddf1ff	\\x39843144c4864943ed567d7c62d481df	{"till": 30}	\N
3	2026-12-31 06:47:37.374419+00	31	\N	30	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b328cbf13b083688af75d6816da06cac9942d8c59732fc45c830a432d0a	\\x4c7dd8537fe5cf1987454467a7133988	{"till": 31}	\N
3	2026-12-31 06:47:37.374419+00	32	\N	31	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3219bda1b71847f6480ca1b46780b2b96ba9b847035c5b6842d3dcc1e5	\\x42c8e0f7c33021e97b699e2e592ce886	{"till": 32}	\N
3	2026-12-31 06:47:37.374419+00	33	\N	32	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32e7b4efcc5436fb1bc6e931c01a91b8cc51e83a97798361aca5b2e8e4	\\x78d4ddbf51e88e12d5fc71a5f10468fc	{"till": 33}	\N
3	2026-12-31 06:47:37.374419+00	34	\N	33	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32c64e7b205f294f88039f8279c081bc338da0bb8237927e1111e83fac	\\x8560c930da0d322f5e2a57c7b069a532	{"till": 34}	\N
3	2026-12-31 06:47:37.374419+00	35	\N	34	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32e313bc44d25bcbcccba1c8e7e460d5996c3e5c9bdf13c91df1d7baec	\\x831293ea0a3a3002736477d599beffb4	{"till": 35}	\N
3	2026-12-31 06:47:37.374419+00	36	\N	35	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b320268cf0a5887100480a9c8f791b51fdd051de4b702f550e029e87904	\\x5250f4ea9dd039307c2f79b2c4ac4240	{"till": 36}	\N
3	2026-12-31 06:47:37.374419+00	37	\N	36	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3203ef2a0e79b5aedc6e2b2adae30b49f7d33f248f6fb9b90c466a4545	\\xf3871f64c8ec1ece341f14b2837035fa	{"till": 37}	\N
3	2026-12-31 06:47:37.374419+00	38	\N	37	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32e347716f70d1057115f04848f95ec9d65d43f90458a3e381f13320d5	\\xc12c27c2a2d6b4c9e5de59771598a233	{"till": 38}	\N
3	2026-12-31 06:47:37.374419+00	39	\N	38	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3207477d17eabca4566acbe377f1218b475fa03f3a959b011fc779efc9	\\xe24914ee0c5d9bef636e9757b4de584e	{"till": 39}	\N
3	2026-12-31 06:47:37.374419+00	40	\N	39	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32a13be6083e59459416b2481120940f9402f97f23e50ff535ce81ae4e	\\x4ea2c9861fab83e82d18dad0dca952f0	{"till": 40}	\N
3	2026-12-31 06:47:37.374419+00	41	\N	40	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32589f775842d50d5d9874fe7d18fe590a425df2ab53e4ace61cad5d9c	\\x3dd0dfd7ff92a7c6fcf00361bbec8f2c	{"till": 41}	\N
3	2026-12-31 06:47:37.374419+00	42	\N	41	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32b8cbccfb10cb86a307dad991de5b9a38c3ebbbff650b98e08a6bea4a	\\x70a471df65ff2cd27facfc46d44da787	{"till": 42}	\N
3	2026-12-31 06:47:37.374419+00	43	\N	42	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32042caf909fabdb8696e5e7165f6339d327a1f6b8089fcabf72105558	\\xd1746145728b1572ee38f4f761150e76	{"till": 43}	\N
3	2026-12-31 06:47:37.374419+00	44	\N	43	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b320f4b362b4dd16a8354afb1d0255aaef47752455bfa3a806000e749f1	\\x2113ffcfa19627a4091ce802a9e0f7ad	{"till": 44}	\N
3	2026-12-31 06:47:37.374419+00	45	\N	44	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b326a95abf63c07ddc7a0da7a707676ce17b00b973201a5ed01ca067b1e	\\x3b6e836f69a1c137bc941a7b294a6064	{"till": 45}	\N
3	2026-12-31 06:47:37.374419+00	46	\N	45	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b327911edc552f022391e62168f7deffa0538081187f05f70b921736262	\\x481682fdfa8cd19f469b145f8368fc27	{"till": 46}	\N
3	2026-12-31 06:47:37.374419+00	47	\N	46	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b324aec010c94cf498cad0fb0b82880974632d2e66fe0ea1144df82a5f4	\\x662dcf081f2653d60eb45c0a12653613	{"till": 47}	\N
3	2026-12-31 06:47:37.374419+00	48	\N	47	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32892c29002091e47cf84d4e871ed962b6c9a1313e5f3a6d1e251aaa23	\\x384ced0166033e102619cee310fd34f6	{"till": 48}	\N
3	2026-12-31 06:47:37.374419+00	49	\N	48	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32ac3d4d99b016b4ae7c84cdb77ae222cdd259e62bc9727adf6aca0d2f	\\xd7797b9ed1d15c26cf813649d29b7ed4	{"till": 49}	\N
3	2026-12-31 06:47:37.374419+00	50	\N	49	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b327629771685cff2f88970ed3704fe28b21db350f626a6ba330cf8f392	\\xd68e9b75e9df28a65a9c5511df78fc26	{"till": 50}	\N
3	2026-12-31 06:47:37.374419+00	51	\N	50	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b320d684f42060cd85c233dd37f7558c85f753a7fbf51c8ba0055d87f00	\\x5e39c7c64199549276c082c8ad5ee29a	{"till": 51}	\N
3	2026-12-31 06:47:37.374419+00	52	\N	51	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32fbc35eebc3f65a7dbb5b193cb83d03499e3a9a99459556c82028dcae	\\x21277eb0623978a669cda6164aacc37f	{"till": 52}	\N
3	2026-12-31 06:47:37.374419+00	53	\N	52	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32dafaf7a1d0efea4e3ae2fe11402fa58e82697a6ff6c011a8ac67e410	\\x0194b20840735ea8bfb9be60f279c2e3	{"till": 53}	\N
3	2026-12-31 06:47:37.374419+00	54	\N	53	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b327206fceafc8d5b01a013f34eff36de4229aaf74b435e226325fc937b	\\x47bdeb78de0e4bc201d6d249e200b87f	{"till": 54}	\N
3	2026-12-31 06:47:37.374419+00	55	\N	54	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3209975436e66e429f390675f16492cc66fae3aca08f46a27a5213c19b	\\xab1552701f36f1da8632f49e9a4da951	{"till": 55}	\N
3	2026-12-31 06:47:37.374419+00	56	\N	55	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32f4f693ac69db25bb07a36c0d70dad09e7d8b86dbe641e825cb7ea8b9	\\x5e362cfc8da243c3b7a7b97009f8808c	{"till": 56}	\N
3	2026-12-31 06:47:37.374419+00	57	\N	56	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32caa0755657f9e382ea037fc85902d15b587dfd44556062829ec31533	\\x41296845b1e4fa9121e3fe3a94b96285	{"till": 57}	\N
3	2026-12-31 06:47:37.374419+00	58	\N	57	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b324f5b308051d954f1c0a766728c89c7e12869fbaa2d88e43bf50433f4	\\xe6e4860b0992c829795f8cb3d4d90227	{"till": 58}	\N
3	2026-12-31 06:47:37.374419+00	59	\N	58	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32b5ae070f682a9022a82a558b0777fe0d1e45f19a6bb01f102d68f34e	\\xe49b0008e6564b92cfd464d0acef1d8c	{"till": 59}	\N
3	2026-12-31 06:47:37.374419+00	60	\N	59	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b326558c48e9e22340ac63ff2e535373c4c3b24c6c5731cccf2c5d859c2	\\xcb3fbff9c9fe42108ea68f66e0022876	{"till": 60}	\N
3	2026-12-31 06:47:37.374419+00	61	\N	60	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b3289ef2014825de7bcb554a73c8bb8e26d164b97bdb3bb4a97aa357c6a	\\x76e9cb8b38b1be314515d5b69d38e78a	{"till": 61}	\N
3	2026-12-31 06:47:37.374419+00	62	\N	61	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32139f92366c01bf1be88d1d70b369e34730491fe585baad5b74b28dec	\\x01c002ca6c6386fdcb4cadcc2079c98e	{"till": 62}	\N
3	2026-12-31 06:47:37.374419+00	63	\N	62	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32354e0b337f150df9a492a7a027b6a21017316dd24c038c237fbc3f6d	\\xd673fbc99dfe59cda15939a2c9133cd4	{"till": 63}	\N
3	2026-12-31 06:47:37.374419+00	64	\N	63	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b323882bab98bed702995fa14ba3f488efa7d2316ee271c18be098ffe3c	\\x9a1b14eab4779d5ff75bdcee2ade3f6d	{"till": 64}	\N
3	2026-12-31 06:47:37.374419+00	65	\N	64	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b322341224b3514beb6fe107d3e7dfb35d42eedb37e0801b4b65012bf47	\\xbeaa3b2f82a251fae63a89e411d08699	{"till": 65}	\N
3	2026-12-31 06:47:37.374419+00	66	\N	65	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b32573a6d9d9cfe706f123fd1baed3650fc405cd0cf963e8827c900ca16	\\x6fbb701a089d8bb3bdfd746efcffef2d	{"till": 66}	\N
1	2026-12-31 06:47:37.437196+00	0	\N	0	Tag/1	Tag/1	Tag	1	\N	add	\\x64666b321c73edb7ea33b57c05792fbffbaa5a6a8fe01a9608b395b458cc9d1e	\\xbabafdb36ad97250ac00e31117843b55	{"label": "twin"}	\N
1	2026-12-31 06:47:37.487096+00	0	\N	0	Tag/2	Tag/2	Tag	2	\N	add	\\x64666b32fd1354e366ec00aff7ccb0b7601ff907e3fa2bd1d39e38493eb7ea1e	\\xad643952c841ae05713f82be0e60aa7e	{"label": "twin"}	\N
2	2026-12-31 06:47:37.652774+00	0	\N	0	$schema/ledger	$schema/ledger/~note/2.schema	~note	2.schema	$schema/ledger	add	\\x64666b32ae9c01c824ebdb70a94ab908e3bf140b3cb64e61444c4795b9fdfef1	\\x3781161abb61ed98c00c615c2b7515f6	{"source": "Shop\\n  name: string\\n  till: decimal scale(2) = 0\\n  Customer\\n    email: string personal\\n    contacts[]\\n      phone: string personal\\n      role: string\\n    unique(email nocase) in Shop\\n  Invoice\\n    number: int serial(1001)\\n    status: enum(draft, issued) = draft\\n    total: decimal! was sum\\n    paid: decimal = 0\\n    customer: ref(Customer) exists\\n    note: string nocolumn\\n    sorted(status, total desc) in Shop\\n    check(paid <= total)\\n    frozen(total) unless status = draft\\n    keep unless status = draft\\n    needs parent\\n    stored history\\n  Seat\\n\\nTag\\n  label: string\\n  unique(label)\\n"}	\N
6	2026-12-31 06:47:50.249028+00	0	2	0	Shop/a	Shop/a/Invoice/i2	Invoice	i2	Shop/a	add	\\x64666b32ca72b82545295015f227211e3c42033d51b4f3b3c5ed362ca4ba84cb	\\x916f34dfa5f983339689f42407edb842	{"paid": 0, "total": 9007199254740993, "number": 1002, "status": "issued", "customer": "Shop/a/Customer/c2"}	\N
7	2026-12-31 06:47:50.342548+00	1	\N	0	Shop/a	Shop/a	Shop	a	\N	increment	\\x64666b327a7a051852f25f467b47e4a6816295fdcaf6b1a87542f48d10b08efe	\\x5a6cb6a6d07ddb76704b35177fbed3c0	{"name": "大福", "till": 6}	\N
4	2026-12-31 06:47:50.342548+00	67	\N	0	Shop/b	Shop/b	Shop	b	\N	increment	\\x64666b324c96c08206ff23e839a8f4f63598c2244a459337863b93be684770aa	\\x38520b98e63cad0b504960292ccf0443	{"till": 60}	\N
1	2026-12-31 06:47:50.40143+00	0	\N	0	Shop/closed	Shop/closed	Shop	closed	\N	add	\\x64666b320982c1869c241d28b6caf3064e002266fee8f6c9f7770fa179672bdb	\\xace5264697ce5fc4c26ca75094d32127	{"till": 0}	\N
2	2026-12-31 06:47:50.452949+00	0	1	0	Shop/closed	Shop/closed/Seat/1	Seat	1	Shop/closed	add	\\x64666b32adc2866962e9ff5e97bb61acec11cfb69db82429f19524710cfe2fac	\\x5c28461c2bbe84bd79e08df2f049d780	{}	\N
3	2026-12-31 06:47:50.530997+00	0	1	0	Shop/closed	Shop/closed/Seat/1	Seat	1	Shop/closed	delete	\N	\N	\N	\N
3	2026-12-31 06:47:50.530997+00	0	\N	1	Shop/closed	Shop/closed	Shop	closed	\N	delete	\N	\N	\N	\N
3	2026-12-31 06:47:50.530997+00	0	\N	2	Shop/closed	Shop/closed/~note/tree.bccfa60787d59a6b613c14c65d9981be	~note	tree.bccfa60787d59a6b613c14c65d9981be	Shop/closed	add	\\x64666b32c005879b5ad161b51368b3ff7bcbf6561ed06681bb324d1a5015315a	\\x799c42d2d45451ec3b711badc3079421	{"done": true, "from": 3}	\N
1	2026-12-31 06:47:50.595259+00	0	\N	0	Tag/late	Tag/late	Tag	late	\N	add	\\x64666b32e32bdac4e0d94111256989fd4dd1007424a74dad393805c68c42b4a6	\\xd2f36792d31ae88771b495da2443aa13	{}	\N
1	2026-12-31 06:47:50.595259+00	0	\N	1	Tag/late	Tag/late/~note/1.1	~note	1.1	Tag/late	add	\\x64666b322b8fa12eb33f500ddabc2f0fe269c73f00212a7d152701280e1862b3	\\x6f5f622197b55743dc6d2e07994b01a8	{"ops": [{"op": "delete", "key": "Tag/late", "rev": "*"}], "keys": ["Tag/late"], "group": "Tag/late"}	\N
1	2026-12-31 06:47:50.662249+00	0	\N	0	Tag/kept	Tag/kept	Tag	kept	\N	add	\\x64666b3253a9be417239001354d6458d0b672613188d3c888c1b1ab85fa91fd8	\\xc0a0a36686943cbaedb56306eeb71768	{}	\N
1	2026-12-31 06:47:50.662249+00	0	\N	1	Tag/kept	Tag/kept/~note/1.1	~note	1.1	Tag/kept	add	\\x64666b327203c8f1672e990b5b9f9f9f636927f7c216ae2a96aa15e3f5371b73	\\x1cee72b8b96be9b405b73943b356f7dd	{"ops": [{"op": "delete", "key": "Tag/kept", "rev": "*"}], "keys": ["Tag/kept"], "group": "Tag/kept"}	\N
2	2026-12-31 06:47:50.773421+00	0	\N	0	Tag/kept	Tag/kept/~note/2.refusal	~note	2.refusal	Tag/kept	add	\\x64666b328d89de8e15f3163dd8bde7bb5363b221260587d5c922bfb269b015c2	\\x7d2bd7346aaa697a7303886c64fd7859	{"keys": [], "error": "the timer was cancelled", "group": "Tag/kept"}	\N
8	2026-12-31 06:47:50.850801+00	0	\N	0	Shop/a	Shop/a/~note/holds	~note	holds	Shop/a	add	\\x64666b3269e24b140e69fca979005a44203bea1c47ce9eb1a24ea16079fe8b77	\\x3fe775302f699d11142a2fa6bfb2882b	{"held": ["Shop/a/Customer/c3"]}	\N
9	2026-12-31 06:47:50.915871+00	1	\N	0	Shop/a	Shop/a/~note/holds	~note	holds	Shop/a	update	\\x64666b326c12f66ac2d49f610020d486204bc6c77fef28521b0fd652a9573194	\\x01431117be7dad740dc7be924cb84292	{"held": []}	\N
10	2026-12-31 06:47:50.978433+00	2	\N	0	Shop/a	Shop/a/~note/holds	~note	holds	Shop/a	update	\\x64666b325dc320469dfbb2d87b0a7473e32deaea31170f8ea9d6e671593f1bf7	\\xd064cb426275239a14e45cc1cbd6ff84	{"held": ["Shop/a/Customer/c2"]}	\N
11	2026-12-31 06:47:51.0348+00	0	3	0	Shop/a	Shop/a/Customer/c3	Customer	c3	Shop/a	delete	\N	\N	\N	\N
11	2026-12-31 06:47:51.0348+00	0	3	1	Shop/a	Shop/a/Customer/c3	Customer	c3	Shop/a	erase	\N	\N	\N	\N
13	2026-12-31 06:48:03.560472+00	2	\N	0	Shop/a	Shop/a	Shop	a	\N	patch	\\x64666b3258bc8890d530efb48050eff083dbea2eefdb566ab58bf1b706aeb80d	\\xdf4179a7df24df479bd98d950f44d122	{"name": "branch a", "till": 6}	\N
5	2026-12-31 06:48:03.560472+00	68	\N	0	Shop/b	Shop/b	Shop	b	\N	patch	\\x64666b32fcbce40d03ac6465cb9f06f926f8694cc41fa44416002da7cb795f22	\\x3604a2ca3adb51c5c1d75af1038148c5	{"name": "branch b", "till": 60}	\N
\.


--
-- Data for Name: commit_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.commit_log (group_key, commit_no, committed_at, actor, on_behalf_of, reason, correlation_id, extra, commit_id, prev_hash, hash, batch_id) FROM stdin;
$schema/ledger	1	2026-12-31 06:47:28.595851+00	\N	\N	\N	\N	\N	8caf6788-7deb-43ca-7d95-cd0e62551245	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x03fd1ea0f1d0d0dd8a7b9584e593082cfdb62d13c74f5aee752082fefd3b14df	fa04aca1-3729-29ed-3597-ec0daab54d86
Shop/a	1	2019-04-01 09:00:00+00	desk	\N	opened	\N	{"imported_at": "2026-12-31T06:47:29.162066Z", "imported_by": "till"}	52d0df01-6bcc-9ff0-d0a1-b23faa6d1186	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x31e8bd4dd1ec7ed4115b340af483285a87e6995632fd37bd0439d9b8d4c47105	ce3ecd68-b298-ff63-2b77-b20670e9dd80
Shop/b	1	2026-12-31 06:47:35.835115+00	till	till	\N	\N	{"request": "8fe73a0edc5b71987eb319916c4e9ffeab2be73728d474f378e53b29f702d48e", "idempotency_key": "daifuku-client:YVCGB6VTKOCVXLUQQWEDHOIRY6"}	d319659a-57aa-096f-771c-5723141c3178	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x8bdfcbdf8249b052c6470bac91131221c40f2fd2a3872284194a8255af51a447	20c9f5cd-3a44-1a19-5209-6b5b0ec2b2fd
Shop/a	2	2026-12-31 06:47:35.911228+00	till	till	\N	\N	{"request": "132a626258612839f664f80ea5675fec391cf58312c7325e9db511de053219eb", "idempotency_key": "daifuku-client:TIWKTFCPAOUBYKUZU7MIIOXAVV"}	980629c2-f644-f90d-1f1f-62c3851f9155	\\x31e8bd4dd1ec7ed4115b340af483285a87e6995632fd37bd0439d9b8d4c47105	\\xbb55a4d694d0a85a981ebcf0c247c2efaf49ce79a5f21ac909531e27c26edd8b	065f103b-2be0-3b10-9510-70870dd3bea5
Shop/a	3	2026-12-31 06:47:35.977045+00	till	till	\N	\N	{"request": "0de4ab496d4098cb6714adcb3f7ae2a55ef32d2887a424012dec318b55348279", "idempotency_key": "sale-1"}	cee8a933-3231-82ac-713c-d62105b56f50	\\xbb55a4d694d0a85a981ebcf0c247c2efaf49ce79a5f21ac909531e27c26edd8b	\\xefce8b4a96bb9e6a7d055d05963609416e702a54e56dff55b2f63a2b2cbf8551	75367aa8-aab4-3b35-728f-c567cfe16405
Shop/b	2	2026-12-31 06:47:37.220457+00	till	till	\N	\N	{"request": "a6e47646e67c71c99c866d16d3fee803756e2a433755995d115baf9d89e80b78", "idempotency_key": "daifuku-client:GDJAB7Q6BBOW5WG2EFMX4WLX34"}	349345ef-8604-6998-57e9-8fd5293923ae	\\x8bdfcbdf8249b052c6470bac91131221c40f2fd2a3872284194a8255af51a447	\\xf9536e55836412f526f14b5d65412fd2b99f61cab9a8102f868ccd19b756456d	c8950618-d652-2b53-da8d-af385a6332ea
Shop/b	3	2026-12-31 06:47:37.374419+00	till	till	\N	\N	{"request": "f158bf76e2e573fd20cec34e3617fa35d3da63c430e31572cc014624f818d3bb", "idempotency_key": "daifuku-client:FDNXXTPEJAIRAA63TLF4VHNEYX"}	6ed40338-bde0-5b02-3be7-877b2648b1a3	\\xf9536e55836412f526f14b5d65412fd2b99f61cab9a8102f868ccd19b756456d	\\x9bbc49feca021d317d4b2de932cc00a99f8fae3fb2e3a7d6d8c79485dcbda1b3	fd707d8d-10b6-8a5b-59dd-d4d76b39511e
Tag/1	1	2026-12-31 06:47:37.437196+00	till	till	\N	\N	{"request": "8ccf974e7e243b396922ac6a22ad26a7371677c2fe07ba232a7cc38d84bae142", "idempotency_key": "daifuku-client:ZOBATHD3N5YSHY3EBFWBLVEX3T"}	b7767984-d582-92dc-19e1-41af0597584f	\\x0000000000000000000000000000000000000000000000000000000000000000	\\xba646192232665da3718cf7750c5ee07c336ec405a1949099fa45ab1d99307a6	615e6c8b-2345-8ee6-5267-bbbbe8ca3c00
Tag/2	1	2026-12-31 06:47:37.487096+00	till	till	\N	\N	{"request": "b451b41140321f67ca0672b1afd69edbf4fd26e9b6b5c7508f79fa86557df236", "idempotency_key": "daifuku-client:26HWXRFH566SNITLBHH24M3SW3"}	b7cf3ffe-6998-30cd-fc14-3eef2a446e06	\\x0000000000000000000000000000000000000000000000000000000000000000	\\xb3e2e79dda5d119179da4f44f08dcda01789377b96f650bc619082576274f62e	ea8d7441-c0ff-c762-8190-1252a6eb7924
$schema/ledger	2	2026-12-31 06:47:37.652774+00	till	till	sum is total	\N	\N	e4edf1d3-5158-9ba1-4a62-9bf1796cff67	\\x03fd1ea0f1d0d0dd8a7b9584e593082cfdb62d13c74f5aee752082fefd3b14df	\\x907bc018ec688bc85b161ac86b7f405d116086ef53df7e293a1d85996bef87aa	96e3539d-544d-48af-57fc-a4d494d216ab
Shop/a	4	2026-12-31 06:47:50.136908+00	till	till	\N	\N	{"request": "f0278a8d0cebe5e6b17817d2be28bc10060527571ce8e2c7e1ea62f5ef220486", "idempotency_key": "daifuku-client:VI7YTVMTSXXS2AGAY2IOYXHOIP"}	99ab61ff-9fe0-8691-7a58-d5d202bb9d01	\\xefce8b4a96bb9e6a7d055d05963609416e702a54e56dff55b2f63a2b2cbf8551	\\x9136bf12a1a88f2a05ab98234f37a1202f19235b12ea005b4b3f6eac6e20799e	078daea5-b4f7-7334-b388-9a62221908aa
Shop/a	5	2026-12-31 06:47:50.188573+00	till	till	\N	\N	{"request": "3d31f5fa5f8574e755836efc658f7ee217796d4d991da866fb75be7853c64d66", "idempotency_key": "daifuku-client:KUCDPAFKRA4XPP26YC55BTKTVY"}	68e68b81-b7b1-1270-b4b7-17553eb88593	\\x9136bf12a1a88f2a05ab98234f37a1202f19235b12ea005b4b3f6eac6e20799e	\\x52733a650f50a3e8f111f23e35d622f6daaa13ef4e12ac2a5b3cdfd9af2d9418	924808bd-57e3-5566-0e79-2ed2ee3ac94f
Shop/a	6	2026-12-31 06:47:50.249028+00	till	till	\N	\N	{"request": "33962306fb0d6f4c2a55415868b620697cd689b3c13d84ed0abd904430d55ae5", "idempotency_key": "daifuku-client:LY7IBVDLO5D5A3M6FSYS5BSLZH"}	309ba910-bcc3-ce7f-43ac-790ccbb384df	\\x52733a650f50a3e8f111f23e35d622f6daaa13ef4e12ac2a5b3cdfd9af2d9418	\\x5a879e7ed0493feaf4469a617bfa561f9c85cf5d773aba8e8b17c3adb9414fd6	5a59c523-951c-e1fa-a097-e92739441729
Shop/a	7	2026-12-31 06:47:50.342548+00	till	till	\N	\N	{"after": "{\\"Tag/1\\":1}", "order": "ba", "parts": "{\\"Shop/a\\":7,\\"Shop/b\\":4}", "request": "7b3e3df4b866e0c094805c36ea087f8134d5f59b4b928f3d2242d6dbafeaa4f2", "transaction": "f3fd358f-9d0c-8b95-89e9-683ce7160f32", "idempotency_key": "transfer-1"}	f3fd358f-9d0c-8b95-89e9-683ce7160f32	\\x5a879e7ed0493feaf4469a617bfa561f9c85cf5d773aba8e8b17c3adb9414fd6	\\x7642b8c23822965c24a9c7a1e76060e5583d670aaccf600c1eb8d99f846012cd	425f6805-d8bc-d970-62b1-f8859d629a93
Shop/b	4	2026-12-31 06:47:50.342548+00	till	till	\N	\N	{"after": "{\\"Tag/1\\":1}", "parts": "{\\"Shop/a\\":7,\\"Shop/b\\":4}", "transaction": "f3fd358f-9d0c-8b95-89e9-683ce7160f32"}	b6b2d2f4-0023-81bf-d4e0-57e86605330b	\\x9bbc49feca021d317d4b2de932cc00a99f8fae3fb2e3a7d6d8c79485dcbda1b3	\\x872d02970f4a1037c7885d68b1cba225f59268f0f1b074ac1710cdad9f71ca3a	425f6805-d8bc-d970-62b1-f8859d629a93
Shop/closed	1	2026-12-31 06:47:50.40143+00	till	till	\N	\N	{"request": "3e1f11cbf10a8a5016d8e64a75ce86cb263db7e3a1c13a304f92c1c15bea8edb", "idempotency_key": "daifuku-client:26A7Z6LZUVS4C3PDYULIOMDMQF"}	5ca6b543-aada-6283-9f7e-b09eea0e8502	\\x0000000000000000000000000000000000000000000000000000000000000000	\\xffe1d5e53f901c706aeb816b441a337210df91cf9cba072bc084e52720d65da2	53fb18ae-5b88-cb46-615b-9ac7aa51114f
Shop/closed	2	2026-12-31 06:47:50.452949+00	till	till	\N	\N	{"request": "ad43e021da173bc67f63c5f3b6d8518aafdb07b878643f44075ac1b978ad0b14", "idempotency_key": "daifuku-client:XBJUIKUVHSLEPBJH6VEKPJB56F"}	b261a187-5371-0d2f-480b-b78a54fcaaf3	\\xffe1d5e53f901c706aeb816b441a337210df91cf9cba072bc084e52720d65da2	\\x2d1609806392070d3d1d1f0d947ef5a6ac45a79365cabd5ae68f5a289c2c052b	734c1e05-4de5-0b1c-89e2-0752095dc627
Shop/closed	3	2026-12-31 06:47:50.530997+00	till	till	\N	\N	{"delete_tree": "Shop/closed"}	77b20941-9005-fd0e-01ab-2289a985b670	\\x2d1609806392070d3d1d1f0d947ef5a6ac45a79365cabd5ae68f5a289c2c052b	\\xf1dd41fdbe1d778d3332f2dbf04bb82cd7a7583aa0ec5959b3e7cb11a3fb687f	acd7cf32-e6bd-5da8-3916-b9a5378c2b24
Tag/late	1	2026-12-31 06:47:50.595259+00	till	till	\N	d06efec0-d2ed-f5e3-9384-cadad181bcaf	{"then": "{\\"1\\":\\"Tag/late\\"}", "chain": "d06efec0-d2ed-f5e3-9384-cadad181bcaf", "timers": "{\\"1\\":\\"2120-01-01T00:00:00Z\\"}", "checked": "true", "request": "63c7eab90c699273406a55864ac961c4a58b86d6bae8bca94d58de46bdb8a45d", "idempotency_key": "daifuku-client:XOGN5SITBV7CT3Y6X2C5R43AOJ"}	d06efec0-d2ed-f5e3-9384-cadad181bcaf	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x476db4b9ef0ea4c8b734a03cfda999f4cc81cfe15dbd6888494fe4e770183a9d	d1eca30e-9480-a471-aabd-b03c461b4dde
Tag/kept	1	2026-12-31 06:47:50.662249+00	till	till	\N	94621888-2ff3-c345-5f32-4f285b33e0d1	{"then": "{\\"1\\":\\"Tag/kept\\"}", "chain": "94621888-2ff3-c345-5f32-4f285b33e0d1", "timers": "{\\"1\\":\\"720h0m0s\\"}", "checked": "true", "request": "48bde57830c7c6b5ae248638e8d52ec8e973063526c12f9857a76a4d30010bdd", "idempotency_key": "daifuku-client:MZKZDFF2SLA2JEEXNQOFC2HN57"}	94621888-2ff3-c345-5f32-4f285b33e0d1	\\x0000000000000000000000000000000000000000000000000000000000000000	\\x430f4bdc702e53f1751ffb8a5789b3f58318cd34dc8d46e65eebd9c6d681c4cb	4625ec0e-656d-27de-6d2b-6353849f63c5
Tag/kept	2	2026-12-31 06:47:50.773421+00	till	till	the timer was cancelled by till for root: kept	94621888-2ff3-c345-5f32-4f285b33e0d1	{"step": "1", "chain": "94621888-2ff3-c345-5f32-4f285b33e0d1", "refusal": "cancelled", "idempotency_key": "daifuku:then/94621888-2ff3-c345-5f32-4f285b33e0d1/1/0"}	79dd75db-9f8b-a3ce-5d90-eb01f36e426e	\\x430f4bdc702e53f1751ffb8a5789b3f58318cd34dc8d46e65eebd9c6d681c4cb	\\xfed415dcb063f9a6788a4eac9b17ec95828a7c469e3d8533b211edf13c6b7718	e17a1494-f472-f0df-d40b-0b6f403fa1b7
Shop/a	8	2026-12-31 06:47:50.850801+00	till	till	case 1	\N	{"hold": "Shop/a/Customer/c3"}	a5bb6e16-0b90-3c69-4edd-471b0d351d9e	\\x7642b8c23822965c24a9c7a1e76060e5583d670aaccf600c1eb8d99f846012cd	\\x78f8640255c03576703624e1a92fe9f2914d4dd0d9847db067a1fd66f99461bc	ec9d9a84-a385-e0be-124b-cee3974342b5
Shop/a	9	2026-12-31 06:47:50.915871+00	till	till	closed	\N	{"release": "Shop/a/Customer/c3"}	33a4dfe0-35d8-b4f4-1e91-687a656ba90b	\\x78f8640255c03576703624e1a92fe9f2914d4dd0d9847db067a1fd66f99461bc	\\xa7b841cb139bb41a7248c4a12593312a89a271172d3e40e6fa189695a0c6b9e9	3b456873-ee94-332e-13eb-35a5bda7a35d
Shop/a	10	2026-12-31 06:47:50.978433+00	till	till	case 2	\N	{"hold": "Shop/a/Customer/c2"}	c509d026-d02c-aafe-8211-7a447329518d	\\xa7b841cb139bb41a7248c4a12593312a89a271172d3e40e6fa189695a0c6b9e9	\\x6c0e98fadd50c4858412933a9de9aff0cdb70cd35f88b752af05d0861d071158	318f2026-2784-d483-0d84-2f51039713ce
Shop/a	11	2026-12-31 06:47:51.0348+00	till	till	\N	\N	{"erase": "Shop/a/Customer/c3"}	deeace29-815f-136e-e82a-90a3f356c3e3	\\x6c0e98fadd50c4858412933a9de9aff0cdb70cd35f88b752af05d0861d071158	\\x65e342ef8ef0faa078465afef3ad930a70f21c3898644404227096145df56f54	e1731e38-459e-4747-c647-7d04a93e31db
Shop/a	12	2026-12-31 06:47:57.206652+00	till	till	\N	\N	{"erase": "Shop/a/Customer/c1", "personal": "{\\"Customer\\":[\\"email\\",\\"contacts.phone\\"]}"}	a8dfbb0f-d013-6a20-43f3-9b3eff09d5b1	\\x65e342ef8ef0faa078465afef3ad930a70f21c3898644404227096145df56f54	\\xdf8b16d975b35c1a324b41c0e2c4fa92fbb4eb664012ad409192d33df4588f28	3ea6f03e-922b-bbf8-a9da-a89ce3e207e9
Shop/a	13	2026-12-31 06:48:03.560472+00	sql:daifuku	\N	\N	bd069214-cdd6-42ee-a28f-ef7e60eda373	{"job": "bd069214-cdd6-42ee-a28f-ef7e60eda373", "parts": "{\\"Shop/a\\":13,\\"Shop/b\\":5}", "approved_by": "sql:controller", "transaction": "cd31bd9d-f77d-2734-6648-d36350488428", "idempotency_key": "daifuku:job/bd069214-cdd6-42ee-a28f-ef7e60eda373"}	cd31bd9d-f77d-2734-6648-d36350488428	\\xdf8b16d975b35c1a324b41c0e2c4fa92fbb4eb664012ad409192d33df4588f28	\\x8141f1e757b29b638c1844a4f3b77680158ca0710577c2b1e8335c68d66701dd	4da8290d-d0dc-2b47-6840-97d36b26d12b
Shop/b	5	2026-12-31 06:48:03.560472+00	sql:daifuku	\N	\N	bd069214-cdd6-42ee-a28f-ef7e60eda373	{"job": "bd069214-cdd6-42ee-a28f-ef7e60eda373", "parts": "{\\"Shop/a\\":13,\\"Shop/b\\":5}", "approved_by": "sql:controller", "transaction": "cd31bd9d-f77d-2734-6648-d36350488428"}	76f8fdbb-7ce0-a280-415d-28b8ef1be3fc	\\x872d02970f4a1037c7885d68b1cba225f59268f0f1b074ac1710cdad9f71ca3a	\\x9b7681573389ba0ba068cb93e5cfae94771a7fdd3950883bd2c5bcac844fef4e	4da8290d-d0dc-2b47-6840-97d36b26d12b
\.


--
-- Data for Name: cursors; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.cursors (group_key, commit_no, hash, root_live) FROM stdin;
Tag/1	1	\\xba646192232665da3718cf7750c5ee07c336ec405a1949099fa45ab1d99307a6	t
Tag/2	1	\\xb3e2e79dda5d119179da4f44f08dcda01789377b96f650bc619082576274f62e	t
$schema/ledger	2	\\x907bc018ec688bc85b161ac86b7f405d116086ef53df7e293a1d85996bef87aa	f
Shop/closed	3	\\xf1dd41fdbe1d778d3332f2dbf04bb82cd7a7583aa0ec5959b3e7cb11a3fb687f	f
Tag/late	1	\\x476db4b9ef0ea4c8b734a03cfda999f4cc81cfe15dbd6888494fe4e770183a9d	t
Tag/kept	2	\\xfed415dcb063f9a6788a4eac9b17ec95828a7c469e3d8533b211edf13c6b7718	t
Shop/a	13	\\x8141f1e757b29b638c1844a4f3b77680158ca0710577c2b1e8335c68d66701dd	t
Shop/b	5	\\x9b7681573389ba0ba068cb93e5cfae94771a7fdd3950883bd2c5bcac844fef4e	t
\.


--
-- Data for Name: decision_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.decision_log (job, approved, decided_at, actor, reason) FROM stdin;
bd069214-cdd6-42ee-a28f-ef7e60eda373	t	2026-12-31 06:48:03.471213+00	sql:controller	\N
\.


--
-- Data for Name: grant_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.grant_log (number, granted_at, actor, role, under) FROM stdin;
1	2026-12-31 06:48:03.739782+00	sql:daifuku	shop_a_staff	{Shop/a}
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
bd069214-cdd6-42ee-a28f-ef7e60eda373	989	2026-12-31 06:48:03.400665+00	sql:daifuku	\N	\N	t	t
ed06bd67-6b07-4766-bd5e-58a7fa11031a	995	2026-12-31 06:48:03.646921+00	sql:daifuku	\N	\N	f	t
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
2026-12-31 06:48:03.376249+00	sql:daifuku	0	four eyes
\.


--
-- Data for Name: last_position; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.last_position (only_row, "position", complete_through, late_at) FROM stdin;
t	26	2026-12-31 06:47:49.127047+00	\N
\.


--
-- Data for Name: ledger; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.ledger (only_row, ledger_id, epoch) FROM stdin;
t	cefe53f8-ed3b-679a-23fd-5e847fa0ec37	2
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
d06efec0-d2ed-f5e3-9384-cadad181bcaf	Tag/late	timer	2026-12-31 06:47:50.607136+00	0	\N	0	101	0	2120-01-01 00:00:00+00
ed06bd67-6b07-4766-bd5e-58a7fa11031a	Shop/a	request	2026-12-31 06:48:03.646921+00	0	\N	1	28	0	infinity
\.


--
-- Data for Name: request_log; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.request_log (job, group_key, key, place, op, expected_rev, of_rev, doc, reason, state, refusal, commit_no, ordinal) FROM stdin;
bd069214-cdd6-42ee-a28f-ef7e60eda373	Shop/a	Shop/a	1	patch	1	\N	{"name": "branch a"}	\N	applied	\N	13	1
bd069214-cdd6-42ee-a28f-ef7e60eda373	Shop/b	Shop/b	1	patch	67	\N	{"name": "branch b"}	\N	applied	\N	5	\N
ed06bd67-6b07-4766-bd5e-58a7fa11031a	Shop/a	Shop/a/Invoice/i1	1	patch	0	\N	{"paid": 1}	\N	pending	\N	\N	1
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
1	2026-12-31 06:47:28.913052+00	Shop\n  name: string\n  till: decimal scale(2) = 0\n  Customer\n    email: string personal\n    contacts[]\n      phone: string personal\n      role: string\n    unique(email nocase) in Shop\n  Invoice\n    number: int serial(1001)\n    status: enum(draft, issued) = draft\n    sum: decimal!\n    paid: decimal = 0\n    customer: ref(Customer) exists\n    note: string nocolumn\n    sorted(status, sum desc) in Shop\n    check(paid <= sum)\n    frozen(sum) unless status = draft\n    keep unless status = draft\n    needs parent\n    stored history\n  Seat\n\nTag\n  label: string\n	{Shop,Customer,Invoice,Seat,Tag}	{shop,customer,customer__contacts,invoice,seat,tag}
2	2026-12-31 06:47:37.537036+00	Shop\n  name: string\n  till: decimal scale(2) = 0\n  Customer\n    email: string personal\n    contacts[]\n      phone: string personal\n      role: string\n    unique(email nocase) in Shop\n  Invoice\n    number: int serial(1001)\n    status: enum(draft, issued) = draft\n    total: decimal! was sum\n    paid: decimal = 0\n    customer: ref(Customer) exists\n    note: string nocolumn\n    sorted(status, total desc) in Shop\n    check(paid <= total)\n    frozen(total) unless status = draft\n    keep unless status = draft\n    needs parent\n    stored history\n  Seat\n\nTag\n  label: string\n  unique(label)\n	{Shop,Customer,Invoice,Seat,Tag}	{shop,customer,customer__contacts,invoice,seat,tag}
\.


--
-- Data for Name: subscription_secrets; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.subscription_secrets (name, url, secret) FROM stdin;
mailer	http://127.0.0.1:9/orders	whsec_D8S5K2lBWuDY5/bN9RUWCbaITTtoN9xD44APqFDKi3s=
\.


--
-- Data for Name: subscription_states; Type: TABLE DATA; Schema: daifuku; Owner: -
--

COPY daifuku.subscription_states (name, host, under, kinds, created_at, actor, paused, cursor, done, delivered, lease, leased_until, offered, offered_next, due_at, attempts, failed, error) FROM stdin;
mailer	127.0.0.1:9		{Invoice}	2026-12-31 06:48:03.681861+00	till	t	26.EE2oKQ3Q3CtHaECX02sm0SsAAA	26	{}	\N	1970-01-01 00:00:00+00	{}	\N	1970-01-01 00:00:00+00	0	\N	\N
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
9d9fedf9-9a36-53ff-c90f-2a9850dd8f32	2026-12-31 06:47:37.097436+00	2026-12-31 06:47:37.193259+00	t	f	t	till	2026-12-31 06:47:37.093762+00	4	0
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
2026-12-31 06:47:35.977045+00	\N	\N	f	Shop/a/Invoice/i1	i1	Shop/a	0	1	2026-12-31 06:47:35.977045+00	1001	draft	1.10	0	Shop/a/Customer/c1
2026-12-31 06:47:50.249028+00	\N	\N	f	Shop/a/Invoice/i2	i2	Shop/a	0	2	2026-12-31 06:47:50.249028+00	1002	issued	9007199254740993	0	Shop/a/Customer/c2
\.


--
-- Data for Name: customer; Type: TABLE DATA; Schema: report; Owner: -
--

COPY report.customer (_key, _id, _parent_key, _rev, _seq, _created_at, _updated_at, email) FROM stdin;
Shop/a/Customer/c2	c2	Shop/a	0	2	2026-12-31 06:47:50.136908+00	2026-12-31 06:47:50.136908+00	Second@shop.example
Shop/a/Customer/c1	c1	Shop/a	1	1	2026-12-31 06:47:35.911228+00	2026-12-31 06:47:57.206652+00	\N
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
Shop/a/Invoice/i1	i1	Shop/a	0	1	2026-12-31 06:47:35.977045+00	2026-12-31 06:47:35.977045+00	1001	draft	1.10	0	Shop/a/Customer/c1
Shop/a/Invoice/i2	i2	Shop/a	0	2	2026-12-31 06:47:50.249028+00	2026-12-31 06:47:50.249028+00	1002	issued	9007199254740993	0	Shop/a/Customer/c2
\.


--
-- Data for Name: seat; Type: TABLE DATA; Schema: report; Owner: -
--

COPY report.seat (_key, _id, _parent_key, _rev, _seq, _created_at, _updated_at) FROM stdin;
Shop/b/Seat/1	1	Shop/b	0	1	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/10	10	Shop/b	0	10	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/11	11	Shop/b	0	11	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/12	12	Shop/b	0	12	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/13	13	Shop/b	0	13	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/14	14	Shop/b	0	14	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/15	15	Shop/b	0	15	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/16	16	Shop/b	0	16	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/17	17	Shop/b	0	17	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/18	18	Shop/b	0	18	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/19	19	Shop/b	0	19	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/2	2	Shop/b	0	2	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/20	20	Shop/b	0	20	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/21	21	Shop/b	0	21	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/22	22	Shop/b	0	22	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/23	23	Shop/b	0	23	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/24	24	Shop/b	0	24	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/25	25	Shop/b	0	25	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/26	26	Shop/b	0	26	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/27	27	Shop/b	0	27	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/28	28	Shop/b	0	28	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/29	29	Shop/b	0	29	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/3	3	Shop/b	0	3	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/30	30	Shop/b	0	30	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/31	31	Shop/b	0	31	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/32	32	Shop/b	0	32	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/33	33	Shop/b	0	33	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/34	34	Shop/b	0	34	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/35	35	Shop/b	0	35	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/36	36	Shop/b	0	36	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/37	37	Shop/b	0	37	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/38	38	Shop/b	0	38	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/39	39	Shop/b	0	39	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/4	4	Shop/b	0	4	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/40	40	Shop/b	0	40	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/41	41	Shop/b	0	41	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/42	42	Shop/b	0	42	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/43	43	Shop/b	0	43	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/44	44	Shop/b	0	44	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/45	45	Shop/b	0	45	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/46	46	Shop/b	0	46	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/47	47	Shop/b	0	47	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/48	48	Shop/b	0	48	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/49	49	Shop/b	0	49	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/5	5	Shop/b	0	5	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/50	50	Shop/b	0	50	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/51	51	Shop/b	0	51	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/52	52	Shop/b	0	52	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/53	53	Shop/b	0	53	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/54	54	Shop/b	0	54	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/55	55	Shop/b	0	55	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/56	56	Shop/b	0	56	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/57	57	Shop/b	0	57	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/58	58	Shop/b	0	58	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/59	59	Shop/b	0	59	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/6	6	Shop/b	0	6	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/60	60	Shop/b	0	60	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/61	61	Shop/b	0	61	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/62	62	Shop/b	0	62	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/63	63	Shop/b	0	63	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/64	64	Shop/b	0	64	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/65	65	Shop/b	0	65	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/66	66	Shop/b	0	66	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/7	7	Shop/b	0	7	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/8	8	Shop/b	0	8	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/9	9	Shop/b	0	9	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
Shop/b/Seat/xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx	xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx	Shop/b	0	67	2026-12-31 06:47:37.220457+00	2026-12-31 06:47:37.220457+00
\.


--
-- Data for Name: shop; Type: TABLE DATA; Schema: report; Owner: -
--

COPY report.shop (_key, _id, _parent_key, _rev, _seq, _created_at, _updated_at, name, till) FROM stdin;
Shop/a	a	\N	2	\N	2019-04-01 09:00:00+00	2026-12-31 06:48:03.560472+00	branch a	6
Shop/b	b	\N	68	\N	2026-12-31 06:47:35.835115+00	2026-12-31 06:48:03.560472+00	branch b	60
\.


--
-- Data for Name: tag; Type: TABLE DATA; Schema: report; Owner: -
--

COPY report.tag (_key, _id, _parent_key, _rev, _seq, _created_at, _updated_at, label) FROM stdin;
Tag/1	1	\N	0	\N	2026-12-31 06:47:37.437196+00	2026-12-31 06:47:37.437196+00	twin
Tag/2	2	\N	0	\N	2026-12-31 06:47:37.487096+00	2026-12-31 06:47:37.487096+00	twin
Tag/late	late	\N	0	\N	2026-12-31 06:47:50.595259+00	2026-12-31 06:47:50.595259+00	\N
Tag/kept	kept	\N	0	\N	2026-12-31 06:47:50.662249+00	2026-12-31 06:47:50.662249+00	\N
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


