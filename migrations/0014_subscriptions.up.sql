-- Webhooks and consumers. Each is a place in the feed, which one process at a time moves on.

CREATE TABLE daifuku.subscription_states (
    name         text COLLATE "C" PRIMARY KEY,
    -- NULL for a consumer.
    host         text,
    under        text COLLATE "C" NOT NULL,
    kinds        text[] NOT NULL,
    created_at   timestamptz NOT NULL DEFAULT now(),
    actor        text,
    paused       boolean NOT NULL DEFAULT false,
    -- All up to cursor has been delivered, and with it every batch through the position done. So have the later commits in delivered.
    cursor       text NOT NULL,
    done         bigint NOT NULL,
    delivered    text[] NOT NULL DEFAULT '{}',
    -- The present turn: its commits' cursors, and the one that follows them.
    lease        uuid,
    leased_until timestamptz NOT NULL DEFAULT 'epoch',
    offered      text[] NOT NULL DEFAULT '{}',
    offered_next text,
    due_at       timestamptz NOT NULL DEFAULT 'epoch',
    attempts     integer NOT NULL DEFAULT 0,
    failed       text,
    error        text
) WITH (fillfactor = 50);

-- A URL may hold a secret too. Every role may read every table here, so rows are shown only to those who may also write them.
CREATE TABLE daifuku.subscription_secrets (
    name   text COLLATE "C" PRIMARY KEY REFERENCES daifuku.subscription_states ON DELETE CASCADE,
    url    text NOT NULL,
    secret text NOT NULL
);
ALTER TABLE daifuku.subscription_secrets ENABLE ROW LEVEL SECURITY;
CREATE POLICY writers_only ON daifuku.subscription_secrets USING (has_table_privilege('daifuku.subscription_secrets'::regclass, 'INSERT'));

CREATE VIEW daifuku.subscriptions AS
SELECT name, host, nullif(under, '') AS under, kinds, CASE WHEN paused THEN 'paused' WHEN attempts > 0 THEN 'failing' ELSE 'active' END AS state,
       done AS position, (SELECT replicated_at FROM daifuku.batch_log WHERE position > done ORDER BY position LIMIT 1) AS behind_since,
       attempts, error, CASE WHEN attempts > 0 THEN greatest(due_at, now()) END AS retry_at, created_at, actor
FROM daifuku.subscription_states;
COMMENT ON VIEW daifuku.subscriptions IS 'One row a webhook or consumer: active, failing or paused. It has had every batch through position.';

INSERT INTO daifuku.applied_migrations VALUES (14);
