"""The index, and ranking over it."""
