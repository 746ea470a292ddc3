-- What lets the typed tables change shape unseen, store their history, list their problems quickly, and try a job.

-- It has a row while a change of schema waits for its backfills. swaps means that finished columns are then to replace others.
CREATE TABLE daifuku.unsettled (
    only_row boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    swaps    boolean NOT NULL
);
-- Views that an earlier release made lack _erased.
INSERT INTO daifuku.unsettled (swaps) SELECT false WHERE EXISTS (SELECT FROM daifuku.schema_log);

CREATE OR REPLACE VIEW daifuku.schema_versions AS
SELECT version, applied_at, source,
       NOT EXISTS (SELECT FROM daifuku.backfills) AND NOT EXISTS (SELECT FROM daifuku.pending_indexes)
           AND NOT EXISTS (SELECT FROM daifuku.unsettled) AS ready
FROM daifuku.schema_log;

-- The revisions of some keys, each from a revision on, by index probes whatever the statistics say. An erased one has no document, scrubbed or not.
CREATE FUNCTION daifuku.revisions_from(keys text[], revs bigint[])
RETURNS TABLE (key text, id text, parent_key text, rev bigint, seq bigint, doc jsonb, created_at timestamptz, ended_at timestamptz, end_reason text)
LANGUAGE sql STABLE AS $$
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

-- The revisions that may have a value which does not fit. daifuku.misfits has the last word.
CREATE TABLE daifuku.suspects (
    key text COLLATE "C" NOT NULL,
    rev bigint NOT NULL,
    PRIMARY KEY (key, rev)
);
INSERT INTO daifuku.suspects SELECT DISTINCT key, rev FROM daifuku.misfits;

-- The revisions that a backfill has not looked at yet. The SET clause keeps its cost out of the plans of its callers.
CREATE FUNCTION daifuku.unexamined() RETURNS SETOF daifuku.suspects LANGUAGE sql STABLE ROWS 1 SET jit = off AS $$
    SELECT x.key, x.rev FROM daifuku.backfills b JOIN daifuku.change_log x ON x.kind = b.kind AND x.key > b.after_key AND x.digest IS NOT NULL
$$;

-- PostgreSQL would take minutes to compile the expressions of a wide schema, and cannot be cancelled meanwhile.
CREATE FUNCTION daifuku.misfits_of(key text, rev bigint) RETURNS TABLE (path text, problem text, live boolean) LANGUAGE sql STABLE COST 1 ROWS 1 SET jit = off AS $$
    SELECT m.path, m.problem, m.live FROM daifuku.misfits m WHERE m.key = $1 COLLATE "C" AND m.rev = $2
$$;

CREATE OR REPLACE VIEW daifuku.problems AS
SELECT s.key, s.rev, m.path, m.problem, m.live
FROM (SELECT * FROM daifuku.suspects UNION SELECT * FROM daifuku.unexamined() WHERE EXISTS (SELECT FROM daifuku.backfills)) s,
    daifuku.misfits_of(s.key, s.rev) m
UNION ALL
SELECT f.key, (SELECT max(rev) FROM daifuku.change_log x WHERE x.key = f.key AND x.digest IS NOT NULL), '', f.problem, true
FROM daifuku.projection_failures f;

-- moves is a list of a former path and its present one, the outermost first.
CREATE FUNCTION daifuku.renamed(doc jsonb, moves jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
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

-- Its third argument is the kind's moves.
CREATE OR REPLACE FUNCTION daifuku.request_row() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
SET search_path = pg_catalog, pg_temp SET timezone = 'UTC' SET bytea_output = 'hex' SET extra_float_digits = 1 AS $$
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

CREATE FUNCTION daifuku.merge_patch(doc jsonb, patch jsonb) RETURNS jsonb LANGUAGE plpgsql IMMUTABLE AS $$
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

-- A job's requests for one kind, each with its record's live document and the one that it would leave.
CREATE FUNCTION daifuku.asked(of_job uuid, of_kind text, moves jsonb)
RETURNS TABLE (key text, group_key text, parent_key text, seq bigint, old jsonb, doc jsonb) LANGUAGE sql STABLE AS $$
    SELECT q.key, q.group_key, regexp_replace(q.key, '/?[^/]+/[^/]+$', ''), live.seq, live.doc,
        CASE q.op WHEN 'patch' THEN daifuku.merge_patch(live.doc, daifuku.renamed(q.doc, moves)) ELSE daifuku.renamed(q.doc, moves) END
    FROM daifuku.request_log q
    LEFT JOIN LATERAL (SELECT seq, daifuku.renamed(doc, moves) AS doc FROM daifuku.live_revisions(ARRAY[q.key]) OFFSET 0) live ON true
    WHERE q.job = of_job AND q.state = 'pending' AND q.op <> 'undo' AND split_part(q.key, '/', -2) = of_kind AND (q.op = 'add') = (live.doc IS NULL)
$$;

-- NULL if the job does not ask for the key.
CREATE FUNCTION daifuku.asked_op(of_job uuid, of_key text) RETURNS text LANGUAGE sql STABLE
RETURN (SELECT op FROM daifuku.request_log WHERE job = of_job AND key = of_key AND group_key = split_part(of_key, '/', 1) || '/' || split_part(of_key, '/', 2));

CREATE FUNCTION daifuku.will_live(of_job uuid, of_key text) RETURNS boolean LANGUAGE sql STABLE
RETURN coalesce(daifuku.asked_op(of_job, of_key) <> 'delete', EXISTS (SELECT FROM daifuku.live_revisions(ARRAY[of_key])));

-- Each schema version replaces it.
CREATE FUNCTION daifuku.dry_run(job uuid DEFAULT daifuku.current_job()) RETURNS TABLE (key text, path text, problem text, line text)
LANGUAGE plpgsql AS 'BEGIN END';

COMMENT ON FUNCTION daifuku.dry_run IS 'What the schema would refuse of the changes that this transaction has asked for.';

CREATE OR REPLACE FUNCTION daifuku.begin_job(reason text, undoes uuid) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    id uuid;
BEGIN
    INSERT INTO daifuku.job_log (actor, reason, undoes) VALUES ('sql:' || session_user, reason, undoes) RETURNING job INTO id;
    RAISE NOTICE 'job % starts when this transaction commits; until then daifuku.dry_run() shows what the schema would refuse, and afterwards daifuku.jobs its progress', id;
    RETURN id;
END $$;

INSERT INTO daifuku.applied_migrations VALUES (15);
