#ifndef BAILIFF_AGENTS_HOOK_FILE_TOOLS_H_
#define BAILIFF_AGENTS_HOOK_FILE_TOOLS_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "agents/hook/call.h"
#include "agents/hook/conversation.h"

namespace bailiff::agents {

// An agent's file tools work on the host. Each may do there only what a command
// could do to the same file.
absl::StatusOr<Answer> JudgeFileTool(const Call& call,
                                     const Conversation& conversation);

absl::StatusOr<Answer> JudgePatch(const Call& call,
                                  const Conversation& conversation,
                                  absl::string_view patch);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_HOOK_FILE_TOOLS_H_
