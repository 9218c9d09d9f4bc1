#include "policy/scope/scope.h"

#include <tuple>
#include <utility>

#include "base/status_macros.h"
#include "policy/scope/out_of_reach.h"
#include "policy/scope/under_ceiling.h"

namespace bailiff {

namespace {

absl::StatusOr<std::shared_ptr<const Scope>> ScopeAround(
    const Policy& policy, const Host& host, absl::StatusOr<FileAccess> made) {
  ASSIGN_OR_RETURN(FileAccess files, std::move(made));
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
  RETURN_IF_ERROR(CheckSecretFiles(*scope));
  return scope;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Scope>> Scope::Create(
    const Policy& policy, const Host& host, const std::string& workspace,
    absl::string_view owner_key) {
  return ScopeAround(policy, host,
                     FileAccess::Create(policy, host, workspace, owner_key));
}

absl::StatusOr<std::shared_ptr<const Scope>> WidenScope(const Scope& scope,
                                                        const Policy& wider) {
  return ScopeAround(
      wider, scope.host,
      FileAccess::Create(wider, scope.host, scope.files.workspace(), "",
                         scope.files.kept_set()));
}

}  // namespace bailiff
