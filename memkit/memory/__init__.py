"""What a user does to memory: add, edit, save, undo and configure."""
