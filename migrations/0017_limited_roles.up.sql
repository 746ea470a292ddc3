-- Roles that see less: the schema masked, and roles that are limited to some keys.

CREATE SCHEMA IF NOT EXISTS masked;
-- Its views come when the typed tables are next settled.
INSERT INTO daifuku.unsettled (swaps) SELECT false WHERE EXISTS (SELECT FROM daifuku.schema_log) ON CONFLICT DO NOTHING;

-- A role's last row is in force. It goes by name, so that it outlasts a dump.
CREATE TABLE daifuku.grant_log (
    number     bigint PRIMARY KEY,
    granted_at timestamptz NOT NULL DEFAULT now(),
    actor      text NOT NULL DEFAULT 'sql:' || session_user,
    role       text NOT NULL,
    under      text[]
);
CREATE TRIGGER insert_only BEFORE UPDATE OR DELETE OR TRUNCATE ON daifuku.grant_log FOR EACH STATEMENT EXECUTE FUNCTION daifuku.refuse_rewrite();

CREATE VIEW daifuku.grants AS
SELECT role, under, granted_at, actor, lead(granted_at) OVER (PARTITION BY role ORDER BY number) AS replaced_at FROM daifuku.grant_log;
COMMENT ON VIEW daifuku.grants IS 'One row a limit of a role to some keys or, where under is NULL, the end of one. replaced_at is NULL while it is in force.';

-- What the keys that this session may reach start with, each followed by a slash. One that is not limited has the empty text.
-- Both the login and any SET ROLE count, so that neither gets round the other. Neither changes in a function that runs as the owner.
CREATE FUNCTION daifuku.reach() RETURNS text[] LANGUAGE plpgsql STABLE PARALLEL SAFE SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET jit = off AS $$
BEGIN
    RETURN (WITH limits AS (
            SELECT who.is_login, coalesce((
                SELECT array_agg(path || '/') FROM daifuku.grant_log g JOIN pg_roles r ON r.rolname = g.role::name, unnest(g.under) path
                WHERE pg_has_role(who.name, r.oid, 'MEMBER') AND NOT pg_has_role(who.name, current_user, 'MEMBER')
                    AND NOT EXISTS (SELECT FROM daifuku.grant_log later WHERE later.role = g.role AND later.number > g.number)), '{""}') AS prefixes
            FROM (VALUES (true, session_user), (false, coalesce(nullif(current_setting('role'), 'none')::name, session_user))) who (is_login, name))
        SELECT ARRAY(SELECT DISTINCT CASE WHEN starts_with(a, b) THEN a ELSE b END
            FROM limits login, limits assumed, unnest(login.prefixes) a, unnest(assumed.prefixes) b
            WHERE login.is_login AND NOT assumed.is_login AND (starts_with(a, b) OR starts_with(b, a))));
END $$;

-- It is called immutable so that the planner works it out, and a policy then costs a role that is not limited nothing.
-- PostgreSQL plans a statement with policies again for each role, and daifuku.guard() has it do so after each grant.
CREATE FUNCTION daifuku.is_unlimited() RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN '' = ANY (daifuku.reach());

-- As a test for NULL it has the planner expect nearly all rows to pass.
CREATE FUNCTION daifuku.reaches(key text, prefixes text[]) RETURNS boolean LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN nullif(key || '/' ^@ ANY (prefixes), false) IS NOT NULL;

-- Which rows of a table or a view a limited role sees, as a condition on the name that is given. It goes by the columns, and
-- one that has none of these shows nothing. So whatever is added later is guarded too.
CREATE FUNCTION daifuku.rule_for(relation regclass, alias text) RETURNS text LANGUAGE sql STABLE
RETURN (SELECT format(CASE
        WHEN '_key' = ANY (columns) THEN 'daifuku.reaches(%1$I._key, %2$s)'
        -- A note may quote another group.
        WHEN relation = 'daifuku.change_log'::regclass THEN $$daifuku.reaches(key, %2$s) AND (kind <> '~note' OR daifuku.reaches(doc ->> 'group', %2$s))$$
        WHEN 'key' = ANY (columns) THEN 'daifuku.reaches(%1$I.key, %2$s)'
        WHEN '{group_key,commit_no}' <@ columns THEN 'daifuku.reaches(%1$I.group_key, %2$s) OR (SELECT true FROM daifuku.change_log part
            WHERE part.group_key = %1$I.group_key AND part.commit_no = %1$I.commit_no AND daifuku.reaches(part.key, %2$s) LIMIT 1)'
        WHEN 'job' = ANY (columns) THEN '(SELECT true FROM daifuku.request_log part WHERE part.job = %1$I.job AND daifuku.reaches(part.key, %2$s) LIMIT 1)'
        ELSE 'false' END, alias, '(SELECT daifuku.reach())')
    FROM (SELECT array_agg(attname::text) AS columns FROM pg_attribute WHERE attrelid = relation AND NOT attisdropped) found);

