
-- Format 2 of the embedded store: the rows. The indexer makes them again from the log.

DROP TABLE summaries;
DELETE FROM members;
DELETE FROM tags;
DELETE FROM recipes;

-- A row for each session tree and index version.
CREATE TABLE summaries (
    id     INTEGER PRIMARY KEY,
    recipe INTEGER NOT NULL, -- the index version
    family INTEGER NOT NULL, -- the tree's first stream
    stamp  INTEGER NOT NULL, -- the tree's revision
    shape  INTEGER NOT NULL, -- a hash of its members and tags, which seldom change
    last   INTEGER NOT NULL,
    data   BLOB
) STRICT;
CREATE INDEX summaries_by_time ON summaries (recipe, last, family);

-- What stands in for the earlier blocks of a large tree.
CREATE TABLE seals (
    summary INTEGER PRIMARY KEY,
    upto    INTEGER NOT NULL, -- it covers the tree's blocks up to this id
    streams INTEGER NOT NULL, -- a hash of the streams that had those
    data    BLOB NOT NULL
) STRICT;

CREATE TRIGGER summary_deleted AFTER DELETE ON summaries BEGIN
    DELETE FROM tags WHERE summary = old.id;
    DELETE FROM seals WHERE summary = old.id;
END;
