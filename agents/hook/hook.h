#ifndef BAILIFF_AGENTS_HOOK_HOOK_H_
#define BAILIFF_AGENTS_HOOK_HOOK_H_

#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "agents/agent.h"
#include "bailiff/host.h"

namespace bailiff::agents {

// Takes what the agent sends before it uses a tool, and returns what to print.
// `program` is the path of `bailiff`. On an error the call must be blocked.
absl::StatusOr<std::string> AnswerHook(const Agent& agent, const Host& host,
                                       const std::string& program,
                                       const std::string& policy_file,
                                       absl::string_view message);

// Takes what the agent sends when it is about to ask its user.
absl::Status NotePrompt(const Agent& agent, const Host& host,
                        absl::string_view message);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_HOOK_HOOK_H_
