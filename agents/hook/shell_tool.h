#ifndef BAILIFF_AGENTS_HOOK_SHELL_TOOL_H_
#define BAILIFF_AGENTS_HOOK_SHELL_TOOL_H_

#include "absl/status/statusor.h"
#include "agents/hook/call.h"
#include "agents/hook/codex.h"
#include "agents/hook/conversation.h"

namespace bailiff::agents {

// Refuses the command, or turns it into a `bailiff run` in the conversation's
// resident. `codex` is null for any other agent.
absl::StatusOr<Answer> JudgeShellTool(const Call& call,
                                      const Conversation& conversation,
                                      const CodexTurn* codex);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_HOOK_SHELL_TOOL_H_
