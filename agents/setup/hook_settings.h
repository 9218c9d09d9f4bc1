#ifndef BAILIFF_AGENTS_SETUP_HOOK_SETTINGS_H_
#define BAILIFF_AGENTS_SETUP_HOOK_SETTINGS_H_

// Bailiff's entries among a user's settings for Claude Code, Codex or Gemini
// CLI.

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "agents/agent.h"
#include "agents/setup/json_text.h"

namespace bailiff::agents {

// Puts them in, in place of any from an earlier time.
absl::Status AddHook(const Agent& agent, const std::string& program,
                     JsonText& settings);

// Takes them out, with the objects and lists that this leaves empty, but for
// those in `kept`.
absl::Status RemoveHook(const Agent& agent, absl::string_view kept,
                        JsonText& settings);

// The objects and lists that `AddHook` would use and are there, as a list of
// words.
std::string ContainersThere(const Agent& agent, const JsonText& settings);

struct FoundHook {
  // Among the groups of hooks for the agent's event.
  size_t position = 0;
  std::string program;
};
std::optional<FoundHook> FindHook(const Agent& agent, const JsonText& settings);

// What Codex records when its user has reviewed the hook that `AddHook` adds.
std::string CodexHookDigest(const Agent& codex, const std::string& program);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_SETUP_HOOK_SETTINGS_H_
