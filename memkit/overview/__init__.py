"""What draws on everything: the status, the briefing and the doctor."""
