"""`memkit mcp`: the server and its tools."""
