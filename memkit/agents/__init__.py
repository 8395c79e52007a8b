"""The front ends for agents: the MCP server, the hooks, and setting a client up."""
