-- What a trimmed front, and an outbox that several replicators share, need of the warehouse.

CREATE TABLE daifuku.backups (
    began_at    timestamptz PRIMARY KEY,
    recorded_at timestamptz NOT NULL DEFAULT now(),
    actor       text
);
COMMENT ON TABLE daifuku.backups IS 'One row a backup of this database that an operator has recorded. A trim spares what the latest may lack.';

CREATE TABLE daifuku.trims (
    trim_id    uuid PRIMARY KEY,
    began_at   timestamptz NOT NULL DEFAULT now(),
    seen_at    timestamptz NOT NULL DEFAULT now(),
    done       boolean NOT NULL DEFAULT false,
    automatic  boolean NOT NULL,
    forced     boolean NOT NULL,
    actor      text,
    older_than timestamptz,
    commits    bigint NOT NULL DEFAULT 0,
    keys       bigint NOT NULL DEFAULT 0
);
COMMENT ON TABLE daifuku.trims IS 'One row a trim of the front, with the commits and idempotency keys that it had removed when it was last seen.';

-- A replicator's lease on a share of the outbox's shards. It only saves work.
CREATE TABLE daifuku.sweepers (
    process    uuid PRIMARY KEY,
    renewed_at timestamptz NOT NULL
);

-- What complete_through() would be if there were only this shard. It is kept only while the shards are shared out.
CREATE TABLE daifuku.swept (
    shard   integer PRIMARY KEY,
    through timestamptz NOT NULL
);

INSERT INTO daifuku.applied_migrations VALUES (12);
