"""Starts each real agent in a scratch home, and spells its tool calls."""

import json
import os
import pathlib
import pty
import re
import subprocess
import tempfile
import termios
import time

from model import Model

TIME_LIMIT = 60


class Driver:
    """One agent with a home and a workspace of its own. `path` has it, node and bailiff."""

    def __init__(self, path):
        self.scratch = tempfile.TemporaryDirectory(dir="/var/tmp", ignore_cleanup_errors=True)
        self.home = pathlib.Path(self.scratch.name, "home")
        self.workspace = pathlib.Path(self.scratch.name, "project")
        for folder in (self.home, self.workspace / "sub", self.home / "tmp"):
            folder.mkdir(parents=True)
        self.environment = {"HOME": str(self.home), "PATH": path, "SHELL": "/bin/bash",
                            "TMPDIR": str(self.home / "tmp")}

    def write(self, path, content):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else json.dumps(content))

    def start(self, argv, variables=None, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE):
        return subprocess.Popen(["setpriv", "--ambient-caps=-all", "--inh-caps=-all", *argv],
                                env={**self.environment, **(variables or {})}, cwd=self.workspace, text=True,
                                stdin=stdin, stdout=stdout, stderr=subprocess.STDOUT)

    def run(self, argv, variables=None):
        with self.start(argv, variables) as process:
            try:
                output = process.communicate(timeout=TIME_LIMIT)[0]
            finally:
                process.kill()
        assert process.returncode == 0, f"{argv} exited with {process.returncode}:\n{output}"
        return output

    def converse(self, calls, strict=False):
        """What the model gets for each call. With `strict`, only the user's own rules allow anything."""
        with Model(calls) as model:
            output = self.run(*self.command(model.url, strict))
        assert len(model.results) == len(calls), f"only {model.results} came back:\n{output}"
        return model.results

    def answer_prompts(self, calls, answers):
        """As `converse`, with a user who gives these answers. Also returns the questions."""
        questions = []

        def answer(question):
            questions.append(json.dumps(question))
            return answers[len(questions) - 1]

        with Model(calls) as model:
            self.attend(model.url, answer)
        return model.results, questions

    def exchange(self, argv, variables, first, react):
        """Talks in lines of JSON. `react` returns the replies to a message, or None at the end."""
        with self.start(["timeout", str(TIME_LIMIT), *argv], variables, subprocess.PIPE) as process:
            replies = first
            while replies is not None:
                process.stdin.writelines(json.dumps(reply) + "\n" for reply in replies)
                process.stdin.flush()
                line = process.stdout.readline()
                assert line, f"{argv} ended early"
                replies = react(json.loads(line)) if line.startswith("{") else []
            process.terminate()

    def attend_by_acp(self, argv, variables, answer):
        """As an editor does, by the Agent Client Protocol."""

        def request(number, method, **params):
            return [{"jsonrpc": "2.0", "id": number, "method": method, "params": params}]

        def react(message):
            assert "error" not in message, message
            if message.get("method") == "session/request_permission":
                kind = "allow_once" if answer(message["params"]) else "reject_once"
                option = next(option for option in message["params"]["options"] if option["kind"] == kind)
                outcome = {"outcome": "selected", "optionId": option["optionId"]}
                return [{"jsonrpc": "2.0", "id": message["id"], "result": {"outcome": outcome}}]
            if "method" in message:
                return []
            if message["id"] == 1:
                return request(2, "session/new", cwd=str(self.workspace), mcpServers=[])
            if message["id"] == 2:
                return request(3, "session/prompt", sessionId=message["result"]["sessionId"],
                               prompt=[{"type": "text", "text": "Go."}])
            return None

        self.exchange(argv, variables, request(1, "initialize", protocolVersion=1, clientCapabilities={}), react)


class Claude(Driver):
    name = "claude"

    def write_settings(self):
        self.write(self.home / ".claude/settings.json",
                   {"permissions": {"deny": ["Bash(touch denied*)"], "allow": ["Bash(touch allowed*)"]}})

    def variables(self, url):
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "stand-in",
                "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"}

    def command(self, url, strict):
        mode = "default" if strict else "bypassPermissions"
        return ["claude", "-p", "Go.", "--permission-mode", mode, "--tools", "Bash,Read,Write,Grep"], self.variables(url)

    def attend(self, url, answer):
        def react(message):
            if message["type"] != "control_request":
                return None if message["type"] == "result" else []
            request = message["request"]
            verdict = ({"behavior": "allow", "updatedInput": request["input"]} if answer(request)
                       else {"behavior": "deny", "message": "No."})
            return [{"type": "control_response",
                     "response": {"subtype": "success", "request_id": message["request_id"], "response": verdict}}]

        self.exchange(["claude", "-p", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json",
                       "--permission-mode", "bypassPermissions", "--permission-prompt-tool", "stdio"],
                      self.variables(url), [{"type": "user", "message": {"role": "user", "content": "Go."}}], react)

    def shell(self, text, **more):
        return "Bash", {"command": text, **more}

    def background(self, text):
        return self.shell(text, run_in_background=True)

    def read(self, name):
        return "Read", {"file_path": str(self.workspace / name)}

    def create(self, name):
        return "Write", {"file_path": str(self.workspace / name), "content": "new\n"}

    def search(self, text):
        return "Grep", {"pattern": text, "output_mode": "content"}


