DO $$
DECLARE
    name text;
BEGIN
    IF EXISTS (SELECT FROM daifuku.grant_log) THEN
        RAISE EXCEPTION 'a role has been limited to some keys, and an earlier release would not keep it so';
    END IF;
    FOR name IN SELECT unnest(tables) FROM daifuku.schema_log WHERE version = (SELECT max(version) FROM daifuku.schema_log) LOOP
        EXECUTE format('DROP FUNCTION IF EXISTS masked.%I(timestamptz); DROP VIEW IF EXISTS masked.%I, masked.%I', name || '_as_of', name || '_history', name);
    END LOOP;
    BEGIN
        DROP SCHEMA IF EXISTS masked;
    EXCEPTION WHEN dependent_objects_still_exist OR insufficient_privilege THEN
        NULL; -- it is also somebody else's
    END;
END $$;

DROP TRIGGER guard ON daifuku.applied_migrations;
DROP VIEW daifuku.commit_inlet, daifuku.change_inlet, daifuku.grants;
DROP FUNCTION daifuku.take_in, daifuku.guard_after, daifuku.guard, daifuku.keep_within_reach, daifuku.unguarded, daifuku.rule_for,
    daifuku.reaches, daifuku.is_unlimited, daifuku.reach;
DROP TABLE daifuku.grant_log;

DELETE FROM daifuku.applied_migrations WHERE version = 17;
