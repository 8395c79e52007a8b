"""Sessions, jobs and what they cost."""
