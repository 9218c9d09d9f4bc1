"""What the tests share. They import the installed package."""

import os
import tempfile
import threading
import time
import unittest
from collections.abc import Callable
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

    def has(self, name: str) -> bool:
        return (self.workspace / name).exists()
