// Written by bailiff setup opencode, and removed by its --remove.
// It puts each call of a shell or file tool to `bailiff hook opencode`. What it throws blocks the call.
import { execFile } from "node:child_process"

const program = @PROGRAM@
const flags = [@FLAGS@]
const tools = [@TOOLS@]
const allowed = @ALLOWED@ + " *"
const asked = @ASKED@ + " *"

function askHook(call) {
  return new Promise((resolve, reject) => {
    const options = { timeout: 60_000, maxBuffer: 1 << 26 }
    const hook = execFile(program, ["hook", "opencode", ...flags], options, (error, stdout, stderr) =>
      error ? reject(new Error(stderr || `bailiff: the hook failed: ${error.message}`)) : resolve(stdout))
    hook.stdin.on("error", () => {})
    hook.stdin.end(JSON.stringify(call))
  })
}

// The hook shows each command under `if false`, where the user's rules judge it. These cover only what
// the hook adds. The last rule that matches counts, and "bash*" leaves the user's own "bash" as it is.
function addRules(owner) {
  const rules = typeof owner.permission === "string" ? { "*": owner.permission } : owner.permission ?? {}
  if ((rules.bash ?? rules["*"]) === "deny") return
  owner.permission = { ...rules, "bash*": { ...rules["bash*"], false: "allow", [allowed]: "allow", [asked]: "ask" } }
}

export const Bailiff = async ({ directory }) => {
  const parents = new Map()
  const unasked = new Map()
  const conversationOf = (id) => (parents.has(id) ? conversationOf(parents.get(id)) : id)
  return {
    config: async (config) => {
      addRules(config)
      for (const agent of Object.values(config.agent ?? {})) {
        if (agent.permission?.bash ?? agent.permission?.["*"]) addRules(agent)
      }
    },
    event: async ({ event: { type, properties } }) => {
      if (type === "session.created" && properties.info.parentID) parents.set(properties.info.id, properties.info.parentID)
      if (type === "permission.asked" && properties.permission === "bash") unasked.delete(properties.tool?.callID)
    },
    "tool.execute.before": async ({ tool, sessionID, callID }, { args }) => {
      if (!tools.includes(tool)) return
      const call = { session_id: conversationOf(sessionID), cwd: directory, tool_name: tool, tool_input: args }
      const answer = JSON.parse(await askHook(call)).hookSpecificOutput ?? {}
      if (answer.permissionDecision === "deny") throw new Error(answer.permissionDecisionReason)
      if (answer.permissionDecision === "ask") unasked.set(callID, answer.permissionDecisionReason)
      Object.assign(args, answer.updatedInput)
    },
    // It comes between OpenCode's prompt and the command. An earlier "always" skips that prompt.
    "shell.env": async ({ callID }) => {
      const reason = unasked.get(callID)
      if (unasked.delete(callID)) throw new Error(`${reason}\nOpenCode did not ask the user, so it is refused.`)
    },
  }
}
