#include "sandbox/linux/filter/syscall_filter.h"

#include <fcntl.h>
#include <linux/netlink.h>
#include <linux/sched.h>
#include <netinet/in.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <memory>

#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/nearest.h"
#include "base/status_macros.h"
#include "sandbox/linux/filter/syscall_table.h"
#include "sandbox/linux/wire/filter_marks.h"

namespace bailiff {
namespace {

// The kernel ignores the upper half of an `int`, so the filter has to as well.
scmp_arg_cmp Bits(unsigned argument, uint32_t mask, uint32_t value) {
  return {argument, SCMP_CMP_MASKED_EQ, mask, value};
}
scmp_arg_cmp Is(unsigned argument, uint32_t value) {
  return Bits(argument, UINT32_MAX, value);
}

class FilterBuilder {
 public:
  FilterBuilder() {
    Note(context_ == nullptr ? -ENOMEM : 0);
    Set(SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    // As a tree: the kernel takes three times as long to install a list.
    Set(SCMP_FLTATR_CTL_OPTIMIZE, 2);
  }

  void Add(uint32_t action, int call, const std::vector<scmp_arg_cmp>& when) {
    Note(seccomp_rule_add_array(context_.get(), action, call, when.size(),
                                when.data()));
  }

  void Allow(int call, const std::vector<scmp_arg_cmp>& when) {
    Add(SCMP_ACT_ALLOW, call, when);
  }

  void AllowAll(absl::string_view names) {
    for (const absl::string_view name :
         absl::StrSplit(names, absl::ByAnyChar(" \n"), absl::SkipEmpty())) {
      const int call = seccomp_syscall_resolve_name(std::string(name).c_str());
      if (call >= 0) Allow(call, {});
    }
  }

  // libseccomp cannot say "none of these", so this allows each run of leading
  // bits that no forbidden value starts with.
  void AllowUnless(int call, unsigned argument,
                   const std::vector<uint32_t>& forbidden, uint32_t mask = 0,
                   uint32_t prefix = 0) {
    if (std::ranges::none_of(
            forbidden, [&](uint32_t bad) { return (bad & mask) == prefix; })) {
      Allow(call, {Bits(argument, mask, prefix)});
    } else if (mask != UINT32_MAX) {
      const uint32_t longer = mask >> 1 | 1U << 31;
      AllowUnless(call, argument, forbidden, longer, prefix);
      AllowUnless(call, argument, forbidden, longer, prefix | (longer ^ mask));
    }
  }

  absl::StatusOr<std::string> Export() {
    ASSIGN_OR_RETURN(const Handle file,
                     Handle::Adopt(memfd_create("filter", MFD_CLOEXEC),
                                   "make a memory file"));
    Note(seccomp_export_bpf(context_.get(), file.get()));
    if (error_ != 0) {
      return absl::ErrnoToStatus(error_, "compile the system call filter");
    }
    lseek(file.get(), 0, SEEK_SET);
    return ReadToEnd(file, 1 << 20);
  }

 private:
  void Set(scmp_filter_attr attribute, uint32_t value) {
    Note(seccomp_attr_set(context_.get(), attribute, value));
  }
  void Note(int result) {
    if (error_ == 0) error_ = -result;
  }

  std::unique_ptr<void, void (*)(void*)> context_{seccomp_init(kMarkRefused),
                                                  seccomp_release};
  int error_ = 0;
};

bool Names(const FilterOptions& options, absl::string_view call) {
  return std::ranges::count(options.extra_calls, call) != 0;
}

// A set-user-ID program left in the workspace would lend the user's identity,
// root's too, to anybody on the host.
void AllowModes(const FilterOptions& options, FilterBuilder& filter) {
  constexpr uint32_t kCreating = O_CREAT | (O_TMPFILE & ~O_DIRECTORY);
  for (const auto& [name, mode, opens] : kModeCalls) {
    const int call = seccomp_syscall_resolve_name(name);
    if (call < 0) continue;
    filter.Allow(call, {Bits(mode, S_ISUID, 0)});
    if (opens) filter.Allow(call, {Bits(mode - 1, kCreating, 0)});
  }
  // Its mode is in memory, where a filter cannot look. Programs then use
  // openat.
  if (!Names(options, "openat2")) {
    filter.Add(SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(openat2), {});
  }
}

constexpr uint32_t kReadingPtraceRequests[] = {
#ifdef __x86_64__
    PTRACE_GETREGS,
#endif
    PTRACE_GETREGSET, PTRACE_CONT, PTRACE_DETACH};

void AllowProcesses(const FilterOptions& options, FilterBuilder& filter) {
  uint32_t namespaces = CLONE_NEWNS | CLONE_NEWCGROUP | CLONE_NEWUTS |
                        CLONE_NEWIPC | CLONE_NEWUSER | CLONE_NEWPID |
                        CLONE_NEWNET;
  if (options.browsers) {
    namespaces &= ~(CLONE_NEWUSER | CLONE_NEWPID | CLONE_NEWNET);
    filter.AllowAll("chroot");
  }
  filter.Allow(SCMP_SYS(clone), {Bits(0, namespaces, 0)});
  filter.Allow(SCMP_SYS(unshare), {Bits(0, namespaces | CLONE_NEWTIME, 0)});
  // Its flags are in memory, where a filter cannot look. libc then uses clone.
  filter.Add(SCMP_ACT_ERRNO(ENOSYS), SCMP_SYS(clone3), {});
  filter.Add(kMarkExec, SCMP_SYS(execve), {});
  filter.Add(kMarkExec, SCMP_SYS(execveat), {});

  // Init sees a shell's new handler of SIGCHLD, which could interrupt an exec.
  // Those shells do not ask for the old handler, and nearly all else does.
  constexpr int kSigaction = SCMP_SYS(rt_sigaction);
  const scmp_arg_cmp of_child{0, SCMP_CMP_EQ, SIGCHLD};
  filter.Allow(kSigaction, {{0, SCMP_CMP_NE, SIGCHLD}});
  filter.Allow(kSigaction, {of_child, {2, SCMP_CMP_NE, 0}});
  filter.Add(kMarkExec, kSigaction, {of_child, {2, SCMP_CMP_EQ, 0}});

  // A program may add filters, but never a listener: if init's were gone, its
  // own could let every refused call through.
  constexpr uint32_t kListener = SECCOMP_FILTER_FLAG_NEW_LISTENER;
  filter.Allow(SCMP_SYS(seccomp), {Bits(1, kListener, 0)});
  filter.Add(SCMP_ACT_ERRNO(EBUSY), SCMP_SYS(seccomp),
             {Bits(1, kListener, kListener)});

  // Landlock keeps a command's signals to itself. Init passes some on.
  for (const int call : {SCMP_SYS(kill), SCMP_SYS(pidfd_send_signal)}) {
    filter.Add(options.resident ? kMarkExec : SCMP_ACT_ALLOW, call, {});
  }
  if (options.shares_processes || options.resident) {
    filter.Allow(SCMP_SYS(prlimit64), {Is(0, 0)});
  } else {
    filter.AllowAll("prlimit64");
  }
  if (options.shares_processes) {
    // The broker could not read the calls of a process that is not dumpable.
    filter.AllowUnless(SCMP_SYS(prctl), 0, {PR_SET_DUMPABLE});
    filter.Allow(SCMP_SYS(prctl), {Is(0, PR_SET_DUMPABLE), Is(1, 1)});
  } else {
    filter.AllowAll("prctl");
    filter.AllowAll(kNamespacedCalls);
  }
  if (options.debuggers) {
    filter.AllowAll(kDebuggerCalls);
  } else if (!Names(options, "ptrace")) {
    // For LeakSanitizer. Init decides what may be attached to.
    for (const uint32_t request : kReadingPtraceRequests) {
      filter.Allow(SCMP_SYS(ptrace), {{0, SCMP_CMP_EQ, request}});
    }
  }
  // The plain persona, the one without address randomisation, and the query.
  for (const uint32_t persona : {0U, 0x40000U, UINT32_MAX}) {
    filter.Allow(SCMP_SYS(personality), {Is(0, persona)});
  }
}

// No other family: some, such as AF_VSOCK, pass through a network namespace.
void AllowSockets(const FilterOptions& options, FilterBuilder& filter) {
  constexpr uint32_t kTypeBits = 0xF;
  if (options.unix_sockets) {
    filter.Allow(SCMP_SYS(socket), {Is(0, AF_UNIX)});
    filter.Allow(SCMP_SYS(socketpair), {Is(0, AF_UNIX)});
  } else {
    // Not datagrams: those can be sent to any address.
    for (const uint32_t type : {SOCK_STREAM, SOCK_SEQPACKET}) {
      filter.Allow(SCMP_SYS(socketpair),
                   {Is(0, AF_UNIX), Bits(1, kTypeBits, type)});
    }
  }
  const auto allow_internet = [&](uint32_t type, uint32_t protocol) {
    for (const uint32_t family : {AF_INET, AF_INET6}) {
      filter.Allow(SCMP_SYS(socket),
                   {Is(0, family), Bits(1, kTypeBits, type), Is(2, protocol)});
    }
  };
  if (options.tcp_sockets) {
    allow_internet(SOCK_STREAM, 0);
    allow_internet(SOCK_STREAM, IPPROTO_TCP);
  }
  if (options.other_sockets) {
    for (const uint32_t protocol : {IPPROTO_IP, IPPROTO_UDP, IPPROTO_ICMP}) {
      allow_internet(SOCK_DGRAM, protocol);
    }
    allow_internet(SOCK_DGRAM, IPPROTO_ICMPV6);
    for (const uint32_t protocol :
         {NETLINK_ROUTE, NETLINK_SOCK_DIAG, NETLINK_KOBJECT_UEVENT}) {
      filter.Allow(SCMP_SYS(socket), {Is(0, AF_NETLINK), Is(2, protocol)});
    }
  }
}

std::vector<std::string> KnownCalls() {
  constexpr int kPastLastCall = 1024;
  std::vector<std::string> names;
  for (int call = 0; call < kPastLastCall; ++call) {
    std::string name = SyscallName(call);
    if (seccomp_syscall_resolve_name(name.c_str()) == call) {
      names.push_back(std::move(name));
    }
  }
  return names;
}

}  // namespace

absl::StatusOr<std::string> CompileFilter(const FilterOptions& options) {
  FilterBuilder filter;
  for (const absl::string_view names : kOrdinaryCalls) filter.AllowAll(names);
  AllowModes(options, filter);
  AllowProcesses(options, filter);
  AllowSockets(options, filter);
  // These two type into a terminal.
  filter.AllowUnless(SCMP_SYS(ioctl), 1, {TIOCSTI, TIOCLINUX});
  for (const std::string& name : options.extra_calls) {
    RETURN_IF_ERROR(CheckExtraCall(name));
    if (name != "rt_sigaction") filter.AllowAll(name);
  }
  return filter.Export();
}

absl::Status CheckExtraCall(const std::string& name) {
  const int call = seccomp_syscall_resolve_name(name.c_str());
  if (call == __NR_SCMP_ERROR) {
    const std::string nearest = NearestName(name, KnownCalls());
    return absl::InvalidArgumentError(absl::StrCat(
        "sandbox.allow_syscall: \"", name, "\" is no known system call",
        nearest.empty() ? "" : "; did you mean \"" + nearest + "\"?"));
  }
  if (call == SCMP_SYS(execve) || call == SCMP_SYS(execveat) ||
      call == SCMP_SYS(clone3) || call == SCMP_SYS(seccomp)) {
    return absl::InvalidArgumentError(
        absl::StrCat("sandbox.allow_syscall: ", name,
                     " cannot be named, since the sandbox answers it itself"));
  }
  return absl::OkStatus();
}

std::string SyscallName(int number) {
  const std::unique_ptr<char, void (*)(void*)> name(
      seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number), std::free);
  return name != nullptr ? name.get() : absl::StrCat("system call ", number);
}

}  // namespace bailiff
