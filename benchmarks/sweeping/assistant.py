"""Start `clickworth mcp`, plan the example page twice, and print the second plan's wall and CPU seconds."""

import sys
import time
from pathlib import Path

import anyio
import psutil
from mcp import Client, StdioServerParameters

from sweeping.meter import cpu_seconds

PAGE = Path(__file__).parents[2] / "examples/standing-desks.html"


async def main(folder):
    server = StdioServerParameters(command=sys.executable, args=["-m", "clickworth", "mcp", folder])
    async with Client(server) as client:
        for name in ("first", "second"):
            # Another text each time, or the second plan would find the page already encoded.
            Path(folder, PAGE.name).write_text(PAGE.read_text("utf-8").replace("nine", name), "utf-8")
            began, cpu = time.perf_counter(), cpu_seconds(psutil.Process())
            result = await client.call_tool("plan_campaign", {"pages": [PAGE.name], "output": name})
            assert not result.is_error, result.content
        print(time.perf_counter() - began, cpu_seconds(psutil.Process()) - cpu)


if __name__ == "__main__":
    anyio.run(main, sys.argv[1])
