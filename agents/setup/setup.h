#ifndef BAILIFF_AGENTS_SETUP_SETUP_H_
#define BAILIFF_AGENTS_SETUP_SETUP_H_

// `bailiff setup`. `program` is the path of `bailiff`.

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agents/agent.h"
#include "bailiff/host.h"

namespace bailiff::agents {

struct Change {
  absl::Status Make() const;

  std::string path;
  // Nothing if the file goes.
  std::optional<std::string> content;
  // For the user, such as "added the hook". Empty for Bailiff's own records.
  std::string what;
};

// These read every file and write none, so an error leaves all as it was. The
// changes are in an order that is safe to stop in.
absl::StatusOr<std::vector<Change>> PlanSetup(const Agent& agent,
                                              const Host& host,
                                              const std::string& program);
absl::StatusOr<std::vector<Change>> PlanRemoval(const Agent& agent,
                                                const Host& host);

// The program that the agent's hook starts, or "" if it has no such hook.
absl::StatusOr<std::string> HookedProgram(const Agent& agent, const Host& host);

// Whether Codex's settings turn Bailiff's hook off.
absl::StatusOr<bool> IsOffInCodex(const Agent& codex, const Host& host);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_SETUP_SETUP_H_
