"""What format 1 allows. Input past a limit is refused by name."""

FORMAT = 1
ENTRY_BYTES = 1024 * 1024
HEADER_BYTES = 64 * 1024
NESTING = 20
TITLE_CHARACTERS = 300
LEDGER_BYTES = 64 * 1024 * 1024
FOLDER_FILES = 500
