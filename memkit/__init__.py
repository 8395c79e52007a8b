"""Memory for coding agents that a person can review like code."""

__version__ = "1.0.0"
