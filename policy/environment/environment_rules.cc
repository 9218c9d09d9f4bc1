#include "policy/environment/environment_rules.h"

#include <algorithm>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/utf8.h"
#include "policy/environment/code_variables.h"
#include "policy/environment/variable_names.h"

namespace bailiff {
namespace {

constexpr absl::string_view kPassedByDefault[] = {
    "LANG",           "LANGUAGE",    "LC_ALL",       "LC_ADDRESS",
    "LC_COLLATE",     "LC_CTYPE",    "LC_MESSAGES",  "LC_IDENTIFICATION",
    "LC_MEASUREMENT", "LC_MONETARY", "LC_NAME",      "LC_NUMERIC",
    "LC_PAPER",       "LC_TIME",     "LC_TELEPHONE", "TZ",
    "USER",           "LOGNAME"};

// They name places of the host's that commands do not have.
constexpr absl::string_view kNotPassedByPattern[] = {
    "TMPDIR", "TMP", "TEMP", "OLDPWD", "XDG_RUNTIME_DIR"};

constexpr size_t kShownNameBytes = 100;

bool HostVariablePasses(const v1::EnvironmentPolicy& policy,
                        absl::string_view name, absl::string_view value) {
  if (std::ranges::count(kPassedByDefault, name) > 0) return true;
  bool by_pattern = false;
  for (const std::string& entry : policy.pass()) {
    if (entry == name) return true;
    by_pattern = by_pattern || MatchesNamePattern(entry, name);
  }
  return by_pattern && !LooksSecret(name, value) &&
         !EffectOnCode(name, value) &&
         std::ranges::count(kNotPassedByPattern, name) == 0;
}

v1::Refusal RefuseVariable(absl::string_view name, absl::string_view what,
                           absl::string_view why) {
  v1::Refusal refusal;
  refusal.set_reason(v1::VARIABLE_NOT_ALLOWED);
  refusal.set_message(
      absl::StrCat(what, " ", EscapeForDisplay(name.substr(0, kShownNameBytes)),
                   " is not allowed: it ", why));
  return refusal;
}

v1::Refusal RefuseUnlessNamed(absl::string_view name, absl::string_view what,
                              absl::string_view why) {
  v1::Refusal refusal = RefuseVariable(name, what, why);
  if (name.size() <= kShownNameBytes) {
    refusal.set_suggestion(
        absl::StrCat("env { allow_set: \"", absl::CEscape(name), "\" }"));
  }
  return refusal;
}

}  // namespace

EnvironmentRules::EnvironmentRules(const Policy& policy, const Host& host,
                                   const std::vector<std::string>& path,
                                   const Variables& needed)
    : policy_(policy),
      common_(needed),
      // The terminal is Bailiff's own, whatever the host's may be.
      with_terminal_{{"TERM", "xterm-256color"}},
      without_terminal_{{"TERM", "dumb"},
                        {"NO_COLOR", "1"},
                        {"CI", "1"},
                        {"GIT_TERMINAL_PROMPT", "0"}} {
  const v1::EnvironmentPolicy& settings = policy.settings().env();
  common_["HOME"] = host.home;
  for (const auto& [name, value] : host.environment) {
    if (HostVariablePasses(settings, name, value)) common_[name] = value;
  }
  for (const auto& [name, value] : settings.set()) common_[name] = value;
  // Last: commands must search the folders that the planner searched.
  common_["PATH"] = absl::StrJoin(path, ":");
}

std::optional<v1::Refusal> EnvironmentRules::JudgeAssignment(
    absl::string_view name, std::optional<absl::string_view> value) const {
  // "PATH=x" as a name would set PATH.
  if (name.empty() || absl::StrContains(name, '=') ||
      absl::StrContains(name, '\0')) {
    return RefuseVariable(name, "setting", "is not a variable's name");
  }
  const std::optional<absl::string_view> effect = EffectOnCode(name, value);
  if (!effect || MaySet(name)) return std::nullopt;
  const auto given = common_.find(std::string(name));
  if (given != common_.end() && value == given->second) return std::nullopt;
  return RefuseUnlessNamed(name, "setting", *effect);
}

std::optional<v1::Refusal> EnvironmentRules::JudgeRemoval(
    absl::string_view name) const {
  const std::optional<absl::string_view> effect =
      EffectOnCode(name, std::nullopt);
  if (!effect || MaySet(name)) return std::nullopt;
  // Without a PATH, bash searches the working directory. Package managers'
  // settings are how a run is kept from fetching.
  const bool relied_on =
      name == "PATH" ||
      policy_.settings().env().set().contains(std::string(name)) ||
      absl::StartsWithIgnoreCase(name, "npm_config_") ||
      absl::StartsWithIgnoreCase(name, "pnpm_config_") ||
      absl::StartsWithIgnoreCase(name, "yarn_") ||
      absl::StartsWithIgnoreCase(name, "corepack_");
  if (!relied_on) return std::nullopt;
  return RefuseUnlessNamed(name, "removing", *effect);
}

Variables EnvironmentRules::Build(const v1::RunRequest& request,
                                  bool terminal) const {
  Variables variables = common_;
  const Variables& defaults = terminal ? with_terminal_ : without_terminal_;
  variables.insert(defaults.begin(), defaults.end());
  for (const std::string& name : request.unset_env()) variables.erase(name);
  for (const auto& [name, value] : request.set_env()) variables[name] = value;
  return variables;
}

bool EnvironmentRules::MaySet(absl::string_view name) const {
  return std::ranges::any_of(policy_.settings().env().allow_set(),
                             [&](const std::string& pattern) {
                               return MatchesNamePattern(pattern, name);
                             });
}

}  // namespace bailiff
