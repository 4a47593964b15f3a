"""Heads that turn backbone features into full-resolution logits."""
