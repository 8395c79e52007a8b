"""What an agent is told: choosing it, wording it and keeping a record of it."""
