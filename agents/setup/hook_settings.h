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
#include "agents/setup/own_files.h"

namespace bailiff::agents {

// Puts them in, in place of any from an earlier time.
absl::Status AddHook(const Agent& agent, const HookCommand& command,
                     JsonText& settings);

// Takes them out, with the objects and lists that this leaves empty, but for
// those in `kept`.
absl::Status RemoveHook(const Agent& agent, absl::string_view kept,
                        JsonText& settings);

// The objects and lists that `AddHook` would use and are there, as a list of
// words.
std::string ContainersThere(const Agent& agent, const JsonText& settings);

// Those for which the agent needs a hook of Bailiff's.
std::vector<absl::string_view> EventsOf(const Agent& agent);

struct FoundHook {
  // Among the groups of hooks for the event.
  size_t position = 0;
  HookCommand command;
};
std::optional<FoundHook> FindHook(const Agent& agent, absl::string_view event,
                                  const JsonText& settings);

// Such as "pre_tool_use".
std::string CodexEventName(absl::string_view event);

// What Codex records when its user has reviewed a hook that `AddHook` adds.
std::string CodexHookDigest(const Agent& codex, absl::string_view event,
                            const HookCommand& command);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_SETUP_HOOK_SETTINGS_H_
