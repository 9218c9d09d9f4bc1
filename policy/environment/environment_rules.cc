#include "policy/environment/environment_rules.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/path.h"
#include "base/utf8.h"
#include "policy/environment/code_variables.h"
#include "policy/environment/variable_names.h"
#include "policy/files/defaults/windows_system.h"
#include "policy/glob/glob.h"
#include "policy/network/credentials.h"
#include "policy/windows/names.h"

namespace bailiff {
namespace {

constexpr absl::string_view kPassedByDefault[] = {"LANG",
                                                  "LANGUAGE",
                                                  "LC_ALL",
                                                  "LC_ADDRESS",
                                                  "LC_COLLATE",
                                                  "LC_CTYPE",
                                                  "LC_MESSAGES",
                                                  "LC_IDENTIFICATION",
                                                  "LC_MEASUREMENT",
                                                  "LC_MONETARY",
                                                  "LC_NAME",
                                                  "LC_NUMERIC",
                                                  "LC_PAPER",
                                                  "LC_TIME",
                                                  "LC_TELEPHONE",
                                                  "TZ",
                                                  "USER",
                                                  "LOGNAME",
                                                  "CI",
                                                  "EMAIL",
                                                  "GIT_AUTHOR_NAME",
                                                  "GIT_AUTHOR_EMAIL",
                                                  "GIT_AUTHOR_DATE",
                                                  "GIT_COMMITTER_NAME",
                                                  "GIT_COMMITTER_EMAIL",
                                                  "GIT_COMMITTER_DATE"};

// Without some of these, Windows loads neither its sockets nor its ciphers.
constexpr absl::string_view kPassedOnWindows[] = {"SYSTEMROOT",
                                                  "SYSTEMDRIVE",
                                                  "WINDIR",
                                                  "OS",
                                                  "COMPUTERNAME",
                                                  "USERNAME",
                                                  "USERDOMAIN",
                                                  "NUMBER_OF_PROCESSORS",
                                                  "PROCESSOR_ARCHITECTURE",
                                                  "PROGRAMDATA",
                                                  "ALLUSERSPROFILE",
                                                  "PROGRAMFILES",
                                                  "PROGRAMFILES(X86)",
                                                  "PROGRAMW6432",
                                                  "COMMONPROGRAMFILES",
                                                  "COMMONPROGRAMFILES(X86)",
                                                  "COMMONPROGRAMW6432"};

// They name places of the host's that commands do not have.
constexpr absl::string_view kNotPassedByPattern[] = {
    "TMPDIR", "TMP", "TEMP", "OLDPWD", "XDG_RUNTIME_DIR"};

constexpr size_t kShownNameBytes = 100;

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

// Whatever `pass` says, and under whichever name the host has a copy.
void WithholdSecrets(const v1::Policy& policy, const Host& host,
                     Variables& given) {
  for (const v1::Credential& credential : ports::AllCredentials(policy)) {
    const std::string source = ports::SourceVariable(credential);
    const std::string secret(absl::StripAsciiWhitespace(host.Variable(source)));
    std::erase_if(given, [&](const auto& variable) {
      return variable.first == source ||
             variable.first == credential.variable() ||
             (secret.size() >= ports::kLeastSecretBytes &&
              absl::StrContains(variable.second, secret));
    });
  }
  for (const v1::Credential& credential : policy.network().credential()) {
    given[credential.variable()] = ports::PlaceholderFor(credential.variable());
  }
}

}  // namespace

EnvironmentRules::EnvironmentRules(const Policy& policy, const Host& host,
                                   const std::vector<std::string>& path,
                                   const Variables& needed,
                                   const std::vector<std::string>& extensions)
    : policy_(policy),
      platform_(host.platform),
      common_(needed),
      // The terminal is Bailiff's own, whatever the host's may be.
      with_terminal_{{"TERM", "xterm-256color"}},
      without_terminal_{
          {"TERM", "dumb"}, {"NO_COLOR", "1"}, {"GIT_TERMINAL_PROMPT", "0"}} {
  const v1::EnvironmentPolicy& settings = policy.settings().env();
  const auto spell = [&](const std::string& folder) {
    return platform_->has_drive_letters ? ToWindowsPath(folder) : folder;
  };
  common_["HOME"] = spell(host.home);
  for (const auto& [name, value] : host.environment) {
    if (HostVariablePasses(name, value)) common_[name] = value;
  }
  for (const auto& [name, value] : settings.set()) common_[Key(name)] = value;
  WithholdSecrets(policy.settings(), host, common_);
  // Last: commands must search the folders that the planner searched.
  common_["PATH"] =
      absl::StrJoin(path, platform_->path_list_separator,
                    [&](std::string* out, const std::string& folder) {
                      *out += spell(folder);
                    });
  if (!platform_->has_system_variables) return;
  common_["PATHEXT"] = absl::AsciiStrToUpper(absl::StrJoin(extensions, ";"));
  common_["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = std::string("1");
  const std::string folder = ToWindowsPath(WindowsFolder(host));
  common_["SYSTEMROOT"] = folder;
  // npm runs a script's body with it.
  common_["COMSPEC"] = folder + "\\System32\\cmd.exe";
}

std::string EnvironmentRules::Key(absl::string_view name) const {
  return platform_->ignores_variable_case ? absl::AsciiStrToUpper(name)
                                          : std::string(name);
}

std::optional<absl::string_view> EnvironmentRules::Effect(
    absl::string_view name, std::optional<absl::string_view> value) const {
  if (platform_->has_system_variables) {
    if (const auto effect = EffectOnWindowsCode(name)) return effect;
  }
  return EffectOnCode(name, value);
}

bool EnvironmentRules::HostVariablePasses(absl::string_view name,
                                          absl::string_view value) const {
  if (std::ranges::count(kPassedByDefault, name) > 0 ||
      (platform_->has_system_variables &&
       std::ranges::count(kPassedOnWindows, name) > 0)) {
    return true;
  }
  bool by_pattern = false;
  for (const std::string& written : policy_.settings().env().pass()) {
    const std::string entry = Key(written);
    if (entry == name) return true;
    by_pattern = by_pattern || StarMatches(entry, name);
  }
  return by_pattern && !LooksSecret(name, value) && !Effect(name, value) &&
         std::ranges::count(kNotPassedByPattern, name) == 0;
}

std::optional<v1::Refusal> EnvironmentRules::JudgeAssignment(
    absl::string_view name, std::optional<absl::string_view> value) const {
  // "PATH=x" as a name would set PATH.
  if (name.empty() || absl::StrContains(name, '=') ||
      absl::StrContains(name, '\0') ||
      (platform_->ignores_variable_case && !windows::IsVariableName(name))) {
    return RefuseVariable(name, "setting", "is not a variable's name");
  }
  const std::string key = Key(name);
  const std::optional<absl::string_view> effect = Effect(key, value);
  if (!effect || MaySet(key)) return std::nullopt;
  const auto given = common_.find(key);
  if (given != common_.end() && value == given->second) return std::nullopt;
  return RefuseUnlessNamed(name, "setting", *effect);
}

std::optional<v1::Refusal> EnvironmentRules::JudgeRemoval(
    absl::string_view name) const {
  const std::string key = Key(name);
  const std::optional<absl::string_view> effect = Effect(key, std::nullopt);
  if (!effect || MaySet(key)) return std::nullopt;
  // Without a PATH, bash searches the working directory. Package managers'
  // settings are how a run is kept from fetching.
  const bool relied_on =
      key == "PATH" ||
      (platform_->has_system_variables && EffectOnWindowsCode(key)) ||
      std::ranges::any_of(
          policy_.settings().env().set(),
          [&](const auto& set) { return Key(set.first) == key; }) ||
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
  for (const std::string& name : request.unset_env())
    variables.erase(Key(name));
  for (const auto& [name, value] : request.set_env())
    variables[Key(name)] = value;
  return variables;
}

bool EnvironmentRules::MaySet(absl::string_view name) const {
  return std::ranges::any_of(policy_.settings().env().allow_set(),
                             [&](const std::string& pattern) {
                               return StarMatches(Key(pattern), name);
                             });
}

}  // namespace bailiff
