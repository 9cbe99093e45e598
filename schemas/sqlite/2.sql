-- Format 2 of the embedded store: the log. No block is rewritten.

-- Where the block came from, as JSON: see storage.Source. Null in the blocks of format 1.
ALTER TABLE blocks ADD COLUMN source TEXT;

-- A server of format 1 may still have the store open. Its telemetry is taken. What it reads from
-- files is not, since nothing would replace that; the names of its cursors do not begin with @.
CREATE TRIGGER refuse_older_readers BEFORE INSERT ON cursors
WHEN NEW.path NOT LIKE '@%' AND instr(NEW.state, CAST('"Format":' AS BLOB))
BEGIN
    SELECT RAISE(ABORT, 'a newer hmz has upgraded the store: start hmz again');
END;

-- The streams that have had facts replaced. An id is never used twice, so ids are also a feed.
CREATE TABLE rewrites (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    stream INTEGER NOT NULL UNIQUE
) STRICT;

-- What a team's server has been sent of each stream: see sqlite.Sent.
CREATE TABLE sent (
    stream   INTEGER NOT NULL,
    server   TEXT NOT NULL,
    edition  INTEGER NOT NULL,
    rewrite  INTEGER NOT NULL,
    upto     INTEGER NOT NULL,
    complete INTEGER NOT NULL,
    PRIMARY KEY (stream, server)
) STRICT, WITHOUT ROWID;

-- All that is needed to tell which files have changed.
CREATE INDEX cursor_outlines ON cursors (path, size, modified, version, state IS NOT NULL);

-- The Bloom filter of a block's content, for searches. A block need not have one.
CREATE TABLE filters (
    block  INTEGER PRIMARY KEY,
    filter BLOB NOT NULL
) STRICT;

CREATE TRIGGER block_deleted AFTER DELETE ON blocks BEGIN
    DELETE FROM filters WHERE block = old.id;
END;
