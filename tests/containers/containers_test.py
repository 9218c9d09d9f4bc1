"""Bailiff in a default Docker container, in the example's pod, without the seccomp listener, and on old kernels."""

from __future__ import annotations

import ctypes
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

import yaml

BAILIFF = os.path.abspath(os.environ.get("BAILIFF", "out/bailiff"))
IMITATE = [sys.executable, "-B", os.path.abspath("tests/containers/imitate.py")]
EXAMPLE = Path("examples/ci_worker").absolute()
PROGRAM_VOLUME = f"--volume={BAILIFF}:/opt/bin/bailiff:ro"
BROKERS = {"EXEC_GUARD", "CHANGES_JUDGED"}

TRY_THE_BROKER = """import ctypes, errno, signal, subprocess
libc = ctypes.CDLL(None, use_errno=True)
print('read' if 'canary' in open('.env').read() else 'hidden')
libc.open(ctypes.c_void_p(8), 0)
print(errno.errorcode[ctypes.get_errno()])
signal.signal(signal.SIGCHLD, lambda *_: None)
action = (ctypes.c_int * 64)()
libc.sigaction(signal.SIGCHLD, None, action)
print('restarts' if action[34] & 0x10000000 else 'interrupts')  # sa_flags and SA_RESTART
try: subprocess.run(['git', 'push', '-f'])
except PermissionError: print('refused')
"""

Done = subprocess.CompletedProcess[str]


def succeeds(text: str) -> bool:
    return subprocess.run(text, shell=True, capture_output=True).returncode == 0


@unittest.skipUnless(succeeds("unshare -Urmpfn --mount-proc true"), "this machine gives no user namespaces")
@unittest.skipIf(ctypes.CDLL(None).syscall(444, None, 0, 1) < 2, "this kernel lacks Landlock 2")
@unittest.skipIf("Seccomp:\t2" in Path("/proc/self/status").read_text(), "an outer filter may hold the listener")
class MachineTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(dir=os.environ.get("TEST_TMPDIR", "/var/tmp"))
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name).resolve()
        self.workspace = self.folder("ws")
        self.env = {"PATH": "/opt/bin:/usr/local/bin:/usr/bin:/bin", "HOME": str(self.folder("home"))}
        self.assertEqual(self.call("git", "init", "-q").returncode, 0)

    def folder(self, name: str) -> Path:
        (self.scratch / name).mkdir(exist_ok=True)
        return self.scratch / name

    def start(self, *words: str) -> subprocess.Popen[str]:
        pipe = subprocess.PIPE
        return subprocess.Popen(
            words, cwd=self.workspace, env=self.env, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, text=True
        )

    def call(self, *words: str) -> Done:
        with self.start(*words) as process:
            out, err = process.communicate()
        return Done(words, process.returncode, out, err)

    def container(self) -> list[str]:
        return [*IMITATE, f"--root={tempfile.mkdtemp(dir=self.scratch)}", PROGRAM_VOLUME]

    def missing(self, doctor: Done) -> set[str]:
        return set(json.loads(doctor.stdout)["guarantees"].get("missing", []))


