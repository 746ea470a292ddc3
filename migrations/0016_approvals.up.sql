-- Jobs that wait for a second person. Their rows in the queue are never due until then.

CREATE TABLE daifuku.job_policy (
    only_row  boolean PRIMARY KEY DEFAULT true CHECK (only_row),
    -- A job of more rows needs approval. NULL means that none does.
    over_rows bigint CHECK (over_rows >= 0),
    reason    text
);
INSERT INTO daifuku.job_policy DEFAULT VALUES;

CREATE TABLE daifuku.job_policy_log (
    changed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor      text NOT NULL,
    over_rows  bigint,
    reason     text
);

CREATE VIEW daifuku.job_policies AS
SELECT changed_at, actor, over_rows IS NOT NULL AS requires_approval, over_rows, reason FROM daifuku.job_policy_log;
COMMENT ON VIEW daifuku.job_policies IS 'One row a change of the rule for which jobs need approval. The latest is in force.';

CREATE FUNCTION daifuku.log_job_policy() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO daifuku.job_policy_log (actor, over_rows, reason) VALUES ('sql:' || session_user, NEW.over_rows, NEW.reason);
    RETURN NULL;
END $$;

CREATE TRIGGER logged AFTER UPDATE ON daifuku.job_policy FOR EACH ROW EXECUTE FUNCTION daifuku.log_job_policy();
CREATE TRIGGER stays BEFORE DELETE OR TRUNCATE ON daifuku.job_policy FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();
CREATE TRIGGER insert_only BEFORE UPDATE OR DELETE OR TRUNCATE ON daifuku.job_policy_log FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();

ALTER TABLE daifuku.job_log ADD needs_approval boolean NOT NULL DEFAULT false;

-- It counts a job's rows, while there is a policy and until they are too many.
ALTER TABLE daifuku.request_log ADD ordinal bigint;
CREATE INDEX request_log_counted ON daifuku.request_log (job, ordinal) WHERE ordinal IS NOT NULL;

CREATE TABLE daifuku.decision_log (
    job        uuid PRIMARY KEY,
    approved   boolean NOT NULL,
    decided_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    actor      text NOT NULL,
    reason     text
);
CREATE TRIGGER insert_only BEFORE UPDATE OR DELETE OR TRUNCATE ON daifuku.decision_log FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();

-- Each row is judged as it comes, since its caller could make a deferred trigger run early. The lock makes a new policy wait
-- for the jobs that are being asked, and fails one whose snapshot is from before it.
CREATE FUNCTION daifuku.count_request() RETURNS trigger LANGUAGE plpgsql AS $$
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

CREATE FUNCTION daifuku.hold_back_request() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF (SELECT needs_approval FROM daifuku.job_log WHERE job = NEW.id) THEN
        NEW.due_at := 'infinity';
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER counted BEFORE INSERT ON daifuku.request_log FOR EACH ROW EXECUTE FUNCTION daifuku.count_request();
CREATE TRIGGER held_back BEFORE INSERT ON daifuku.queue FOR EACH ROW WHEN (NEW.kind = 'request') EXECUTE FUNCTION daifuku.hold_back_request();

