#!/usr/bin/env python3
"""Runs the commands in the README and the tutorials, and checks every page's links.

CONTRIBUTING.md says how to write a page that this can run.
"""
import argparse
import dataclasses
import os
import re
import signal
import subprocess
import sys
import tempfile
import textwrap
import time
import urllib.parse
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
RUNNABLE = [page for page in [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
            if "```console" in page.read_text()]
HANG_SECONDS = 120

FENCE = re.compile(r"^( *)```(\S*)\n(.*?)^\1```$", re.M | re.S)
DIRECTIVE = re.compile(r"^ *<!-- (file|not run|run): (.*?) -->$", re.M)
PIECE = re.compile(f"{FENCE.pattern}|{DIRECTIVE.pattern}", re.M | re.S)

# A page that fails half way must not leave its jobs running.
PROLOGUE = """
stop_jobs() {
  bailiff job list --json | grep -o '"id":"[0-9a-f]*"' | cut -d '"' -f 4 | xargs -r -n 1 bailiff job stop
}
trap 'stop_jobs > /dev/null 2>&1' EXIT
last_status=0
"""


@dataclasses.dataclass
class Step:
    line: int
    script: str
    expected: list[str] | None = None  # None if the output is not compared.
    may_fail: bool = False


def console_steps(first_line: int, text: str) -> list[Step]:
    steps: list[Step] = []
    for line, content in enumerate(text.splitlines(), first_line):
        if content.startswith("$ "):
            if steps and content == "$ echo $?":
                steps[-1].may_fail = True
            steps.append(Step(line, content[2:], []))
        elif not steps:
            raise ValueError(f"{line}: a console block starts with a command")
        elif content.startswith("> ") and not steps[-1].expected:
            steps[-1].script += "\n" + content[2:]
        else:
            steps[-1].expected.append(content)
    return steps


def steps_of(page: str) -> list[Step]:
    steps: list[Step] = []
    directive = argument = None
    for piece in PIECE.finditer(page):
        line = page.count("\n", 0, piece.start()) + 1
        if piece[4] == "run":
            steps.append(Step(line, f"set -e\n{piece[5]}\nset +e"))
            continue
        if piece[4]:
            directive, argument = piece[4], piece[5]
            continue
        language, text = piece[2], textwrap.dedent(piece[3])
        if directive == "file":
            write = f"cat > '{argument}' <<'END_OF_BLOCK'\n{text}END_OF_BLOCK"
            steps.append(Step(line, f"mkdir -p \"$(dirname '{argument}')\" && {write}"))
        elif directive == "not run":
            pass
        elif language == "sh":
            steps.append(Step(line, f"set -e\n{text}set +e"))
        elif language == "console":
            steps += console_steps(line + 1, text)
        elif not language and re.search(r"^\$ ", text, re.M):
            raise ValueError(f"{line}: mark this block as console, or as not run")
        directive = None
    return steps


def matches(expected: list[str], output: str) -> bool:
    def pattern(line: str) -> str:
        if line.strip() == "...":
            return r"(?:.*\n)*?"
        return ".*".join(map(re.escape, line.rstrip().split("..."))) + r" *\n"

    ended = output if output.endswith("\n") or not output else output + "\n"
    return re.fullmatch("".join(map(pattern, expected)) + r"\n*", ended) is not None


def run_session(steps: list[Step], bailiff: Path, root: Path) -> None:
    for folder in ("bin", "home", "records", "work"):
        (root / folder).mkdir()
    (root / "bin/bailiff").symlink_to(bailiff)
    (root / "home/.gitconfig").write_text(
        "[user]\nname = Reader\nemail = reader@example.com\n[init]\ndefaultBranch = main\n")
    (root / "session.sh").write_text(PROLOGUE + "".join(
        f"(exit $last_status)\n{{ {step.script}\n}} >> '{root}/records/{i}' 2>&1\n"
        f"last_status=$?\necho $last_status > '{root}/records/{i}.status'\n"
        for i, step in enumerate(steps)))
    environment = {"PATH": f"{root}/bin:/usr/local/bin:/usr/bin:/bin", "HOME": f"{root}/home",
                   "LANG": "C.UTF-8", "BAILIFF_SOURCE": str(SOURCE),
                   "npm_config_update_notifier": "false", "npm_config_offline": "true"}
    if "BAILIFF_CGROUP" in os.environ:
        environment["BAILIFF_CGROUP"] = os.environ["BAILIFF_CGROUP"]
    with subprocess.Popen(["bash", root / "session.sh"], cwd=root / "work", env=environment,
                          stdin=subprocess.DEVNULL, start_new_session=True) as session:
        try:
            session.wait(HANG_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(session.pid, signal.SIGTERM)


def run_page(page: Path, bailiff: Path) -> list[str]:
    try:
        steps = steps_of(page.read_text())
    except (OSError, ValueError) as error:
        return [f"{page}:{error}"]
    if not steps:
        return [f"{page}: it has no command to run"]
    # Not /tmp: a sandbox has one of its own.
    with tempfile.TemporaryDirectory(prefix="bailiff-manual-", dir="/var/tmp") as name:
        run_session(steps, bailiff, Path(name))
        for i, step in enumerate(steps):
            record = Path(name, "records", str(i))
            output = record.read_text(errors="replace") if record.exists() else ""
            if not record.with_suffix(".status").exists():
                fault = "it failed, or never ended"
            elif (status := int(record.with_suffix(".status").read_text())) and not step.may_fail:
                fault = f"it exited with {status}"
            elif step.expected is not None and not matches(step.expected, output):
                fault = "it printed something else"
            else:
                continue
            return [f"{page}:{step.line}: {fault}\n$ {step.script}\n{output}"]
    return []


def prose_of(page: Path) -> str:
    """The text, with each block's lines left empty."""
    return FENCE.sub(lambda block: "\n" * block[0].count("\n"), page.read_text())


def anchors_of(page: Path) -> set[str]:
    anchors: set[str] = set()
    for heading in re.findall(r"^#+ (.*)$", prose_of(page), re.M):
        stem = re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")
        anchors.add(next(name for i in range(len(anchors) + 1)
                         if (name := f"{stem}-{i}" if i else stem) not in anchors))
    return anchors


def broken_links(page: Path) -> list[str]:
    faults = []
    for line, text in enumerate(prose_of(page).splitlines(), 1):
        for link in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", text)):
            parts = urllib.parse.urlsplit(link)
            if parts.scheme:
                continue
            target = page.parent / urllib.parse.unquote(parts.path) if parts.path else page
            if not target.exists():
                faults.append(f"{page}:{line}: there is no {parts.path}")
            elif parts.fragment and target.suffix == ".md" and parts.fragment not in anchors_of(target):
                faults.append(f"{page}:{line}: there is no heading for {link}")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bailiff", type=Path, required=True, help="the program to run")
    parser.add_argument("pages", type=Path, nargs="*", help="only these pages")
    options = parser.parse_args()
    linked = options.pages or [SOURCE / name for name in subprocess.check_output(
        ["git", "ls-files", "--cached", "--others", "--exclude-standard", "*.md"],
        cwd=SOURCE, text=True).splitlines()]
    faults = [fault for page in linked if page.exists() for fault in broken_links(page)]
    for page in options.pages or RUNNABLE:
        began = time.monotonic()
        found = run_page(page, options.bailiff.resolve())
        print(f"{'FAIL' if found else 'ok  '}  {page.name} ({time.monotonic() - began:.1f} s)")
        faults += found
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