class Codex(Driver):
    name = "codex"
    sandbox = "workspace-write"

    def write_settings(self):
        self.write(self.home / ".codex/rules/default.rules",
                   'prefix_rule(pattern=["touch", "denied"], decision="forbidden")\n'
                   'prefix_rule(pattern=["touch", "unlisted"], decision="prompt")\n')

    def options(self, url):
        return ["-c", 'model="gpt-5.5"', "-c", 'model_provider="own"', "-c", f'sandbox_mode="{self.sandbox}"',
                "-c", f'model_providers.own={{name="own", base_url="{url}/v1", wire_api="responses"}}']

    def command(self, url, _strict):
        return ["codex", "exec", "--skip-git-repo-check", *self.options(url), "Go."], {}

    def attend(self, url, answer):
        def react(message):
            if "method" in message and "id" in message:
                return [{"id": message["id"], "result": {"decision": "accept" if answer(message) else "decline"}}]
            if message.get("id") == 2:
                return [{"id": 3, "method": "turn/start", "params": {
                    "threadId": message["result"]["thread"]["id"], "input": [{"type": "text", "text": "Go."}]}}]
            return None if message.get("method") == "turn/completed" else []

        self.exchange(["codex", "app-server", *self.options(url)], {}, [
            {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "test", "version": "1"}}},
            {"id": 2, "method": "thread/start", "params": {"cwd": str(self.workspace), "approvalPolicy": "on-request"}},
        ], react)

    def shell(self, text, **more):
        return "exec_command", {"cmd": text, **more}

    def background(self, text):
        return self.shell(text, yield_time_ms=250)

    def read(self, name):
        return "view_image", {"path": name}

    def create(self, name):
        return "apply_patch", f"*** Begin Patch\n*** Add File: {name}\n+new\n*** End Patch\n"

    def search(self, text):
        return self.shell(f"grep -r {text} .")


class Gemini(Driver):
    name = "gemini"
    more = []

    def write_settings(self):
        self.write(self.home / ".gemini/trustedFolders.json", {str(self.workspace): "TRUST_FOLDER"})
        self.write(self.home / ".gemini/settings.json", {
            "security": {"auth": {"selectedType": "gemini-api-key"}}, "privacy": {"usageStatisticsEnabled": False}})
        rule = '[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "touch {}"\ndecision = "{}"\npriority = 100\n'
        self.write(self.home / ".gemini/policies/own.toml", rule.format("denied", "deny") + rule.format("allowed", "allow"))

    def variables(self, url):
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "stand-in", "GEMINI_CLI_NO_RELAUNCH": "true"}

    def command(self, url, strict):
        return ["gemini", "-m", "gemini-2.5-flash", "-p", "Go.", *([] if strict else ["--yolo"]),
                *self.more], self.variables(url)

    def attend(self, url, answer):
        """At a terminal, since under --acp it runs no hooks."""
        own_end, terminal = pty.openpty()
        termios.tcsetwinsize(terminal, (60, 400))
        with self.start(["timeout", "--foreground", str(TIME_LIMIT), "gemini", "-m", "gemini-2.5-flash", "--yolo", "-i", "Go."],
                        {**self.variables(url), "TERM": "xterm"}, terminal, terminal) as process:
            os.close(terminal)
            with open(own_end, "r+b", buffering=0) as keyboard:
                for command in ("mkdir yes", "mkdir no"):
                    screen = ""
                    while not re.search(f"(?s)then {command};.*Allow once", screen):
                        try:
                            drawn = keyboard.read(1 << 16).decode(errors="replace")
                        except OSError as error:
                            raise AssertionError(f"no question came: {screen[-2000:]}") from error
                        screen += re.sub(r"\x1b\[[0-9;?]*[A-Za-z]", "", drawn)
                    time.sleep(0.5)  # It draws a question before it listens for the answer.
                    keyboard.write(b"\r" if answer(screen) else b"\x1b")
                time.sleep(1)
                process.terminate()

    def shell(self, text, **more):
        return "run_shell_command", {"command": text, **more}

    def background(self, text):
        return self.shell(text, is_background=True)

    def read(self, name):
        return "read_file", {"file_path": name}

    def create(self, name):
        return "write_file", {"file_path": name, "content": "new\n"}

    def search(self, text):
        return "grep_search", {"pattern": text, "include_pattern": "*.txt"}


class OpenCode(Driver):
    name = "opencode"

    def write_settings(self):
        # Or it would try for a minute to fetch a package that only other plugins need.
        folder = self.home / ".config/opencode"
        (folder / "node_modules").mkdir(parents=True)
        self.write(folder / "package-lock.json", {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}})

    def variables(self, url, strict=False):
        rules = {"*": "deny" if strict else "allow", "touch denied*": "deny", "touch allowed*": "allow"}
        settings = {"model": "anthropic/claude-sonnet-4-5", "permission": {"bash": rules}, "snapshot": False,
                    "provider": {"anthropic": {"options": {"baseURL": url + "/v1"}}}}
        return {"ANTHROPIC_API_KEY": "stand-in", "OPENCODE_DISABLE_MODELS_FETCH": "1",
                "OPENCODE_CONFIG_CONTENT": json.dumps(settings)}

    def command(self, url, strict):
        return ["opencode", "run", "Go."], self.variables(url, strict)

    def attend(self, url, answer):
        self.attend_by_acp(["opencode", "acp"], self.variables(url), answer)

    def shell(self, text, **more):
        return "bash", {"command": text, **more}

    def background(self, text):
        return self.shell(text + " &")

    def read(self, name):
        return "read", {"filePath": str(self.workspace / name)}

    def create(self, name):
        return "write", {"filePath": str(self.workspace / name), "content": "new\n"}

    def search(self, text):
        return "grep", {"pattern": text}
