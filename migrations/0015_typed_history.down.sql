DO $$ BEGIN
    IF EXISTS (SELECT FROM daifuku.unsettled WHERE swaps)
        OR EXISTS (SELECT FROM pg_class WHERE relnamespace = to_regnamespace('report') AND starts_with(relname, '_past_')) THEN
        RAISE EXCEPTION 'a kind has stored history, or a column is being replaced; apply a schema without that, and wait until it is ready';
    END IF;
END $$;

CREATE OR REPLACE VIEW daifuku.problems AS
SELECT * FROM daifuku.misfits
UNION ALL
SELECT f.key, (SELECT max(rev) FROM daifuku.change_log x WHERE x.key = f.key AND x.digest IS NOT NULL), '', f.problem, true
FROM daifuku.projection_failures f;

CREATE OR REPLACE VIEW daifuku.schema_versions AS
SELECT version, applied_at, source,
       NOT EXISTS (SELECT FROM daifuku.backfills) AND NOT EXISTS (SELECT FROM daifuku.pending_indexes) AS ready
FROM daifuku.schema_log;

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
            whole := (SELECT doc FROM daifuku.change_log WHERE key = OLD._key AND rev = OLD._rev AND digest IS NOT NULL);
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

CREATE OR REPLACE FUNCTION daifuku.begin_job(reason text, undoes uuid) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    id uuid;
BEGIN
    INSERT INTO daifuku.job_log (actor, reason, undoes) VALUES ('sql:' || session_user, reason, undoes) RETURNING job INTO id;
    RAISE NOTICE 'job % starts when this transaction commits; daifuku.jobs shows its progress', id;
    RETURN id;
END $$;

DROP FUNCTION daifuku.dry_run, daifuku.will_live, daifuku.asked_op, daifuku.asked, daifuku.merge_patch, daifuku.renamed, daifuku.misfits_of, daifuku.unexamined, daifuku.revisions_from;
DROP TABLE daifuku.suspects, daifuku.unsettled;

DELETE FROM daifuku.applied_migrations WHERE version = 15;
