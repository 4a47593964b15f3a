"""Finding, reading and writing photos and masks."""
