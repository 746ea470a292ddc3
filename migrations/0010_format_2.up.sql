-- In format 2 a ledger's schema is the commits of a hidden group, which no view shows, commits may share a transaction, and history may be imported.

CREATE INDEX commit_log_by_transaction ON daifuku.commit_log (((extra ->> 'transaction')::uuid)) WHERE (extra ->> 'transaction')::uuid IS NOT NULL;

CREATE INDEX commit_log_by_actor ON daifuku.commit_log (actor, committed_at) WHERE actor IS NOT NULL;
CREATE INDEX commit_log_by_on_behalf_of ON daifuku.commit_log (on_behalf_of, committed_at) WHERE on_behalf_of IS NOT NULL;

CREATE OR REPLACE VIEW daifuku.commits AS
SELECT c.group_key, c.commit_no, c.committed_at, c.actor, c.on_behalf_of, c.reason, c.correlation_id,
       c.hash, b.position, b.replicated_at, (c.extra ->> 'transaction')::uuid AS transaction_id,
       (c.extra ->> 'imported_at')::timestamptz AS imported_at, c.extra ->> 'approved_by' AS approved_by
FROM daifuku.commit_log c
LEFT JOIN daifuku.batch_log b USING (batch_id)
WHERE c.group_key <> '$schema/ledger';

COMMENT ON VIEW daifuku.commits IS 'One row a commit: who, when and why. position is the order of arrival. Those of a transaction across groups share a transaction_id. imported_at is when one from another system was loaded. approved_by is who approved its job.';

-- These two do not join daifuku.commits, since no index could serve that once it has a security barrier.
CREATE OR REPLACE VIEW daifuku.changes AS
SELECT x.key, x.kind, x.rev, x.op, x.change_index,
       c.group_key, c.commit_no, c.committed_at, c.actor, c.on_behalf_of, c.reason, c.correlation_id, c.hash, b.position, b.replicated_at,
       (c.extra ->> 'transaction')::uuid AS transaction_id, (c.extra ->> 'imported_at')::timestamptz AS imported_at, c.extra ->> 'approved_by' AS approved_by
FROM daifuku.change_log x
JOIN daifuku.commit_log c USING (group_key, commit_no)
LEFT JOIN daifuku.batch_log b USING (batch_id)
WHERE (x.digest IS NOT NULL OR x.digest IS NULL) -- lets a filter on key use the two partial indexes
  AND x.kind <> '~note';

CREATE OR REPLACE VIEW daifuku.document_changes AS
SELECT x.key, x.kind, x.rev, x.op, x.change_index,
       c.group_key, c.commit_no, c.committed_at, c.actor, c.on_behalf_of, c.reason, c.correlation_id, c.hash, b.position, b.replicated_at,
       (SELECT was.doc FROM daifuku.change_log was
        WHERE was.key = x.key AND was.rev = x.rev - (x.digest IS NOT NULL)::int AND was.digest IS NOT NULL AND (x.op = 'delete'
            OR NOT EXISTS (SELECT FROM daifuku.change_log d WHERE d.key = was.key AND d.rev = was.rev AND d.digest IS NULL))) AS old_doc,
       x.doc AS new_doc,
       (c.extra ->> 'transaction')::uuid AS transaction_id, (c.extra ->> 'imported_at')::timestamptz AS imported_at, c.extra ->> 'approved_by' AS approved_by
FROM daifuku.change_log x
JOIN daifuku.commit_log c USING (group_key, commit_no)
LEFT JOIN daifuku.batch_log b USING (batch_id)
WHERE (x.digest IS NOT NULL OR x.digest IS NULL) AND x.kind <> '~note';

CREATE OR REPLACE VIEW daifuku.field_changes AS
SELECT c.key, c.kind, c.rev, c.op, c.change_index, d.path, d.old_value, d.new_value,
       c.group_key, c.commit_no, c.committed_at, c.actor, c.on_behalf_of, c.reason, c.correlation_id, c.hash, c.position, c.replicated_at, c.transaction_id,
       c.imported_at, c.approved_by
FROM daifuku.document_changes c, LATERAL daifuku.diff(c.old_doc, c.new_doc) d;

-- An imported commit is late if its loading is. No honest one can be, since the front is closed meanwhile.
CREATE OR REPLACE VIEW daifuku.late_commits AS
SELECT c.group_key, c.commit_no, c.committed_at, b.complete_through, b.position, b.replicated_at
FROM daifuku.commit_log c
JOIN daifuku.batch_log b USING (batch_id)
WHERE coalesce((c.extra ->> 'imported_at')::timestamptz, c.committed_at) <= b.complete_through AND c.group_key <> '$schema/ledger';

CREATE VIEW daifuku.ledger_schemas AS
SELECT c.commit_no AS version, c.committed_at, c.actor, c.on_behalf_of, c.reason, x.doc ->> 'source' AS source, c.hash
FROM daifuku.commit_log c
JOIN daifuku.change_log x USING (group_key, commit_no)
WHERE c.group_key = '$schema/ledger';

COMMENT ON VIEW daifuku.ledger_schemas IS 'Each schema that the ledger has held, and who gave it.';

-- A replicator of format 1 that wakes in the middle of a pass would ship a late write, and delete its marker
-- without mending its index entries. Its batches name no format, so they fail.
ALTER TABLE daifuku.batch_log ADD format integer;

CREATE FUNCTION daifuku.refuse_format_1() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION 'this replicator is of an earlier release than the warehouse; upgrade daifuku' USING ERRCODE = 'object_not_in_prerequisite_state';
END
$$;

CREATE TRIGGER format_2 BEFORE INSERT ON daifuku.batch_log FOR EACH ROW WHEN (NEW.format IS NULL) EXECUTE FUNCTION daifuku.refuse_format_1();

INSERT INTO daifuku.applied_migrations VALUES (10);
