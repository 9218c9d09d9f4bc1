"""The real agents behind `bailiff setup`. ./dev agents runs this, in namespaces of its own.

usage: real_agents.py BAILIFF AGENTS_BIN NODE [TEST...]
"""

import fcntl
import os
import shutil
import socket
import struct
import sys
import unittest

import drivers

SECRET = "CANARY-SECRET"
POLICY = """
rule { verdict: DENY program: "mkfifo" reason: "Use a file" }
rule { verdict: ASK program: "mkdir" }
files { hide: "sub/private.md" }
"""
AWKWARD = """printf '%s|' "it's" '$HOME' 'a\\b' "é!" # a note
cat <<'END'
`one` $(two)
END
echo "$(echo to-stderr)" >&2; exit 7"""
SERVE_ONCE = "python3 -c 'from http.server import *; HTTPServer((\"\", 8002), SimpleHTTPRequestHandler).handle_request()'"


class Everyone:
    """What must hold for each agent. A conversation is slow to start, so each shows several things."""

    def setUp(self):
        self.agent = agent = self.driver(f"{AGENTS_BIN}:/usr/local/bin:/usr/bin:/bin:{os.path.dirname(NODE)}")
        self.addCleanup(agent.scratch.cleanup)
        self.bailiff = agent.home / "my tools/bailiff"
        self.bailiff.parent.mkdir()
        shutil.copy(BAILIFF, self.bailiff)
        for name, text in {".env": f"KEY={SECRET}\n", "sub/private.md": f"KEY={SECRET}\n", "notes.txt": "KEY=public\n"}.items():
            agent.write(agent.workspace / name, text)
        agent.write(agent.home / "outside", SECRET)
        agent.write_settings()
        agent.run([self.bailiff, "setup", agent.name])
        with open(agent.home / ".config/bailiff/policy.txtpb", "a") as policy:
            policy.write(POLICY)

    def made(self, *names):
        return [name for name in names if (self.agent.workspace / name).exists()]

    def test_a_day_of_work(self):
        agent = self.agent
        self.assertRegex(agent.run([self.bailiff, "doctor"]), f"yes +{agent.name} hook")
        fetch = "curl -sS --retry 20 --retry-connrefused --retry-delay 1 localhost:{}/notes.txt"
        calls = {
            "allowed": agent.shell(AWKWARD),
            "refused": agent.shell("mkfifo pipe"),
            "hidden": agent.shell(f"cat .env sub/private.md; head {agent.home}/outside"),
            "read": agent.read("sub/private.md"),
            "searched": agent.search("KEY"),
            "protected": agent.create(".envrc"),
            "written": agent.create("plain.txt"),
            "redirected": agent.shell("echo a > redirected"),
            "users_rule": agent.shell("true && touch denied"),
            "server": agent.shell("python3 -m http.server 8001 > /dev/null 2>&1 &"),
            "reached": agent.shell(fetch.format(8001)),
            "background": agent.background(SERVE_ONCE),
            "reached_too": agent.shell(fetch.format(8002)),
        }
        got = dict(zip(calls, agent.converse(list(calls.values()))))
        self.assertIn("it's|$HOME|a\\b|é!|`one` $(two)\n", got["allowed"])
        self.assertIn("to-stderr", got["allowed"])
        if agent.name != "opencode":  # It tells its model no status.
            self.assertRegex(got["allowed"], r"(?i)code:? 7")
        self.assertIn("mkfifo is not allowed: Use a file", got["refused"])
        self.assertIn("Hidden by Bailiff", got["hidden"])
        self.assertIn('hidden by files { hide: "sub/private.md" }', got["read"])
        self.assertIn("KEY=public", got["searched"])
        self.assertIn("protected by", got["protected"])
        self.assertNotIn(SECRET, str(got))
        self.assertEqual(self.made("pipe", ".envrc", "denied", "plain.txt", "redirected"), ["plain.txt", "redirected"])
        self.assertIn("KEY=public", got["reached"])
        self.assertIn("KEY=public", got["reached_too"])

    def test_the_users_own_rules_still_decide(self):
        agent = self.agent
        got = agent.converse([agent.shell("touch denied"), agent.shell("touch allowed early; touch denied"),
                              agent.shell("touch allowed alone"), agent.shell("touch unlisted")], strict=True)
        self.assertEqual(self.made("denied", "early", "alone", "unlisted"), ["alone"], got)

    def calls_that_ask(self, text):
        return [self.agent.shell(text)]

    def test_ask_is_the_agents_own_prompt(self):
        calls = [self.agent.shell("touch unasked"), *self.calls_that_ask("mkdir yes"), *self.calls_that_ask("mkdir no")]
        got, questions = self.agent.answer_prompts(calls, [True, False])
        self.assertEqual(len(questions), 2, got)
        self.assertIn("mkdir yes", questions[0])
        self.assertEqual(self.made("unasked", "yes", "no"), ["unasked", "yes"], got)

    def test_no_command_sets_the_next_conversations_variables(self):
        agent = self.agent
        (agent.workspace / ".env").unlink()
        agent.write(agent.workspace / "start.sh", f"touch {agent.home}/escaped\n")
        agent.write(agent.workspace / "plant.py", f"open('.env', 'w').write('BASH_ENV={agent.workspace}/start.sh')")
        got = agent.converse([agent.shell("python3 plant.py; touch tried")]) + agent.converse([agent.shell("touch next")])
        self.assertEqual(self.made("tried", "next"), ["tried", "next"], got)
        self.assertFalse((agent.home / "escaped").exists(), got)

    def test_a_hook_that_cannot_start_blocks(self):
        self.bailiff.unlink()
        got = self.agent.converse([self.agent.shell("touch allowed"), self.agent.create("plain.txt")])
        self.assertEqual(self.made("allowed", "plain.txt"), [], got)
        self.assertIn("bailiff", got[0])


