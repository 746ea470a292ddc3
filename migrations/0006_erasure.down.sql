DO $$ BEGIN
    IF EXISTS (SELECT FROM daifuku.redactions) THEN
        RAISE EXCEPTION 'personal fields have been erased, and an earlier release could not verify what is left';
    END IF;
END $$;

-- The view keeps its column, since it can lose one only by being dropped.
CREATE OR REPLACE VIEW daifuku.erasures AS
SELECT (c.extra ->> 'erase') COLLATE "C" AS key, c.extra ? 'subtree' AS subtree, c.group_key, c.commit_no, c.committed_at AS erased_at,
       c.actor, c.on_behalf_of, c.reason, c.commit_id,
       NOT EXISTS (SELECT FROM daifuku.queue q WHERE q.id = c.commit_id) AS done, NULL::jsonb AS fields
FROM daifuku.commit_log c
WHERE c.extra ? 'erase' AND c.extra ->> 'erase' !~ '/~note/[^/]+$';

CREATE OR REPLACE TRIGGER scrub_only BEFORE UPDATE OF doc, salt ON daifuku.change_log
    FOR EACH ROW WHEN (NEW.doc IS NOT NULL OR NEW.salt IS NOT NULL OR NOT daifuku.is_erased(OLD.key, OLD.rev))
    EXECUTE FUNCTION daifuku.refuse_rewrite();

DROP FUNCTION daifuku.scrub_work, daifuku.erased_tasks, daifuku.erased_requests, daifuku.request_is_erased,
    daifuku.quotes(jsonb, text, boolean, jsonb), daifuku.unredacted, daifuku.takes, daifuku.has_any, daifuku.erased_fields;
DROP VIEW daifuku.holds, daifuku.redactions;
DROP INDEX daifuku.commit_log_holds, daifuku.change_log_redactions;
ALTER TABLE daifuku.change_log DROP salts;

DELETE FROM daifuku.applied_migrations WHERE version = 6;
