#include "policy/scope/scope.h"

#include <tuple>
#include <utility>

#include "base/status_macros.h"
#include "policy/scope/under_ceiling.h"

namespace bailiff {

absl::StatusOr<std::shared_ptr<const Scope>> Scope::Create(
    const Policy& policy, const Host& host, const std::string& workspace,
    absl::string_view owner_key) {
  ASSIGN_OR_RETURN(FileAccess files,
                   FileAccess::Create(policy, host, workspace, owner_key));
  ASSIGN_OR_RETURN(ProgramFinder programs,
                   ProgramFinder::Create(policy, host, files));
  EnvironmentRules environment(policy, host, programs.trusted_path(),
                               files.variables(), programs.extensions());
  const auto parts = std::make_shared<
      const std::tuple<FileAccess, ProgramFinder, EnvironmentRules>>(
      std::move(files), std::move(programs), std::move(environment));
  auto scope = std::make_shared<const Scope>(
      Scope{policy, host, std::get<0>(*parts), std::get<1>(*parts),
            std::get<2>(*parts), parts});
  RETURN_IF_ERROR(CheckUnderCeilings(*scope));
  return scope;
}

}  // namespace bailiff
