-- Timers. A due time is apart from the lease, so that nothing which ends a lease can run one early.

ALTER TABLE daifuku.queue ADD due_at timestamptz NOT NULL DEFAULT 'epoch',
    DROP CONSTRAINT queue_kind_check, ADD CONSTRAINT queue_kind_check CHECK (kind IN ('followup', 'timer', 'request', 'erasure'));
DROP INDEX daifuku.queue_by_time;
CREATE INDEX queue_by_time ON daifuku.queue (kind, greatest(run_at, due_at));

-- It is set while the chain's next step is a timer.
ALTER TABLE daifuku.chain_states ADD due_at timestamptz;
CREATE INDEX chain_states_by_due ON daifuku.chain_states (due_at, chain) WHERE due_at IS NOT NULL;
CREATE INDEX chain_states_due_by_group ON daifuku.chain_states (group_key, due_at, chain) WHERE due_at IS NOT NULL;

CREATE VIEW daifuku.timers AS
SELECT s.chain, s.group_key, s.commit_no, s.due_at, s.step, s.step_group, c.committed_at AS asked_at, c.actor, c.reason, c.correlation_id
FROM daifuku.chain_states s
JOIN daifuku.commit_log c USING (group_key, commit_no)
WHERE s.due_at IS NOT NULL;
COMMENT ON VIEW daifuku.timers IS 'One row a chain of follow-ups whose next step is a timer.';

INSERT INTO daifuku.applied_migrations VALUES (13);
