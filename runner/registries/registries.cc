#include "runner/registries/registries.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/rules/installs.h"
#include "policy/scope/scope.h"
#include "runner/registries/access.h"
#include "runner/registries/ask.h"
#include "runner/registries/logins.h"
#include "runner/registries/memory.h"
#include "runner/registries/user_settings.h"

namespace bailiff::registries {
namespace {

absl::StatusOr<internal::Findings> FindOut(
    const Scope& scope, const SandboxFactory::Options& machine,
    const Tool& tool, const std::stop_token& stop) {
  if (!scope.platform().has_mounts) {
    return absl::UnimplementedError("asking it needs Linux");
  }
  ASSIGN_OR_RETURN(const UserSettings settings, GatherSettings(scope, tool));
  const std::string& state = scope.files.state_folder();
  if (auto known = Recall(state, tool, settings)) return *std::move(known);
  ASSIGN_OR_RETURN(const std::vector<std::string> answers,
                   Ask(scope, machine, tool, settings, stop));
  ASSIGN_OR_RETURN(internal::Findings findings, tool.read(answers, settings));
  for (const auto& [name, value] : settings.variables) {
    if (IsAmongVariables(tool.handed_on, name)) {
      (*findings.mutable_variables())[name] = value;
    }
  }
  RETURN_IF_ERROR(TakeLoginsOut(settings, findings));
  Remember(state, tool, settings, findings);
  return findings;
}

std::string AuthoritiesOf(const Scope& scope,
                          const internal::Findings& findings) {
  std::string all;
  const auto add = [&](const std::string& text) {
    if (absl::StrContains(text, "-----BEGIN"))
      absl::StrAppend(&all, text, "\n");
  };
  for (const std::string& text : findings.authorities()) add(text);
  for (const std::string& path : findings.authority_files()) {
    add(ReadUsersFile(scope, path));
  }
  return all;
}

// A fetch by npx is the planner's finding, and shows in no step.
bool WouldInstall(const Policy& policy, const v1::Plan& plan) {
  const v1::PackagePolicy& packages = policy.settings().packages();
  const bool npx = std::ranges::any_of(plan.steps(), [](const v1::Step& step) {
    return BaseName(step.program()) == "npx";
  });
  return !RegistriesFor(packages, plan).empty() ||
         (npx && !RegistriesOfNpmFetch(packages).empty());
}

}  // namespace

Learnt Learn(const Scope& scope, const SandboxFactory::Options& machine,
             const v1::Plan& plan, const std::stop_token& stop) {
  Learnt learnt;
  std::vector<KnownRegistry> known;
  for (const std::string& name : plan.registries()) {
    const Tool* tool = FindTool(name);
    if (tool == nullptr) continue;
    const absl::StatusOr<internal::Findings> findings =
        FindOut(scope, machine, *tool, stop);
    if (!findings.ok()) {
      learnt.notes.push_back(ToValidUtf8(
          absl::StrCat("the install has none of your registries for ", name,
                       ": ", findings.status().message())));
      continue;
    }
    const std::string authorities = AuthoritiesOf(scope, *findings);
    for (const internal::Registry& found : findings->registries()) {
      if (std::optional<Address> address = Address::Parse(found.url())) {
        known.push_back({tool, *std::move(address), found, authorities});
      }
    }
    for (const auto& [path, text] : findings->files())
      learnt.files[path] += text;
    learnt.variables.insert(findings->variables().begin(),
                            findings->variables().end());
  }
  if (!known.empty()) learnt.access = AccessTo(std::move(known));
  return learnt;
}

std::string AdviceOnInstalls(const Policy& policy, const v1::Plan& plan) {
  if (!plan.registries().empty()) return "";
  const absl::StatusOr<Policy> profile = Policy::Load("builtin:installs");
  if (profile.ok() && WouldInstall(*profile, plan)) {
    v1::Policy more;
    more.add_extends("builtin:installs");
    const absl::StatusOr<Policy> wider = policy.Narrow(more, "");
    if (wider.ok() && !WouldInstall(*wider, plan)) {
      return "the install could not reach a registry, and a ceiling withholds "
             "builtin:installs";
    }
    return "the install could not reach a registry. To let installs read from "
           "your own, use --allow-installs, or add: extends: "
           "\"builtin:installs\"";
  }
  for (const v1::Step& step : plan.steps()) {
    const Tool* tool = FindTool(BaseName(step.program()));
    if (tool == nullptr || tool->fetch.empty()) continue;
    return absl::StrCat(
        "only an install can reach a registry. If packages are missing, first "
        "run `",
        tool->fetch, "`",
        policy.settings().packages().install().empty()
            ? " with --allow-installs"
            : "");
  }
  return "";
}

}  // namespace bailiff::registries
