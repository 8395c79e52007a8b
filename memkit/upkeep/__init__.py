"""Keeping memory true: pruning, merging, promoting, publishing, exporting and checking."""
