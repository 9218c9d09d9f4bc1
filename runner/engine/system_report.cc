#include "runner/engine/system_report.h"

#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "base/version.h"

namespace bailiff {
namespace {

void DescribeLevels(const SandboxSupply::Machine& machine,
                    v1::SystemReport& report) {
  *report.mutable_guarantees() = machine.guarantees;
  for (const auto& [level, failure] : machine.failures) {
    v1::Feature& feature = *report.add_features();
    feature.set_name(absl::StrCat(v1::Level_Name(level), " level"));
    feature.set_detail(ToValidUtf8(absl::StrCat("cannot ", failure.message())));
    feature.set_mend(SandboxFactory::MendFor(level));
  }
  v1::Feature& level = *report.add_features();
  level.set_name(
      absl::StrCat(v1::Level_Name(machine.guarantees.level()), " level"));
  level.set_available(true);

  v1::Feature& guard = *report.add_features();
  guard.set_name("exec guard");
  guard.set_available(Holds(machine.guarantees, v1::EXEC_GUARD));
}

void DescribeShells(const Scope& scope, v1::SystemReport& report) {
  const auto& allowed = scope.policy.settings().shell().allow();
  std::vector<std::string> names(allowed.begin(), allowed.end());
  if (names.empty()) names = {"bash", "sh"};
  for (const std::string& name : names) {
    const std::optional<Program> found =
        scope.programs.Find(name, scope.files.workspace());
    v1::Feature& shell = *report.add_shells();
    shell.set_name(name);
    shell.set_available(found.has_value());
    shell.set_detail(found ? ToValidUtf8(found->file.real_path)
                           : "not on the trusted PATH");
  }
}

}  // namespace

v1::SystemReport MakeSystemReport(const Scope& scope,
                                  SandboxSupply& sandboxes) {
  v1::SystemReport report;
  report.set_version(kVersion);
  if (const auto machine = sandboxes.Detect(); machine.ok()) {
    DescribeLevels(**machine, report);
  } else {
    v1::Feature& feature = *report.add_features();
    feature.set_name("starting commands");
    feature.set_detail(ToValidUtf8(machine.status().message()));
  }
  SandboxFactory::Describe(sandboxes.options(), report);
  DescribeShells(scope, report);
  return report;
}

}  // namespace bailiff
