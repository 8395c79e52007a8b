"""This clone on disk: locks, refs, the checkout and recovery."""
