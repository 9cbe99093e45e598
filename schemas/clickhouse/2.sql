-- Format 2 of the ClickHouse store: the log. No block is rewritten.

-- Where the block came from, as JSON: see storage.Source. Empty in the blocks of format 1.
ALTER TABLE hmz.blocks ADD COLUMN IF NOT EXISTS source String CODEC(ZSTD(1));
