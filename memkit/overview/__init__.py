"""What draws on everything: the status and the doctor."""
