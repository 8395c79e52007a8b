"""Learning from the clients' past transcripts. `run.learn` shows the steps."""
