#include "sandbox/linux/launcher/calls/call_listener.h"

#include <fcntl.h>
#include <linux/kcmp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <climits>
#include <csignal>

#include "base/status_macros.h"
#include "sandbox/host_line.h"
#include "sandbox/linux/launcher/calls/caller.h"
#include "sandbox/linux/launcher/calls/exec_files.h"
#include "sandbox/linux/launcher/calls/line_relay.h"
#include "sandbox/linux/launcher/calls/process_memory.h"
#include "sandbox/linux/launcher/descendants.h"
#include "sandbox/linux/wire/filter_marks.h"

namespace bailiff {
namespace {

// Bounds what the host holds while a question is open.
constexpr size_t kMaxWaitingExecs = 64;
constexpr size_t kMaxRefusedCalls = 100;
constexpr size_t kMaxStandingKinds = 1024;
constexpr size_t kMaxKindBytes = 2048;

int ErrnoForRefused(int call) {
  // Programs that find io_uring missing do without it.
  const bool absent = call > kNewestKnownCall || call == SYS_io_uring_setup;
  return absent ? ENOSYS : EPERM;
}

// LeakSanitizer stops its own program's threads, from a process that shares
// their memory. The filter lets a tracer read registers, and change nothing.
bool AttachesToItself(const seccomp_notif& call) {
  if (call.data.nr != SYS_ptrace || call.data.args[0] != PTRACE_ATTACH) {
    return false;
  }
  const auto pid = static_cast<pid_t>(call.pid);
  // In a browser's own namespace the number would name another process.
  return ProcessLink(pid, "ns/pid") == ProcessLink(getpid(), "ns/pid") &&
         syscall(SYS_kcmp, pid, static_cast<pid_t>(call.data.args[1]), KCMP_VM,
                 0, 0) == 0;
}

// False if the kernel has its part to do. Only a resident's filter traps these.
bool PassesSignalOn(const seccomp_notif& call) {
  const auto pid = static_cast<pid_t>(call.pid);
  if (ProcessLink(pid, "ns/pid") != ProcessLink(getpid(), "ns/pid"))
    return false;
  auto targets = static_cast<pid_t>(call.data.args[0]);
  if (call.data.nr == SYS_pidfd_send_signal) {
    targets = static_cast<pid_t>(
        StatusField(ReadProcessFile(pid, absl::StrCat("fdinfo/", targets)),
                    "Pid", 10)
            .value_or(0));
  }
  return SignalNeighbours(targets, static_cast<int>(call.data.args[1])) &&
         targets != -1;
}

absl::Status ReadStrings(ProcessMemory& memory,
                         const std::vector<uint64_t>& addresses,
                         google::protobuf::RepeatedPtrField<std::string>& to) {
  for (const uint64_t address : addresses) {
    ASSIGN_OR_RETURN(*to.Add(), memory.ReadString(address));
  }
  return absl::OkStatus();
}

// Returns the address of the text in `SHELL -c TEXT`, or 0.
absl::StatusOr<uint64_t> ReadArgv(ProcessMemory& memory, uint64_t address,
                                  wire::Exec& exec) {
  ASSIGN_OR_RETURN(const auto argv, memory.ReadPointers(address));
  RETURN_IF_ERROR(ReadStrings(memory, argv, *exec.mutable_argv()));
  return argv.size() >= 3 && exec.argv(1) == "-c" ? argv[2] : 0;
}

absl::Status ReadEnvironment(ProcessMemory& memory, uint64_t address,
                             wire::Exec& exec) {
  ASSIGN_OR_RETURN(const auto entries, memory.ReadPointers(address));
  return ReadStrings(memory, entries, *exec.mutable_environment());
}

// What execs must share for `kAllowAlways` to cover them. Empty if it cannot.
std::string KindOf(const wire::Exec& exec) {
  if (exec.files_size() != 1 || exec.argv().empty() ||
      (exec.argv_size() > 1 && exec.argv(1) == "-c")) {
    return "";
  }
  const absl::string_view end("\0", 1);
  return absl::StrCat(exec.caller(), end, exec.argv(0), end,
                      exec.files(0).SerializeAsString());
}

}  // namespace

int CallListener::descriptor() const {
  if (waiting_.size() >= kMaxWaitingExecs) return -1;
  return relayed_.valid() ? relayed_.get() : listener_.descriptor();
}

void CallListener::ExpectFirstExec(const internal::CommandSpec& command) {
  if (!guards_execs_) return;
  send_content_ = command.judge_content();
  auto& [exec, contents, error] = first_.emplace(FirstExec());
  // From the command's folder, which a "#!" line may be relative to.
  error = chdir(command.working_directory().c_str()) < 0
              ? errno
              : FindExecFiles({getpid(), AT_FDCWD, command.program(), 0}, exec,
                              contents);
  exec.set_first(true);
  exec.set_working_directory(command.working_directory());
  *exec.mutable_argv() = command.argv();
  *exec.mutable_environment() = command.environment();
}

absl::Status CallListener::Serve() {
  seccomp_notif call{};
  if (relayed_.valid()) {
    RETURN_IF_ERROR(CheckCall(read(relayed_.get(), &call, sizeof call),
                              "receive a system call"));
  } else if (const int error = listener_.Receive(call)) {
    return error == ENOENT
               ? absl::OkStatus()
               : absl::ErrnoToStatus(error, "receive a system call");
  }
  // Other ABIs never get here: the filter kills them.
  if (call.data.nr == SYS_socket && call.data.args[2] == kHostLineProtocol) {
    return OpenLine(call);
  }
  if (connections_ != nullptr && connections_->Serve(call))
    return absl::OkStatus();
  if (call.data.nr == SYS_rt_sigaction) {
    // Without a broker only execs are trapped, and only shells make those while
    // their children end.
    relayed_.valid() ||
            IsShell(ProcessLink(static_cast<pid_t>(call.pid), "exe"))
        ? listener_.RestartAfterSignal(call)
        : listener_.Continue(call.id);
  } else if (call.data.nr == SYS_kill ||
             call.data.nr == SYS_pidfd_send_signal) {
    PassesSignalOn(call) ? listener_.Answer(call.id, 0)
                         : listener_.Continue(call.id);
  } else if ((call.data.nr == SYS_bind && connections_ == nullptr) ||
             AttachesToItself(call)) {
    listener_.Continue(call.id);
  } else if (call.data.nr != SYS_execve && call.data.nr != SYS_execveat) {
    if (call.data.nr <= kNewestKnownCall) Count(call, "");
    listener_.Answer(call.id, ErrnoForRefused(call.data.nr));
  } else if (!guards_execs_) {
    listener_.Continue(call.id);
  } else {
    return first_ ? ServeFirstExec(call) : ServeExec(call);
  }
  return absl::OkStatus();
}

absl::Status CallListener::OpenLine(const seccomp_notif& call) const {
  const std::optional<RelayedLine> line = RelayedLine::Open();
  if (!line) {
    listener_.Answer(call.id, ENOBUFS);
    return absl::OkStatus();
  }
  listener_.Give(call.id, line->commands, true);
  wire::FromInit message;
  message.mutable_line();
  return host_.Send(message, {{line->hosts.get()}});
}

// No untrusted code has run yet, so this one is known. It waits all the same:
// the host may yet refuse it, as when its log cannot be written.
absl::Status CallListener::ServeFirstExec(const seccomp_notif& call) {
  auto [exec, contents, error] = *std::exchange(first_, std::nullopt);
  if (error != 0) {
    listener_.Answer(call.id, error);
    return absl::OkStatus();
  }
  exec.set_id(call.id);
  waiting_[call.id] = {call, 0};
  exec.set_pid(static_cast<pid_t>(call.pid));
  return AskHost(exec, contents);
}

absl::Status CallListener::ServeExec(const seccomp_notif& call) {
  const auto pid = static_cast<pid_t>(call.pid);
  const bool at = call.data.nr == SYS_execveat;
  const __u64* arguments = &call.data.args[at ? 1 : 0];
  ProcessMemory memory(pid);
  absl::StatusOr<std::string> path = memory.ReadString(arguments[0]);
  if (path.ok() && may_chroot_ && ProcessLink(pid, "root") != "/") {
    path = absl::PermissionDeniedError("the caller has changed its root");
  }
  if (!path.ok()) {
    FailUninspected(call, path.status());
    return absl::OkStatus();
  }

  wire::Exec exec;
  std::vector<Handle> contents;
  const ExecTarget target{
      pid, at ? static_cast<int>(call.data.args[0]) : AT_FDCWD,
      *std::move(path), at ? static_cast<int>(call.data.args[4]) : 0};
  // A miss is answered here and not passed on: a file could appear in between.
  if (const int error = FindExecFiles(target, exec, contents)) {
    listener_.Answer(call.id, error);
    return absl::OkStatus();
  }
  const absl::StatusOr<uint64_t> text_address =
      ReadArgv(memory, arguments[1], exec);
  exec.set_caller(ProcessLink(pid, "exe"));
  std::string kind = KindOf(exec);
  if (text_address.ok() && standing_.contains(kind)) {
    listener_.Continue(call.id);
    return absl::OkStatus();
  }
  const absl::Status read = text_address.ok()
                                ? ReadEnvironment(memory, arguments[2], exec)
                                : text_address.status();
  if (!read.ok()) {
    FailUninspected(call, read);
    return absl::OkStatus();
  }
  exec.set_id(call.id);
  DescribeCaller(pid, exec);
  if (!listener_.IsWaiting(call.id)) return absl::OkStatus();
  waiting_[call.id] = {call, *text_address, std::move(kind)};
  return AskHost(exec, contents);
}

absl::Status CallListener::AskHost(const wire::Exec& exec,
                                   const std::vector<Handle>& contents) {
  std::vector<int> descriptors;
  for (const Handle& content : contents) {
    if (send_content_) descriptors.push_back(content.get());
  }
  wire::FromInit message;
  *message.mutable_exec() = exec;
  return host_.Send(message, descriptors);
}

void CallListener::Rule(uint64_t id, ExecAction action) {
  const auto found = waiting_.extract(id);
  if (found.empty()) return;
  const WaitingExec& exec = found.mapped();
  const bool blanked = action == ExecAction::kSkip && exec.text_address != 0 &&
                       listener_.IsWaiting(id) &&
                       ProcessMemory(static_cast<pid_t>(exec.call.pid))
                           .Write(exec.text_address, absl::string_view("\0", 1))
                           .ok();
  const bool always = action == ExecAction::kAllowAlways;
  if (always && !exec.kind.empty() && exec.kind.size() <= kMaxKindBytes &&
      standing_.size() < kMaxStandingKinds) {
    standing_.insert(exec.kind);
  }
  if (action == ExecAction::kAllow || always || blanked) {
    listener_.Continue(id);
  } else {
    listener_.Answer(id, EACCES);
  }
}

absl::Status CallListener::Reinspect(uint64_t id) {
  const auto found = waiting_.extract(id);
  return found.empty() ? absl::OkStatus() : ServeExec(found.mapped().call);
}

void CallListener::FailUninspected(const seccomp_notif& call,
                                   const absl::Status& cause) {
  if (absl::IsInvalidArgument(cause)) return listener_.Answer(call.id, EFAULT);
  if (absl::IsResourceExhausted(cause)) return listener_.Answer(call.id, E2BIG);
  if (!absl::IsNotFound(cause)) Count(call, cause.message());
  listener_.Answer(call.id, EACCES);
}

void CallListener::Count(const seccomp_notif& call, absl::string_view cause) {
  const std::string caller = ProcessLink(static_cast<pid_t>(call.pid), "exe");
  for (wire::RefusedCall& seen : refused_) {
    if (seen.number() == call.data.nr && seen.caller() == caller) {
      if (seen.count() < UINT32_MAX) seen.set_count(seen.count() + 1);
      return;
    }
  }
  if (refused_.size() == kMaxRefusedCalls) return;
  wire::RefusedCall& refused = refused_.emplace_back();
  refused.set_number(call.data.nr);
  refused.set_caller(caller);
  refused.set_count(1);
  refused.set_cause(std::string(cause));
}

void CallListener::ReportRefusals(wire::Ended& ended) {
  ended.mutable_refused_calls()->Add(refused_.begin(), refused_.end());
  refused_.clear();
}

}  // namespace bailiff