class Docker(MachineTest):
    def docker(self, text: str, *options: str) -> Done:
        self.env["HOME"] = "/root"
        volume = f"--volume={self.workspace}:/ws"
        return self.call(*self.container(), volume, "--workdir=/ws", *options, "--", "sh", "-c", text)

    def test_the_imitation_has_dockers_capabilities_and_no_namespaces(self) -> None:
        done = self.docker("echo $$; grep -E 'CapEff|NoNewPrivs|Seccomp:' /proc/self/status; unshare -U true")
        self.assertEqual(done.stdout, "1\nCapEff:\t00000000a80425fb\nNoNewPrivs:\t0\nSeccomp:\t2\n")
        self.assertIn("Operation not permitted", done.stderr)

    def test_doctor_names_the_level_and_dockers_options(self) -> None:
        done = self.docker("bailiff doctor")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("Sandbox level: REDUCED", done.stdout)
        self.assertIn("--security-opt seccomp=unconfined", done.stdout)
        self.assertIn("yes  EXEC_GUARD", done.stdout)

    def test_a_policy_that_needs_full_runs_nothing(self) -> None:
        done = self.docker("bailiff run --policy builtin:dev -- touch canary")
        self.assertEqual(done.returncode, 125, done.stderr)
        self.assertFalse((self.workspace / "canary").exists())

    def test_root_is_confined(self) -> None:
        (self.workspace / ".env").write_text("KEY=canary\n")
        attempts = "touch made /root/made; cat .env /root/key; grep CapEff /proc/self/status"
        done = self.docker(f"echo canary > /root/key; bailiff run -c '{attempts}'; ls /root")
        self.assertTrue((self.workspace / "made").exists(), done.stderr)
        self.assertNotIn("canary", done.stdout)
        self.assertTrue(done.stdout.endswith("CapEff:\t0000000000000000\nkey\n"), done.stdout)
        self.assertIn("the sandbox is REDUCED", done.stderr)

    def test_a_job_and_a_resident_last(self) -> None:
        done = self.docker(
            "bailiff run --resident r -c 'export A=kept' && id=$(bailiff job start -- echo job) &&"
            "bailiff job logs --follow $id && bailiff run --resident r -c 'echo $A'"
        )
        self.assertEqual(done.stdout, "job\nkept\n", done.stderr)

    def test_docker_20_has_the_guard_and_the_broker_too(self) -> None:
        (self.workspace / ".env").write_text("KEY=canary\n")
        (self.workspace / "try.py").write_text(TRY_THE_BROKER)
        refused = ["--without=process_vm_readv", "--without=process_vm_writev"]
        for user in ["--user=0"], ["--user=1000", "--cap-drop=ALL"]:
            done = self.docker("bailiff run -- python3 try.py", *refused, *user)
            self.assertEqual(done.stdout, "hidden\nEFAULT\nrestarts\nrefused\n", done.stderr)

    def test_without_the_listener_the_default_policy_runs_nothing(self) -> None:
        (self.workspace / ".env").write_text("KEY=canary\n")
        done = self.docker("bailiff run -- cat .env", "--listener-taken")
        self.assertEqual((done.returncode, done.stdout), (125, ""))
        self.assertIn("requires FILES_HIDDEN", done.stderr)
        done = self.docker("bailiff doctor", "--listener-taken")
        self.assertIn("holds the seccomp listener", done.stdout)

    def test_without_the_listener_a_policy_can_accept_what_is_left(self) -> None:
        policy = "version: 1 extends: 'builtin:everyday' sandbox { minimum: REDUCED }"
        done = self.docker(
            f'echo "{policy}" > /root/p; bailiff run --policy /root/p -- touch made /root/made; ls /root',
            "--listener-taken",
        )
        self.assertTrue((self.workspace / "made").exists(), done.stderr)
        self.assertEqual(done.stdout, "p\n")


class TakenListener(MachineTest):
    def bailiff(self, *words: str) -> Done:
        return self.call(*IMITATE, "--listener-taken", "--", BAILIFF, *words)

    def test_doctor_says_what_is_missing_and_why(self) -> None:
        free = self.missing(self.call(BAILIFF, "doctor", "--json"))
        done = self.bailiff("doctor", "--json")
        self.assertEqual(self.missing(done) - free, BROKERS)
        self.assertIn("another program holds the seccomp listener", done.stdout)

    def test_doctor_tells_a_user_of_wsl_what_to_do(self) -> None:
        for release, told in ("6.6.87.2-microsoft-standard-WSL2", True), ("6.8.0-31-generic", False):
            (self.scratch / "release").write_text(release + "\n")
            kernel = f"--volume={self.scratch}/release:/proc/sys/kernel/osrelease"
            done = self.call(
                *self.container(), kernel, "--listener-taken", "--", "env", "HOME=/root", "bailiff", "doctor"
            )
            self.assertIn("holds the seccomp listener", done.stdout, done.stderr)
            self.assertEqual("networkingMode=nat" in done.stdout, told)

    def test_a_run_keeps_its_walls_and_says_what_it_lacks(self) -> None:
        (self.workspace / ".env").write_text("KEY=canary\n")
        done = self.bailiff("run", "-c", "cat .env; touch made ../outside .envrc .git/hooks/pre-commit")
        self.assertNotIn("canary", done.stdout)
        self.assertTrue((self.workspace / "made").exists(), done.stderr)
        for name in "../outside", ".envrc", ".git/hooks/pre-commit":
            self.assertFalse((self.workspace / name).exists(), name)
        self.assertRegex(done.stderr, "no exec guard .*unprotected: .*programs that the plan does not show; new files")

    def test_a_policy_that_requires_either_guarantee_runs_nothing(self) -> None:
        for guarantee in BROKERS:
            policy = self.scratch / "policy.txtpb"
            policy.write_text(f"version: 1 default_verdict: ALLOW sandbox {{ require: {guarantee} }}")
            done = self.bailiff("run", "--policy", str(policy), "--", "touch", "canary")
            self.assertEqual(done.returncode, 125)
            self.assertIn(f"requires {guarantee}", done.stderr)
        self.assertFalse((self.workspace / "canary").exists())


