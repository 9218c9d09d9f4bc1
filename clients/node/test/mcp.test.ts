// `bailiff mcp` through the official SDK's client, in both eras of the protocol.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { describe, test } from "node:test";
import type { TestContext } from "node:test";

import { Client } from "@modelcontextprotocol/client";
import type { ElicitResult, RequestOptions } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { AjvJsonSchemaValidator } from "@modelcontextprotocol/client/validators/ajv";
import { findProgram } from "bailiff";

import { Site, until } from "./site.js";

interface Setup {
  policy?: string;
  elicit?: (message: string) => ElicitResult;
}

async function connect(t: TestContext, version: string, { policy, elicit }: Setup = {}) {
  const site = new Site(policy);
  const client = new Client(
    { name: "test", version: "1" },
    {
      capabilities: elicit ? { elicitation: { form: {} } } : {},
      versionNegotiation: { mode: version < "2026" ? "legacy" : "auto" },
    },
  );
  if (elicit)
    client.setRequestHandler("elicitation/create", ({ params }) => elicit(params.message));
  const flags = ["--budget", "4096", "--tools", "all"];
  const faults: Error[] = [];
  client.onerror = (error) => faults.push(error);
  await client.connect(
    new StdioClientTransport({
      command: findProgram(),
      args: ["mcp", "--policy", site.policy, "--workspace", site.workspace, ...flags],
      env: { XDG_STATE_HOME: `${site.folder}/state` },
    }),
  );
  t.after(async () => {
    await client.close();
    assert.deepEqual(faults, []);
  });
  assert.equal(client.getNegotiatedProtocolVersion(), version);

  /** The result's text, after "error: " if it is one. */
  async function use(name: string, args: Record<string, unknown>, options?: RequestOptions) {
    const { content, isError } = await client.callTool({ name, arguments: args }, options);
    const text = content.map((block) => (block.type === "text" ? block.text : "")).join("");
    return isError ? `error: ${text}` : text;
  }
  return { client, site, use };
}

function jobIn(text: string): string {
  return /^Job (\S+)/.exec(text)?.[1] ?? assert.fail(text);
}

