// usage: node openai_agent.mjs WORKSPACE TASK
// An agent of the OpenAI Agents SDK whose shell is Bailiff. It needs OPENAI_API_KEY.

import { Agent, run, shellTool } from "@openai/agents";
import { Bailiff } from "bailiff";

const [workspace, task] = process.argv.slice(2);
const bailiff = await Bailiff.start({ workspace });

async function runCommand(command, { timeoutMs, maxOutputLength }) {
  const limits = { timeoutMs, keepOutputBytes: maxOutputLength };
  const result = await bailiff.run({ command, limits });
  // Why something was refused lets the model find another way.
  const blocked = result.violations.filter((violation) => !violation.routine);
  const remarks = [
    result.message,
    ...blocked.map(({ refusal }) => refusal.message),
    ...result.notes,
  ];
  return {
    stdout: result.stdout.text,
    stderr: [result.stderr.text, ...remarks].filter(Boolean).join("\n"),
    // The SDK takes a missing exit code for success.
    outcome:
      result.outcome === "TIMED_OUT"
        ? { type: "timeout" }
        : { type: "exit", exitCode: result.exitCode ?? 126 },
  };
}

const shell = {
  async run(action) {
    const output = [];
    for (const command of action.commands) output.push(await runCommand(command, action));
    return { output, maxOutputLength: action.maxOutputLength };
  },
};

const agent = new Agent({ name: "Coder", tools: [shellTool({ shell })] });
console.log((await run(agent, task)).finalOutput);
await bailiff.close();