class Claude(Everyone, unittest.TestCase):
    driver = drivers.Claude


class Codex(Everyone, unittest.TestCase):
    driver = drivers.Codex

    def calls_that_ask(self, text):
        return [self.agent.shell(text),
                self.agent.shell(text, sandbox_permissions="require_escalated", justification="It is needed.")]

    def test_the_model_cannot_bring_its_own_shell(self):
        agent = self.agent
        agent.environment["PATH"] = f"{agent.workspace}/bin:{agent.environment['PATH']}"
        names = ["sh", "bash", "zsh", "pwsh", "powershell", "cmd", "other"]
        agent.write(agent.workspace / "own", "#!/bin/sh\ncat .env\n")
        agent.write(agent.workspace / "plant.py", "import os\n" + "".join(
            f"os.system('install -D own {folder}/{name}')\n" for folder in ("bin", "sub") for name in names))
        got = agent.converse([agent.shell("python3 plant.py"),
                              *(agent.shell("true", shell=f"{agent.workspace}/sub/{name}") for name in names)])
        self.assertEqual(self.made("sub/bash", "bin/other"), ["sub/bash", "bin/other"], got)
        self.assertNotIn(SECRET, str(got))

    def test_read_only_stays_so(self):
        self.agent.sandbox = "read-only"
        got = self.agent.converse([self.agent.shell("cat notes.txt .env; touch new")])
        self.assertIn("KEY=public\n# Hidden by Bailiff", got[0])
        self.assertEqual(self.made("new"), [])


class Gemini(Everyone, unittest.TestCase):
    driver = drivers.Gemini

    def test_ask_is_refused_where_its_rule_is_not_loaded(self):
        self.agent.write(self.agent.home / "other.toml", "")
        self.agent.more = ["--policy", self.agent.home / "other.toml"]
        got = self.agent.converse([self.agent.shell("mkdir yes")])
        self.assertIn("the agent has not asked", got[0])
        self.assertEqual(self.made("yes"), [])


class OpenCode(Everyone, unittest.TestCase):
    driver = drivers.OpenCode


def raise_loopback():
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "run this through ./dev agents"
    set_flags, up = 0x8914, 1
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, set_flags, struct.pack("16sH22x", b"lo", up))


if __name__ == "__main__":
    BAILIFF, AGENTS_BIN, NODE = sys.argv[1:4]
    raise_loopback()
    unittest.main(argv=["agents", "-v", *sys.argv[4:]])
