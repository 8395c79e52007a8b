"""Removing a text from all history, here and on every other clone."""