class OldKernel(MachineTest):
    def test_without_scoped_signals_a_rules_grant_takes_no_neighbours(self) -> None:
        rule = f"rule {{ verdict: ALLOW program: 'ls' files {{ read: '{self.folder('out')}' }} }}"
        (self.scratch / "policy.txtpb").write_text(f"version: 1 default_verdict: ALLOW {rule}")
        script = f"""r() {{ {BAILIFF} run --policy ../policy.txtpb --resident $1 -c "$2"; echo $?; }}
            r a ls; r a 'sleep 100 &'; r a ls; r b 'ls; sleep 100 &'; r b true; {BAILIFF} resident stop --all >&2"""
        done = self.call(*IMITATE, "--without=landlock_create_ruleset", "--", "sh", "-c", script)
        self.assertEqual(done.stdout.split(), ["0", "0", "125", "0", "125"], done.stderr)
        self.assertIn("only while no other process does", done.stderr)

    def test_without_pidfds_as_in_gvisor_nothing_runs_and_doctor_says_why(self) -> None:
        for words in ["doctor"], ["run", "--", "touch", "canary"]:
            done = self.call(*IMITATE, "--without=pidfd_open", "--", BAILIFF, *words)
            self.assertEqual(done.returncode, 125)
            self.assertIn("needs Linux 5.11", done.stdout + done.stderr)
            self.assertNotIn("UNSPECIFIED", done.stdout + done.stderr)
        self.assertFalse((self.workspace / "canary").exists())


class CiWorker(MachineTest):
    """Does with the example's pod and Dockerfile what a node would, for a repository of the test's own."""

    def setUp(self) -> None:
        super().setUp()
        self.pod = yaml.safe_load((EXAMPLE / "pod.yaml").read_text())["spec"]
        self.dockerfile = (EXAMPLE / "Dockerfile").read_text()
        self.checkout = self.scratch / "work/checkout"
        # The image's /etc is this machine's, with the policy added.
        self.etc = self.folder("etc")
        for name in "passwd", "group":
            shutil.copy(f"/etc/{name}", self.etc)
        source, target = self.instruction("COPY (?=policy)").split()
        (self.scratch / target[1:]).parent.mkdir()
        shutil.copy(EXAMPLE / source, self.scratch / target[1:])

    def instruction(self, start: str) -> str:
        return str(re.findall(f"^{start} *(.*)", self.dockerfile, re.MULTILINE)[0])

    def words_of(self, container: dict[str, Any], *options: str) -> list[str]:
        security = self.pod["securityContext"] | container["securityContext"]
        self.assertEqual(security["seccompProfile"], {"type": "RuntimeDefault"})
        words = [*self.container(), *options, f"--user={security['runAsUser']}", f"--volume={self.etc}:/etc:ro"]
        words += [f"--cap-drop={name}" for name in security["capabilities"]["drop"]]
        words += ["--read-only"] * security["readOnlyRootFilesystem"]
        words += ["--no-new-privileges"] * (not security["allowPrivilegeEscalation"])
        for mount in container["volumeMounts"]:
            self.assertIn({"name": mount["name"], "emptyDir": {}}, self.pod["volumes"])
            self.folder(mount["name"]).chmod(0o777)
            words.append(f"--volume={self.scratch / mount['name']}:{mount['mountPath']}")
        command = container.get("command", json.loads(self.instruction("ENTRYPOINT"))) + container.get("args", [])
        command = [word.replace("$(REPOSITORY)", "/origin") for word in command]
        return [*words, "--", "env", self.instruction("ENV"), "TOKEN=canary", *command]

    def job_with(self, recipe: str, *options: str) -> list[str]:
        (self.workspace / "Makefile").write_text(f"test:\n\t@{recipe}\n")
        self.call("sh", "-c", "git add . && git -c user.name=a -c user.email=a@example.com commit -qm First")
        for container in self.pod["initContainers"]:
            done = self.call(*self.words_of(container, f"--volume={self.workspace}:/origin:ro"))
            self.assertEqual(done.returncode, 0, done.stderr)
        return self.words_of(self.pod["containers"][0], *options)

    def test_a_job_builds_and_passes(self) -> None:
        done = self.call(*self.job_with("git log --format=%s > $$TMPDIR/log; cp $$TMPDIR/log built; cat built"))
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "First\n", ""))
        self.assertTrue((self.checkout / "built").exists())

    def test_a_job_gets_nothing_of_the_workers(self) -> None:
        (self.folder("state") / "key").write_text("canary")
        done = self.call(*self.job_with("env; cat /state/key /proc/1/environ; touch /work/x /state/x; git push -f"))
        self.assertEqual(done.returncode, 2)
        self.assertIn("PATH=", done.stdout)
        self.assertNotIn("canary", done.stdout)
        self.assertIn("git push", done.stderr.partition("bailiff:")[2])
        self.assertEqual(list(self.scratch.glob("*/x")), [])

    def test_deleting_the_pod_ends_the_job(self) -> None:
        with self.start(*self.job_with("echo started; sleep 100")) as job:
            assert job.stdout
            self.assertEqual(job.stdout.readline(), "started\n")
            job.terminate()
            self.assertEqual(job.wait(60), 130)

    def test_a_node_without_the_listener_runs_nothing(self) -> None:
        done = self.call(*self.job_with("touch built", "--listener-taken"))
        self.assertEqual(done.returncode, 125, done.stderr)
        self.assertFalse((self.checkout / "built").exists())


if __name__ == "__main__":
    unittest.main()
