#include "sandbox/linux/report.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/utf8.h"
#include "sandbox/linux/filter/syscall_filter.h"
#include "sandbox/linux/filter/syscall_table.h"
#include "sandbox/linux/wire/cgroup_parents.h"
#include "sandbox/linux/wire/landlock_abi.h"

namespace bailiff {
namespace {

using Mechanism = v1::LimitReport::Mechanism;

bool IsRoutinelyTried(absl::string_view call) {
  for (const absl::string_view name :
       absl::StrSplit(kRoutinelyTriedCalls, absl::ByAnyChar(" \n"))) {
    if (name == call) return true;
  }
  return false;
}

std::string SuggestionFor(const std::string& call) {
  if (call == "ptrace") return "sandbox { allow_debuggers: true }";
  if (call == "clone" || call == "unshare" || call == "chroot") {
    return "sandbox { allow_browsers: true }";
  }
  // Allowing these whatever their arguments would give up a wall.
  if (call == "socket" || call == "ioctl" || call == "prctl") return "";
  return absl::StrCat("sandbox { allow_syscall: \"", call, "\" }");
}

v1::Violation DescribeRefusedCall(const SandboxTraits& traits,
                                  const wire::Ready& ready,
                                  const wire::RefusedCall& call) {
  v1::Violation violation;
  const std::string name = SyscallName(call.number());
  violation.set_kind(v1::Violation::SYSTEM_CALL);
  violation.set_subject(name);
  violation.set_parent(ToValidUtf8(call.caller()));
  violation.set_count(call.count());
  violation.set_routine(IsRoutinelyTried(name));
  v1::Refusal& refusal = *violation.mutable_refusal();
  refusal.set_reason(v1::SYSTEM_CALL_NOT_ALLOWED);
  if (name == "socket" && ready.brokers_connections()) {
    // The C library tries UDP and netlink whenever it looks up a name.
    violation.set_routine(true);
    refusal.set_message(
        "a socket was refused: at the REDUCED level the only network is TCP");
  } else if ((name == "bind" || name == "listen") &&
             ready.brokers_connections()) {
    refusal.set_message(
        "a server was refused: this kernel has no TCP_MD5SIG, so at the "
        "REDUCED "
        "level its port must be in network { listen_port }");
  } else if (name == "socket" && traits.level == v1::REDUCED &&
             !traits.shares_network) {
    refusal.set_message(
        "a socket was refused: at the REDUCED level the only network is TCP on "
        "the ports of network { listen_port } and { connect_port }");
  } else if (call.cause().empty()) {
    refusal.set_message(absl::StrCat("the system call ", name,
                                     " is not allowed as it was made"));
    refusal.set_suggestion(SuggestionFor(name));
  } else {
    refusal.set_message(absl::StrCat("an exec could not be judged: ",
                                     ToValidUtf8(call.cause())));
  }
  return violation;
}

Mechanism CgroupOr(const wire::Ready& ready, Mechanism otherwise) {
  if (ready.cgroup_version() == 0) return otherwise;
  return ready.cgroup_version() == 1 ? v1::LimitReport::CGROUP_V1
                                     : v1::LimitReport::CGROUP_V2;
}

void AddLimit(const char* name, uint64_t value, Mechanism mechanism,
              bool reached, v1::RunResult& result) {
  if (value == 0) return;
  v1::LimitReport& limit = *result.add_limits();
  limit.set_name(name);
  limit.set_value(value);
  limit.set_mechanism(mechanism);
  limit.set_reached(reached);
}

// The limit whose signal ended the command, if one did.
v1::Reason LimitBehind(int signal, const SandboxTraits& traits,
                       const wire::Ended& ended) {
  const uint64_t cpu_limit_ms = traits.limits.cpu_time_ms();
  const bool past_cpu_limit =
      cpu_limit_ms != 0 && ended.command_cpu_time_us() / 1000 >= cpu_limit_ms;
  if (signal == SIGKILL && ended.memory_reached()) return v1::MEMORY_LIMIT;
  if (signal == SIGXCPU || (signal == SIGKILL && past_cpu_limit)) {
    return v1::CPU_TIME_LIMIT;
  }
  return signal == SIGXFSZ ? v1::FILE_SIZE_LIMIT : v1::REASON_UNSPECIFIED;
}

void DescribeLimits(const SandboxTraits& traits, const wire::Ready& ready,
                    const wire::Ended& ended, v1::Reason limit,
                    v1::RunResult& result) {
  constexpr Mechanism kRlimit = v1::LimitReport::RLIMIT;
  constexpr Mechanism kNone = v1::LimitReport::NOT_ENFORCED;
  const bool full = traits.level == v1::FULL;
  // Root ignores RLIMIT_NPROC, and without a namespace it counts the host's
  // too.
  const bool counts_processes = full && geteuid() != 0;
  const internal::ResourceLimits& limits = traits.limits;
  AddLimit("memory_bytes", limits.memory_bytes(),
           CgroupOr(ready, limits.memory_bytes() < kLeastMeasuredMemory
                               ? kRlimit
                               : v1::LimitReport::MEASURED),
           ended.memory_reached(), result);
  AddLimit("processes", limits.processes(),
           CgroupOr(ready, counts_processes ? kRlimit : kNone),
           ended.processes_reached(), result);
  AddLimit("cpu_time_ms", limits.cpu_time_ms(), kRlimit,
           limit == v1::CPU_TIME_LIMIT, result);
  AddLimit("file_size_bytes", limits.file_size_bytes(), kRlimit,
           limit == v1::FILE_SIZE_LIMIT, result);
  AddLimit("open_files", limits.open_files(), kRlimit, false, result);
  AddLimit("temp_bytes", traits.temp_bytes,
           full ? v1::LimitReport::TMPFS : kNone, ended.temp_full(), result);
}

void DescribeSignal(int signal, v1::Reason limit, v1::RunResult& result) {
  result.set_signal(signal);
  if (limit != v1::REASON_UNSPECIFIED) {
    result.set_outcome(v1::RunResult::RESOURCE_LIMIT);
    result.set_reason(limit);
    for (const v1::LimitReport& report : result.limits()) {
      if (!report.reached()) continue;
      result.set_message(absl::StrCat("the command reached limits { ",
                                      report.name(), ": ", report.value(),
                                      " }"));
      if (report.name() != "processes") break;
    }
    return;
  }
  result.set_outcome(v1::RunResult::SIGNALLED);
  const char* name = sigabbrev_np(signal);
  result.set_message(
      absl::StrCat("the command was ended by signal ", signal,
                   name ? absl::StrCat(" (SIG", name, ")") : ""));
}

}  // namespace

v1::Guarantees DescribeGuarantees(const SandboxTraits& traits,
                                  const wire::Ready& ready) {
  const bool full = traits.level == v1::FULL;
  const bool reduced = traits.level == v1::REDUCED;
  const int abi = traits.level == v1::NONE ? 0 : traits.landlock_abi;
  const bool scoped = full || abi >= kLandlockScopes;
  const bool kept_apart = traits.resident ? abi >= kLandlockScopes : scoped;
  const std::pair<v1::Guarantee, bool> table[] = {
      {v1::WRITES_CONFINED,
       full || ready.broker() || abi >= kLandlockTruncation},
      {v1::READS_CONFINED, full || reduced},
      {v1::FILES_HIDDEN, full || ready.broker()},
      {v1::FILES_PROTECTED, full || ready.broker()},
      {v1::METADATA_CONFINED, full || ready.broker()},
      // Landlock's rules for ports say nothing of addresses.
      {v1::NETWORK_CONFINED,
       !traits.shares_network &&
           (full || ready.brokers_connections() ||
            (reduced && !traits.has_granted_ports && !traits.any_socket))},
      // At REDUCED with an older Landlock, the filter refuses such sockets.
      {v1::SOCKETS_CONFINED, reduced || abi >= kLandlockSocketFiles},
      {v1::PROCESSES_PROTECTED, kept_apart},
      {v1::PROCESSES_HIDDEN, full},
      {v1::SYSTEM_CALLS_FILTERED, full || reduced},
      {v1::EXEC_GUARD, ready.exec_guard()},
      {v1::EXEC_FLOOR, abi > 0},
      // A command that can signal init can end it, and then outlive it.
      {v1::NO_SURVIVORS, scoped},
      {v1::PRIVATE_TMP, full},
      {v1::CHANGES_JUDGED, ready.broker()},
  };
  v1::Guarantees guarantees;
  guarantees.set_level(traits.level);
  for (const auto& [guarantee, holds] : table) {
    holds ? guarantees.add_in_force(guarantee)
          : guarantees.add_missing(guarantee);
  }
  return guarantees;
}

v1::RunResult DescribeEnd(const SandboxTraits& traits, const wire::Ready& ready,
                          const wire::Ended& ended) {
  v1::RunResult result;
  result.mutable_usage()->set_cpu_time_us(ended.cpu_time_us());
  result.mutable_usage()->set_peak_memory_bytes(ended.peak_memory_bytes());
  for (const wire::RefusedCall& call : ended.refused_calls()) {
    *result.add_violations() = DescribeRefusedCall(traits, ready, call);
  }
  for (const std::string& path : ended.stand_ins_opened()) {
    v1::Violation& violation = *result.add_violations();
    violation.set_kind(v1::Violation::FILE);
    violation.set_subject(ToValidUtf8(path));
    violation.set_count(1);
  }
  for (std::string line : ended.leftover_argv()) {
    std::ranges::replace(line, '\0', ' ');
    absl::StripTrailingAsciiWhitespace(&line);
    *(ended.lingers() ? result.add_running_processes()
                      : result.add_ended_processes()) = ToValidUtf8(line);
  }
  const int status = ended.wait_status();
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  // A shell says by its status which signal ended its last command.
  const v1::Reason limit = LimitBehind(
      signal != 0 ? signal : WEXITSTATUS(status) - 128, traits, ended);
  DescribeLimits(traits, ready, ended, limit, result);
  if (signal != 0) {
    DescribeSignal(signal, limit, result);
  } else {
    result.set_outcome(v1::RunResult::EXITED);
    result.set_exit_code(WEXITSTATUS(status));
  }
  if (!ended.mask_lost().empty()) {
    result.set_outcome(v1::RunResult::ABORTED);
    result.set_reason(v1::MASK_LOST);
    result.set_message(absl::StrCat("a file could not be covered again: ",
                                    ToValidUtf8(ended.mask_lost())));
  }
  return result;
}

ExecAttempt DescribeExec(wire::Exec exec, std::vector<Handle> contents) {
  ExecAttempt attempt{.working_directory = exec.working_directory(),
                      .pid = exec.pid(),
                      .caller = exec.caller(),
                      .caller_argv = exec.caller_argv(),
                      .first = exec.first()};
  const auto take = [](auto& words) {
    return std::vector<std::string>(std::make_move_iterator(words.begin()),
                                    std::make_move_iterator(words.end()));
  };
  attempt.argv = take(*exec.mutable_argv());
  attempt.environment = take(*exec.mutable_environment());
  contents.resize(exec.files_size());
  for (const wire::Exec::File& file : exec.files()) {
    attempt.files.push_back(
        {.path = file.path(),
         .real_path = file.real_path(),
         .info = {.id = {file.device(), file.inode()},
                  .type = FileType::kRegular,
                  .permissions = file.permissions(),
                  .size = file.size(),
                  .links = file.links(),
                  .changed_ns = file.changed_ns()},
         .shebang_argument = file.shebang_argument(),
         .content = std::move(contents[attempt.files.size()])});
  }
  return attempt;
}

}  // namespace bailiff
