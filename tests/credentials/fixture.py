"""A scratch home and workspace, servers, and the real program."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tls_server import Exchange, Server, make_certificate

BAILIFF = os.path.abspath(os.environ.get("BAILIFF", "out/bailiff"))
SECRET = "canary-7/Qz+4~mVx_k2"

Result = dict[str, Any]


def echo(exchange: Exchange) -> None:
    for _ in exchange.body():
        pass
    exchange.send(f"echo {exchange.headers['Authorization']}\n".encode())


class CredentialTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR", "/var/tmp"))
        self.addCleanup(folder.cleanup)
        self.root = Path(folder.name).resolve()
        self.home, self.workspace = self.root / "home", self.root / "ws"
        self.home.mkdir()
        self.workspace.mkdir()
        self.policy = self.root / "policy.txtpb"
        self.certificate = make_certificate(self.root / "site.pem", "IP:127.0.0.2,IP:127.0.0.1,DNS:localhost")
        self.env = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self.home),
            "SSL_CERT_FILE": str(self.certificate),
            "TOKEN": SECRET,
        }

    def serve(self, answer: Callable[[Exchange], None] = echo, tls: bool = True, **options: Any) -> Server:
        server = Server(answer, **{"certificate": self.certificate if tls else None, **options})
        self.addCleanup(server.close)
        return server

    def set_policy(self, text: str) -> None:
        self.policy.write_text(f'version: 1\nextends: "builtin:everyday"\n{text}\n')

    def bind(self, server: Server, fields: str = "", more: str = "") -> None:
        """Allows the server, and gives it TOKEN."""
        self.set_policy(
            f'network {{ allow_host: "{server.host}"\n'
            f'  credential {{ variable: "TOKEN" host: "{server.host}" {fields} }} }}\n{more}'
        )

    def bailiff(self, *words: str) -> subprocess.CompletedProcess[str]:
        done = subprocess.run(
            [BAILIFF, *words],
            cwd=self.workspace,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        self.assertNotIn(SECRET, done.stdout + done.stderr)
        return done

    def result(self, command: str, *options: str) -> Result:
        done = self.bailiff("run", "--json", "--policy", str(self.policy), *options, "-c", command)
        self.assertIn('"stdout"', done.stdout, done.stdout + done.stderr)
        return json.loads(done.stdout)

    def output(self, command: str, *options: str) -> str:
        """Of a command that has to succeed."""
        result = self.result(command, *options)
        self.assertEqual(result.get("exitCode"), 0, (result["stderr"].get("text"), result.get("violations")))
        return result["stdout"].get("text", "")

    def refusals(self, result: Result) -> list[Result]:
        return [one["refusal"] for one in result.get("violations", []) if one["kind"] == "NETWORK"]

    def logins(self, server: Server) -> list[str | None]:
        return [seen.headers["Authorization"] for seen in server.seen]
