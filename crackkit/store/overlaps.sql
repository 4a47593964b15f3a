-- Which photos overlap, and what follows from that. docs/store.md describes it.

CREATE TABLE IF NOT EXISTS features (
    image TEXT PRIMARY KEY,
    is_searched INTEGER,  -- whether its neighbours have been tried
    features BLOB
);

CREATE TABLE IF NOT EXISTS overlaps (
    first TEXT,
    second TEXT,
    registration TEXT,  -- JSON
    PRIMARY KEY (first, second)
);
CREATE INDEX IF NOT EXISTS overlaps_by_second ON overlaps (second);

-- A row for each photo that overlaps another, or once did.
CREATE TABLE IF NOT EXISTS views (
    image TEXT PRIMARY KEY,
    group_name TEXT,             -- its group's first image; NULL if it is alone again
    fineness REAL,               -- the logarithm of its resolution, beside that image's
    carried_scale TEXT,          -- JSON
    is_due INTEGER DEFAULT 1,    -- to be counted again
    is_sized INTEGER DEFAULT 1,  -- whether the image's result follows its shares
    revision INTEGER DEFAULT 0   -- the latest correction when its shares or its scale changed
);
CREATE INDEX IF NOT EXISTS views_by_group ON views (group_name);

-- A row for each defect that another photo shows too.
CREATE TABLE IF NOT EXISTS shares (
    image TEXT,
    defect_id INTEGER,
    unique_id TEXT,
    photo_count INTEGER,
    repeats TEXT DEFAULT '[]',  -- JSON: the rows in better views that count a part of it
    counted_part REAL DEFAULT 1,
    is_counted BLOB,            -- a byte per station
    PRIMARY KEY (image, defect_id)
);
CREATE INDEX IF NOT EXISTS shares_by_id ON shares (unique_id);
