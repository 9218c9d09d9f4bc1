"""Times npm's install of 300 packages from a registry on the loopback, unconfined and under Bailiff.

usage: installs_bench.py BAILIFF [ROUNDS]
"""

from __future__ import annotations

import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from registry import TOKEN, Registry
from tls_server import make_certificate

PACKAGES = 300
FILES_IN_A_PACKAGE = 10


def measure(root: Path, bailiff: str, rounds: int) -> None:
    certificate = make_certificate(root / "site.pem", "IP:127.0.0.2")
    registry = Registry(certificate)
    names = [f"package-{number}" for number in range(PACKAGES)]
    for name in names:
        sources = {f"lib/{n}.js": f"exports.name = '{name}/{n}'\n" * 100 for n in range(FILES_IN_A_PACKAGE - 2)}
        registry.add_npm(name, sources)
    home = root / "home"
    home.mkdir()
    (home / ".npmrc").write_text(
        f"registry={registry.url}/npm/\n//{registry.host}/npm/:_authToken={TOKEN}\n"
        f"cafile={certificate}\naudit=false\nupdate-notifier=false\n"
    )
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": str(home)}
    lock = root / "package-lock.json"

    def install(workspace: Path, lead: list[str], command: str) -> float:
        """In a new workspace, and with an empty cache."""
        workspace.mkdir()
        (workspace / "package.json").write_text(json.dumps({"dependencies": dict.fromkeys(names, "1.0.0")}))
        if command == "ci":
            shutil.copy(lock, workspace)
        began = time.monotonic()
        subprocess.run([*lead, "npm", command], cwd=workspace, env=env, check=True, capture_output=True)
        took = time.monotonic() - began
        assert len(list(workspace.glob("node_modules/*/package.json"))) == PACKAGES
        shutil.copy(workspace / lock.name, lock)
        shutil.rmtree(home / ".npm", ignore_errors=True)
        return took

    print(f"| {PACKAGES} packages | Unconfined | Bailiff | Ratio | Its first round |\n|---|---|---|---|---|")
    for command in ("install", "ci"):
        bare: list[float] = []
        confined: list[float] = []
        for number in range(rounds):
            bare.append(install(root / f"bare-{command}-{number}", [], command))
            confined.append(install(root / f"in-{command}-{number}", [bailiff, "run", "--allow-installs", "--"], command))
        outside, inside = statistics.median(bare), statistics.median(confined)
        print(f"| `npm {command}` | {outside:.2f} s | {inside:.2f} s | {inside / outside:.2f} | {confined[0]:.2f} s |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        measure(Path(folder), sys.argv[1], int(sys.argv[2]) if len(sys.argv) > 2 else 7)
