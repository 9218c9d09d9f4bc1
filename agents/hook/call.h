#ifndef BAILIFF_AGENTS_HOOK_CALL_H_
#define BAILIFF_AGENTS_HOOK_CALL_H_

// One call of a tool, as an agent reports it, and the hook's answer to it.

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "agents/agent.h"
#include "bailiff/host.h"
#include "base/json/value.h"

namespace bailiff::agents {

struct Call {
  // Empty if the tool's input has none such. Any other type is an error.
  absl::StatusOr<std::string> Argument(absl::string_view name) const;

  const Agent& agent;
  const Tool& tool;
  const Host& host;
  // This program.
  std::string program;
  // It need not exist.
  std::string policy_file;
  // The whole of what the agent sent, and its `tool_input`.
  const json::Value& message;
  const json::Value& input;
  // Where the agent says that it is.
  std::string folder;
};

struct Answer {
  enum Decision : uint8_t {
    // The agent's own settings decide.
    kNoObjection,
    kAsk,
    kDeny
  };

  static Answer Deny(std::string why) { return {kDeny, std::move(why)}; }

  Decision decision = kNoObjection;
  std::string reason;
  // One argument of the tool that changes, and its new value.
  absl::string_view field;
  std::string value;
};

// What the agent expects on stdout.
std::string PrintAnswer(const Call& call, const Answer& answer);

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_HOOK_CALL_H_
