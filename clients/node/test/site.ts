import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";

// Not /tmp: a sandbox has one of its own, which would hide faults.
const root = mkdtempSync("/var/tmp/bailiff-node-");
process.env.XDG_STATE_HOME = path.join(root, "state");
after(() => {
  rmSync(root, { recursive: true, force: true });
});

const RULES = `
  version: 1
  rule { verdict: ALLOW program: ["cat", "head", "seq", "sleep", "python3"] }
  rule { verdict: ALLOW program: "git" subcommand: ["log", "status"] }
  rule { verdict: ASK program: "touch" }
`;

/** A workspace that holds "colour", with "outside" and a policy beside it. */
export class Site {
  readonly folder = mkdtempSync(path.join(root, "site-"));
  readonly workspace = path.join(this.folder, "workspace");
  readonly policy = path.join(this.folder, "policy.txtpb");

  constructor(morePolicy = "") {
    mkdirSync(path.join(this.workspace, "inner"), { recursive: true });
    writeFileSync(path.join(this.workspace, "colour"), "blue\n");
    writeFileSync(path.join(this.folder, "outside"), "canary\n");
    writeFileSync(this.policy, RULES + morePolicy);
  }

  has(name: string): boolean {
    return existsSync(path.join(this.workspace, name));
  }
}

export async function until(condition: () => boolean | Promise<boolean>): Promise<void> {
  for (let tries = 0; !(await condition()); tries++) {
    if (tries === 2000) throw new Error(`never: ${condition.toString()}`);
    await setTimeout(10);
  }
}
