"""Heads that turn proposals into instances."""
