#include "sandbox/linux/launcher/setup.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/processor.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/command.h"
#include "sandbox/linux/launcher/namespaces.h"

namespace bailiff {
namespace {

absl::Status Isolate(const Heritage& heritage) {
  if (heritage.setup.isolation() != wire::NAMESPACES) {
    return CheckCall(prctl(PR_SET_CHILD_SUBREAPER, 1), "become a subreaper");
  }
  RETURN_IF_ERROR(
      KeepIdentity(heritage.host_proc, heritage.user, heritage.group));
  return LeaveHostNamespaces();
}

absl::Status ForkCommand(const Confinement& confinement,
                         const Handle& host_proc, Prepared& sandbox) {
  ASSIGN_OR_RETURN(auto ends, Channel::CreatePair());
  sandbox.command = fork();
  RETURN_IF_ERROR(CheckCall(sandbox.command, "start the command's process"));
  if (sandbox.command == 0) {
    RunCommandProcess(confinement, host_proc, ends.second);
  }
  sandbox.to_command = std::move(ends.first);
  return absl::OkStatus();
}

absl::Status MakeFileView(const Heritage& heritage,
                          const internal::SandboxSpec& spec,
                          const std::string& name, Prepared& sandbox) {
  const wire::Isolation isolation = heritage.setup.isolation();
  if (isolation != wire::NAMESPACES) {
    ASSIGN_OR_RETURN(sandbox.view,
                     StayInHostRoot(spec, heritage.temp.Folder(),
                                    heritage.temp.HomeFor(name),
                                    isolation == wire::LANDLOCK_ONLY));
    return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(sandbox.view, EnterNewRoot(spec, heritage.cgroups.View(name),
                                              heritage.setup.temp_bytes()));
  ASSIGN_OR_RETURN(
      sandbox.mount_table,
      Handle::Adopt(open("/proc/self/mountinfo", O_RDONLY | O_CLOEXEC),
                    "watch the mounts"));
  return absl::OkStatus();
}

// After a failure, `AwaitConfined` tells what the process last said.
void HandOverPaths(const Prepared& sandbox) {
  const int ruleset = sandbox.view.rules.ruleset().get();
  wire::Paths paths;
  paths.set_without_landlock(ruleset == Handle::kInvalid);
  const size_t count = paths.without_landlock() ? 0 : 1;
  if (!sandbox.to_command.Send(paths, {&ruleset, count}).ok()) {
    sandbox.to_command.Shutdown();
  }
}

absl::Status JoinNetworkOf(const Channel& command) {
  ASSIGN_OR_RETURN(const Handle network, command.ReceiveReply());
  return CheckCall(setns(network.get(), CLONE_NEWNET),
                   "enter the network namespace");
}

absl::Status AwaitConfined(Prepared& sandbox) {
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
  sandbox.ready.set_cgroup_version(report.cgroup_version());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Prepared> SetUpSandbox(Heritage& heritage,
                                      const wire::Prepare& request,
                                      const std::string& name) {
  const internal::SandboxSpec& spec = request.spec();
  const wire::Isolation isolation = heritage.setup.isolation();
  const bool own_network =
      isolation == wire::NAMESPACES && !spec.share_host_network();
  Prepared sandbox;
  RETURN_IF_ERROR(Isolate(heritage));
  RETURN_IF_ERROR(ForkCommand({isolation, own_network, spec.limits(),
                               heritage.cgroups, name, request.filter()},
                              heritage.host_proc, sandbox));
  if (!request.spare()) MoveToAnotherProcessor(sandbox.command);
  RETURN_IF_ERROR(MakeFileView(heritage, spec, name, sandbox));
  // Init keeps its capabilities, so no command may trace it or read its /proc.
  RETURN_IF_ERROR(CheckCall(prctl(PR_SET_DUMPABLE, 0), "stop being dumpable"));
  HandOverPaths(sandbox);
  if (own_network) RETURN_IF_ERROR(JoinNetworkOf(sandbox.to_command));
  sandbox.ready.set_init_pid(HostPid(heritage.host_proc));
  RETURN_IF_ERROR(AwaitConfined(sandbox));

  if (sandbox.ready.cgroup_version() != 0) {
    sandbox.cgroup = CgroupEvents(heritage.cgroups, name);
  }
  heritage.cgroups = CgroupHome();
  heritage.host_proc.Close();
  return sandbox;
}

}  // namespace bailiff
