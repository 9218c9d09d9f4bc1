#include "serve/mcp/elicitation.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "bailiff/plan.h"
#include "base/utf8.h"

namespace bailiff::serve::mcp {
namespace {

// Each on a line of its own, escaped and whole: the user approves what is
// shown.
std::string Indented(
    const google::protobuf::RepeatedPtrField<std::string>& items) {
  std::string text;
  for (const std::string& item : items) {
    absl::StrAppend(&text, "\n  ", EscapeForDisplay(item));
  }
  return text;
}

std::string QuestionInWords(const v1::ApprovalRequest& request) {
  if (request.has_plan()) {
    v1::Plan plan = request.plan();
    plan.mutable_refusal()->clear_suggestion();
    return absl::StrCat("Allow this command in ",
                        EscapeForDisplay(plan.working_directory()), "?\n",
                        RenderPlan(plan));
  }
  if (!request.operation().resident().empty()) {
    return absl::StrCat("Allow this for as long as the resident ",
                        request.operation().resident(), " lasts?",
                        Indented(request.operation().paths()));
  }
  if (request.has_operation()) {
    const v1::Operation& operation = request.operation();
    return absl::StrCat(
        "Allow ", operation.method(), " on these files",
        operation.recursive() ? " and all that they hold" : "",
        operation.overwrite() ? ", replacing what is there" : "", "?",
        Indented(operation.paths()));
  }
  const v1::Violation& attempt = request.attempt();
  return absl::StrCat(
      "Allow a running command to ",
      attempt.kind() == v1::Violation::NETWORK ? "reach " : "start ",
      EscapeForDisplay(attempt.subject()), "?", Indented(attempt.argv()));
}

}  // namespace

json::Object ApprovalForm(const v1::ApprovalRequest& request) {
  const json::Object remember =
      json::Object()
          .Text("type", "boolean")
          .Text("title", "Do not ask about this again")
          .Flag("default", false);
  return json::Object()
      .Text("message", QuestionInWords(request))
      .Nest("requestedSchema",
            json::Object()
                .Text("type", "object")
                .Nest("properties", json::Object().Nest("remember", remember)));
}

v1::ApprovalAnswer ReadApproval(const json::Value& result) {
  v1::ApprovalAnswer answer;
  const json::Value* action = result.Find("action");
  if (action == nullptr || action->text != "accept") return answer;
  answer.set_approved(true);
  const json::Value* content = result.Find("content");
  const json::Value* remember =
      content == nullptr ? nullptr : content->Find("remember");
  answer.set_remember(remember != nullptr && remember->text == "true");
  return answer;
}

}  // namespace bailiff::serve::mcp
