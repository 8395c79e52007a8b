"""Bringing in memory that other tools keep."""
