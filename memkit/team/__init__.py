"""Joining a team, fetching its memory, and offering entries to it."""
