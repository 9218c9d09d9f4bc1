#include "sandbox/linux/launcher/command.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <vector>

#include "absl/strings/numbers.h"
#include "base/file.h"
#include "base/status_macros.h"
#include "sandbox/lent_descriptor.h"
#include "sandbox/linux/launcher/broker/file_call.h"
#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/launcher/files/landlock.h"
#include "sandbox/linux/launcher/limits/rlimits.h"
#include "sandbox/linux/launcher/namespaces.h"
#include "sandbox/linux/launcher/network/socket_traps.h"
#include "sandbox/linux/wire/filter_marks.h"

// From Linux 5.19's headers.
#ifndef SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
#define SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV (1UL << 5)
#endif

namespace bailiff {
namespace {

// With no_new_privs an exec gains nothing that the process lacks, even as uid
// 0.
absl::Status DropCapabilities() {
  RETURN_IF_ERROR(
      CheckCall(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs"));
  // Ends past the last capability, or at once for an ordinary user.
  for (int capability = 0; prctl(PR_CAPBSET_DROP, capability, 0, 0, 0) == 0;) {
    ++capability;
  }
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {};
  return CheckCall(syscall(SYS_capset, &header, none), "drop capabilities");
}

// `code` goes before the filter.
int InstallFilter(std::vector<sock_filter> code, const std::string& filter,
                  uint32_t for_exec, uint32_t for_refused, unsigned flags) {
  const size_t before = code.size();
  code.resize(before + filter.size() / sizeof(sock_filter));
  std::memcpy(&code[before], filter.data(), filter.size());
  for (sock_filter& step : code) {
    if (step.code != (BPF_RET | BPF_K)) continue;
    if (step.k == kMarkExec) step.k = for_exec;
    if (step.k == kMarkRefused) step.k = for_refused;
  }
  const sock_fprog program{static_cast<uint16_t>(code.size()), code.data()};
  return static_cast<int>(
      syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &program));
}

// Returns the listener, or no handle where an outer sandbox already has the one
// that a process tree can have. The same calls are refused either way.
absl::StatusOr<Handle> InstallSyscallFilter(const std::string& filter,
                                            const wire::Traps& wanted) {
  std::vector<sock_filter> traps;
  if (wanted.file_calls() || wanted.overlay_calls()) {
    traps = FileCallTraps(SECCOMP_RET_USER_NOTIF, wanted.listings(),
                          wanted.overlay_calls());
  }
  if (wanted.sockets()) {
    const std::vector<sock_filter> more = SocketTraps();
    traps.insert(traps.end(), more.begin(), more.end());
  }
  // The first keeps a signal from failing a call that init is looking at.
  for (const unsigned more : {SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, 0UL}) {
    Handle listener(InstallFilter(traps, filter, SECCOMP_RET_USER_NOTIF,
                                  SECCOMP_RET_USER_NOTIF,
                                  SECCOMP_FILTER_FLAG_NEW_LISTENER | more));
    if (listener.valid()) return listener;
  }
  // Nothing passing, such as a want of memory, may cost a run its guard.
  if (errno != EBUSY && errno != EINVAL && errno != EPERM) {
    return ErrnoError("install the system call filter");
  }
  RETURN_IF_ERROR(CheckCall(InstallFilter({}, filter, SECCOMP_RET_ALLOW,
                                          SECCOMP_RET_ERRNO | ENOSYS, 0),
                            "install the system call filter"));
  return Handle();
}

// `streams` is a terminal alone, or else stdout, stderr and perhaps stdin.
absl::Status AttachStreams(const std::vector<Handle>& streams) {
  const bool terminal = streams.size() == 1;
  if (terminal) {
    RETURN_IF_ERROR(
        CheckCall(ioctl(streams[0].get(), TIOCSCTTY, 0), "take the terminal"));
  }
  const int targets[] = {STDOUT_FILENO, STDERR_FILENO, STDIN_FILENO};
  for (size_t i = 0; i < (terminal ? 3 : streams.size()); ++i) {
    RETURN_IF_ERROR(CheckCall(dup2(streams[terminal ? 0 : i].get(), targets[i]),
                              "attach a stream"));
  }
  return absl::OkStatus();
}

absl::Status CheckPins(const internal::CommandSpec& command) {
  for (const internal::FilePin& pin : command.pins()) {
    const absl::StatusOr<FileInfo> now = Stat(pin.path());
    if (!now.ok() || now->id != FileId{pin.device(), pin.inode()} ||
        now->changed_ns != pin.changed_ns()) {
      return absl::FailedPreconditionError(
          absl::StrCat(pin.path(), " changed after it was checked"));
    }
  }
  return absl::OkStatus();
}

absl::Status EnterDirectory(const std::string& path) {
  RETURN_IF_ERROR(CheckCall(chdir(path.c_str()), "enter ", path));
  ASSIGN_OR_RETURN(const std::string entered, CurrentDirectory());
  if (entered == path) return absl::OkStatus();
  return absl::FailedPreconditionError(
      absl::StrCat(path, " became a symlink after it was checked"));
}

std::vector<char*> Pointers(
    google::protobuf::RepeatedPtrField<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Returns only if it fails.
absl::Status Become(internal::CommandSpec& command,
                    const std::vector<Handle>& streams,
                    const internal::ResourceLimits& limits) {
  RETURN_IF_ERROR(AttachStreams(streams));
  RETURN_IF_ERROR(LimitOpenFiles(limits));
  RETURN_IF_ERROR(EnterDirectory(command.working_directory()));
  execve(command.program().c_str(), Pointers(*command.mutable_argv()).data(),
         Pointers(*command.mutable_environment()).data());
  const bool missing = errno == ENOENT;
  absl::Status failure = ErrnoError("start ", command.program());
  if (!missing || !Stat(command.program()).ok()) return failure;
  return absl::NotFoundError(absl::StrCat(
      "start ", command.program(),
      ": its interpreter does not exist, or its #! line ends in CRLF"));
}

// Init's pivot moves this process's root along with its own.
absl::Status AwaitRootAndRestrictPaths(const Channel& init) {
  wire::Paths paths;
  ASSIGN_OR_RETURN(const std::vector<Handle> given, init.Receive(paths));
  if (given.size() != (paths.without_landlock() ? 1 : 2)) {
    return absl::InternalError("no Landlock ruleset came");
  }
  RETURN_IF_ERROR(
      CheckCall(dup2(given[0].get(), STDIN_FILENO), "attach /dev/null"));
  return paths.without_landlock() ? absl::OkStatus()
                                  : LandlockRules::Enforce(given[1]);
}

absl::Status Confine(const Confinement& confinement, const Handle& host_proc,
                     const Channel& init) {
  if (confinement.own_network) {
    const absl::StatusOr<Handle> network = LeaveHostNetwork(host_proc);
    RETURN_IF_ERROR(init.SendReply(network));
    RETURN_IF_ERROR(network.status());
  }
  // No controlling terminal, and no process group shared with the host.
  RETURN_IF_ERROR(CheckCall(setsid(), "start a session"));
  // Without a cgroup, rlimits stand in, and the result says so.
  const int cgroup_version = confinement.join_cgroup();
  // So that /proc/self/cgroup leads to the cgroups that the sandbox shows.
  if (confinement.isolation == wire::NAMESPACES) unshare(CLONE_NEWCGROUP);
  RETURN_IF_ERROR(ApplyRlimits(confinement.limits, cgroup_version != 0,
                               confinement.isolation == wire::NAMESPACES));
  wire::Confined report;
  report.set_host_pid(HostPid(host_proc));
  report.set_cgroup_version(cgroup_version);
  RETURN_IF_ERROR(CloseAllExcept({init.descriptor()}));

  Handle listener;
  wire::Traps traps;
  if (confinement.isolation != wire::UNCONFINED) {
    RETURN_IF_ERROR(DropCapabilities());
    RETURN_IF_ERROR(init.Receive(traps).status());
    ASSIGN_OR_RETURN(listener, InstallSyscallFilter(confinement.filter, traps));
  }
  RETURN_IF_ERROR(listener.valid() ? init.Send(report, {{listener.get()}})
                                   : init.Send(report));
  RETURN_IF_ERROR(AwaitRootAndRestrictPaths(init));

  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  return init.Send(report);
}

}  // namespace

int HostPid(const Handle& host_proc) {
  char text[16];
  const ssize_t size = readlinkat(host_proc.get(), "self", text, sizeof text);
  int pid = 0;
  return size > 0 && absl::SimpleAtoi(absl::string_view(text, size), &pid) ? pid
                                                                           : 0;
}

void RunCommandProcess(const Confinement& confinement, const Handle& host_proc,
                       const Channel& init) {
  if (const auto done = Confine(confinement, host_proc, init); !done.ok()) {
    wire::Confined report;
    *report.mutable_failure() = ToFailure(done);
    init.Send(report).IgnoreError();
    _exit(1);
  }
  wire::Start start;
  absl::StatusOr<std::vector<Handle>> streams = init.Receive(start);
  if (!streams.ok()) _exit(1);
  if (start.lends()) {
    dup2(streams->back().get(), kLentDescriptor);
    streams->pop_back();
  }

  wire::LaunchFailure failure;
  absl::Status status = CheckPins(start.command());
  failure.set_pin_mismatch(!status.ok());
  if (status.ok())
    status = Become(*start.mutable_command(), *streams, confinement.limits);
  failure.set_message(std::string(status.message()));
  init.Send(failure).IgnoreError();
  _exit(1);
}

}  // namespace bailiff
