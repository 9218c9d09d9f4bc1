#include "planner/launch.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/words/words.h"
#include "policy/programs/windows_search.h"
#include "policy/windows/names.h"

namespace bailiff::planner {
namespace {

// Linux limits one argument to 128 KiB.
constexpr size_t kMaxArgumentBytes = size_t{120} << 10;

// `enable -f` loads a library into bash with no exec for the guard to judge.
constexpr absl::string_view kDisableLoading = "enable -n enable; ";

constexpr absl::string_view kWindowsShells = "cmd powershell pwsh";
constexpr absl::string_view kForeign =
    " has a language that the planner does not read; use bash or sh";

std::nullopt_t RefuseShell(const std::string& name, v1::Reason reason,
                           absl::string_view why, PlanBuilder& plan,
                           absl::string_view suggestion = "") {
  plan.Deny({}, name,
            MakeRefusal(reason, absl::StrCat("the shell ", Excerpt(name), why),
                        suggestion));
  return std::nullopt;
}

std::string DefaultShell(const v1::ShellPolicy& policy) {
  if (policy.has_default_shell()) return policy.default_shell();
  return policy.allow().empty() || absl::c_linear_search(policy.allow(), "bash")
             ? "bash"
             : policy.allow(0);
}

bool ShellAllowed(const v1::ShellPolicy& policy, const std::string& name) {
  if (name == DefaultShell(policy)) return true;
  return policy.allow().empty()
             ? HasWord("bash sh", name) || HasWord(kWindowsShells, name)
             : absl::c_linear_search(policy.allow(), name);
}

}  // namespace

std::optional<shell::Dialect> DialectOf(absl::string_view name,
                                        absl::string_view real_name) {
  if (HasWord("zsh ksh ksh93 mksh fish csh tcsh", real_name)) return {};
  if (real_name == "bash") return shell::Dialect::kBash;
  if (real_name == "dash" || HasWord("sh dash ash", name)) {
    return shell::Dialect::kPosix;
  }
  if (HasWord("bash rbash", name)) return shell::Dialect::kBash;
  return {};
}

std::optional<std::string> ChooseShell(const std::string& asked,
                                       PlanBuilder& plan) {
  const Scope& scope = plan.scope();
  const v1::ShellPolicy& policy = scope.policy.settings().shell();
  std::string name = asked.empty() ? DefaultShell(policy) : asked;
  if (scope.platform().has_program_extensions)
    name = windows::ProgramName(name);
  if (!DialectOf(name, "") &&
      !(scope.platform().has_cmd && HasWord(kWindowsShells, name))) {
    return RefuseShell(name, v1::SHELL_NOT_ALLOWED, kForeign, plan);
  }
  if (!ShellAllowed(policy, name)) {
    // A first entry would displace the shells that are allowed by default.
    return RefuseShell(
        name, v1::SHELL_NOT_ALLOWED, " is not allowed", plan,
        absl::StrCat("shell { allow: [",
                     policy.allow().empty() ? "\"bash\", \"sh\", " : "", "\"",
                     name, "\"] }"));
  }
  return name;
}

std::optional<ChosenShell> FindShell(const std::string& name,
                                     PlanBuilder& plan) {
  const Scope& scope = plan.scope();
  std::optional<Program> program =
      scope.programs.Find(name, scope.files.workspace());
  // Windows has a bash of its own, which starts Linux outside the sandbox.
  if (scope.platform().has_msys_bash && !(program && UsesMsys(program->file))) {
    return RefuseShell(name, v1::PROGRAM_NOT_FOUND,
                       " needs Git for Windows, which is not on the trusted "
                       "PATH; install it, or choose the shell cmd",
                       plan);
  }
  if (!program || program->file.writable) {
    return RefuseShell(name, v1::PROGRAM_NOT_FOUND,
                       " is not on the trusted PATH", plan);
  }
  const std::optional<shell::Dialect> dialect =
      scope.platform().has_msys_bash
          ? DialectOnWindows(name)
          : DialectOf(name, BaseName(program->file.real_path));
  if (!dialect) return RefuseShell(name, v1::SHELL_NOT_ALLOWED, kForeign, plan);
  if (auto mismatch = scope.programs.CheckPins(*program)) {
    plan.Deny({}, name, *std::move(mismatch));
    return std::nullopt;
  }
  return ChosenShell{name, *std::move(program), *dialect};
}

shell::Dialect DialectOnWindows(absl::string_view name) {
  return HasWord("dash ash", name) ? shell::Dialect::kPosix
                                   : shell::Dialect::kBash;
}

void LaunchShell(const ChosenShell& chosen, absl::string_view text, bool unseen,
                 internal::Launch& launch) {
  const bool bash = chosen.dialect == shell::Dialect::kBash;
  launch.set_program(chosen.program.file.path);
  launch.add_argv(chosen.name);
  // Other shells read only the file in $ENV, and only when interactive.
  if (bash) {
    launch.add_argv("--noprofile");
    launch.add_argv("--norc");
  }
  if (text.empty()) {
    launch.add_argv("-i");
    return;
  }
  launch.add_argv("-c");
  launch.add_argv("--");
  std::string program(bash && unseen ? kDisableLoading : "");
  if (text.size() <= kMaxArgumentBytes) {
    launch.add_argv(absl::StrCat(program, text));
    return;
  }
  // The pieces are joined as they are, and the text sees no arguments.
  program += "eval \"set --;";
  const size_t pieces = (text.size() - 1) / kMaxArgumentBytes + 1;
  for (size_t i = 1; i <= pieces; ++i) absl::StrAppend(&program, "${", i, "}");
  launch.add_argv(program + "\"");
  launch.add_argv(chosen.name);
  for (size_t i = 0; i < pieces; ++i) {
    launch.add_argv(
        std::string(text.substr(i * kMaxArgumentBytes, kMaxArgumentBytes)));
  }
}

}  // namespace bailiff::planner
