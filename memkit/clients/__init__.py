"""What memkit knows of each agent client."""
