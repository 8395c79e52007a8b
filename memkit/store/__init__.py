"""A store: its snapshots, its one write path, and its history."""
