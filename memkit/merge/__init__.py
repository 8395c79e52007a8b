"""The three-way merge that approval, undo and sync share."""
