-- A result folder's database, format 2. docs/store.md describes it, and overlaps.sql has more.

CREATE TABLE IF NOT EXISTS images (
    name TEXT PRIMARY KEY,
    position INTEGER,  -- in the tables; NULL while the image has no result in the present run
    entry TEXT,        -- JSON: the exact name, the error, the source and the inputs' hashes
    sha256 TEXT,       -- of the photo, which corrections belong to
    record TEXT,       -- JSON: size, scale, time, place and quality
    result_key TEXT,   -- of the settings that `result` and the pictures were made with
    result TEXT        -- JSON: the rows of the tables, which follow from all else
);

CREATE TABLE IF NOT EXISTS defects (
    image TEXT,
    correction_id INTEGER,  -- that made this version; 0 for what the inspection found
    defect_id INTEGER,
    category TEXT,
    status TEXT,
    origin TEXT,
    facts TEXT,     -- JSON
    outline BLOB,   -- runs of pixels
    stations BLOB,  -- the centreline with its width profile
    replaces BLOB,
    PRIMARY KEY (image, correction_id, defect_id)
);

CREATE TABLE IF NOT EXISTS specks (
    image TEXT, category TEXT, runs BLOB, facts BLOB, PRIMARY KEY (image, category)
);

CREATE TABLE IF NOT EXISTS corrections (
    correction_id INTEGER PRIMARY KEY,
    time TEXT,
    image TEXT,
    sha256 TEXT,
    action TEXT,
    undoes INTEGER,
    facts TEXT  -- JSON
);
CREATE INDEX IF NOT EXISTS corrections_by_image ON corrections (image);
CREATE TRIGGER IF NOT EXISTS corrections_stay BEFORE DELETE ON corrections
BEGIN SELECT RAISE(ABORT, 'corrections are only ever added'); END;
CREATE TRIGGER IF NOT EXISTS corrections_hold BEFORE UPDATE ON corrections
BEGIN SELECT RAISE(ABORT, 'corrections are only ever added'); END;

-- What crackkit wrote. After a kill, a file may still have its earlier content.
CREATE TABLE IF NOT EXISTS files (
    path TEXT PRIMARY KEY, image TEXT, size INTEGER, sha256 TEXT, earlier_sha256 TEXT
);
CREATE INDEX IF NOT EXISTS files_by_image ON files (image);
