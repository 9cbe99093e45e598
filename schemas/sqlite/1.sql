-- Format 1 of the embedded store.

-- The facts. An id is never used twice, so ids are also the feed of changes.
CREATE TABLE blocks (
    id     INTEGER PRIMARY KEY AUTOINCREMENT,
    stream INTEGER NOT NULL,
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

-- The rest is a cache. Emptying all four tables loses nothing.
CREATE TABLE recipes (
    id     INTEGER PRIMARY KEY,
    recipe INTEGER NOT NULL UNIQUE,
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
    tag     TEXT NOT NULL,
    PRIMARY KEY (summary, tag)
) STRICT, WITHOUT ROWID;
CREATE INDEX tags_by_text ON tags (tag);
