DO $$ BEGIN
    IF EXISTS (SELECT FROM daifuku.queue WHERE kind = 'timer') THEN
        RAISE EXCEPTION 'timers are waiting, and would be lost; cancel them first';
    END IF;
END $$;

DROP VIEW daifuku.timers;
ALTER TABLE daifuku.chain_states DROP due_at;
ALTER TABLE daifuku.queue DROP due_at,
    DROP CONSTRAINT queue_kind_check, ADD CONSTRAINT queue_kind_check CHECK (kind IN ('followup', 'request', 'erasure'));
CREATE INDEX queue_by_time ON daifuku.queue (kind, run_at);

DELETE FROM daifuku.applied_migrations WHERE version = 13;
