#ifndef BAILIFF_PLANNER_SCRIPTS_INSTALL_SCRIPTS_H_
#define BAILIFF_PLANNER_SCRIPTS_INSTALL_SCRIPTS_H_

#include "planner/scripts/script_expander.h"
#include "policy/guard/package_managers.h"

namespace bailiff {

std::optional<InstallScript> RecognizeInstallScript(const Scope& scope,
                                                    const ExecAttempt& attempt,
                                                    const AddedPackages& added);

std::optional<v1::Refusal> RefuseUnskippedScript(const Scope& scope,
                                                 const ExecAttempt& attempt,
                                                 const AddedPackages& added);

ScriptCallCheck CheckScriptCall(const Scope& scope, absl::string_view program,
                                const ExecAttempt& attempt,
                                std::span<const CompiledRule* const> rules);

inline constexpr PackageManagers kPackageManagers{
    ScriptExpander::Handles, RecognizeInstallScript, RefuseUnskippedScript,
    CheckScriptCall};

}  // namespace bailiff

#endif  // BAILIFF_PLANNER_SCRIPTS_INSTALL_SCRIPTS_H_
