-- The erasure of personal fields, legal holds, and what an erasure must reach beside history: change requests and tasks.

-- A row whose op is redact writes a revision, and takes some fields out of all before it. Those then have salts in place of a salt.
ALTER TABLE daifuku.change_log ADD salts jsonb;
CREATE INDEX change_log_redactions ON daifuku.change_log (key, rev) WHERE op = 'redact';

CREATE VIEW daifuku.redactions AS
SELECT x.key, x.rev, x.group_key, x.commit_no, x.committed_at, ARRAY(
    SELECT jsonb_array_elements_text((c.extra ->> 'personal')::jsonb -> x.kind) FROM daifuku.commit_log c
    WHERE c.group_key = x.group_key AND c.commit_no = x.commit_no) AS fields
FROM daifuku.change_log x WHERE x.op = 'redact';
COMMENT ON VIEW daifuku.redactions IS 'One row a key whose personal fields were erased, with the paths that the revisions before rev have lost.';

CREATE FUNCTION daifuku.erased_fields(of_key text, of_rev bigint) RETURNS text[] LANGUAGE sql STABLE PARALLEL SAFE
RETURN ARRAY(SELECT DISTINCT unnest(fields) FROM daifuku.redactions WHERE key = of_key AND rev > of_rev);

CREATE FUNCTION daifuku.has_any(doc jsonb, paths text[]) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN EXISTS (SELECT FROM unnest(paths) path WHERE doc @? ('$.' || path)::jsonpath);

