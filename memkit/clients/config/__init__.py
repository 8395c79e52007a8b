"""Reading and changing the clients' files of settings."""
