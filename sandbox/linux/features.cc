#include <sys/utsname.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/utf8.h"
#include "sandbox/linux/wire/cgroup_parents.h"
#include "sandbox/linux/wire/landlock_abi.h"
#include "sandbox/sandbox.h"

namespace bailiff {
namespace {

struct Obstacle {
  const char* file;
  const char* value;
  const char* mend;
};

// These only choose the advice. Whether a level works is found by trying it.
constexpr Obstacle kObstacles[] = {
    {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1",
     "AppArmor restricts user namespaces here. Copy packaging/apparmor/bailiff "
     "to /etc/apparmor.d, with this program's path in it, and run: sudo "
     "apparmor_parser -r /etc/apparmor.d/bailiff"},
    {"/proc/sys/kernel/unprivileged_userns_clone", "0",
     "Run: sudo sysctl kernel.unprivileged_userns_clone=1"},
    {"/proc/sys/user/max_user_namespaces", "0",
     "Run: sudo sysctl user.max_user_namespaces=10000"},
};

void AddFeature(const char* name, bool available, const std::string& detail,
                const char* mend, v1::SystemReport& report) {
  v1::Feature& feature = *report.add_features();
  feature.set_name(name);
  feature.set_available(available);
  feature.set_detail(ToValidUtf8(detail));
  if (!available) feature.set_mend(mend);
}

}  // namespace

std::string SandboxFactory::MendFor(v1::Level level) {
  if (level == v1::REDUCED) {
    return "Use Linux 5.19 or later, with landlock in the kernel's lsm= list";
  }
  for (const Obstacle& obstacle : kObstacles) {
    const std::string value = ReadFile(obstacle.file, 64).value_or("");
    if (absl::StripAsciiWhitespace(value) == obstacle.value) {
      return obstacle.mend;
    }
  }
  return "Let this user make user namespaces and mount /proc. For Docker: "
         "--security-opt seccomp=unconfined --security-opt apparmor=unconfined "
         "--security-opt systempaths=unconfined";
}

void SandboxFactory::Describe(const Options& options,
                              v1::SystemReport& report) {
  utsname system{};
  uname(&system);
  report.set_platform(ToValidUtf8(
      absl::StrCat(system.sysname, " ", system.release, " ", system.machine)));

  const int abi = LandlockAbi();
  const std::string version =
      abi == 0 ? "none that is usable" : absl::StrCat("version ", abi);
  AddFeature("Landlock", abi > 0, version,
             "Use Linux 5.19 or later, with landlock in the kernel's lsm= list",
             report);
  AddFeature("Landlock for signals", abi >= kLandlockScopes, version,
             "Use Linux 6.12 or later. Only the REDUCED level needs it",
             report);
  AddFeature("Landlock for socket files", abi >= kLandlockSocketFiles, version,
             "Use a kernel with Landlock 9, or grant no folder that holds a "
             "socket",
             report);

  const absl::StatusOr<CgroupParents> cgroup =
      FindCgroupParents(options.cgroup);
  AddFeature(
      "cgroup", cgroup.ok(),
      cgroup.ok() ? absl::StrCat("version ", cgroup->version)
                  : std::string(cgroup.status().message()),
      "Set BAILIFF_CGROUP to an empty cgroup v2 folder that is delegated "
      "to this user. Until then rlimits stand in",
      report);
}

}  // namespace bailiff
