#ifndef BAILIFF_AGENTS_HOOK_CONVERSATION_H_
#define BAILIFF_AGENTS_HOOK_CONVERSATION_H_

// What stays the same from one call of a conversation to the next.

#include <string>

#include "absl/status/statusor.h"
#include "agents/hook/call.h"
#include "bailiff/v1/policy.pb.h"
#include "policy/scope/scope.h"

namespace bailiff::agents {

struct Conversation {
  // `workspace` is where the agent says that it was started, or "" for the
  // folder of the conversation's first call.
  static absl::StatusOr<Conversation> Of(const Call& call,
                                         std::string workspace);

  std::string resident;
  // A real path.
  std::string workspace;
  // Changes with each message from the user. Empty if the agent does not say.
  std::string turn;
};

struct HookPolicy {
  // The user's policy for agents, with `more`. Bailiff's program and the
  // agents' settings are protected too, if they lie where commands can write.
  static absl::StatusOr<HookPolicy> Load(const Call& call,
                                         const std::string& workspace,
                                         v1::FilePolicy more = {});

  // For --policy. Empty for the default.
  std::string file;
  std::shared_ptr<const Scope> scope;
};

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_HOOK_CONVERSATION_H_
