#include "cli/approval_prompt.h"

#include <algorithm>
#include <atomic>
#include <filesystem>
#include <fstream>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "authoring/always.h"
#include "authoring/policy_text.h"
#include "bailiff/plan.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/thread.h"
#include "base/utf8.h"
#include "cli/console/console.h"
#include "cli/jobs/keyboard.h"
#include "policy/load/loader.h"
#include "policy/rules/rule_set.h"

namespace bailiff::cli {
namespace {

// Ends any escape sequence that the command left open, and undoes its colours,
// its character set and its choice not to wrap lines.
constexpr absl::string_view kLegibleText = "\x18\x1b[0m\x1b(B\x0f\x1b[?7h";

// Never destroyed, since a thread may still wait on one at the exit.
std::mutex& KeyboardMutex() {
  static auto* const mutex = new std::mutex;
  return *mutex;
}
std::mutex& ScreenMutex() {
  static auto* const mutex = new std::mutex;
  return *mutex;
}

constinit std::atomic<bool> keyboard_is_shared = false;

bool CanAsk(const Policy& policy) {
  const auto asks = [](const CompiledRule& rule) {
    return rule.settings->verdict() == v1::ASK ||
           rule.settings->network().unlisted_host() == v1::ASK;
  };
  return PersonIsThere() &&
         (policy.settings().network().unlisted_host() == v1::ASK ||
          std::ranges::any_of(policy.rules().layers(),
                              [&](const RuleSet* layer) {
                                return layer->default_verdict() == v1::ASK ||
                                       std::ranges::any_of(layer->all(), asks);
                              }));
}

void PassTypingOn(const Handle& command) {
  while (keyboard_is_shared) {
    if (!WaitForTyping(kTypingIntervalMs)) continue;
    std::unique_lock lock(KeyboardMutex());
    if (!keyboard_is_shared || !WaitForTyping(0)) continue;
    const std::string typed = ReadTyped();
    lock.unlock();
    if (typed.empty() || !WriteAll(command.get(), typed).ok()) return;
  }
}

std::string QuestionText(const v1::ApprovalRequest& question) {
  if (question.has_plan()) {
    v1::Plan plan = question.plan();
    plan.mutable_refusal()->clear_suggestion();
    return RenderPlan(plan);
  }
  const v1::Violation& attempt = question.attempt();
  std::string text = absl::StrCat(
      "ask: ", EscapeForDisplay(attempt.refusal().message()), "\n");
  if (attempt.kind() != v1::Violation::PROGRAM) return text;
  const std::vector<std::string> words(attempt.argv().begin(),
                                       attempt.argv().end());
  return absl::StrCat(text, "  ",
                      EscapeForDisplay(authoring::CommandLine(words)), "\n  ",
                      EscapeForDisplay(attempt.subject()), ", tried by ",
                      EscapeForDisplay(attempt.parent()), "\n");
}

class Prompt {
 public:
  Prompt(Policy policy, const std::string& source, std::string workspace)
      : policy_(std::move(policy)), workspace_(std::move(workspace)) {
    const std::string real =
        RealPath(PathFromUser(source).value_or("")).value_or("");
    if (!loading::NamesProfile(source) &&
        std::ranges::count(policy_.source_files(), real) > 0) {
      file_ = real;
    }
  }

  bool operator()(const v1::ApprovalRequest& question,
                  const std::stop_token& stop) const {
    if (!question.has_plan() &&
        !(question.has_attempt() && keyboard_is_shared)) {
      return false;
    }
    const std::scoped_lock lock(KeyboardMutex(), ScreenMutex());
    if (stop.stop_requested() || !PersonIsThere()) return false;
    const absl::StatusOr<v1::Policy> approval = Approval(question);
    if (!question.has_plan()) PrintToStderr(kLegibleText).IgnoreError();
    SayRendered(absl::StrCat(
        QuestionText(question),
        approval.ok()
            ? absl::StrCat("Always adds to ",
                           EscapeForDisplay(PathForUser(file_)), ":\n",
                           authoring::SettingsText(*approval))
            : absl::StrCat("Always is not offered: ",
                           EscapeForDisplay(approval.status().message()))));
    const char answer = Choose(approval.ok(), stop);
    if (answer == 'a') {
      if (const absl::Status added = Remember(*approval); !added.ok()) {
        Say(absl::StrCat("allowed only this once: ", added.message()));
      }
    }
    return answer != 'n';
  }

