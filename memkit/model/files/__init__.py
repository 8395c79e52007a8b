"""The files of a store that are not entries, and the check of any file."""
