"""Finding secrets, and attempts to instruct later agents, in text."""
