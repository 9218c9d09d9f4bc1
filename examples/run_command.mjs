// usage: node run_command.mjs WORKSPACE COMMAND

import { Bailiff } from "bailiff";

const [workspace, command] = process.argv.slice(2);
const bailiff = await Bailiff.start({ workspace, policy: "builtin:read-only" });
const run = bailiff.stream({ command });
for await (const { stream, data } of run) {
  (stream === "STDOUT" ? process.stdout : process.stderr).write(data);
}
const { outcome, exitCode, message } = await run.result;
if (outcome !== "EXITED") console.error(message);
process.exitCode = exitCode ?? 1;
