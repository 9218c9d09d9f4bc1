#ifndef BAILIFF_AGENTS_AGENT_H_
#define BAILIFF_AGENTS_AGENT_H_

// The coding agents that Bailiff can stand behind, and what each one's tools
// do. docs/agents.md describes the whole.

#include <cstdint>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/host.h"

namespace bailiff::agents {

struct Tool {
  enum class Use : uint8_t {
    // `field` is shell text, and `detail` the folder to run it in.
    kShell,
    // Text for a shell that the sandbox does not have.
    kForeignShell,
    // It may run shell text that no hook sees.
    kUnseenShell,
    // `field` is a file.
    kRead,
    kWrite,
    // The same, but the agent looks elsewhere for one that is missing.
    kWriteNearest,
    // `field` is a folder, whose names are shown. `detail` is a glob.
    kList,
    // The same, but what the files hold is shown.
    kSearch,
    // `field` is a list of globs, whose files are shown.
    kReadMany,
    // `field` is a patch in Codex's format.
    kPatch,
  };

  absl::string_view name;
  Use use;
  absl::string_view field;
  absl::string_view detail;
};

// Files of the agent's own, which its tools may use though commands may not.
struct OwnFiles {
  enum class Base : uint8_t {
    kSettings,
    kHome,
    kData,
    kTemporary,
    kTranscripts,
    kWorkspace
  };

  Base base;
  absl::string_view glob;
  bool writable = false;
};

struct Agent {
  enum Kind : uint8_t { kClaude, kCodex, kGemini, kOpenCode };

  // The real agent looks here for the user's settings.
  std::string SettingsFolder(const Host& host) const;
  std::string HookFile(const Host& host) const;
  // Bailiff's own rules for the agent, or "" if they need no file.
  std::string RulesFile(const Host& host) const;

  Kind kind;
  absl::string_view name;
  absl::string_view title;
  absl::string_view event;
  // Of an agent whose hook cannot make it ask, and a rule has to: the event
  // that shows that it does.
  absl::string_view prompt_event;
  std::span<const Tool> tools;
  std::span<const OwnFiles> own_files;
  // What its tools do without Bailiff's say.
  absl::string_view not_covered;
};

std::span<const Agent> AllAgents();
absl::StatusOr<const Agent*> FindAgent(absl::string_view name);

// An error where no agent can be hooked.
absl::Status CheckHooksWork(const Host& host);

// The policy of every agent's commands. It need not exist.
std::string AgentPolicyFile(const Host& host);

// In Bailiff's state folder, which no command can reach.
std::string AgentStateFolder(const Host& host, absl::string_view name);

// The folder that this variable names, or else `usual` beneath the home.
std::string FolderFrom(const Host& host, const std::string& variable,
                       absl::string_view usual);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_AGENT_H_
