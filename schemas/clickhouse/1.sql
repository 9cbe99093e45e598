-- Format 1 of the ClickHouse store. hmz puts the DSN's database in place of
-- "hmz". On a cluster each table is a Replicated one, NAME_local, behind a
-- Distributed one that shards by the first column.
--
-- No total depends on ClickHouse's merges: they only save space.

-- The facts, stored as they are so that the codecs compress a stream's blocks together.
CREATE TABLE IF NOT EXISTS hmz.blocks (
    stream    Int64,
    hash      UInt64,
    arrived   DateTime DEFAULT now() CODEC(ZSTD(1)),
    last      Int64 CODEC(Delta, ZSTD(1)),
    head_size UInt32 CODEC(T64, ZSTD(1)),
    body_size UInt32 CODEC(T64, ZSTD(1)),
    heads     String CODEC(ZSTD(1)),
    bodies    String CODEC(ZSTD(1)),
    packed_bodies String CODEC(NONE) -- in place of bodies, if they are large: packed as in the embedded store
) ENGINE = ReplacingMergeTree(arrived) PARTITION BY toYYYYMM(arrived) ORDER BY (stream, hash)
SETTINGS index_granularity = 64, fsync_after_insert = 1, fsync_part_directory = 1;

-- Each link is stored in both directions, before its block.
CREATE TABLE IF NOT EXISTS hmz.links (
    a    Int64,
    b    Int64,
    last Int64 CODEC(Delta, ZSTD(1))
) ENGINE = ReplacingMergeTree(last) ORDER BY (a, b)
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1;

-- The feed of changes. A batch's rows are stored together, after its blocks.
CREATE TABLE IF NOT EXISTS hmz.changes (
    batch   Int64 CODEC(ZSTD(1)),
    arrived DateTime DEFAULT now() CODEC(Delta, ZSTD(1)),
    stream  Int64 CODEC(ZSTD(1)),
    last    Int64 CODEC(Delta, ZSTD(1))
) ENGINE = MergeTree() PARTITION BY toYYYYMM(arrived) ORDER BY (arrived, batch)
SETTINGS index_granularity = 8192, fsync_after_insert = 1, fsync_part_directory = 1;

CREATE TABLE IF NOT EXISTS hmz.cursors (
    path     String CODEC(ZSTD(1)),
    written  Int64, -- by the clock of the machine that has the file
    size     Int64,
    modified Int64,
    version  Int64,
    state    String CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(written) ORDER BY path
SETTINGS index_granularity = 256, fsync_after_insert = 1, fsync_part_directory = 1;

-- What was pruned, so that reading a transcript again does not bring it back.
CREATE TABLE IF NOT EXISTS hmz.pruned (
    stream      Int64,
    heads_upto  Int64,
    bodies_upto Int64
) ENGINE = MergeTree() ORDER BY stream
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1;

-- The next two are a cache. Emptying both loses nothing.
--
-- A summary has a row for each of its streams. All but the first are empty, and
-- only take the place of the summaries of families that have joined this one.
CREATE TABLE IF NOT EXISTS hmz.summaries (
    recipe  Int64,
    family  Int64,
    stamp   Int64,
    saved   DateTime DEFAULT now(),
    first   Int64,
    last    Int64,
    streams Array(Int64), -- empty if there is no data
    tags    Array(String) CODEC(ZSTD(1)),
    data    String CODEC(NONE),
    -- The roll-ups, one at each position.
    row_keys    Array(Array(Int64)) CODEC(ZSTD(1)),
    row_first   Array(Int64) CODEC(ZSTD(1)),
    row_last    Array(Int64) CODEC(ZSTD(1)),
    row_numbers Array(Array(Int64)) CODEC(ZSTD(1)),
    row_sample  Array(String) CODEC(ZSTD(1)),
    row_members Array(Array(String)) CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(stamp) PARTITION BY recipe ORDER BY (recipe, family)
SETTINGS index_granularity = 128, fsync_after_insert = 1, fsync_part_directory = 1;

-- A mark says that the summaries cover all that was visible at its time. It lists
-- the recent batches that it was the first to cover.
CREATE TABLE IF NOT EXISTS hmz.marks (
    recipe  Int64,
    at      DateTime CODEC(Delta, ZSTD(1)),
    batches Array(Int64)
) ENGINE = MergeTree() ORDER BY (recipe, at) TTL at + INTERVAL 8 DAY
SETTINGS index_granularity = 1024;

-- A row for each migration that has been completed.
CREATE TABLE IF NOT EXISTS hmz.formats (
    format       UInt32,
    cluster_name String
) ENGINE = MergeTree() ORDER BY format
SETTINGS index_granularity = 1024, fsync_after_insert = 1, fsync_part_directory = 1;
