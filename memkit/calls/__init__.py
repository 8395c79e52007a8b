"""An agent's tool call in the same terms for every client, and what it acts on.

Every tool call loads this package, so it imports only what `json` does anyway.
"""
