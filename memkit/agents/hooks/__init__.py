"""`memkit hook`: what happens at each event of an agent's session."""
