"""Entries that say the same, or look alike and disagree."""
