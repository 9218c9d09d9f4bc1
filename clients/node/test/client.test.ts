import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { test } from "node:test";
import type { TestContext } from "node:test";

import {
  Bailiff,
  CallFailedError,
  ProgramNotFoundError,
  RunAbortedError,
  ServerClosedError,
  UnsupportedPlatformError,
} from "bailiff";
import type { Options } from "bailiff";

import { Site, until } from "./site.js";

async function start(t: TestContext, options: Options = {}, site = new Site()) {
  const bailiff = await Bailiff.start({
    workspace: site.workspace,
    policy: site.policy,
    ...options,
  });
  t.after(() => bailiff.close());
  return { bailiff, site };
}

test("a command is confined, and a refusal is a result", async (t) => {
  const { bailiff } = await start(t);
  const result = await bailiff.run({ argv: ["cat", "colour", "../outside"] });
  assert.deepEqual([result.outcome, result.exitCode, result.stdout.text], ["EXITED", 1, "blue\n"]);
  const refused = await bailiff.run({ command: "rm colour" });
  assert.deepEqual(
    [refused.outcome, refused.exitCode, refused.stdout.text],
    ["REFUSED", undefined, ""],
  );
});

test("a held change is shown, and accepted by its digest", async (t) => {
  const { bailiff, site } = await start(t);
  await bailiff.run({ command: "cat colour > .envrc" });
  assert.equal((await bailiff.listHeld()).changes[0]?.path, ".envrc");
  const { changes, digest } = await bailiff.showHeld({ path: ".envrc" });
  assert.match(changes[0]?.diff ?? "", /\+blue/);
  await assert.rejects(bailiff.acceptHeld({ path: ".envrc", digest: "other" }), CallFailedError);
  assert.ok(!site.has(".envrc"));
  await bailiff.acceptHeld({ path: ".envrc", digest });
  assert.ok(site.has(".envrc"));
});

test("a resident keeps its folder, and gets what the approver grants", async (t) => {
  const { bailiff, site } = await start(t, { grants: true, approve: () => true });
  const outside = `${site.folder}/outside`;
  const command = `cat ../colour ${outside}`;
  await bailiff.run({ resident: "a", command: "cd inner" });
  try {
    assert.equal((await bailiff.run({ resident: "a", command })).stdout.text, "blue\n");
    await bailiff.askForGrant({ name: "a", grant: { read: [outside] } });
    assert.equal((await bailiff.run({ resident: "a", command })).stdout.text, "blue\ncanary\n");
  } finally {
    await bailiff.stopResident({ name: "a" });
  }
  assert.deepEqual((await bailiff.listResidents()).residents, []);
});

test("a turn is taken back to its mark, and brought back", async (t) => {
  const { bailiff, site } = await start(t, {}, new Site("undo { enabled: true }"));
  const mark = await bailiff.mark({ name: "turn" });
  const { undo } = await bailiff.run({ command: "cat colour > copy" });
  await bailiff.delete({ path: "colour" });
  assert.equal((await bailiff.listHistory()).checkpoints[0]?.label, "Delete colour");
  const shown = await bailiff.getCheckpoint({ checkpointId: undo?.checkpointId ?? "", diff: true });
  assert.match(shown.changes[0]?.diff ?? "", /\+blue/);
  assert.ok((await bailiff.undo({ to: mark.id })).done);
  assert.ok(site.has("colour") && !site.has("copy"));
  await bailiff.redo();
  assert.ok(site.has("copy"));
});

test("bytes, numbers, maps and defaults have their natural types", async (t) => {
  const { bailiff } = await start(t);
  const bytes = Buffer.from([0, 255, 10]);
  const { stdout, violations } = await bailiff.run({ argv: ["cat"], stdinBytes: bytes });
  assert.deepEqual(
    [stdout.data, stdout.totalBytes, stdout.truncated, violations],
    [bytes, 3, false, []],
  );
  const text = await bailiff.run({
    command: 'cat; echo "$A"',
    stdinBytes: "é",
    setEnv: { A: "😀\\ud800" },
  });
  assert.equal(text.stdout.text, "é😀\\ud800\n");
});

test("a faulty call rejects, and the server goes on", async (t) => {
  const { bailiff } = await start(t);
  for (const [request, message] of [
    [{ comand: "cat" }, /comand is not a field/],
    [{ command: "cat", limits: { timeoutMs: NaN } }, /timeoutMs must be a number/],
    [{ command: "echo \ud800" }, /surrogate/],
    [{ command: "x".repeat(17 << 20) }, /over 16 MiB/],
    ["cat colour", /must be an object/],
  ] as const) {
    await assert.rejects(bailiff.run(request as object), { name: "CallFailedError", message });
  }
  await assert.rejects(bailiff.getJob({ jobId: "none" }), { status: "NOT_FOUND" });
  assert.equal((await bailiff.check({ command: "cat colour" })).verdict, "ALLOW");
});

