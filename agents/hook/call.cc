#include "agents/hook/call.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "agents/json_tree.h"
#include "base/json/object.h"

namespace bailiff::agents {
namespace {

// Whole, since the agents put it in place of the model's.
std::string ChangedInput(const Call& call, const Answer& answer) {
  json::Object input;
  for (const json::Value& member : call.input.children) {
    if (member.name != answer.field) input.Raw(member.name, PrintTree(member));
  }
  return input.Text(answer.field, answer.value).Print();
}

json::Object ForGemini(const Call& call, const Answer& answer) {
  json::Object all;
  if (answer.decision == Answer::kDeny) {
    all.Text("decision", "deny").Text("reason", answer.reason);
  } else if (answer.decision == Answer::kAsk) {
    all.Text("decision", "ask");
  }
  if (answer.decision != Answer::kDeny && !answer.reason.empty()) {
    all.Text("systemMessage", answer.reason);
  }
  if (answer.field.empty()) return all;
  return all.Nest("hookSpecificOutput",
                  json::Object()
                      .Text("hookEventName", call.agent.event)
                      .Raw("tool_input", ChangedInput(call, answer)));
}

json::Object ForOthers(const Call& call, const Answer& answer) {
  json::Object specific;
  specific.Text("hookEventName", "PreToolUse");
  if (answer.decision != Answer::kNoObjection) {
    specific
        .Text("permissionDecision",
              answer.decision == Answer::kAsk ? "ask" : "deny")
        .Text("permissionDecisionReason", answer.reason);
  } else if (call.agent.kind == Agent::kCodex) {
    // Codex ignores a change without this. It skips none of its own checks.
    specific.Text("permissionDecision", "allow");
  }
  if (!answer.field.empty()) {
    specific.Raw("updatedInput", ChangedInput(call, answer));
  }
  return json::Object().Nest("hookSpecificOutput", specific);
}

}  // namespace

absl::StatusOr<std::string> Call::Argument(absl::string_view name) const {
  const json::Value* value = name.empty() ? nullptr : ValueAt(input, {name});
  if (value == nullptr || value->type == json::Value::kNull) return "";
  if (value->type == json::Value::kString &&
      value->text.find('\0') == std::string::npos) {
    return value->text;
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "the ", name, " of ", tool.name, " must be text, with no NUL in it"));
}

std::string PrintAnswer(const Call& call, const Answer& answer) {
  if (answer.decision == Answer::kNoObjection && answer.field.empty()) {
    return "{}\n";
  }
  return (call.agent.kind == Agent::kGemini ? ForGemini(call, answer)
                                            : ForOthers(call, answer))
             .Print() +
         "\n";
}

}  // namespace bailiff::agents
