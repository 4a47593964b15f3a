"""Discarding the sound tiles of a survey while keeping the cracked ones (Feng et al.)."""
