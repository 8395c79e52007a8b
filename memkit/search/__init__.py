"""Ranking entries for a query."""
