import inspect
import json
import pickle
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from site_fixture import SiteTest, until

from bailiff import (
    Approval,
    Bailiff,
    CallCancelledError,
    CallFailedError,
    Cancellation,
    NotFoundError,
    PermissionDeniedError,
    ProgramNotFoundError,
    StartError,
    messages,
)


class BlockingTest(SiteTest):
    def start(self, more_policy: str = "", **options: object) -> Bailiff:
        return self.enterContext(Bailiff(**self.options(more_policy), **options))

    def test_a_command_is_confined_and_a_refusal_is_a_result(self) -> None:
        bailiff = self.start()
        result = bailiff.run(["cat", Path("colour"), "../outside"])
        self.assertEqual((result.outcome, result.exit_code), ("EXITED", 1))
        self.assertEqual(result.stdout.text, "blue\n")
        refused = bailiff.run("rm colour")
        self.assertEqual((refused.outcome, refused.exit_code), ("REFUSED", None))
        self.assertEqual(refused.stdout.text, "")

    def test_every_method_of_the_server_is_there(self) -> None:
        bailiff = self.start()
        by_hand = {"Initialize", "Cancel", "CloseRunner", "Subscribe", "Unsubscribe"}
        ours = {name.replace("_", "") for name, _ in inspect.getmembers(Bailiff)}
        theirs = {name.lower() for name in set(bailiff.system_info().methods) - by_hand}
        self.assertIn("startjob", theirs)
        self.assertEqual(theirs - ours, set())

    def test_values_have_their_natural_types(self) -> None:
        bailiff = self.start()
        result = bailiff.run("cat", stdin_bytes=b"\0\xff\n", limits={"timeout_ms": 1.5e4})
        self.assertEqual((result.stdout.data, result.stdout.total_bytes), (b"\0\xff\n", 3))
        self.assertEqual((result.violations, result.plan.limits.timeout_ms), ([], 15000))
        self.assertEqual(pickle.loads(pickle.dumps(result)), result)
        limits = messages.Limits(timeout_ms=9000)
        result = bailiff.run('cat; echo "$A"', stdin_bytes="é", set_env={"A": "😀"}, limits=limits)
        self.assertEqual((result.stdout.text, result.plan.limits.timeout_ms), ("é😀\n", 9000))
        self.assertEqual(repr(limits), "Limits(timeout_ms=9000)")

    def test_a_faulty_call_raises_and_the_server_goes_on(self) -> None:
        bailiff = self.start()
        for request, error, message in [
            ({"comand": "cat"}, TypeError, "no field 'comand'; did you mean 'command'"),
            ({"argv": ["cat", 1]}, TypeError, r"argv\[1\] must be str, not int"),
            ({"limits": 5}, TypeError, "limits must be a Limits or a dict"),
            ({"limits": {"timeout_ms": float("nan")}}, CallFailedError, "out of range"),
            ({"limits": {"timeout_ms": -1}}, CallFailedError, "timeoutMs"),
            ({"command": "echo \ud800"}, CallFailedError, "surrogate"),
            ({"command": "x" * (17 << 20)}, CallFailedError, "over 16 MiB"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                bailiff.run(**request)
        with self.assertRaises(NotFoundError) as raised:
            bailiff.get_job(job_id="none")
        self.assertEqual(pickle.loads(pickle.dumps(raised.exception)).status, "NOT_FOUND")
        with self.assertRaises(PermissionDeniedError):
            bailiff.read_file(path="../outside")
        self.assertEqual(bailiff.check(command="cat colour").verdict, "ALLOW")

    def test_a_policy_is_a_file_a_dict_or_a_message(self) -> None:
        as_json = {
            "$schema": "policy.schema.json",
            "version": 1,
            "defaultVerdict": "DENY",
            "rule": {"verdict": "ALLOW", "program": "printenv"},
            "env": {"pass": ["COLOUR"]},
        }
        file = self.folder / "policy.json"
        file.write_text(json.dumps(as_json))
        message = messages.Policy(
            rule=[messages.Rule(verdict="ALLOW", program=["printenv"])],
            env=messages.EnvironmentPolicy(pass_=["COLOUR"]),
        )
        env = {"COLOUR": "red", "PATH": "/usr/bin", "XDG_STATE_HOME": f"{self.folder}/state"}
        for policy in file, as_json, message:
            with Bailiff(workspace=self.workspace, policy=policy, env=env) as bailiff:
                self.assertEqual(bailiff.run("printenv COLOUR").stdout.text, "red\n")
                self.assertEqual(bailiff.run("cat colour").outcome, "REFUSED")

    def test_texts_that_differ_do_not_share_jobs(self) -> None:
        (self.folder / "base").write_text("version: 1")
        extends = f'extends: "{self.folder}/base"'
        texts = [extends, extends, f"{extends} default_verdict: ALLOW"]
        first, same, other = (self.start(text).system_info().owner_key for text in texts)
        self.assertEqual(first, same)
        self.assertNotEqual(first, other)

    def test_a_ceiling_bounds_a_policy_that_is_text(self) -> None:
        bailiff = self.start("default_verdict: ALLOW", ceiling="builtin:read-only")
        self.assertEqual(bailiff.run("rm colour").outcome, "REFUSED")

    def test_each_failure_to_start_has_its_type(self) -> None:
        for options, error, message in [
            ({"policy": "/no/such/policy"}, StartError, "no/such/policy"),
            ({"policy_text": "version: 1\nrul {}"}, StartError, "policy:2:"),
            ({"policy_text": ""}, StartError, "version"),
            ({"policy": "version: 1"}, TypeError, "policy_text"),
            ({"policy": "a", "policy_text": "b"}, TypeError, "not both"),
            ({"policy": {"rules": []}}, TypeError, "did you mean 'rule'"),
            ({"polcy": "strict"}, TypeError, "did you mean 'policy'"),
            ({"ceiling": {}}, TypeError, "ceiling cannot be dict"),
            ({"approve": lambda request: True}, TypeError, "a request and a context"),
            ({"program": "/no/such/program"}, ProgramNotFoundError, "no/such/program"),
        ]:
            with self.subTest(message), self.assertRaisesRegex(error, message):
                Bailiff(workspace=self.workspace, **options)

    def test_a_cancelled_run_keeps_its_output(self) -> None:
        bailiff, cancel = self.start(), Cancellation()
        with ThreadPoolExecutor() as pool:
            run = pool.submit(bailiff.run, "echo so far; : > begun; sleep 600", cancel=cancel)
            until(lambda: self.has("begun"))
            cancel.cancel()
        self.assertEqual(
            (run.result().outcome, run.result().stdout.text), ("CANCELLED", "so far\n")
        )
        self.assertEqual(bailiff.run(": > late", cancel=cancel).outcome, "CANCELLED")
        with self.assertRaises(CallCancelledError):
            bailiff.write_file(path="late", cancel=cancel)
        self.assertFalse(self.has("late"))

    def test_output_comes_live_and_closing_ends_the_run(self) -> None:
        with self.start().stream("echo first >&2; sleep 600") as run:
            chunk = next(run)
        self.assertEqual((chunk.stream, chunk.text), ("STDERR", "first\n"))
        self.assertEqual((run.result().outcome, run.result().stderr.text), ("CANCELLED", "first\n"))

    def test_dropping_a_live_run_ends_it(self) -> None:
        bailiff = self.start(max_runs=1)
        for _ in bailiff.stream("echo first; sleep 600"):
            break
        self.assertEqual(bailiff.run("cat colour").exit_code, 0)

    def test_a_reader_who_is_behind_holds_the_command_back(self) -> None:
        bailiff = self.start("limits { listener_timeout_ms: 100 }")
        run = bailiff.stream("head -c 100000000 /dev/zero; : > done")
        next(run)
        time.sleep(1.5)
        self.assertEqual(run.result().outcome, "LISTENER_FAILED")
        self.assertFalse(self.has("done"))

    def test_a_reader_who_is_behind_can_make_calls(self) -> None:
        bailiff = self.start()
        run = bailiff.stream("head -c 12000000 /dev/zero; : > done")
        first = next(run)
        bailiff.run("until [ -e done ]; do sleep 0.01; done")
        self.assertEqual(sum(len(chunk.data) for chunk in [first, *run]), 12e6)

    def test_only_a_yes_approves_and_it_can_be_remembered(self) -> None:
        answers = [False, "yes", Approval("yes"), Approval(True, remember=True)]

        def approve(request, _):
            self.assertEqual(request.plan.steps[0].text, "touch made")
            self.assertEqual(bailiff.read_file(path="colour").text, "blue\n")
            return answers.pop(0)

        bailiff = self.start(approve=approve)
        for _ in range(3):
            self.assertEqual(bailiff.run("touch made").reason, "APPROVAL_DECLINED")
        self.assertFalse(self.has("made"))
        for _ in range(2):
            self.assertEqual(bailiff.run("touch made").exit_code, 0)
        with self.assertLogs("bailiff", "ERROR"):
            self.assertEqual(bailiff.run("touch other").reason, "APPROVAL_DECLINED")

    def test_a_question_is_withdrawn_with_its_run(self) -> None:
        cancel, withdrawn = Cancellation(), threading.Event()

        def approve(_, context):
            cancel.cancel()
            context.withdrawn.wait()
            withdrawn.set()
            return True

        result = self.start(approve=approve).run("touch made", cancel=cancel)
        self.assertEqual(result.outcome, "CANCELLED")
        until(withdrawn.is_set)
        self.assertFalse(self.has("made"))

    def test_a_callback_supplies_a_credential_or_nothing_is_sent(self) -> None:
        options, command, heard = self.guarded_server()
        answer = None

        def credential(request, _):
            self.assertEqual(request.variable, "API_TOKEN")
            self.assertIn(request.host, command)
            return answer

        with Bailiff(**options) as bailiff:
            self.assertEqual(bailiff.run(command).exit_code, 22)
        with Bailiff(**options, credential=credential) as bailiff:
            self.assertEqual(bailiff.run(command).exit_code, 22)
            answer = 12345678
            with self.assertLogs("bailiff", "ERROR"):
                self.assertEqual(bailiff.run(command).exit_code, 22)
            answer = "canary-secret"
            self.assertEqual(bailiff.run(command).exit_code, 0)
        self.assertEqual(heard, ["Bearer canary-secret"])

    def test_a_jobs_events_are_iterated_to_its_end(self) -> None:
        bailiff = self.start()
        job = bailiff.start_job(run={"argv": ["cat"]}, open_input=True).job
        bailiff.write_input(job_id=job.id, data="typed", close=True)
        seen = [(e.kind, e.data) for e in bailiff.events(job_id=job.id) if e.kind != "PROGRESS"]
        self.assertEqual(seen, [("STARTED", b""), ("OUTPUT", b"typed"), ("FINISHED", b"")])
        with self.assertRaises(NotFoundError):
            next(bailiff.events(job_id="none"))

    def test_subscriptions_are_given_back(self) -> None:
        bailiff = self.start()
        bailiff.start_job(run={"argv": ["cat"]})
        for _ in range(bailiff.system_info().server_limits.max_subscriptions + 8):
            cancel = Cancellation()
            events = bailiff.events(cancel=cancel)
            self.assertEqual(next(events).kind, "STARTED")
            cancel.cancel()
            list(events)

    def test_another_runner_can_only_be_narrower(self) -> None:
        bailiff = self.start()
        policy = {"rule": [{"verdict": "DENY", "program": ["seq"]}]}
        with bailiff.open_runner(workspace="inner", policy=policy) as runner:
            self.assertTrue(runner.run("pwd").stdout.text.endswith("/inner\n"))
            self.assertEqual(runner.run("seq 1").outcome, "REFUSED")
        with self.assertRaises(NotFoundError):
            runner.system_info()
        with self.assertRaises(PermissionDeniedError):
            bailiff.open_runner(policy={"default_verdict": "ALLOW"})

    def test_threads_share_one_server(self) -> None:
        bailiff = self.start()
        inputs = [str(number) * 50_000 for number in range(32)]
        with ThreadPoolExecutor(8) as pool:
            outputs = pool.map(
                lambda text: bailiff.run("cat", stdin_bytes=text).stdout.text, inputs
            )
            self.assertTrue(list(outputs) == inputs)
