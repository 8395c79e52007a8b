"""Exchanging with a remote."""
