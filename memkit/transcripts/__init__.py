"""Finding and reading the clients' transcripts, for costs and for `learn` alike."""
