DO $$ BEGIN
    IF EXISTS (SELECT FROM daifuku.queue WHERE due_at = 'infinity') THEN
        RAISE EXCEPTION 'a job is awaiting approval; approve or reject it first';
    END IF;
END $$;

CREATE OR REPLACE VIEW daifuku.jobs AS
SELECT j.job, j.requested_at, j.actor, j.reason, j.undoes, CASE WHEN r.pending > 0 THEN 'running' ELSE 'done' END AS state, r.*, j.atomic
FROM daifuku.job_log j, LATERAL (
    SELECT count(*) AS requests, count(*) FILTER (WHERE state = 'pending') AS pending, count(*) FILTER (WHERE state = 'applied') AS applied,
           count(*) FILTER (WHERE state = 'conflict') AS conflicts, count(*) FILTER (WHERE state = 'refused') AS refused
    FROM daifuku.request_log WHERE job = j.job) r;

DROP VIEW daifuku.job_changes, daifuku.job_decisions, daifuku.job_policies;
DROP TABLE daifuku.decision_log, daifuku.job_policy_log, daifuku.job_policy;
DROP TRIGGER counted ON daifuku.request_log;
DROP TRIGGER held_back ON daifuku.queue;
DROP FUNCTION daifuku.moves, daifuku.reject_job, daifuku.approve_job, daifuku.decide_job, daifuku.hold_back_request, daifuku.count_request, daifuku.log_job_policy;
ALTER TABLE daifuku.request_log DROP ordinal;
ALTER TABLE daifuku.job_log DROP needs_approval;

DELETE FROM daifuku.applied_migrations WHERE version = 16;
