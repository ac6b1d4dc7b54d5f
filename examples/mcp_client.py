"""Asks the server what an agent would. Usage: mcp_client.py FOLDER CAPTURE"""

import asyncio
import json
import re
import sys
from typing import Any

from mcp import Client, StdioServerParameters
from mcp.types import TextContent


async def ask(client: Client, tool: str, arguments: dict[str, Any]) -> str:
    result = await client.call_tool(tool, arguments)
    answer = "".join(part.text for part in result.content if isinstance(part, TextContent))
    print(f"> {tool} {json.dumps(arguments)}\n{answer}\n")
    return answer


async def main(folder: str, capture: str) -> None:
    async with Client(StdioServerParameters(command="wavelens", args=["mcp", folder])) as client:
        summary = await ask(client, "summary", {"path": capture})
        # An answer ends with the calls that go deeper.
        for tool, arguments in re.findall(r"details +(\w+) (\{.*\})", summary):
            await ask(client, tool, json.loads(arguments))


asyncio.run(main(*sys.argv[1:]))
