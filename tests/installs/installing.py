"""A scratch home whose settings lead only to registries on the loopback, and the real program."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any

from registry import BASIC, TOKEN, Registry
from tls_server import make_certificate

BAILIFF = os.path.abspath(os.environ.get("BAILIFF", "out/bailiff"))

Result = dict[str, Any]


class InstallTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR", "/var/tmp"))
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()
        self.home, self.workspace, self.state = self.root / "home", self.root / "ws", self.root / "state"
        self.home.mkdir()
        self.workspace.mkdir()
        self.certificate = make_certificate(self.root / "site.pem", "IP:127.0.0.1,IP:127.0.0.2,IP:127.0.0.3,IP:10.0.0.3")
        self.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.home),
            "XDG_STATE_HOME": str(self.state),
            "SSL_CERT_FILE": str(self.certificate),
        }
        self.options = ["--allow-installs"]
        self.registry = self.serve()

    def serve(self, address: str = "127.0.0.2", private: bool = True, tls: bool = True) -> Registry:
        registry = Registry(self.certificate if tls else None, address, private)
        self.addCleanup(registry.close)
        return registry

    def write(self, name: str, text: str) -> Path:
        """In the workspace, or in the home after "~/"."""
        path = self.home / name[2:] if name.startswith("~/") else self.workspace / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def use_npm_registry(self) -> None:
        self.registry.add_npm("pad")
        self.write("~/.npmrc", f"registry={self.registry.url}/npm/\n//{self.registry.host}/npm/:_authToken={TOKEN}\n")
        self.write("package.json", '{"dependencies": {"pad": "1.0.0"}}')

    def use_npm_tools(self, variable: str) -> None:
        """As if those in the node_modules/.bin that it names were installed globally."""
        self.assertIn(variable, os.environ, "./dev installs the tools, and sets this")
        tools, prefix = Path(os.environ[variable]), self.home / variable
        for folder in ("bin", "lib"):
            (prefix / folder).mkdir(parents=True)
        (prefix / "lib/node_modules").symlink_to(tools.parent)
        for tool in tools.iterdir():
            (prefix / "bin" / tool.name).symlink_to(tool.resolve())
        self.env["PATH"] = f"{prefix}/bin:{self.env['PATH']}"

    def use_policy(self, text: str) -> None:
        (self.root / "policy.txtpb").write_text(f'version: 1\nextends: "builtin:everyday"\n{text}\n')
        self.options = ["--policy", str(self.root / "policy.txtpb")]

    def bailiff(self, *words: str) -> str:
        done = subprocess.run(
            [BAILIFF, *words],
            cwd=self.workspace,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        self.assertNotIn(TOKEN, done.stdout)
        self.assertNotIn(BASIC, done.stdout)
        return done.stdout

    def result(self, command: str, *options: str) -> Result:
        text = self.bailiff("run", "--json", "--timeout", "9m", *self.options, *options, "-c", command)
        self.assertIn('"stdout"', text, text)
        return json.loads(text[text.index("{") : text.rindex("}") + 1])

    def output(self, command: str, *options: str) -> str:
        """Of a command that has to succeed."""
        result = self.result(command, *options)
        shown = {name: result.get(name) for name in ("stdout", "stderr", "violations", "notes")}
        self.assertEqual(result.get("exitCode"), 0, shown)
        self.refused = self.refused_in(result)
        return result["stdout"].get("text", "")

    def refused_in(self, result: Result) -> list[str]:
        return [
            f"{one['subject']} {one.get('request', '')}".strip()
            for one in result.get("violations", [])
            if one["kind"] == "NETWORK"
        ]

    def install(self, command: str) -> str:
        """It has to reach the registry and be refused nothing, and to leave the token nowhere."""
        self.registry.seen.clear()
        output = self.output(command)
        self.assertEqual(self.refused, [])
        found = subprocess.run(
            ["grep", "-rlF", "-e", TOKEN, "-e", BASIC, self.state, self.workspace], capture_output=True, text=True
        )
        self.assertEqual(found.stdout, "")
        self.assertNotEqual(self.registry.seen, [])
        return output

    def forget(self, *installed: str) -> None:
        """Leaves the lock file, but nothing that was downloaded."""
        self.bailiff("state", "clean")
        for name in installed:
            shutil.rmtree(self.workspace / name)
