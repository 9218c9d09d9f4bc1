#include "planner/scripts/dependencies.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/words/words.h"

namespace bailiff::scripts {
namespace {

bool IsNamePart(absl::string_view part) {
  return !part.empty() && part[0] != '.' &&
         std::ranges::all_of(part, [](char c) {
           return absl::ascii_isalnum(c) || absl::StrContains("-._~", c);
         });
}

bool IsArchive(absl::string_view text) {
  return absl::EndsWithIgnoreCase(text, ".tgz") ||
         absl::EndsWithIgnoreCase(text, ".tar") ||
         (absl::EndsWithIgnoreCase(text, "gz") && text.size() >= 7 &&
          absl::EqualsIgnoreCase(text.substr(text.size() - 7, 4), ".tar"));
}

bool MayReachHosts(const v1::Policy& policy) {
  const v1::NetworkPolicy& network = policy.network();
  return !network.allow_host().empty() || !network.allow_request().empty() ||
         !network.connect_port().empty() || network.share_host_network() ||
         network.unlisted_host() == v1::ALLOW ||
         network.unlisted_host() == v1::ASK ||
         !policy.packages().install().empty() ||
         std::ranges::any_of(policy.rule(), &v1::Rule::has_network);
}

}  // namespace

PackageSpec ParsePackageSpec(absl::string_view spec) {
  const absl::string_view name = spec.substr(0, spec.find('@', 1));
  const absl::string_view version = absl::ClippedSubstr(spec, name.size() + 1);
  const bool scoped = absl::StartsWith(name, "@");
  const bool is_name = IsNamePart(WithoutScope(name)) &&
                       (!scoped || IsNamePart(DirName(name).substr(1)));
  // After "name@" can come an alias, a folder, a file or a repository.
  const bool is_version = version.find_first_of(":/\\") == version.npos &&
                          !absl::StartsWith(version, ".");
  if (!is_name || !is_version || IsArchive(spec)) return {};
  return {name, version};
}

bool SkipsInstallScripts(const v1::PackagePolicy& policy) {
  return !absl::c_linear_search(policy.install_scripts(), "*");
}

void HoldInstallScripts(Draft& draft, std::optional<bool> ignore_scripts) {
  draft.state().installs = true;
  // Or else npm and pnpm would try for over a minute before they fail.
  if (!MayReachHosts(draft.scope().policy.settings())) {
    draft.SetVariable("npm_config_fetch_retries", "0");
  }
  if (ignore_scripts == true || !SkipsInstallScripts(draft.policy())) return;
  draft.MarkSkipping();
  if (absl::StartsWith(draft.call().program, "yarn")) {
    draft.SetVariable(kYarnScriptsVariable, "false");
  }
  if (draft.call().guarded) {
    draft.Note(
        "dependencies' install scripts are skipped, unless "
        "packages.install_scripts names them");
    return;
  }
  if (ignore_scripts == false) {
    draft.Deny(v1::SETTING_NOT_ALLOWED, "",
               "without the exec guard, only ignore-scripts keeps "
               "dependencies' install scripts from running",
               PolicyLine("packages", "install_scripts", "*"));
    return;
  }
  draft.state().scripts_forced_off = true;
  for (const char* name :
       {"npm_config_ignore_scripts", "pnpm_config_ignore_scripts",
        "YARN_IGNORE_SCRIPTS"}) {
    draft.SetVariable(name, "true");
  }
  draft.Note(
      "without the exec guard, ignore-scripts is set: no dependency's install "
      "script runs");
}

bool HooksAreLost(const PlanState& state) {
  return state.scripts_forced_off && !state.first_hook.empty();
}

void CheckForLostHooks(Draft& draft, bool already_lost) {
  if (already_lost || !HooksAreLost(draft.state())) return;
  const std::string& hook = draft.state().first_hook;
  draft.Deny(v1::SETTING_NOT_ALLOWED, hook,
             absl::StrCat(
                 "without the exec guard, skipping dependencies' install "
                 "scripts would also skip ",
                 hook, "; install with --ignore-scripts, then run it by name"),
             PolicyLine("packages", "install_scripts", "*"));
}

void JudgeFetch(Draft& draft, absl::string_view spec, bool certain) {
  const absl::string_view name = ParsePackageSpec(spec).name;
  const auto& named = draft.policy().fetch();
  if (absl::c_linear_search(named, spec) || absl::c_linear_search(named, "*") ||
      (!name.empty() && IsListed(named, name))) {
    // A fetch is an install, but it brings nothing for later commands.
    const bool installs = draft.state().installs;
    HoldInstallScripts(draft, std::nullopt);
    draft.state().installs = installs;
    if (HasWord("npm npx", draft.call().program)) draft.NoteNpmFetch();
    return;
  }
  const ScriptCall& call = draft.call();
  const bool may_come = !certain && draft.state().installs;
  const bool stopped_later =
      call.starting == nullptr && (call.guarded || (!certain && named.empty()));
  if (stopped_later &&
      (may_come ||
       draft.scope().policy.settings().default_verdict() == v1::ALLOW)) {
    draft.Note(
        absl::StrCat(spec, " is not installed, and will not be fetched"));
    return;
  }
  draft.Deny(v1::SETTING_NOT_ALLOWED, "",
             absl::StrCat(call.program, " would fetch ", spec,
                          ", which the policy does not name"),
             PolicyLine("packages", "fetch", name.empty() ? spec : name));
}

std::string InitializerOf(absl::string_view spec) {
  if (!absl::StartsWith(spec, "@")) return absl::StrCat("create-", spec);
  const size_t end = std::min(spec.find_first_of("/@", 1), spec.size());
  const bool has_name = end < spec.size() && spec[end] == '/';
  return absl::StrCat(spec.substr(0, end), has_name ? "/create-" : "/create",
                      spec.substr(has_name ? end + 1 : end));
}

std::string GuessProgram(absl::string_view spec) {
  const absl::string_view name = ParsePackageSpec(spec).name;
  return std::string(BaseName(name.empty() ? spec : name));
}

}  // namespace bailiff::scripts
