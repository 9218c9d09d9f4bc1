#ifndef BAILIFF_AGENTS_SETUP_OWN_FILES_H_
#define BAILIFF_AGENTS_SETUP_OWN_FILES_H_

// The files that `setup` writes whole. `program` is the path of `bailiff`.

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "agents/agent.h"

namespace bailiff::agents {

// In the first line of each but the policy.
inline constexpr absl::string_view kWrittenBySetup = "Written by bailiff setup";

// How an agent starts its hook.
struct HookCommand {
  // Its flags name the policy and the state folder, since a file in the
  // workspace may set the agent's variables.
  static HookCommand For(const Host& host, const std::string& program);

  bool operator==(const HookCommand&) const = default;

  std::string program;
  std::vector<std::string> flags;
};

// The words that start each line that the hook writes, up to "run".
std::vector<std::string> RunPrefix(const Agent& agent,
                                   const std::string& program);

// For `Agent::RulesFile`.
std::string RulesText(const Agent& agent, const std::string& program);

// For OpenCode.
std::string PluginText(const Agent& agent, const HookCommand& command);
// The `program` that it was given, or "".
std::string ProgramOfPlugin(absl::string_view text);

absl::string_view StartingPolicyText();

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_SETUP_OWN_FILES_H_
