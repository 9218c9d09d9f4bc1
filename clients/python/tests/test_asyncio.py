import asyncio
import functools

from site_fixture import SiteTest

from bailiff import AsyncBailiff, Bailiff, Cancellation, NotFoundError, StartError


def in_a_loop(test):
    @functools.wraps(test)
    def run(self) -> None:
        asyncio.run(asyncio.wait_for(test(self), 60))

    return run


class AsyncioTest(SiteTest):
    async def appears(self, name: str) -> None:
        while not self.has(name):  # noqa: ASYNC110 - Another process makes it.
            await asyncio.sleep(0.005)

    @in_a_loop
    async def test_calls_overlap(self) -> None:
        async with AsyncBailiff(**self.options()) as bailiff:
            waiter = bailiff.run("until [ -e go ]; do sleep 0.01; done; cat go ../outside")
            result, _ = await asyncio.gather(waiter, bailiff.write_file(path="go", text="went"))
            self.assertEqual(result.stdout.text, "went")
            async with await bailiff.open_runner(workspace="inner") as runner:
                with self.assertRaises(NotFoundError):
                    await runner.read_file(path="go")

    @in_a_loop
    async def test_a_bad_policy_raises(self) -> None:
        with self.assertRaisesRegex(StartError, "no/such/policy"):
            await AsyncBailiff(policy="/no/such/policy")

    @in_a_loop
    async def test_a_cancelled_task_ends_after_its_command(self) -> None:
        async with AsyncBailiff(workspace=self.workspace) as bailiff:
            command = "trap ': > ended; exit' TERM; : > begun; sleep 600 & wait"
            task = asyncio.create_task(bailiff.run(command))
            await self.appears("begun")
            task.cancel()
            with self.assertRaises(asyncio.CancelledError):
                await task
            self.assertTrue(self.has("ended"))

    @in_a_loop
    async def test_a_timeout_keeps_a_live_runs_output(self) -> None:
        async with AsyncBailiff(**self.options()) as bailiff:
            with self.assertRaises(TimeoutError):
                async with (
                    asyncio.timeout(None) as timeout,
                    bailiff.stream("echo so far; sleep 600") as run,
                ):
                    async for _ in run:
                        timeout.reschedule(0)
            result = await run.result()
            self.assertEqual((result.outcome, result.stdout.text), ("CANCELLED", "so far\n"))

    @in_a_loop
    async def test_more_calls_than_the_server_reads_can_be_cancelled(self) -> None:
        async with AsyncBailiff(**self.options(), max_runs=1) as bailiff:
            cancel = Cancellation()
            runs = [bailiff.run(": > begun; sleep 600", cancel=cancel) for _ in range(600)]
            results = asyncio.gather(*runs)
            await self.appears("begun")
            cancel.cancel()
            self.assertEqual({result.outcome for result in await results}, {"CANCELLED"})

    @in_a_loop
    async def test_an_approver_is_awaited_and_cancelled_with_its_run(self) -> None:
        cancel, withdrawn = Cancellation(), asyncio.Event()

        async def approve(request, _):
            if request.plan.steps[0].text == "touch yes":
                return (await bailiff.read_file(path="colour")).text == "blue\n"
            cancel.cancel()
            try:
                await asyncio.Future()
            finally:
                withdrawn.set()

        async with AsyncBailiff(**self.options(), approve=approve) as bailiff:
            self.assertEqual((await bailiff.run("touch yes")).exit_code, 0)
            self.assertEqual((await bailiff.run("touch no", cancel=cancel)).outcome, "CANCELLED")
            await withdrawn.wait()
        self.assertRaisesRegex(TypeError, "needs AsyncBailiff", Bailiff, approve=approve)

    @in_a_loop
    async def test_a_credential_is_awaited(self) -> None:
        options, command, heard = self.guarded_server()

        async def credential(request, _):
            return await asyncio.sleep(0, f"canary-{request.variable}")

        async with AsyncBailiff(**options, credential=credential) as bailiff:
            self.assertEqual((await bailiff.run(command)).exit_code, 0)
        self.assertEqual(heard, ["Bearer canary-API_TOKEN"])

    @in_a_loop
    async def test_a_jobs_events_are_iterated_to_its_end(self) -> None:
        async with AsyncBailiff(**self.options()) as bailiff:
            job = (await bailiff.start_job(run={"command": "cat colour"})).job
            output = [event.data async for event in bailiff.events(job_id=job.id)]
            self.assertEqual(b"".join(output), b"blue\n")
