"""Answering what a caller asks of the store: entries, kinds, the log and unsaved edits."""
