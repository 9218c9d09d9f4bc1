#include "authoring/diff/diff.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "authoring/show.h"
#include "base/status_macros.h"
#include "policy/environment/variable_names.h"
#include "policy/load/ceilings/ceiling.h"
#include "policy/rules/rule_set.h"
#include "policy/scope/under_ceiling.h"

namespace bailiff::authoring {
namespace {

// What a command can do by a setting, or by its absence. "%" is its value.
constexpr std::pair<absl::string_view, absl::string_view> kSettingExamples[] = {
    {"files.read", "cat %"},
    {"files.write", "touch %"},
    {"files.hide", "cat %"},
    {"files.protect", "touch %"},
    {"files.socket", "connect to the socket %"},
    {"files.read_only_workspace", "touch x, in the workspace"},
    {"files.toolchains", "read a toolchain under the home"},
    {"files.persistent_home", "leave a program in the home for a later run"},
    {"files.keep_private_folders", "leave a file in /tmp for a later run"},
    {"files.enclosing_repository", "cat ../x, in a repository's subfolder"},
    {"files.root_image", "start other files under the same names"},
    {"network.allow_host", "connect to %"},
    {"network.deny_host", "connect to %, where it is allowed"},
    {"network.allow_request", "send those requests"},
    {"network.credential", "use that secret in those requests"},
    {"network.unlisted_host", "connect to any public host, once approved"},
    {"network.listen_port", "take connections from the host on port %"},
    {"network.publish", "take connections from the host on a port"},
    {"network.connect_port", "connect to the host's localhost:%"},
    {"network.share_host_network", "connect to anything that the host can"},
    {"env.pass", "printenv %"},
    {"env.set", "start with another value of that variable"},
    {"env.allow_set", "export %=x"},
    {"limits.", "run with a limit of %"},
    {"jobs.", "start jobs with a limit of %"},
    {"arguments.", "pass arguments that the old bound refused"},
    {"sandbox.allow_syscall", "call %"},
    {"sandbox.allow_debuggers", "trace another process"},
    {"sandbox.allow_browsers", "make a user namespace"},
    {"sandbox.", "run in a weaker sandbox"},
    {"pin", "start that program with another content"},
    {"shell.", "run text in %"},
    {"wrapper", "have that program's arguments planned otherwise"},
    {"packages.install_scripts", "run the install scripts of %"},
    {"packages.install", "read your registries, with your tokens"},
    {"packages.fetch", "npx %"},
    {"packages.allow_setting", "set % in .npmrc"},
    {"git.sign_commits", "git commit -S, with your key"},
    {"undo.enabled", "change files for good, with nothing kept to undo it"},
    {"undo.rebuilt_folder", "rm -r %, with nothing kept to undo it"},
    {"undo.", "keep checkpoints with a limit of %"},
    {"redact.", "print a secret unmasked"},
    {"audit.", "run with the log kept elsewhere, or not at all"},
    {"file_change_verdict", "the host's operations change a file more freely"},
};

std::string ExampleOf(const loading::Setting& setting) {
  const std::string value = absl::StrReplaceAll(
      setting.value, {{"\"", ""}, {"**/", ""}, {"/**", "/x"}, {"*", "x"}});
  for (const auto& [start, example] : kSettingExamples) {
    if (setting.path == start ||
        (start.back() == '.' && absl::StartsWith(setting.path, start))) {
      return absl::StrReplaceAll(example, {{"%", value}});
    }
  }
  return "";
}

void AddSettingWidenings(const Policy& before, const Policy& after,
                         std::vector<Widening>& found) {
  const Origins old_origins(before);
  const Origins new_origins(after);
  v1::Policy settings = after.settings();
  for (const loading::Excess& excess :
       loading::Confine(before.settings(), settings)) {
    std::string change = excess.setting.LineForLogs();
    std::string origin = new_origins.Of(excess.setting);
    if (excess.rule >= 0) {
      const CompiledRule& rule = after.rules().all()[excess.rule];
      origin = rule.origin;
      change = absl::StrCat("rule ", rule.name, " grants ", change);
    } else if (excess.lacking) {
      origin = old_origins.Of(excess.setting);
      change += " is gone";
    } else if (excess.setting.path == "env.set") {
      change += " has a new value";
    } else {
      absl::StrAppend(&change, excess.bound.empty() ? " is new" : ", was ",
                      excess.bound);
    }
    found.push_back({origin, change, ExampleOf(excess.setting)});
  }
}

// What is left once the plain widenings are cut away may still lead further.
absl::Status AddReachWidenings(const Policy& before, const Policy& after,
                               const Host& host, const std::string& workspace,
                               std::vector<Widening>& found) {
  v1::Policy rest = after.settings();
  loading::Confine(before.settings(), rest);
  v1::Policy reach;
  reach.set_version(1);
  *reach.mutable_files() = rest.files();
  *reach.mutable_env() = rest.env();
  ASSIGN_OR_RETURN(const Policy cut, Policy::FromProto(reach));
  ASSIGN_OR_RETURN(const auto scope, Scope::Create(cut, host, workspace));
  ASSIGN_OR_RETURN(const auto beyond, ReachBeyond(*scope, before));
  for (const std::string& words : beyond) {
    found.push_back({"files, env",
                     "an entry now opens what the old policy kept shut",
                     words});
  }
  // Naming a variable passes it even when its value is a secret, which the
  // machine that runs this need not have.
  const auto& old_names = before.settings().env().pass();
  for (const std::string& name : rest.env().pass()) {
    if (absl::StrContains(name, '*') || !LooksSecret(name, "") ||
        std::ranges::count(old_names, name) > 0 ||
        host.environment.contains(name)) {
      continue;
    }
    const loading::Setting setting{"env.pass", loading::Literal(name)};
    found.push_back({Origins(after).Of(setting), setting.Line() + " is new",
                     ExampleOf(setting)});
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<Widening>> FindWidenings(
    const Policy& before, const Policy& after, const Host& host,
    const std::string& workspace) {
  std::vector<Widening> found;
  RETURN_IF_ERROR(AddRuleWidenings(before, after, found));
  AddSettingWidenings(before, after, found);
  RETURN_IF_ERROR(AddReachWidenings(before, after, host, workspace, found));
  return found;
}

}  // namespace bailiff::authoring
