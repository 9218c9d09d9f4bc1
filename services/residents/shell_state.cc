#include "services/residents/shell_state.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/path.h"
#include "base/utf8.h"
#include "base/words/words.h"
#include "policy/environment/code_variables.h"
#include "sandbox/lent_descriptor.h"
#include "services/residents/system.h"

namespace bailiff::residents {
namespace {

// Well within what an exec can take, together and one by one.
constexpr size_t kMostLastingBytes = size_t{512} << 10;
constexpr size_t kLargestLastingValue = size_t{64} << 10;
constexpr size_t kLargestSavedState = size_t{4} << 20;

constexpr absl::string_view kShellsOwn =
    "PWD SHLVL _ BAILIFF_SHELL BAILIFF_TEXT";

// Each writes the folder and every exported variable, with a NUL after each and
// one more at the end. Only builtins, so that no rule has a say.
constexpr absl::string_view kSaveInBash =
    R"(local - IFS=$'\n' __bailiff_n; set +eu; builtin pwd -P; builtin printf '\0'; )"
    R"(for __bailiff_n in $(compgen -e); do builtin printf '%s=%s\0' "$__bailiff_n" "${!__bailiff_n}"; done; )"
    R"(builtin printf '\0')";
constexpr absl::string_view kSaveInSh =
    R"(( set +eu; pwd -P; printf '\0'; __print() { printf '%s\0' "$1"; }; )"
    R"sh(alias export=__print; eval "$(command export -p)"; printf '\0' ))sh";

bool IsIdentifier(absl::string_view name) {
  return !name.empty() && !absl::ascii_isdigit(name[0]) &&
         std::ranges::all_of(
             name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
}

// For what only a shell can do for it.
void TurnIntoText(v1::RunRequest& request) {
  if (request.argv().empty() || !request.command().empty()) return;
  std::string text = "exec";
  for (const std::string& word : request.argv()) {
    absl::StrAppend(&text, " ", SingleQuoted(word));
  }
  request.clear_argv();
  request.set_command(text);
}

bool Names(const v1::RunRequest& request, const std::string& name) {
  return request.set_env().count(name) > 0 ||
         std::ranges::count(request.unset_env(), name) > 0;
}

}  // namespace

bool AskShellToSave(const v1::Plan& plan, internal::Launch& launch) {
  const auto dashes = std::ranges::find(*launch.mutable_argv(), "--");
  if (plan.shell().empty() || dashes == launch.argv().end()) return false;
  std::string& text = *(dashes + 1);
  // There `pkill -f` finds neither, and so does not end the shell itself.
  launch.add_environment("BAILIFF_TEXT=" + text);
  // After the text too, since that may have set a trap of its own.
  launch.add_environment(absl::StrCat(
      "BAILIFF_SHELL=",
      "__bailiff_save() { local __bailiff_s=$?; [ -n \"${__bailiff_saved-}\" ] "
      "|| "
      "{ "
      "__bailiff_saved=1; ",
      launch.argv(1) == "--noprofile" ? kSaveInBash : kSaveInSh,
      "; } >>/dev/fd/", kLentDescriptor,
      "; return $__bailiff_s; }; trap '{ __bailiff_save; } 2>/dev/null' EXIT; "
      "eval \"unset BAILIFF_SHELL BAILIFF_TEXT; $BAILIFF_TEXT\"; { "
      "__bailiff_save; } "
      "2>/dev/null"));
  text = "eval \"$BAILIFF_SHELL\"";
  return true;
}

std::string ShellState::ApplyTo(const Scope& scope, v1::RunRequest& request) {
  const std::string& workspace = scope.files.workspace();
  const auto real = [&](const std::string& given) {
    const std::string path = CleanPath(JoinPath(workspace, given));
    return RealPath(path).value_or(path);
  };
  for (const auto& [name, value] : variables_) {
    if (Names(request, name)) continue;
    value ? void((*request.mutable_set_env())[name] = *value)
          : request.add_unset_env(name);
    if (name == "PATH") TurnIntoText(request);
  }
  if (!request.working_directory().empty()) {
    return request.caller_directory().empty()
               ? real(request.working_directory())
               : "";
  }
  if (const std::string& callers = request.caller_directory();
      !callers.empty() && callers != callers_directory_) {
    callers_directory_ = callers;
    directory_ = real(callers);
  }
  std::string directory = directory_.empty() ? workspace : directory_;
  if (IsWithin(directory, workspace) &&
      RealPath(directory).value_or("") == directory) {
    request.set_working_directory(directory);
    return directory;
  }
  // Only the sandbox knows whether it is there. Nothing may run elsewhere.
  TurnIntoText(request);
  if (request.command().empty()) return workspace;
  request.set_command(absl::StrCat("cd ", SingleQuoted(directory), " || exit; ",
                                   request.command()));
  return directory;
}

std::vector<std::string> ShellState::WithholdSteering(
    const v1::RunRequest& own, v1::RunRequest& request) const {
  std::vector<std::string> names;
  for (const auto& [name, value] : variables_) {
    if (Names(own, name) || !EffectOnCode(name, value)) continue;
    names.push_back(name);
    request.mutable_set_env()->erase(name);
    auto& unset = *request.mutable_unset_env();
    unset.erase(std::remove(unset.begin(), unset.end(), name), unset.end());
  }
  return names;
}

std::string ShellState::Keep(const Scope& scope, const std::string& name,
                             const std::optional<std::string>& value) {
  if (const auto refusal = value
                               ? scope.environment.JudgeAssignment(name, *value)
                               : scope.environment.JudgeRemoval(name)) {
    return refusal->message();
  }
  size_t bytes = name.size() + value.value_or("").size();
  if (bytes > kLargestLastingValue || !IsValidUtf8(value.value_or(""))) {
    return "it is too long, or no UTF-8";
  }
  for (const auto& [other, kept] : variables_) {
    // With what an exec needs besides for each.
    if (other != name) bytes += other.size() + (kept ? kept->size() : 0) + 256;
  }
  if (bytes > kMostLastingBytes) return "too much is exported";
  variables_[name] = value;
  return "";
}

std::vector<std::string> ShellState::Absorb(const Scope& scope,
                                            const Handle& saved,
                                            const std::string& directory,
                                            const Variables& given,
                                            bool mounted) {
  constexpr size_t kMostNotes = 10;
  const std::string text = ReadScratchFile(saved, kLargestSavedState);
  const size_t end = text.find(std::string(2, '\0'));
  // The shell was killed, or has become another program.
  if (end == std::string::npos) return {};
  std::vector<std::string> entries =
      absl::StrSplit(text.substr(0, end), absl::ByChar('\0'));
  std::vector<std::string> notes;
  const std::string folder(absl::StripSuffix(entries.front(), "\n"));
  if (!IsValidUtf8(folder)) {
    notes.emplace_back(
        "the next command starts elsewhere: this folder's name is no UTF-8");
  } else if (!directory.empty() && folder != directory && IsAbsolute(folder)) {
    directory_ = CleanPath(folder);
  }
  entries.erase(entries.begin());
  std::erase_if(entries, [](const std::string& entry) {
    return !absl::StrContains(entry, '=');
  });
  const Variables now = VariablesOf(entries);
  const auto change = [&](const std::string& name,
                          const std::optional<std::string>& value) {
    if (!IsIdentifier(name) || HasWord(kShellsOwn, name) ||
        name.starts_with("__bailiff_") ||
        (!mounted && HasWord("HOME TMPDIR", name)) ||
        notes.size() >= kMostNotes) {
      return;
    }
    if (const std::string why = Keep(scope, name, value); !why.empty()) {
      notes.push_back(absl::StrCat("later commands do not get the change to ",
                                   name.substr(0, 100), ": ", why));
    }
  };
  for (const auto& [name, value] : now) {
    const auto was = given.find(name);
    // Without mounts, init points these to where the files really are.
    const bool moved = !mounted && was != given.end() &&
                       absl::StrContains(was->second, "/.bailiff/") &&
                       absl::StrContains(value, "/.bailiff/");
    if (was == given.end() || (was->second != value && !moved))
      change(name, value);
  }
  for (const auto& [name, value] : given) {
    if (!now.contains(name)) change(name, std::nullopt);
  }
  return notes;
}

void ShellState::Describe(const Scope& scope, v1::Resident& resident) const {
  if (directory_ != scope.files.workspace()) {
    resident.set_working_directory(ToValidUtf8(directory_));
  }
  for (const auto& [name, value] : variables_) {
    if (name != "OLDPWD") resident.add_variables(name);
  }
}

}  // namespace bailiff::residents