for (const version of ["2026-07-28", "2025-11-25"]) {
  describe(`MCP ${version}`, () => {
    test("tools have strict schemas and true annotations", async (t) => {
      const { client, use } = await connect(t, version);
      const { tools } = await client.listTools();
      for (const { name, inputSchema } of tools) {
        const validate = new AjvJsonSchemaValidator().getValidator(inputSchema as object);
        assert.ok(!validate({ unknown: 1 }).valid, name);
        assert.match(await use(name, { unknown: 1 }), /^error: arguments.unknown is not a field/);
      }
      const hints = (name: string) => tools.find((tool) => tool.name === name)?.annotations;
      assert.deepEqual(hints("run"), {
        readOnlyHint: false,
        destructiveHint: true,
        openWorldHint: false,
      });
      assert.deepEqual(hints("check"), {
        readOnlyHint: true,
        destructiveHint: false,
        openWorldHint: false,
      });
      assert.match(
        JSON.stringify(tools[0]),
        /"command":\{"type":"string","description":"Shell text/,
      );
    });

    test("a command is confined, and a refusal says what is allowed", async (t) => {
      const { use } = await connect(t, version);
      assert.match(
        await use("run", { argv: ["cat", "colour", "../outside"] }),
        /^Exit status 1\nblocked: reading .*\nTo allow it.*\n\[output\]\nblue\ncat: /,
      );
      assert.match(
        await use("run", { command: "git push" }),
        /^error: refused.*subcommands of git: log, status/s,
      );
      assert.match(
        await use("run", { command: "touch made" }),
        /^error: .*does not offer elicitation/s,
      );
      assert.match(await use("check", { command: "cat colour" }), /^allow/);
      assert.match(await use("system_info", {}), /"level":"FULL"/);
    });

    test("results suit a model", async (t) => {
      const { use } = await connect(t, version);
      assert.equal(
        await use("run", {
          command: String.raw`printf '1%%\r\033[31mred\033[0m'; cat`,
          stdinBytes: "!",
        }),
        "Exit status 0\n[output]\nred!",
      );
      const long = await use("run", { command: "seq 500000" });
      assert.match(long, /\n1\n2\n.*\n\[\.\.\. \d+ bytes left out.* \.\.\.\]\n.*\n500000$/s);
      assert.ok(long.length < 4300);
      const jobId = /jobId "(\w+)"/.exec(long)?.[1];
      assert.match(await use("read_output", { jobId, pattern: "^250000$" }), /: 250000\n/);
      assert.match(
        await use("run", { command: "sleep 600", limits: { timeoutMs: 100 } }),
        /^error: .*100ms.*timed out.*start_job/s,
      );
    });

    test("ASK becomes elicitation, before a run and during one", async (t) => {
      const asked: string[] = [];
      const answers: ElicitResult[] = [
        { action: "decline" },
        { action: "accept", content: { remember: true } },
        { action: "accept", content: {} },
      ];
      const { site, use } = await connect(t, version, {
        elicit: (message) => {
          asked.push(message);
          return answers.shift() ?? { action: "cancel" };
        },
      });
      assert.match(await use("run", { command: "touch made" }), /^error: .*did not approve/s);
      assert.ok(!site.has("made"));
      for (let i = 0; i < 2; i++)
        assert.equal(await use("run", { command: "touch made" }), "Exit status 0");
      const script =
        "open('log', 'a').write('once'); import os; os.execvp('touch', ['touch', 'late'])";
      assert.equal(await use("run", { argv: ["python3", "-c", script] }), "Exit status 0");
      assert.ok(site.has("made") && site.has("late"));
      assert.equal(readFileSync(`${site.workspace}/log`, "utf8"), "once");
      assert.match(asked.join("|"), /^[^|]*touch made[^|]*\|[^|]*\|[^|]*touch\n {2}late$/);
    });

    test("a job and a file operation can ask too", async (t) => {
      let questions = 0;
      const { site, use } = await connect(t, version, {
        policy: "file_change_verdict: ASK",
        elicit: () => ({ action: ++questions < 3 ? "accept" : "decline", content: {} }),
      });
      const argv = ["python3", "-c", "import os; os.execvp('touch', ['touch', 'late'])"];
      const jobId = jobIn(await use("start_job", { argv }));
      assert.match(await use("wait_job", { jobId }), /succeeded/);
      await use("write_file", { path: "yes", text: "" });
      assert.match(await use("write_file", { path: "no", text: "" }), /^error/);
      assert.deepEqual([site.has("late"), site.has("yes"), site.has("no")], [true, true, false]);
    });

    test("progress comes, and cancelling ends the command", async (t) => {
      const { use } = await connect(t, version);
      const abort = new AbortController();
      const hold = "import fcntl, time; f = open('colour'); fcntl.flock(f, fcntl.LOCK_EX); ";
      const argv = ["python3", "-uc", `${hold}print('holding'); time.sleep(600)`];
      let line: string | undefined;
      const run = use(
        "run",
        { argv },
        { signal: abort.signal, onprogress: ({ message }) => (line = message) },
      );
      await until(() => line === "holding");
      abort.abort();
      await assert.rejects(run);
      assert.equal(await use("run", { argv: ["python3", "-c", hold] }), "Exit status 0");
    });

    test("terminals and ports", async (t) => {
      const { use } = await connect(t, version, {
        policy: "network { publish { inside: 8123 host: 0 } }",
      });
      const listen =
        "import socket; s = socket.create_server(('127.0.0.1', 8123)); print(input() * 2); input()";
      const jobId = jobIn(
        await use("open_terminal", { argv: ["python3", "-c", listen], timeoutMs: 0 }),
      );
      const ready = await use("wait_for_port", { jobId, port: 8123 });
      const port = Number(/^Ready at localhost:(\d+)/.exec(ready)?.[1]);
      assert.match(await use("check_port", { port, jobId }), /THIS_JOB/);
      assert.equal(await use("write_input", { jobId, data: "a" }), "Done.");
      assert.equal(await use("use_terminal", { jobId, text: "b\n", waitFor: "abab" }), "ab\nabab");
      assert.match(await use("wait_job", { jobId, timeoutMs: 1 }), /^The wait timed out/);
      assert.match(await use("close_terminal", { jobId }), /stopped/);
    });

    test("files and search", async (t) => {
      const { use } = await connect(t, version);
      await use("write_file", { path: "inner/long", text: "needle\n".repeat(1000) });
      assert.match(
        await use("read_file", { path: "inner/long" }),
        /^1\tneedle\n.*Read on with firstLine \d+/s,
      );
      assert.match(await use("list_directory", {}), /^colour \(5 bytes\)\ninner\/$/);
      const page = await use("search", { pattern: "needle" });
      const [, searchId, pageToken] = /searchId "(.*)" and pageToken "(.*)"/.exec(page) ?? [];
      assert.match(page, /^inner\/long:1: needle\n/);
      assert.match(
        await use("read_search", { searchId, pageToken }),
        /^inner\/long:\d\d: needle\n/,
      );
      assert.match(
        await use("read_file", { path: "../outside" }),
        /^error: .*Writable.*the workspace/s,
      );
    });
  });
}
