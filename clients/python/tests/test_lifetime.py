"""The server and its commands end with the host, however that goes."""

import os
import signal
import subprocess
import sys
import textwrap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from site_fixture import SiteTest, children, holdings, until

from bailiff import Bailiff, ServerClosedError

PRELUDE = """
import os, sys
from bailiff import *
bailiff = Bailiff()
"""


def is_alive(pid: int) -> bool:
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


class LifetimeTest(SiteTest):
    def host(self, script: str) -> subprocess.Popen[str]:
        argv = [sys.executable, "-X", "dev", "-W", "ignore::DeprecationWarning", "-c"]
        host = subprocess.Popen(
            [*argv, PRELUDE + textwrap.dedent(script)],
            cwd=self.workspace,
            text=True,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        self.enterContext(host)
        self.addCleanup(host.kill)
        return host

    def test_closing_ends_calls_and_jobs(self) -> None:
        with ThreadPoolExecutor() as pool, Bailiff(**self.options()) as bailiff:
            job = bailiff.start_job(run={"command": "sleep 600"}).job
            run = pool.submit(bailiff.run, ": > begun; sleep 600")
            events = bailiff.events()
            until(lambda: self.has("begun"))
        self.assertFalse(is_alive(job.pid))
        for late in run.result, bailiff.system_info, lambda: list(events):
            self.assertRaisesRegex(ServerClosedError, "was closed", late)
        bailiff.close()

    def test_a_killed_server_fails_its_calls(self) -> None:
        with Bailiff(**self.options()) as bailiff:
            run = bailiff.stream("echo begun; sleep 600")
            next(run)
            (server,) = children() - self.before[0]
            os.kill(server, signal.SIGKILL)
            self.assertRaisesRegex(ServerClosedError, "signal 9", run.result)

    def test_the_server_ends_with_its_last_reference(self) -> None:
        runner = Bailiff(**self.options()).open_runner()
        self.assertEqual(runner.run("cat colour").stdout.text, "blue\n")
        del runner
        until(lambda: holdings() == self.before)

    def test_a_host_that_does_not_close_still_exits(self) -> None:
        host = self.host("print(bailiff.start_job(run={'command': 'sleep 600'}).job.pid)")
        self.assertFalse(is_alive(int(host.communicate(timeout=60)[0])))

    def test_ctrl_c_ends_the_command_and_not_the_server(self) -> None:
        host = self.host("""
            import signal
            signal.signal(signal.SIGINT, signal.default_int_handler)
            try:
                bailiff.run("trap ': > ended; exit' TERM; : > begun; sleep 600 & wait")
            except KeyboardInterrupt:
                print(os.path.exists("ended"), bailiff.run("cat colour").stdout.text, end="")
        """)
        until(lambda: self.has("begun"))
        os.killpg(host.pid, signal.SIGINT)
        self.assertEqual(host.communicate(timeout=60)[0], "True blue\n")

    def test_a_forked_child_starts_its_own_and_leaves_the_parents_alone(self) -> None:
        host = self.host("""
            run = bailiff.stream("until [ -e go ]; do sleep 0.01; done")
            if os.fork() == 0:
                with bailiff, run:
                    for use in bailiff.system_info, run.result, run.__next__:
                        try:
                            use()
                        except ForkedError:
                            print("forked")
                sys.exit(Bailiff().run("touch go").exit_code)
            print(os.wait()[1], run.result().exit_code)
        """)
        self.assertEqual(host.communicate(timeout=60)[0], "forked\n" * 3 + "0 0\n")

    def test_a_forked_child_does_not_keep_a_killed_hosts_server(self) -> None:
        host = self.host("""
            job = bailiff.start_job(run={"command": "sleep 600"}).job
            with open("/proc/thread-self/children") as listing:
                server = listing.read()
            if os.fork() == 0:
                print(job.pid, server, flush=True)
            sys.stdin.read()
        """)
        job, server = map(int, host.stdout.readline().split())
        self.assertTrue(is_alive(job) and is_alive(server))
        host.kill()
        until(lambda: not is_alive(job) and not is_alive(server))
