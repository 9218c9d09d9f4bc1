"""What the tests share. They import the installed package."""

import os
import tempfile
import threading
import time
import unittest
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock

RULES = """
version: 1
rule { verdict: ALLOW program: ["cat", "head", "seq", "sleep"] }
rule { verdict: ASK program: "touch" }
"""


def until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 30
    while not condition():
        if time.monotonic() > deadline:
            raise AssertionError("the condition never held")
        time.sleep(0.005)


def children() -> set[int]:
    """Zombies too."""
    found = set()
    for listing in Path("/proc/self/task").glob("*/children"):
        try:
            found.update(map(int, listing.read_text().split()))
        except (FileNotFoundError, ProcessLookupError):
            continue
    return found


def holdings() -> tuple[object, ...]:
    return children(), set(threading.enumerate()), len(os.listdir("/proc/self/fd"))


class SiteTest(unittest.TestCase):
    """Has a workspace that holds "colour", with "outside" beside it. Fails a test that leaks."""

    def setUp(self) -> None:
        # Not /tmp: a sandbox has one of its own, which would hide faults.
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/var/tmp")))
        self.enterContext(mock.patch.dict(os.environ, XDG_STATE_HOME=f"{self.folder}/state"))
        self.workspace = self.folder / "workspace"
        (self.workspace / "inner").mkdir(parents=True)
        (self.workspace / "colour").write_text("blue\n")
        (self.folder / "outside").write_text("canary\n")
        self.before = holdings()
        self.addCleanup(lambda: self.assertEqual(holdings(), self.before))

    def options(self, more_policy: str = "") -> dict[str, object]:
        return {"workspace": self.workspace, "policy_text": RULES + more_policy}

    def guarded_server(self) -> tuple[dict[str, object], str, list[str]]:
        """Options with a credential for a new server, a command that uses it, and what arrives."""
        heard = []

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                heard.append(self.headers["Authorization"])
                self.send_response(204)
                self.end_headers()

            def log_message(self, *_: object) -> None:
                pass

        server = self.enterContext(HTTPServer(("127.0.0.1", 0), Handler))
        thread = threading.Thread(target=server.serve_forever, args=[0.01])
        thread.start()
        self.addCleanup(thread.join)
        self.addCleanup(server.shutdown)
        host = f"127.0.0.1:{server.server_port}"
        options = self.options(f"""
            rule {{ verdict: ALLOW program: "curl" }}
            network {{
              allow_request {{ host: "{host}" }}
              credential {{ variable: "API_TOKEN" host: "{host}" from_callback: true }}
            }}""")
        return options, f'curl -fsS -H "Authorization: Bearer $API_TOKEN" http://{host}/', heard

    def has(self, name: str) -> bool:
        return (self.workspace / name).exists()
