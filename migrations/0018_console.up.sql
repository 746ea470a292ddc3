-- What the console does to jobs and follow-ups is recorded under its visitor's name.

-- Only a server's login can speak for a visitor. It writes every table anyway, so this lets it do nothing new.
CREATE FUNCTION daifuku.caller() RETURNS text LANGUAGE sql STABLE
RETURN coalesce(CASE WHEN has_table_privilege(session_user, 'daifuku.decision_log', 'INSERT') THEN nullif(current_setting('daifuku.visitor', true), '') END,
    'sql:' || session_user);

CREATE OR REPLACE FUNCTION daifuku.begin_job(reason text, undoes uuid) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
    id uuid;
BEGIN
    INSERT INTO daifuku.job_log (actor, reason, undoes) VALUES (daifuku.caller(), reason, undoes) RETURNING job INTO id;
    RAISE NOTICE 'job % starts when this transaction commits; until then daifuku.dry_run() shows what the schema would refuse, and afterwards daifuku.jobs its progress', id;
    RETURN id;
END $$;

-- A login and a visitor of one name count as one person. SET ROLE does not change the login.
CREATE OR REPLACE FUNCTION daifuku.decide_job(chosen uuid, approves boolean, why text) RETURNS void LANGUAGE plpgsql AS $$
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

CREATE OR REPLACE FUNCTION daifuku.retry_followups(chain uuid DEFAULT NULL, skip boolean DEFAULT false) RETURNS bigint
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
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
END $$;

CREATE INDEX job_log_undos ON daifuku.job_log (undoes) WHERE undoes IS NOT NULL;
-- Not on state, which would cost every applied row its update in place.
CREATE INDEX request_log_unapplied ON daifuku.request_log (job) WHERE refusal IS NOT NULL;

INSERT INTO daifuku.applied_migrations VALUES (18);