test("a signal cancels a run", async (t) => {
  const { bailiff, site } = await start(t);
  const abort = new AbortController();
  const run = bailiff.run({ command: ": > begun; sleep 600" }, { signal: abort.signal });
  await until(() => site.has("begun"));
  abort.abort();
  await assert.rejects(run, { name: "AbortError" });
  await assert.rejects(bailiff.run({ command: ": > late" }, { signal: abort.signal }), {
    name: "AbortError",
  });
  assert.ok(!site.has("late"));
});

test("each run that one signal aborts keeps its own output", async (t) => {
  const { bailiff, site } = await start(t);
  const abort = new AbortController();
  const reason = new DOMException("too slow", "TimeoutError");
  const runs = ["one", "two"].map(async (word) => {
    const command = `echo ${word}; : > ${word}; sleep 600`;
    const error = await bailiff.run({ command }, { signal: abort.signal }).catch((e: unknown) => e);
    assert.ok(error instanceof RunAbortedError);
    assert.deepEqual(
      [error.name, error.cause, error.result.outcome, error.result.stdout.text],
      ["TimeoutError", reason, "CANCELLED", `${word}\n`],
    );
  });
  await until(() => site.has("one") && site.has("two"));
  abort.abort(reason);
  await Promise.all(runs);
});

test("a policy can be an object or text", async (t) => {
  const ways: Options[] = [
    { policy: { rule: [{ verdict: "ALLOW", program: ["cat"], reason: "é" }] } },
    { policy: undefined, policyText: '\ufeffversion: 1\r\nrule { verdict: ALLOW program: "cat" }' },
  ];
  for (const options of ways) {
    const { bailiff } = await start(t, options);
    assert.equal((await bailiff.run({ command: "cat colour" })).stdout.text, "blue\n");
    assert.equal((await bailiff.run({ command: "seq 1" })).outcome, "REFUSED");
  }
  for (const [options, message] of [
    [{ policy: { rules: [] } }, /policy:2:.*rules/],
    [{ policyText: "" }, /version/],
    [{ policy: "version: 1" }, /give its text as policyText/],
    [{ policy: "a", policyText: "b" }, /not both/],
    [{ policy: new Map() }, /policy cannot be Map/],
    [{ ceiling: { version: 1 } }, /ceiling cannot be \{ version: 1 \}/],
  ] as const) {
    await assert.rejects(Bailiff.start(options as object), { message });
  }
});

test("require works, also where Node cannot require an ES module", () => {
  const script = `const load = require("node:module").createRequire(${JSON.stringify(import.meta.url)});
    load("bailiff").Bailiff.start()
      .then((bailiff) => bailiff.run({ command: "cat colour" }))
      .then((result) => console.log(result.stdout.text))`;
  const older = ["--no-experimental-require-module"].filter((flag) =>
    process.allowedNodeEnvironmentFlags.has(flag),
  );
  for (const flags of [[], older]) {
    const output = execFileSync(process.execPath, [...flags, "-e", script], {
      cwd: new Site().workspace,
      timeout: 60_000,
    });
    assert.match(output.toString(), /blue/);
  }
});

test("output is iterated as it comes, and leaving the loop ends the run", async (t) => {
  const { bailiff } = await start(t);
  const run = bailiff.stream({ command: "echo first >&2; sleep 600" });
  for await (const { stream, text } of run) {
    assert.deepEqual([stream, text], ["STDERR", "first\n"]);
    break;
  }
  assert.equal((await run.result).outcome, "CANCELLED");
});

test("a reader who is behind holds the command back", async (t) => {
  const { bailiff, site } = await start(t, {}, new Site("limits { listener_timeout_ms: 200 }"));
  const run = bailiff.stream({ command: "head -c 100000000 /dev/zero; : > done" });
  let bytes = 0;
  for await (const { data } of run) {
    if (bytes === 0) await new Promise((resolve) => setTimeout(resolve, 1500));
    bytes += data.length;
  }
  assert.equal((await run.result).outcome, "LISTENER_FAILED");
  assert.ok(bytes < 50e6 && !site.has("done"));
});

test("a reader can make calls while it is behind", async (t) => {
  const { bailiff } = await start(t);
  let bytes = 0;
  for await (const { data } of bailiff.stream({ command: "head -c 12000000 /dev/zero" })) {
    if (bytes === 0) await bailiff.run({ command: "sleep 0.3" });
    bytes += data.length;
  }
  assert.equal(bytes, 12e6);
});

test("only a yes approves, and it can be remembered", async (t) => {
  const answers: unknown[] = [
    false,
    "yes",
    { approved: "yes" },
    { approved: true, remember: true },
  ];
  const { bailiff, site } = await start(t, {
    approve: ({ plan }) => {
      assert.equal(plan?.steps[0]?.text, "touch made");
      return answers.shift() as boolean;
    },
  });
  const touch = () => bailiff.run({ argv: ["touch", "made"] });
  for (let i = 0; i < 3; i++) assert.equal((await touch()).reason, "APPROVAL_DECLINED");
  assert.ok(!site.has("made"));
  for (let i = 0; i < 2; i++) assert.equal((await touch()).exitCode, 0);
});

