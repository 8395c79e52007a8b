"""Entries, settings and policy as values. Nothing here reads a file or runs a program."""
