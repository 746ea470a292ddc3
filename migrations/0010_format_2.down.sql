DROP FUNCTION daifuku.refuse_format_1 CASCADE;
ALTER TABLE daifuku.batch_log DROP format;
DROP VIEW daifuku.ledger_schemas;
DROP INDEX daifuku.commit_log_by_transaction, daifuku.commit_log_by_actor, daifuku.commit_log_by_on_behalf_of;

-- The new columns stay, since a view can lose a column only by being dropped, with all that analysts have built on it.
CREATE OR REPLACE VIEW daifuku.commits AS
SELECT c.group_key, c.commit_no, c.committed_at, c.actor, c.on_behalf_of, c.reason, c.correlation_id,
       c.hash, b.position, b.replicated_at, (c.extra ->> 'transaction')::uuid AS transaction_id,
       (c.extra ->> 'imported_at')::timestamptz AS imported_at, c.extra ->> 'approved_by' AS approved_by
FROM daifuku.commit_log c
LEFT JOIN daifuku.batch_log b USING (batch_id);

CREATE OR REPLACE VIEW daifuku.late_commits AS
SELECT c.group_key, c.commit_no, c.committed_at, b.complete_through, b.position, b.replicated_at
FROM daifuku.commit_log c
JOIN daifuku.batch_log b USING (batch_id)
WHERE c.committed_at <= b.complete_through;

DELETE FROM daifuku.applied_migrations WHERE version = 10;
