"""Judging work by a rule's checks, the same way in a hook, at a commit and in CI."""
