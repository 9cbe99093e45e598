-- Format 1 of the embedded store.

-- The facts. An id is never used twice, so ids are also the feed of changes.
-- Merged blocks keep the highest of their ids.
CREATE TABLE blocks (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    stream INTEGER NOT NULL,
    last   INTEGER NOT NULL, -- the latest time that a fact names
    heads  BLOB NOT NULL,
    bodies BLOB
) STRICT;
CREATE INDEX blocks_by_stream ON blocks (stream);

-- Each link is stored in both directions. A family is a connected component.
CREATE TABLE links (
    a INTEGER NOT NULL,
    b INTEGER NOT NULL,
    PRIMARY KEY (a, b)
) STRICT, WITHOUT ROWID;

CREATE TABLE cursors (
    path     TEXT PRIMARY KEY,
    size     INTEGER NOT NULL,
    modified INTEGER NOT NULL,
    version  INTEGER NOT NULL,
    state    BLOB
) STRICT;

-- What was pruned, so that reading a transcript again does not bring it back.
CREATE TABLE pruned (
    stream      INTEGER PRIMARY KEY,
    heads_upto  INTEGER NOT NULL,
    bodies_upto INTEGER NOT NULL
) STRICT;

-- One row.
CREATE TABLE state (
    name   TEXT NOT NULL,    -- tells this store from any other
    prunes INTEGER NOT NULL, -- how often facts were removed
    merged INTEGER NOT NULL  -- the blocks up to this id have been looked at for merging
) STRICT;
INSERT INTO state VALUES (lower(hex(randomblob(8))), 0, 0);

-- The rest is a cache. Emptying all four tables loses nothing.
CREATE TABLE recipes (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    recipe INTEGER NOT NULL UNIQUE,
    used   INTEGER NOT NULL, -- highest for the one that was saved to last
    mark   INTEGER NOT NULL -- every block up to this id is summarised
) STRICT;

CREATE TABLE summaries (
    id     INTEGER PRIMARY KEY,
    recipe INTEGER NOT NULL,
    family INTEGER NOT NULL,
    stamp  INTEGER NOT NULL,
    last   INTEGER NOT NULL,
    data   BLOB
) STRICT;
CREATE INDEX summaries_by_time ON summaries (recipe, last, family);

CREATE TABLE members (
    stream  INTEGER NOT NULL,
    recipe  INTEGER NOT NULL,
    summary INTEGER NOT NULL,
    PRIMARY KEY (stream, recipe)
) STRICT, WITHOUT ROWID;

CREATE TABLE tags (
    summary INTEGER NOT NULL,
    tag     TEXT NOT NULL, -- in hexadecimal
    PRIMARY KEY (summary, tag)
) STRICT, WITHOUT ROWID;
CREATE INDEX tags_by_text ON tags (tag);
