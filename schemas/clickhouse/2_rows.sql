
-- Format 2 of the ClickHouse store: the rows. The indexer makes them again from the log.

-- A tree has a row for each of its streams and index versions. All but the first are empty, and only take
-- the place of the rows of trees that have joined this one. Any number of indexers may write the same row.
CREATE TABLE IF NOT EXISTS hmz.trees (
    recipe  Int64, -- the index version
    family  Int64, -- the stream
    stamp   Int64, -- the tree's revision
    saved   DateTime DEFAULT now(),
    first   Int64,
    last    Int64,
    streams Array(Int64), -- empty if there is no data
    tags    Array(String) CODEC(ZSTD(1)),
    data    String CODEC(ZSTD(1)),
    -- The tree's usage, one row at each position. The view usage names the parts.
    usage_time   Array(UInt32) CODEC(ZSTD(1)),
    usage_labels Array(Array(String)) CODEC(ZSTD(1)),
    usage_counts Array(Array(Int64)) CODEC(ZSTD(1))
) ENGINE = ReplacingMergeTree(stamp) PARTITION BY recipe ORDER BY (recipe, family)
SETTINGS index_granularity = 128, fsync_after_insert = 1, fsync_part_directory = 1;

-- What stands in for the earlier blocks of a large tree.
CREATE TABLE IF NOT EXISTS hmz.seals (
    recipe Int64,
    family Int64,
    stamp  Int64,
    mark   String CODEC(NONE), -- identifies each block that it covers
    data   String CODEC(NONE)  -- empty if it was deleted
) ENGINE = ReplacingMergeTree(stamp) PARTITION BY recipe ORDER BY (recipe, family)
SETTINGS index_granularity = 1, fsync_after_insert = 1, fsync_part_directory = 1;

-- Usage by quarter of an hour, session, model and purpose, at the prices of the latest indexer. See docs/deploy.md.
CREATE VIEW IF NOT EXISTS hmz.usage AS SELECT
    toDateTime(usage_time) AS time,
    usage_labels[1] AS run, usage_labels[2] AS agent, usage_labels[3] AS role, usage_labels[4] AS workspace,
    usage_labels[5] AS project, usage_labels[6] AS checkout, usage_labels[7] AS branch, usage_labels[8] AS account,
    usage_labels[9] AS host, usage_labels[10] AS cli, usage_labels[11] AS service, usage_labels[12] AS session,
    usage_labels[13] AS root_session, usage_labels[14] AS model, usage_labels[15] AS purpose, usage_labels[16] AS user,
    usage_counts[1] AS requests, usage_counts[2] AS failed_requests,
    usage_counts[3] AS input_tokens, usage_counts[4] AS output_tokens,
    usage_counts[5] AS cache_read_tokens, usage_counts[6] AS cache_write_tokens, usage_counts[7] AS reasoning_tokens,
    usage_counts[8] AS unpriced_tokens, usage_counts[9] / 1e9 AS cost_usd, usage_counts[10] AS from_metrics
FROM hmz.trees FINAL ARRAY JOIN usage_time, usage_labels, usage_counts
WHERE recipe GLOBAL IN (SELECT argMax(recipe, at) FROM hmz.marks);

DROP TABLE IF EXISTS hmz.summaries;
