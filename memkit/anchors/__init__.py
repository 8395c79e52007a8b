"""Entries that are about the files of a project, and whether those have changed."""
