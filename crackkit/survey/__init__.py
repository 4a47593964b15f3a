"""Batches of photos or masks to a result folder."""
