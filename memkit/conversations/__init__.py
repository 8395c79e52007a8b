"""What the event log says of conversations: which are open, and what they were told."""