 private:
  absl::StatusOr<v1::Policy> Approval(
      const v1::ApprovalRequest& question) const {
    if (file_.empty()) {
      return absl::FailedPreconditionError("the policy is not in a file");
    }
    ASSIGN_OR_RETURN(const auto scope,
                     Scope::Create(policy_, Host::Current(), workspace_));
    ASSIGN_OR_RETURN(v1::Policy approval,
                     authoring::StandingApproval(*scope, question));
    ASSIGN_OR_RETURN(const std::string old,
                     ReadFile(file_, loading::kMostPolicyBytes));
    RETURN_IF_ERROR(authoring::WithApproval(old, approval).status());
    return approval;
  }

  // 'o', 'a' or 'n'.
  static char Choose(bool always, const std::stop_token& stop) {
    while (true) {
      const std::string line =
          AskPerson(always ? "Allow it? [o]nce, [a]lways, [N]o: "
                           : "Allow it? [o]nce, [N]o: ",
                    stop)
              .value_or("");
      if (absl::StartsWith("no", line)) return 'n';
      if (absl::StartsWith("once", line) || absl::StartsWith("yes", line)) {
        return 'o';
      }
      if (always && absl::StartsWith("always", line)) return 'a';
    }
  }

  // In place: a running command could write a new file of this name, until its
  // sandbox had covered that one too.
  absl::Status Remember(const v1::Policy& approval) const {
    ASSIGN_OR_RETURN(const std::string old,
                     ReadFile(file_, loading::kMostPolicyBytes));
    ASSIGN_OR_RETURN(const std::string text,
                     authoring::WithApproval(old, approval));
    const std::string name = PathForUser(file_);
    const std::filesystem::path path(std::u8string(name.begin(), name.end()));
    const auto write = [&](std::ios::openmode mode, absl::string_view bytes) {
      std::ofstream file(path, std::ios::binary | mode);
      return file.write(bytes.data(), std::ssize(bytes)).flush().good();
    };
    // The file grows first, so that a full disk harms nothing that it held.
    const bool appends = absl::StartsWith(text, old);
    if (text.size() <= loading::kMostPolicyBytes &&
        write(std::ios::app,
              appends ? text.substr(old.size())
                      : std::string(text.size() - old.size(), ' ')) &&
        (appends || write(std::ios::in, text))) {
      return absl::OkStatus();
    }
    std::error_code ignored;
    std::filesystem::resize_file(path, old.size(), ignored);
    return absl::PermissionDeniedError(absl::StrCat("cannot write ", name));
  }

  Policy policy_;
  std::string workspace_;
  // The real path, or "".
  std::string file_;
};

}  // namespace

ApprovalCallback PromptAtTerminal(const Policy& policy,
                                  const std::string& source,
                                  const std::string& workspace) {
  if (!CanAsk(policy)) return nullptr;
  return Prompt(policy, source, workspace);
}

SharedKeyboard::SharedKeyboard(const Policy* policy) {
  if (policy == nullptr || !CanAsk(*policy)) return;
  absl::StatusOr<Pipe> pipe = Pipe::Create();
  if (!pipe.ok()) return;
  keyboard_is_shared = true;
  absl::StatusOr<std::thread> thread = StartThread(
      [command = std::move(pipe->write)] { PassTypingOn(command); });
  keyboard_is_shared = thread.ok();
  if (!thread.ok()) return;
  thread->detach();
  input_ = std::move(pipe->read);
}

Handle::Native SharedKeyboard::input() const {
  return input_.valid() ? input_.get() : kStdin;
}

void SharedKeyboard::Close() { keyboard_is_shared = false; }

std::unique_lock<std::mutex> HoldScreen() {
  return std::unique_lock(ScreenMutex());
}

}  // namespace bailiff::cli
