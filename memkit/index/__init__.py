"""The SQLite copy of `main`. All SQL on its tables is here."""
