"""Write the list of MCP tools, which the server gives out before it has loaded them."""

import json

from memkit.agents.mcp.opening import TOOL_LIST
from memkit.agents.mcp.toolbox import described_tools

if __name__ == "__main__":
    TOOL_LIST.write_text("[\n" + ",\n".join(map(json.dumps, described_tools())) + "\n]\n")