-- Whether an erasure with these fields, or with NULL for whole documents, takes anything from a key's document.
CREATE FUNCTION daifuku.takes(fields jsonb, key text, doc jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN fields IS NULL OR daifuku.has_any(doc, ARRAY(SELECT jsonb_array_elements_text(fields -> split_part(key, '/', -2))));

-- The revisions of a key that still have a seed or a field which has been erased.
CREATE FUNCTION daifuku.unredacted(of_key text) RETURNS SETOF daifuku.change_log LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM daifuku.change_log r
    WHERE key = of_key AND digest IS NOT NULL AND rev < (SELECT max(rev) FROM daifuku.change_log WHERE key = of_key AND op = 'redact')
        AND doc IS NOT NULL AND (salts IS NULL OR daifuku.has_any(doc, daifuku.erased_fields(key, rev)))
$$;

-- A scrub may blank what was erased, or take away from what was redacted.
CREATE OR REPLACE TRIGGER scrub_only BEFORE UPDATE OF doc, salt, salts ON daifuku.change_log FOR EACH ROW
WHEN (NOT coalesce(NEW.salt IS NULL AND CASE WHEN NEW.doc IS NULL THEN NEW.salts IS NULL AND daifuku.is_erased(OLD.key, OLD.rev)
    ELSE NEW.salts IS NOT NULL AND daifuku.erased_fields(OLD.key, OLD.rev) <> '{}' AND OLD.doc @> NEW.doc END, false))
EXECUTE FUNCTION daifuku.refuse_rewrite();

-- Whether a note may quote what an erasure covers. A list of operations that has no personal field is left to run.
CREATE FUNCTION daifuku.quotes(note jsonb, path text, subtree boolean, fields jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN daifuku.quotes(note, path, subtree) AND (fields IS NULL OR EXISTS (
    SELECT FROM jsonb_array_elements_text(note -> 'keys') key
    WHERE (key = path OR subtree AND starts_with(key, path || '/')) AND fields ? split_part(key, '/', -2) AND (note ? 'error' OR EXISTS (
        SELECT FROM jsonb_array_elements(note -> 'ops') op
        WHERE op ->> 'key' = key AND (daifuku.takes(fields, key, op -> 'doc') OR daifuku.takes(fields, key, op -> 'if'))))));

CREATE INDEX commit_log_holds ON daifuku.commit_log (group_key, commit_no) WHERE extra ?| '{hold,release}';

CREATE VIEW daifuku.holds AS
SELECT (c.extra ->> 'hold') COLLATE "C" AS key, c.group_key, c.commit_no, c.committed_at AS held_at, c.actor, c.on_behalf_of, c.reason,
       r.committed_at AS released_at, r.actor AS released_by, r.reason AS release_reason
FROM daifuku.commit_log c LEFT JOIN LATERAL (
    SELECT * FROM daifuku.commit_log r
    WHERE r.extra ?| '{hold,release}' AND r.group_key = c.group_key AND r.commit_no > c.commit_no AND r.extra ->> 'release' = c.extra ->> 'hold'
    ORDER BY r.commit_no LIMIT 1) r ON true
WHERE c.extra ?| '{hold,release}' AND c.extra ? 'hold';
COMMENT ON VIEW daifuku.holds IS 'One row a legal hold. released_at is NULL while it is in force.';

-- A request is covered if it is based on an erased revision, or if its transaction began before an erasure of its key.
CREATE FUNCTION daifuku.request_is_erased(r daifuku.request_log) RETURNS boolean LANGUAGE sql STABLE PARALLEL SAFE
RETURN EXISTS (
    SELECT FROM daifuku.commit_log c
    WHERE c.group_key = r.group_key AND c.extra ? 'erase'
        AND (r.key = c.extra ->> 'erase' OR c.extra ? 'subtree' AND starts_with(r.key, (c.extra ->> 'erase') || '/'))
        AND daifuku.takes((c.extra ->> 'personal')::jsonb, r.key, r.doc)
        AND (c.committed_at >= (SELECT requested_at FROM daifuku.job_log WHERE job = r.job) OR daifuku.is_erased(r.key, r.expected_rev)
            OR daifuku.has_any(r.doc, daifuku.erased_fields(r.key, r.expected_rev))));

-- The requests that hold a document which an erasure of path covers.
CREATE FUNCTION daifuku.erased_requests(path text, subtree boolean) RETURNS SETOF daifuku.request_log LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM daifuku.request_log r
    WHERE r.key >= path AND r.key < path || '0' AND (r.key = path OR subtree AND r.key > path || '/')
        AND r.doc IS NOT NULL AND daifuku.request_is_erased(r)
$$;

-- A transaction that was open across an erasure brings its requests later. Each loses its document with its outcome.
CREATE OR REPLACE VIEW daifuku.erasures AS
SELECT (c.extra ->> 'erase') COLLATE "C" AS key, c.extra ? 'subtree' AS subtree, c.group_key, c.commit_no, c.committed_at AS erased_at,
       c.actor, c.on_behalf_of, c.reason, c.commit_id,
       NOT EXISTS (SELECT FROM daifuku.queue q WHERE q.id = c.commit_id)
           AND NOT EXISTS (SELECT FROM daifuku.erased_requests(c.extra ->> 'erase', c.extra ? 'subtree') WHERE state = 'pending') AS done,
       (c.extra ->> 'personal')::jsonb AS fields
FROM daifuku.commit_log c
WHERE c.extra ? 'erase' AND c.extra ->> 'erase' !~ '/~note/[^/]+$';

-- The bulk patches over the collections of a commit's erased keys. Their params, and a name made of those, are hashes of the patch.
CREATE FUNCTION daifuku.erased_tasks(of_group text, of_commit bigint) RETURNS SETOF daifuku.task_log LANGUAGE sql STABLE PARALLEL SAFE AS $$
    SELECT * FROM daifuku.task_log WHERE params ~ '^patch [0-9a-f]{64}$' AND collection IN (
        SELECT concat(parent_key || '/', kind) FROM daifuku.change_log WHERE group_key = of_group AND commit_no = of_commit AND op IN ('erase', 'redact'))
$$;

CREATE FUNCTION daifuku.scrub_work(e daifuku.erasures) RETURNS void LANGUAGE sql AS $$
    UPDATE daifuku.request_log SET doc = NULL
    WHERE (job, group_key, key) IN (SELECT job, group_key, key FROM daifuku.erased_requests(e.key, e.subtree) WHERE state <> 'pending');
    UPDATE daifuku.task_log SET params = 'patch erased', name = CASE WHEN name ~ '^patch-[0-9a-f]{12}$' THEN 'patch-' || task ELSE name END
    WHERE task IN (SELECT task FROM daifuku.erased_tasks(e.group_key, e.commit_no));
$$;

SELECT daifuku.scrub_work(e) FROM daifuku.erasures e;

INSERT INTO daifuku.applied_migrations VALUES (6);
