-- Format 2 of the embedded store: the log. No block is rewritten.

ALTER TABLE blocks ADD COLUMN source INTEGER NOT NULL DEFAULT 0;
