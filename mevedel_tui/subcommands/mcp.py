"""`mevedel mcp`: checking MCP servers, and signing in to them, from a shell."""

import argparse
import sys
from functools import partial
from pathlib import Path

from ..commands.servers import require_ready
from ..host.places import Places, user_config_folder
from ..launch import Options
from ..mcp.records import NO_SERVERS
from ..permissions.settings_check import checked_settings
from ..target.base import Call
from ..target.servers import ListServers, SignInAddress, SignInToServer, SignOutOfServer
from ..values.text import printable
from .standalone import answer


def run(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("mevedel mcp", description="Check and sign in to MCP servers.")
    parser.add_argument("verb", nargs="?", default="list", choices=("list", "login", "logout"))
    parser.add_argument("server", nargs="?", metavar="SERVER")
    parser.add_argument("--no-browser", action="store_true", help="only print the address")
    parser.add_argument("--trust", action="store_true", help="trust the workspace's settings")
    if arguments[:1] in (["add"], ["remove"]):  # as other clients have
        config = user_config_folder() / "config.toml"
        parser.error(f"servers are set under [mcp.NAME] in {config}, or in the project's .mcp.json")
    given = parser.parse_intermixed_args(arguments)
    if (given.verb == "list") == bool(given.server):
        parser.error("login and logout take a server, and list takes none")
    loaded = checked_settings(Places.find(Path.cwd()), given.trust)
    waiting = (file.path for file in loaded.untrusted if "mcp" in file.table)
    for line in (*loaded.problems, *(f"{path} waits for /trust or --trust." for path in waiting)):
        print(printable(line), file=sys.stderr)
    return answer(partial(_carry_out, given), Options(trust=given.trust))


async def _carry_out(given: argparse.Namespace, call: Call) -> list[str]:
    if given.verb == "logout":
        await call(SignOutOfServer(given.server))
        return [f"Signed out of {given.server}."]
    if given.verb == "login":
        await call(
            SignInToServer(given.server, sys.stderr.isatty() and not given.no_browser), _show
        )
    servers = await call(ListServers(settled=given.verb == "list"))
    servers = [each for each in servers if given.server in (None, each.name)]
    print("\n".join(each.summary for each in servers) or NO_SERVERS, flush=True)
    require_ready(servers)
    return []


def _show(address: SignInAddress) -> None:
    print(f"Waiting for you to sign in at {address.url}", file=sys.stderr)
