#include "runner/engine/installs.h"

#include <string>
#include <utility>

#include "policy/files/file_view.h"

namespace bailiff {

registries::Learnt LearnRegistries(const RunMeans& means, const v1::Plan& plan,
                                   const std::stop_token& stop) {
  // Without namespaces, the guard's listener leads a command to the proxy.
  const v1::Guarantees& machine = means.machine.guarantees;
  if (machine.level() != v1::FULL && !(Holds(machine, v1::NETWORK_CONFINED) &&
                                       Holds(machine, v1::EXEC_GUARD))) {
    return {.notes = {"the install has none of your registries, since this "
                      "sandbox cannot "
                      "have a proxy. `bailiff doctor` says what is missing"}};
  }
  registries::Learnt learnt =
      registries::Learn(means.scope, means.sandboxes.options(), plan, stop);
  const FileAccess& files = means.scope.files;
  if (const PathGrant* home = files.view().PlaceOf(files.home()).grant;
      home != nullptr && home->source == files.home()) {
    learnt.notes.emplace_back(
        "the command has your real home, where Bailiff writes no settings. "
        "If a tool does not find its registry, name that in the command");
  }
  return learnt;
}

Variables VariablesForInstall(const registries::Learnt& learnt,
                              const FileAccess& files, v1::Level level) {
  if (learnt.variables.empty()) return {};
  const PathGrant* kept = files.view().PlaceOf(files.home()).grant;
  const std::string& home =
      level != v1::FULL && kept != nullptr ? kept->source : files.home();
  Variables variables = learnt.variables;
  for (auto& [name, value] : variables) {
    if (value.starts_with("~/")) value.replace(0, 1, home);
  }
  return variables;
}

void AdviseOnInstalls(const Policy& policy, const v1::Plan& plan,
                      v1::RunResult& result) {
  std::string advice = registries::AdviceOnInstalls(policy, plan);
  if (!advice.empty()) result.add_notes(std::move(advice));
}

}  // namespace bailiff
