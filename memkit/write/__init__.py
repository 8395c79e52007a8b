"""How a change becomes a commit or a proposal. Start with `pipeline`."""
