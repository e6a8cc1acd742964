-- Values are in the format of package codec. Times that order rows are microseconds since 1970.
-- Rows with a column "process" are shares of a sum: each process writes only its own, and 0 holds what ended ones left.

CREATE SEQUENCE epochs;
CREATE TABLE processes (
    id bigint PRIMARY KEY,
    epoch bigint NOT NULL,
    name text NOT NULL,
    host text NOT NULL,
    started timestamptz NOT NULL,
    expires timestamptz NOT NULL
);
CREATE TABLE writers (
    process bigint PRIMARY KEY,
    sequence bigint NOT NULL DEFAULT 0,
    bytes bigint NOT NULL DEFAULT 0,
    seen timestamptz NOT NULL DEFAULT now()
) WITH (fillfactor = 10);

CREATE SEQUENCE versions;
CREATE TABLE documents (
    kind text COLLATE "C",
    id text COLLATE "C",
    value bytea NOT NULL,
    version bigint NOT NULL,
    updated timestamptz NOT NULL,
    PRIMARY KEY (kind, id)
) WITH (fillfactor = 70);
CREATE TABLE kinds (kind text PRIMARY KEY, version bigint NOT NULL) WITH (fillfactor = 10);

CREATE TABLE nodes (
    key bigserial PRIMARY KEY,
    flow text NOT NULL,
    id text NOT NULL,
    type text NOT NULL,
    -- These are set once the node is gone, until its entries are.
    disposal text,
    revision bigint
);
CREATE INDEX ON nodes (flow);
CREATE TABLE counters (
    node bigint,
    process bigint,
    entered bigint NOT NULL,
    succeeded bigint NOT NULL,
    failed bigint NOT NULL,
    waiting bigint NOT NULL,
    gave_up bigint NOT NULL,
    purged bigint NOT NULL,
    timed bigint NOT NULL,
    parked bigint NOT NULL,
    PRIMARY KEY (node, process)
) WITH (fillfactor = 20);

CREATE SEQUENCE arrivals;
CREATE TABLE entries (
    holder bigint,
    due bigint,
    seq bigint,
    -- The epoch of the lease that claims the entry. No index has it, so that a claim writes to none.
    claim bigint NOT NULL DEFAULT 0,
    size bigint NOT NULL,
    order_queue bigint,
    track text COLLATE "C",
    key uuid,
    order_key uuid,
    run uuid,
    chain uuid,
    last uuid,
    value bytea NOT NULL,
    PRIMARY KEY (holder, track, due, seq)
) WITH (fillfactor = 50, autovacuum_vacuum_scale_factor = 0.02);
CREATE INDEX ON entries (holder, key, seq) WHERE key IS NOT NULL;
CREATE INDEX ON entries (order_queue, order_key) WHERE order_queue IS NOT NULL;
CREATE INDEX ON entries (run) WHERE run IS NOT NULL;

CREATE TABLE marks (node bigint, key bytea, value bytea NOT NULL, expires bigint, PRIMARY KEY (node, key));
CREATE INDEX ON marks (expires) WHERE expires IS NOT NULL;
CREATE TABLE lines (journal text COLLATE "C", id uuid, value bytea NOT NULL, expires bigint NOT NULL, PRIMARY KEY (journal, id));
CREATE INDEX ON lines (expires);

CREATE TABLE chains (
    id uuid PRIMARY KEY,
    last uuid NOT NULL,
    -- Set while the chain may be pruned.
    finished bigint,
    payload_gone boolean NOT NULL,
    value bytea NOT NULL
);
CREATE INDEX ON chains (payload_gone, finished) WHERE finished IS NOT NULL;
CREATE TABLE records (chain uuid, correction uuid, value bytea NOT NULL, PRIMARY KEY (chain, correction));
CREATE TABLE exchanges (
    id uuid PRIMARY KEY,
    chain uuid NOT NULL,
    correction uuid NOT NULL,
    -- The exchange's group in tallies, and a dead letter's.
    tally bigint NOT NULL,
    dead bigint,
    value bytea NOT NULL
);
CREATE INDEX ON exchanges (chain);
CREATE INDEX ON exchanges (tally, id);
CREATE INDEX ON exchanges (dead, id) WHERE dead IS NOT NULL;
CREATE TABLE tallies (
    id bigint,
    process bigint,
    flow text NOT NULL,
    node text NOT NULL,
    status text NOT NULL,
    -- Set for a group of dead letters.
    cause bigint,
    count bigint NOT NULL,
    PRIMARY KEY (id, process)
) WITH (fillfactor = 20);