-- The tables and views of ours that a limited role could read whole. There are none until the first grant. typed names the typed tables.
CREATE FUNCTION daifuku.unguarded(typed text[] DEFAULT NULL) RETURNS SETOF pg_class LANGUAGE sql STABLE AS $$
    SELECT c.* FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
        (SELECT coalesce(typed, (SELECT tables FROM daifuku.schema_log ORDER BY version DESC LIMIT 1)) AS names) ours
    WHERE EXISTS (SELECT FROM daifuku.grant_log) AND c.relkind IN ('r', 'v')
        AND c.relowner = (SELECT relowner FROM pg_class WHERE oid = 'daifuku.grant_log'::regclass)
        AND CASE WHEN n.nspname = 'daifuku' THEN c.relname <> ALL ('{applied_migrations, batch_log, job_policies, last_position, ledger, ledger_schemas, schema_log, schema_versions}')
            ELSE n.nspname IN ('report', 'ops', 'masked') AND (starts_with(c.relname, '_past_') OR ARRAY[c.relname::text, regexp_replace(c.relname, '_history$', '')] && names) END
        AND NOT CASE c.relkind WHEN 'r' THEN c.relrowsecurity AND EXISTS (SELECT FROM pg_policy WHERE polrelid = c.oid AND polname = 'daifuku_limits')
            ELSE coalesce('security_barrier=true' = ANY (c.reloptions), false) AND EXISTS (SELECT FROM pg_rewrite w JOIN pg_depend d
                ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid AND d.refclassid = 'pg_proc'::regclass AND d.refobjid = 'daifuku.reach'::regproc
                WHERE w.ev_class = c.oid) END
$$;

CREATE FUNCTION daifuku.keep_within_reach() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
    prefixes text[] := daifuku.reach();
    reached boolean;
BEGIN
    CASE TG_TABLE_NAME
        WHEN 'request_log' THEN reached := daifuku.reaches(NEW.key, prefixes);
        WHEN 'chain_states' THEN reached := '' = ANY (prefixes) OR daifuku.reaches(NEW.group_key, prefixes);
        ELSE reached := NOT EXISTS (SELECT FROM daifuku.request_log WHERE job = NEW.job AND NOT daifuku.reaches(key, prefixes));
    END CASE;
    IF NOT reached THEN
        RAISE EXCEPTION 'this role is limited to the keys under %', coalesce((SELECT string_agg(left(p, -1), ', ' ORDER BY p) FROM unnest(prefixes) p), 'nothing')
            USING ERRCODE = 'insufficient_privilege';
    END IF;
    RETURN NEW;
END $$;

-- A table gets a policy. A view runs as its owner, who has none, so it gets the same condition behind a barrier.
-- Replacing a view takes that off, so each migration and each change of schema ends with this.
CREATE FUNCTION daifuku.guard(typed text[] DEFAULT NULL) RETURNS void LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $guard$
DECLARE
    relation regclass;
    c record;
    target text;
BEGIN
    IF NOT EXISTS (SELECT FROM daifuku.grant_log) THEN
        RETURN;
    END IF;
    -- An array, since a table cannot be altered while a query has it open.
    FOREACH relation IN ARRAY ARRAY(SELECT oid FROM daifuku.unguarded(typed) ORDER BY oid) LOOP
        SELECT relname, relkind, relrowsecurity INTO c FROM pg_class WHERE oid = relation;
        IF c.relkind = 'v' THEN
            EXECUTE format($$CREATE OR REPLACE VIEW %s WITH (security_barrier = true) AS SELECT * FROM (%s) whole WHERE (SELECT '' = ANY (daifuku.reach())) OR %s$$,
                relation, rtrim(pg_get_viewdef(relation), ';'), daifuku.rule_for(relation, 'whole'));
            CONTINUE;
        ELSIF NOT c.relrowsecurity THEN
            EXECUTE format('ALTER TABLE %1$s ENABLE ROW LEVEL SECURITY; DROP POLICY IF EXISTS daifuku_others ON %1$s; CREATE POLICY daifuku_others ON %1$s USING (true)', relation);
        END IF;
        EXECUTE format('DROP POLICY IF EXISTS daifuku_limits ON %1$s; CREATE POLICY daifuku_limits ON %1$s AS RESTRICTIVE USING (daifuku.is_unlimited() OR %2$s)',
            relation, daifuku.rule_for(relation, c.relname));
    END LOOP;
    FOREACH target IN ARRAY ARRAY['INSERT ON daifuku.request_log', 'INSERT ON daifuku.decision_log', 'UPDATE OF skipped_by ON daifuku.chain_states'] LOOP
        IF NOT EXISTS (SELECT FROM pg_trigger WHERE tgname = 'a_limit' AND tgrelid = split_part(target, ' ', -1)::regclass) THEN
            -- Triggers run in the order of their names, and no other may tell of a key that is out of reach.
            EXECUTE format('CREATE TRIGGER a_limit BEFORE %s FOR EACH ROW EXECUTE FUNCTION daifuku.keep_within_reach()', target);
        END IF;
    END LOOP;
    ALTER FUNCTION daifuku.is_unlimited() IMMUTABLE; -- drops the plans that have worked it out
END $guard$;

CREATE FUNCTION daifuku.guard_after() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    PERFORM daifuku.guard();
    RETURN NULL;
END $$;

CREATE TRIGGER guard AFTER INSERT ON daifuku.applied_migrations FOR EACH STATEMENT EXECUTE FUNCTION daifuku.guard_after();

-- COPY refuses a table that has policies, unless its owner runs it. So a replicator that is not the owner then copies into these.
CREATE VIEW daifuku.commit_inlet AS SELECT * FROM daifuku.commit_log WHERE false;
CREATE VIEW daifuku.change_inlet AS SELECT * FROM daifuku.change_log WHERE false;

CREATE FUNCTION daifuku.take_in() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    IF TG_TABLE_NAME = 'commit_inlet' THEN
        INSERT INTO daifuku.commit_log VALUES (NEW.*);
    ELSE
        INSERT INTO daifuku.change_log VALUES (NEW.*);
    END IF;
    RETURN NEW;
END $$;

CREATE TRIGGER take_in INSTEAD OF INSERT ON daifuku.commit_inlet FOR EACH ROW EXECUTE FUNCTION daifuku.take_in();
CREATE TRIGGER take_in INSTEAD OF INSERT ON daifuku.change_inlet FOR EACH ROW EXECUTE FUNCTION daifuku.take_in();

INSERT INTO daifuku.applied_migrations VALUES (17);
