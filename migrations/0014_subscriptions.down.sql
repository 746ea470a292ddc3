DO $$ BEGIN
    IF EXISTS (SELECT FROM daifuku.subscription_states) THEN
        RAISE EXCEPTION 'there are subscriptions, which would be lost; delete them first';
    END IF;
END $$;

DROP VIEW daifuku.subscriptions;
DROP TABLE daifuku.subscription_secrets, daifuku.subscription_states;

DELETE FROM daifuku.applied_migrations WHERE version = 14;
