#include "agents/hook/hook.h"

#include <algorithm>
#include <optional>

#include "absl/strings/str_cat.h"
#include "agents/hook/file_tools.h"
#include "agents/hook/shell_tool.h"
#include "agents/json_tree.h"
#include "agents/ticket.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::agents {
namespace {

absl::StatusOr<json::Value> ReadMessage(absl::string_view message) {
  json::Value root;
  const absl::Status read = json::Parse(message, root);
  if (read.ok()) return root;
  return absl::InvalidArgumentError(
      absl::StrCat("the agent's message is no JSON: ", read.message()));
}

absl::StatusOr<Answer> JudgeCall(const Call& call) {
  if (call.tool.use == Tool::Use::kForeignShell) {
    return Answer::Deny(
        absl::StrCat("refused: ", call.tool.name,
                     " would run outside the sandbox. Use Bash"));
  }
  std::optional<CodexTurn> codex;
  std::string workspace;
  if (call.agent.kind == Agent::kCodex) {
    ASSIGN_OR_RETURN(codex, CodexTurn::Of(call));
    workspace = codex->workspace;
  } else if (call.agent.kind == Agent::kClaude) {
    workspace = call.host.Variable("CLAUDE_PROJECT_DIR");
  }
  ASSIGN_OR_RETURN(const Conversation conversation,
                   Conversation::Of(call, workspace));
  const bool unseen = call.tool.use == Tool::Use::kUnseenShell;
  RETURN_IF_ERROR(DropOtherTurns(call.host, conversation.resident,
                                 unseen ? "no turn" : conversation.turn));
  if (unseen) return Answer();
  return call.tool.use == Tool::Use::kShell
             ? JudgeShellTool(call, conversation, codex ? &*codex : nullptr)
             : JudgeFileTool(call, conversation);
}

}  // namespace

absl::StatusOr<std::string> AnswerHook(const Agent& agent, const Host& host,
                                       const std::string& program,
                                       const std::string& policy_file,
                                       absl::string_view message) {
  ASSIGN_OR_RETURN(const json::Value root, ReadMessage(message));
  const std::string name = TextAt(root, {"tool_name"});
  if (name.empty()) return absl::InvalidArgumentError("tool_name is missing");
  const auto tool = std::ranges::find(agent.tools, name, &Tool::name);
  if (tool == agent.tools.end()) return "{}\n";
  const json::Value* input = ValueAt(root, {"tool_input"});
  if (input == nullptr || input->type != json::Value::kObject) {
    return absl::InvalidArgumentError("tool_input is missing, or no object");
  }
  const Call call{agent,       *tool, host,   program,
                  policy_file, root,  *input, TextAt(root, {"cwd"})};
  if (!IsAbsolute(call.folder)) {
    return absl::InvalidArgumentError("cwd is missing, or not absolute");
  }
  ASSIGN_OR_RETURN(Answer answer, JudgeCall(call));
  if (!answer.reason.empty()) {
    answer.reason = absl::StrCat(
        "bailiff: ", absl::StripTrailingAsciiWhitespace(answer.reason));
  }
  if (absl::StrContains(answer.reason, "To allow it")) {
    absl::StrAppend(&answer.reason, "\nThe policy is ", policy_file,
                    ", which only the user can change");
  }
  return PrintAnswer(call, answer);
}

absl::Status NotePrompt(const Agent& agent, const Host& host,
                        absl::string_view message) {
  ASSIGN_OR_RETURN(const json::Value root, ReadMessage(message));
  return ReleaseTicket(
      host,
      TextAt(root, {agent.kind == Agent::kGemini ? "details" : "tool_input",
                    "command"}));
}

}  // namespace bailiff::agents
