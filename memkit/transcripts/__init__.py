"""The clients' transcripts: one reader for each client, for costs and for `learn` alike."""
