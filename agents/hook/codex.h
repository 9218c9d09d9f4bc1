#ifndef BAILIFF_AGENTS_HOOK_CODEX_H_
#define BAILIFF_AGENTS_HOOK_CODEX_H_

// Codex runs a line outside its own sandbox, as Bailiff needs, only if its
// rules allow every command in it. So it cannot be shown an outline, and the
// hook itself finds out what the user's settings say.

#include <string>

#include "absl/status/statusor.h"
#include "agents/hook/call.h"
#include "agents/hook/outline.h"
#include "bailiff/v1/policy.pb.h"

namespace bailiff::agents {

// The settings of one turn, which Codex writes to its transcript.
struct CodexTurn {
  static absl::StatusOr<CodexTurn> Of(const Call& call);

  // Not the call's own folder, which the model chooses.
  std::string workspace;
  // Such as "on-request", "untrusted" or "never".
  std::string approval = "on-request";
  bool sandboxed = true;
  // What Codex's sandbox would have kept from commands.
  v1::FilePolicy files;
};

// What Codex would have said to this text without the hook.
absl::StatusOr<Answer> AskCodexRules(const Call& call, const CodexTurn& turn,
                                     const Outline& outline);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_HOOK_CODEX_H_
