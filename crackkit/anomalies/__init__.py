"""Finding what is unlike a sound surface, and saying what it is (Yu et al.)."""
