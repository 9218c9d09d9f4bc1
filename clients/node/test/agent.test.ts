// examples/openai_agent.mjs with the real SDK, against a stand-in model on loopback.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { test } from "node:test";
import { promisify } from "node:util";

import { Site } from "./site.js";

interface Item {
  type: string;
  output?: { stdout: string; stderr: string; outcome: { type: string; exit_code?: number } }[];
}

test("the example is an agent's shell", async (t) => {
  const site = new Site();
  const actions = [
    { commands: ["cat colour ../outside", "touch made; git push --force"], max_output_length: 999 },
    { commands: ["sleep 600"], timeout_ms: 50 },
  ];
  let heard: Item[] = [];
  const model = createServer((request, response) => {
    void json(request).then((body) => {
      heard = (body as { input: Item[] }).input;
      const action = actions.shift();
      const id = `item-${actions.length}`;
      const item = action
        ? { type: "shell_call", call_id: id, action }
        : { type: "message", role: "assistant", content: [{ type: "output_text", text: "Done" }] };
      response.setHeader("content-type", "application/json");
      response.end(JSON.stringify({ id, output: [{ id, status: "completed", ...item }] }));
    });
  });
  await once(model.listen(0, "127.0.0.1"), "listening");
  t.after(() => model.close());

  const { stdout } = await promisify(execFile)(
    process.execPath,
    ["examples/openai_agent.mjs", site.workspace, "Look around"],
    {
      timeout: 60_000,
      env: {
        PATH: process.env.PATH,
        HOME: `${site.folder}/home`,
        XDG_STATE_HOME: `${site.folder}/state`,
        OPENAI_BASE_URL: `http://127.0.0.1:${(model.address() as AddressInfo).port}/v1`,
        OPENAI_API_KEY: "stand-in",
        OPENAI_AGENTS_DISABLE_TRACING: "1",
      },
    },
  );
  assert.equal(stdout, "Done\n");
  const [confined, refused, slow] = heard.flatMap((item) => item.output ?? []);
  assert.deepEqual([confined?.stdout, confined?.outcome.exit_code], ["blue\n", 1]);
  assert.equal(refused?.outcome.exit_code, 126);
  assert.match(refused.stderr, /git push/);
  assert.ok(!site.has("made"));
  assert.equal(slow?.outcome.type, "timeout");
});
