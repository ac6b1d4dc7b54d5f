"""Times a first and a repeated call, from Python and over MCP, beside the command.

Usage: calls.py WAVELENS CAPTURE...
"""

import asyncio
import subprocess
import sys
from time import perf_counter

from mcp import Client, StdioServerParameters

ROUNDS = 5
# A new process each time, so that the first call finds nothing loaded.
FROM_PYTHON = """
import sys, time, wavelens
for _ in range(2):
    start = time.perf_counter()
    getattr(wavelens.open(sys.argv[2]), sys.argv[1])()
    print(time.perf_counter() - start)
"""


def command(program: str, name: str, capture: str) -> float:
    start = perf_counter()
    subprocess.run([program, name, capture], check=True, capture_output=True)
    return perf_counter() - start


def from_python(name: str, capture: str) -> list[float]:
    times = subprocess.check_output([sys.executable, "-Wignore", "-c", FROM_PYTHON, name, capture])
    return [float(line) for line in times.split()]


async def from_agent(program: str, name: str, capture: str) -> list[float]:
    times = []
    async with Client(StdioServerParameters(command=program, args=["mcp", capture])) as client:
        for _ in range(2):
            start = perf_counter()
            assert not (await client.call_tool(name, {"path": "."})).is_error
            times.append(perf_counter() - start)
    return times


program, *captures = sys.argv[1:]
print("| Capture | Call | Command | Python, first | Again | MCP, first | Again |")
for capture in captures:
    for name in ["summary", "hotspots"]:
        rounds = [
            [
                command(program, name, capture),
                *from_python(name, capture),
                *asyncio.run(from_agent(program, name, capture)),
            ]
            for _ in range(ROUNDS)
        ]
        cells = " | ".join(f"{1000 * min(times):.1f} ms" for times in zip(*rounds))
        print(f"| {capture} | {name} | {cells} |")
