"""The formats in which clients keep their transcripts."""
