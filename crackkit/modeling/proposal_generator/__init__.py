"""Proposal and anchor generators."""