test("a question is withdrawn with its run", async (t) => {
  const abort = new AbortController();
  let withdrawn: AbortSignal | undefined;
  const { bailiff } = await start(t, {
    approve: (_, { signal }) => {
      withdrawn = signal;
      abort.abort();
      return new Promise(() => undefined);
    },
  });
  await assert.rejects(bailiff.run({ command: "touch made" }, { signal: abort.signal }), {
    name: "AbortError",
  });
  await until(() => withdrawn?.aborted === true);
});

test("a callback supplies a credential, or nothing is sent", async (t) => {
  const heard: unknown[] = [];
  const server = createServer((request, response) => {
    heard.push(request.headers.authorization);
    response.end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  const host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  let answer: unknown;
  const { bailiff } = await start(t, {
    policy: {
      rule: [{ verdict: "ALLOW", program: ["curl"] }],
      network: {
        allowRequest: [{ host: [host] }],
        credential: [{ variable: "API_TOKEN", host: [host], fromCallback: true }],
      },
    },
    credential: (request) => {
      assert.deepEqual(request, { variable: "API_TOKEN", host });
      return Promise.resolve(answer as string);
    },
  });
  const command = `curl -fsS -H "Authorization: Bearer $API_TOKEN" http://${host}/`;
  for (answer of [undefined, 12345678]) assert.equal((await bailiff.run({ command })).exitCode, 22);
  answer = "canary-secret";
  assert.equal((await bailiff.run({ command })).exitCode, 0);
  assert.deepEqual(heard, ["Bearer canary-secret"]);
});

test("a job's events are iterated to its end", async (t) => {
  const { bailiff } = await start(t);
  const { job } = await bailiff.startJob({ run: { argv: ["cat"] }, openInput: true });
  await bailiff.writeInput({ jobId: job?.id, data: "typed", close: true });
  const seen: string[] = [];
  for await (const { kind, data } of bailiff.events({ jobId: job?.id })) {
    if (kind !== "PROGRESS") seen.push(kind + Buffer.from(data).toString());
  }
  assert.deepEqual(seen, ["STARTED", "OUTPUTtyped", "FINISHED"]);
});

test("file operations answer to the policy", async (t) => {
  const { bailiff, site } = await start(t);
  await bailiff.editFile({ path: "colour", oldText: "blue", newText: "red" });
  assert.equal(readFileSync(`${site.workspace}/colour`, "utf8"), "red\n");
  await assert.rejects(bailiff.readFile({ path: "../outside" }), { status: "PERMISSION_DENIED" });
});

test("another runner can only be narrower", async (t) => {
  const { bailiff } = await start(t);
  const runner = await bailiff.openRunner({
    workspace: "inner",
    policy: { rule: [{ verdict: "DENY", program: ["seq"] }] },
  });
  assert.match((await runner.run({ command: "pwd" })).stdout.text, /\/inner\n$/);
  assert.equal((await runner.run({ command: "seq 1" })).outcome, "REFUSED");
  await runner.close();
  await assert.rejects(runner.systemInfo(), { status: "NOT_FOUND" });
  await assert.rejects(
    bailiff.openRunner({ policy: { defaultVerdict: "ALLOW" } }),
    CallFailedError,
  );
});

test("closing ends the calls", async (t) => {
  const { bailiff } = await start(t);
  const run = assert.rejects(bailiff.run({ command: "sleep 600" }), ServerClosedError);
  await bailiff.close();
  await run;
  await assert.rejects(bailiff.systemInfo(), ServerClosedError);
});

test("a host that does not close still exits", () => {
  const script = `import { Bailiff } from ${JSON.stringify(import.meta.resolve("bailiff"))};
    console.log((await (await Bailiff.start()).run({ command: "cat colour" })).stdout.text)`;
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", script], {
    cwd: new Site().workspace,
    timeout: 60_000,
  });
  assert.match(output.toString(), /blue/);
});

test("each failure to start has its type", async () => {
  await assert.rejects(Bailiff.start({ policy: "/no/such/policy" }), {
    name: "ServerClosedError",
    message: /no\/such\/policy/,
  });
  await assert.rejects(Bailiff.start({ program: "/no/such/program" }), ProgramNotFoundError);
  await assert.rejects(Bailiff.start({ polcy: "strict" } as object), TypeError);
  const { platform } = process;
  Object.defineProperty(process, "platform", { value: "darwin" });
  const started = Bailiff.start();
  Object.defineProperty(process, "platform", { value: platform });
  await assert.rejects(started, UnsupportedPlatformError);
});

test("another processor never gets this one's program", async () => {
  const { arch } = process;
  const { PATH } = process.env;
  Object.defineProperty(process, "arch", { value: arch === "x64" ? "arm64" : "x64" });
  process.env.PATH = "";
  const started = Bailiff.start();
  Object.defineProperty(process, "arch", { value: arch });
  process.env.PATH = PATH;
  await assert.rejects(started, {
    name: "ProgramNotFoundError",
    message: arch === "x64" ? /linux-arm64|ld-linux-aarch64/ : /linux-x64|ld-linux-x86-64/,
  });
});
