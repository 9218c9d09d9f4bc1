#include "sandbox/linux/launcher/setup.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/status_macros.h"
#include "sandbox/linux/launcher/command.h"
#include "sandbox/linux/launcher/namespaces.h"

namespace bailiff {
namespace {

absl::Status Isolate(const Heritage& heritage,
                     const internal::SandboxSpec& spec, Prepared& sandbox) {
  RETURN_IF_ERROR(
      KeepIdentity(heritage.host_proc, heritage.user, heritage.group));
  RETURN_IF_ERROR(LeaveHostNamespaces());
  if (!spec.share_host_network()) {
    RETURN_IF_ERROR(LeaveHostNetwork(heritage.host_proc));
  }
  ASSIGN_OR_RETURN(sandbox.view,
                   EnterNewRoot(spec, heritage.setup.temp_bytes()));
  ASSIGN_OR_RETURN(
      sandbox.mount_table,
      Handle::Adopt(open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC),
                    "watch the mounts"));
  return absl::OkStatus();
}

absl::Status StayAmongHostProcesses(const Heritage& heritage,
                                    const internal::SandboxSpec& spec,
                                    const std::string& name,
                                    Prepared& sandbox) {
  RETURN_IF_ERROR(
      CheckCall(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper"));
  ASSIGN_OR_RETURN(
      sandbox.view,
      StayInHostRoot(spec, heritage.temp.Folder(), heritage.temp.HomeFor(name),
                     heritage.setup.isolation() == wire::LANDLOCK_ONLY));
  return absl::OkStatus();
}

absl::Status ForkCommand(const Heritage& heritage, const wire::Prepare& request,
                         Prepared& sandbox) {
  ASSIGN_OR_RETURN(auto ends, Channel::CreatePair());
  sandbox.command = fork();
  RETURN_IF_ERROR(CheckCall(sandbox.command, "start the command's process"));
  if (sandbox.command == 0) {
    RunCommandProcess({heritage.setup.isolation(), request.spec().limits(),
                       sandbox.cgroup, sandbox.view.rules, request.filter()},
                      heritage.host_proc, ends.second);
  }
  sandbox.to_command = std::move(ends.first);
  ends.second = Channel();

  wire::Confined report;
  absl::StatusOr<std::vector<Handle>> handles =
      sandbox.to_command.Receive(report);
  if (!handles.ok()) {
    return absl::ResourceExhaustedError(
        "the command's process died before it began: is a limit too low?");
  }
  if (report.has_failure()) return ToStatus(report.failure());
  if (!handles->empty()) sandbox.listener = std::move(handles->front());
  sandbox.ready.set_command_pid(report.host_pid());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Prepared> SetUpSandbox(Heritage& heritage,
                                      const wire::Prepare& request,
                                      const std::string& name) {
  const internal::SandboxSpec& spec = request.spec();
  Prepared sandbox;
  RETURN_IF_ERROR(heritage.setup.isolation() == wire::NAMESPACES
                      ? Isolate(heritage, spec, sandbox)
                      : StayAmongHostProcesses(heritage, spec, name, sandbox));
  // Init keeps its capabilities, so no command may trace it or read its /proc.
  RETURN_IF_ERROR(CheckCall(prctl(PR_SET_DUMPABLE, 0), "stop being dumpable"));
  // If the cgroup fails, rlimits stand in, and the result says so.
  sandbox.cgroup =
      Cgroup::Create(heritage.cgroups, name, spec.limits()).value_or(Cgroup());
  heritage.cgroups = CgroupHome();
  RETURN_IF_ERROR(ForkCommand(heritage, request, sandbox));

  sandbox.ready.set_init_pid(HostPid(heritage.host_proc));
  sandbox.ready.set_cgroup_version(sandbox.cgroup.version());
  heritage.host_proc.Close();
  return sandbox;
}

}  // namespace bailiff