-- It goes by the login, which SET ROLE does not change.
CREATE FUNCTION daifuku.decide_job(chosen uuid, approves boolean, why text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    asked daifuku.job_log;
BEGIN
    SELECT * INTO asked FROM daifuku.job_log WHERE job = chosen FOR UPDATE;
    IF NOT FOUND THEN
        RAISE EXCEPTION 'there is no job %', chosen USING ERRCODE = 'no_data_found';
    ELSIF NOT asked.needs_approval OR EXISTS (SELECT FROM daifuku.decision_log WHERE job = chosen) THEN
        RAISE EXCEPTION 'job % is not awaiting approval', chosen USING ERRCODE = 'object_not_in_prerequisite_state';
    ELSIF asked.actor = 'sql:' || session_user THEN
        RAISE EXCEPTION '% asked for job %, so another login must decide on it', session_user, chosen USING ERRCODE = 'insufficient_privilege';
    END IF;
    INSERT INTO daifuku.decision_log (job, approved, actor, reason) VALUES (chosen, approves, 'sql:' || session_user, why);
END $$;

CREATE FUNCTION daifuku.approve_job(job uuid) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM daifuku.decide_job($1, true, NULL);
    UPDATE daifuku.queue SET due_at = 'epoch', run_at = now() WHERE id = $1;
END $$;

CREATE FUNCTION daifuku.reject_job(job uuid, reason text) RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF coalesce(btrim($2), '') = '' THEN
        RAISE EXCEPTION 'give a reason for rejecting job %', $1 USING ERRCODE = 'invalid_parameter_value';
    END IF;
    PERFORM daifuku.decide_job($1, false, daifuku.reason_or_default($2));
    DELETE FROM daifuku.queue WHERE id = $1;
    UPDATE daifuku.request_log r SET state = 'rejected', doc = CASE WHEN NOT daifuku.request_is_erased(r) THEN r.doc END WHERE r.job = $1;
END $$;

REVOKE ALL ON FUNCTION daifuku.approve_job, daifuku.reject_job FROM PUBLIC;
COMMENT ON FUNCTION daifuku.approve_job IS 'Starts a job that is awaiting approval. Another login than the one that asked must call it.';
COMMENT ON FUNCTION daifuku.reject_job IS 'Ends a job that is awaiting approval, with nothing applied.';

CREATE OR REPLACE VIEW daifuku.jobs AS
SELECT j.job, j.requested_at, j.actor, j.reason, j.undoes,
       CASE WHEN j.needs_approval AND d.job IS NULL THEN 'awaiting_approval' WHEN NOT d.approved THEN 'rejected' WHEN r.pending > 0 THEN 'running' ELSE 'done' END AS state,
       r.*, j.atomic
FROM daifuku.job_log j LEFT JOIN daifuku.decision_log d ON d.job = j.job, LATERAL (
    SELECT count(*) AS requests, count(*) FILTER (WHERE state = 'pending') AS pending, count(*) FILTER (WHERE state = 'applied') AS applied,
           count(*) FILTER (WHERE state = 'conflict') AS conflicts, count(*) FILTER (WHERE state = 'refused') AS refused
    FROM daifuku.request_log WHERE job = j.job) r;

CREATE VIEW daifuku.job_decisions AS SELECT job, approved, decided_at, actor, reason FROM daifuku.decision_log;
COMMENT ON VIEW daifuku.job_decisions IS 'One row a job that was approved or rejected, with who did that.';

-- The argument of daifuku.renamed. Each schema version replaces it.
CREATE FUNCTION daifuku.moves(kind text) RETURNS jsonb LANGUAGE sql STABLE PARALLEL SAFE RETURN '[]'::jsonb;

-- An undo takes back what its revision changed or, if it names none, a delete.
CREATE VIEW daifuku.job_changes AS
SELECT r.job, r.key, r.op, d.path, d.old_value, d.new_value
FROM daifuku.request_log r, LATERAL (SELECT daifuku.moves(split_part(r.key, '/', -2)) AS moves OFFSET 0) kind,
    LATERAL (SELECT daifuku.renamed(r.doc, moves) AS asked,
        daifuku.renamed((SELECT doc FROM daifuku.change_log WHERE key = r.key AND rev = coalesce(r.of_rev, r.expected_rev) AND digest IS NOT NULL), moves) AS based,
        daifuku.renamed((SELECT doc FROM daifuku.change_log x WHERE key = r.key AND rev = r.of_rev - 1 AND digest IS NOT NULL
            AND NOT EXISTS (SELECT FROM daifuku.change_log WHERE key = x.key AND rev = x.rev AND digest IS NULL)), moves) AS earlier OFFSET 0) docs
    LEFT JOIN LATERAL daifuku.diff(
        CASE WHEN r.op = 'delete' OR r.of_rev IS NOT NULL OR asked IS NOT NULL THEN based END,
        CASE WHEN r.of_rev IS NOT NULL THEN earlier WHEN r.op = 'undo' THEN based
            WHEN r.op = 'patch' AND asked IS NOT NULL THEN daifuku.merge_patch(based, asked) ELSE asked END) d ON true;
COMMENT ON VIEW daifuku.job_changes IS 'One row a field that a job asks to change, with its old and its new value. NULL means that the field is absent.';

INSERT INTO daifuku.applied_migrations VALUES (16);
