#include "agents/hook/shell_tool.h"

#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "agents/hook/file_tools.h"
#include "agents/hook/outline.h"
#include "agents/host_files.h"
#include "agents/json_tree.h"
#include "agents/setup/own_files.h"
#include "agents/ticket.h"
#include "bailiff/plan.h"
#include "bailiff/residents.h"
#include "bailiff/runner.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "re2/re2.h"
#include "services/residents/directory.h"

namespace bailiff::agents {
namespace {

// The kernel's limit on one argument, less room for what the agent adds.
constexpr size_t kLongestRewrite = 120 << 10;

// A model that has seen the rewritten form may copy it. Only its text counts.
std::string WithoutWrapper(const Call& call, const std::string& text) {
  if (!absl::StrContains(text, " run --hooked ")) return text;
  const auto commands = OutlineOf(text).commands;
  if (commands.empty()) return text;
  const std::vector<std::string>& last = commands.back();
  const std::string line = ShellLine(last);
  if (!line.starts_with(ShellLine(RunPrefix(call.agent, call.program)) +
                        " --hooked ") ||
      last.end()[-2] != "-c") {
    return text;
  }
  const size_t second = text.find('\n') + 1;
  const bool copied =
      text == line ||
      (text.starts_with("if false; then ") && text.substr(second) == line &&
       text.substr(0, second).ends_with("; fi\n"));
  return copied ? WithoutWrapper(call, last.back()) : text;
}

// Codex carries out this form itself. If it should start a shell all the same,
// no line but the last can end the document.
bool IsLonePatch(const std::string& text) {
  static const RE2* const form =
      new RE2(R"(apply_patch << ?'(\w+)'\n)"
              R"((\*\*\* Begin Patch\n(?s:.*)\n\*\*\* End Patch)\n(\w+)\n?)");
  std::string opening, body, closing;
  return RE2::FullMatch(text, *form, &opening, &body, &closing) &&
         opening == closing &&
         !RE2::PartialMatch(
             body, R"((?m)^[\s[:cntrl:]]*)" + opening + R"([\s[:cntrl:]]*$)");
}

absl::StatusOr<v1::RunRequest> RequestFor(const Call& call,
                                          const Conversation& conversation,
                                          const std::string& text,
                                          const HookPolicy& policy) {
  v1::RunRequest request;
  request.set_command(text);
  // A resident belongs to one policy file, and Codex's modes have one each.
  request.set_resident(absl::StrCat(conversation.resident, "-",
                                    Sha256(policy.file).substr(0, 4)));
  ASSIGN_OR_RETURN(const std::string folder, call.Argument(call.tool.detail));
  ASSIGN_OR_RETURN(*request.mutable_working_directory(),
                   FollowLinks(JoinPath(call.folder, folder)));
  // The agent keeps its own time, and ends the command or moves it to the
  // background.
  request.mutable_limits()->set_timeout_ms(
      policy.scope->policy.settings().limits().max_timeout_ms());
  return request;
}

// Only Claude Code's main thread expects a `cd` to last.
bool KeepsFolder(const Call& call) {
  return call.agent.kind == Agent::kClaude &&
         TextAt(call.message, {"agent_id"}).empty();
}

// The words after `bailiff run`.
std::vector<std::string> RunWords(const Call& call,
                                  const Conversation& conversation,
                                  const HookPolicy& policy,
                                  const v1::RunRequest& request, bool asked) {
  std::vector<std::string> words = {
      "--hooked",    asked ? kHookedAsked : kHookedAllowed,
      "--resident",  request.resident(),
      "--workspace", conversation.workspace};
  if (!policy.file.empty())
    words.insert(words.end(), {"--policy", policy.file});
  if (!KeepsFolder(call)) {
    words.insert(words.end(), {"--cwd", request.working_directory()});
  }
  words.insert(words.end(),
               {"--timeout", absl::StrCat(request.limits().timeout_ms(), "ms"),
                "-c", request.command()});
  return words;
}

// Moves the request to where an earlier `cd` has left the resident, and returns
// that folder if it is another.
absl::StatusOr<std::string> FollowResident(const Scope& scope,
                                           v1::RunRequest& request) {
  const std::string& workspace = scope.files.workspace();
  const std::string given = request.working_directory();
  if (!IsWithin(given, workspace)) return "";
  const auto reply = residents::Directory(jobs::Site::Of(scope, ""))
                         .Ask(request.resident(), {}, {});
  if (absl::IsNotFound(reply.status()) || absl::IsUnavailable(reply.status()))
    return "";
  RETURN_IF_ERROR(reply.status());
  const std::string& folder = reply->resident().working_directory();
  if (IsWithin(folder, workspace) && Stat(folder).ok()) {
    request.set_working_directory(folder);
  }
  return folder == given ? "" : folder;
}

absl::StatusOr<v1::Plan> PlanFor(const Scope& scope, v1::RunRequest request) {
  request.clear_resident();
  // The run is judged again, so a yes needs no look at what the machine gives.
  if (const auto likely = PlanRequest(scope, request, {.guarded = true});
      likely.ok() && likely->plan.verdict() == v1::ALLOW) {
    return likely->plan;
  }
  ASSIGN_OR_RETURN(
      const auto runner,
      Runner::Create(scope.policy,
                     {.workspace = scope.files.workspace(),
                      .guard =
                          [](const v1::Operation& operation, auto) {
                            return operation.has_plan()
                                       ? absl::AbortedError("a hook")
                                       : absl::OkStatus();
                          },
                      .prepared_sandboxes = 0,
                      .host = scope.host}));
  ASSIGN_OR_RETURN(v1::Plan plan, runner->Check(request));
  // So that the audit log has the refusal. The guard lets nothing start.
  if (plan.verdict() == v1::DENY && scope.policy.settings().has_audit()) {
    RETURN_IF_ERROR(runner->Run(request).status());
  }
  return plan;
}

// How this agent is brought to ask its user, or why it cannot be.
absl::StatusOr<Answer> Question(const Call& call,
                                const Conversation& conversation,
                                const CodexTurn* codex, const std::string& text,
                                const std::string& why) {
  // Codex has no "ask" for hooks. Gemini CLI's overrides the user's deny rules,
  // and waits for ever where there is no terminal.
  if (call.agent.prompt_event.empty()) return Answer{Answer::kAsk, why};
  ASSIGN_OR_RETURN(const auto rules,
                   ReadIfThere(call.agent.RulesFile(call.host)));
  if (rules != RulesText(call.agent, call.program)) {
    return Answer::Deny(absl::StrCat(
        why, call.agent.title,
        " cannot ask until the user runs: bailiff setup ", call.agent.name));
  }
  if (codex != nullptr && codex->approval == "never") {
    return Answer::Deny(why + "Codex is set never to ask.");
  }
  // What its user approves still runs in Codex's sandbox, where Bailiff cannot
  // start, unless the model asks to leave that. A hook can neither see nor set
  // the wish.
  if (codex != nullptr && codex->sandboxed && codex->approval != "untrusted") {
    ASSIGN_OR_RETURN(const bool first,
                     IsFirstTry(call.host, conversation.resident + text));
    if (first) {
      return Answer::Deny(why +
                          "To ask the user, send the same command again with "
                          "sandbox_permissions set to require_escalated");
    }
  }
  return Answer{.reason = why};
}

std::string WhyAsked(v1::Plan plan) {
  plan.mutable_refusal()->clear_suggestion();
  return RenderPlan(plan);
}

}  // namespace

absl::StatusOr<Answer> JudgeShellTool(const Call& call,
                                      const Conversation& conversation,
                                      const CodexTurn* codex) {
  ASSIGN_OR_RETURN(const std::string given, call.Argument(call.tool.field));
  const std::string text = WithoutWrapper(call, given);
  if (text.empty()) {
    return Answer::Deny("refused: the call has no command for the sandbox");
  }
  if (codex != nullptr && IsLonePatch(given)) {
    return JudgePatch(call, conversation, given);
  }
  ASSIGN_OR_RETURN(const HookPolicy policy,
                   HookPolicy::Load(call, conversation.workspace,
                                    codex ? codex->files : v1::FilePolicy()));
  ASSIGN_OR_RETURN(const v1::RunRequest request,
                   RequestFor(call, conversation, text, policy));
  std::string lasting;
  v1::RunRequest moved = request;
  if (KeepsFolder(call)) {
    ASSIGN_OR_RETURN(lasting, FollowResident(*policy.scope, moved));
  }
  ASSIGN_OR_RETURN(const v1::Plan plan, PlanFor(*policy.scope, moved));
  if (plan.verdict() != v1::ALLOW && plan.verdict() != v1::ASK) {
    return Answer::Deny(RenderRefusal(plan));
  }

  // The agent resolves paths from its own folder, which no `cd` has moved.
  const Outline outline = OutlineOf(
      lasting.empty() ? text
                      : absl::StrCat("cd ", ShellWord(lasting), "\n", text));
  Answer answer;
  if (codex != nullptr) {
    ASSIGN_OR_RETURN(answer, AskCodexRules(call, *codex, outline));
    if (answer.decision == Answer::kDeny) return answer;
  }
  const bool asked =
      plan.verdict() == v1::ASK || answer.decision == Answer::kAsk;
  if (asked) {
    ASSIGN_OR_RETURN(
        answer,
        Question(call, conversation, codex, text,
                 plan.verdict() == v1::ASK ? WhyAsked(plan) : answer.reason));
    if (answer.decision == Answer::kDeny) return answer;
  }

  const std::vector<std::string> words =
      RunWords(call, conversation, policy, request, asked);
  answer.field = call.tool.field;
  answer.value = absl::StrCat(codex != nullptr ? "" : outline.line + "\n",
                              ShellLine(RunPrefix(call.agent, call.program)),
                              " ", ShellLine(words));
  if (answer.value.size() > kLongestRewrite) {
    return Answer::Deny(
        "refused: the command is too long to start. Write it to a file, and "
        "run that");
  }
  if (asked) {
    RETURN_IF_ERROR(NoteTurnOfTicket(call.host, words, conversation.resident,
                                     conversation.turn));
  }
  RETURN_IF_ERROR(asked && !call.agent.prompt_event.empty()
                      ? HoldTicket(call.host, words, plan, answer.value)
                      : IssueTicket(call.host, words, asked ? &plan : nullptr));
  return answer;
}

}  // namespace bailiff::agents
