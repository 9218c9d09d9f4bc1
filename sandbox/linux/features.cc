#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/threads/pool.h"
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

constexpr char kMendContainer[] =
    "In a container, let this user make user namespaces and mount /proc. For "
    "Docker: --security-opt seccomp=unconfined --security-opt "
    "apparmor=unconfined --security-opt systempaths=unconfined";

std::string KernelSetting(const char* file) {
  return std::string(
      absl::StripAsciiWhitespace(ReadFile(file, 256).value_or("")));
}

// Why the kernel gives no seccomp listener, or 0. A filter cannot be taken off,
// so it goes on a thread that then ends.
int ListenerError() {
  int error = 0;
  const auto try_listener = [&error] {
    sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    const sock_fprog program{1, &allow};
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    const Handle listener(
        static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                                 SECCOMP_FILTER_FLAG_NEW_LISTENER, &program)));
    if (!listener.valid()) error = errno;
  };
  ThreadPool(1).Submit(try_listener).IgnoreError();
  return error;
}

void ExplainMissingGuard(v1::Feature& guard) {
  const auto say = [&guard](const char* detail, const char* mend) {
    guard.set_detail(detail);
    guard.set_mend(mend);
  };
  const int error = ListenerError();
  const std::string yama = KernelSetting("/proc/sys/kernel/yama/ptrace_scope");
  const bool wsl = absl::StrContains(
      absl::AsciiStrToLower(KernelSetting("/proc/sys/kernel/osrelease")),
      "microsoft");
  if (error == EBUSY) {
    say("another program holds the seccomp listener, so there is no broker "
        "either",
        wsl ? "WSL2 takes it for mirrored networking. Set networkingMode=nat "
              "under [wsl2] in %UserProfile%\\.wslconfig, and run: wsl "
              "--shutdown"
            : "Run outside the sandbox or container runtime that holds it");
  } else if (error != 0) {
    say("the kernel gives no seccomp listener, so there is no broker either",
        "Use Linux's own kernel, not gVisor, under no filter that refuses "
        "seccomp");
  } else if (yama == "2" || yama == "3") {
    say("Yama forbids reading a command's memory, so there is no broker either",
        "Set kernel.yama.ptrace_scope to 1. From 3, that takes a reboot");
  } else {
    say("the level is NONE, or a command's memory cannot be read",
        "Use a higher level, where no security module keeps a process from its "
        "child's memory");
  }
}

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
    if (KernelSetting(obstacle.file) != obstacle.value) continue;
    // A container shows its host's settings, and has a filter besides.
    return prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER
               ? absl::StrCat(kMendContainer, ". On the host: ", obstacle.mend)
               : obstacle.mend;
  }
  return kMendContainer;
}

void SandboxFactory::Describe(const Options& options,
                              v1::SystemReport& report) {
  utsname system{};
  uname(&system);
  report.set_platform(ToValidUtf8(
      absl::StrCat(system.sysname, " ", system.release, " ", system.machine)));

  for (v1::Feature& feature : *report.mutable_features()) {
    if (feature.name() == "exec guard" && !feature.available()) {
      ExplainMissingGuard(feature);
    }
  }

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
