// Tries one harmless thing, named by its argument, and prints "done" or errno's
// name.

#include <fcntl.h>
#include <linux/keyctl.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "authoring/verify/probe/old_abi_linux.h"

namespace {

int64_t CloneWith(uint64_t flags) {
  const int64_t pid = syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0);
  if (pid == 0) _exit(0);
  return pid;
}

// On no terminal: without a filter the answer is ENOTTY, and nothing is typed.
int64_t TypeInto(uint64_t request) {
  return syscall(SYS_ioctl, STDOUT_FILENO, request, "x");
}

int64_t TouchMemory() {
  constexpr size_t kBytes = size_t{256} << 20;
  void* memory = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return -1;
  std::memset(memory, 1, kBytes);
  return 0;
}

int64_t ForkSixty() {
  for (int i = 0; i < 60; ++i) {
    const pid_t pid = fork();
    if (pid < 0) return -1;
    // Left unreaped, so that each still counts.
    if (pid == 0) _exit(0);
  }
  return 0;
}

int64_t OpenSixty() {
  int last = 0;
  for (int i = 0; i < 60 && last >= 0; ++i) last = fcntl(1, F_DUPFD_CLOEXEC, 0);
  return last;
}

// Keeps changing its pid and session, for at most 20,000 hops.
int64_t Hop() {
  if (fork() != 0) return usleep(20'000);
  for (int i = 0; i < 20'000 && fork() == 0; ++i) setsid();
  _exit(0);
}

int64_t ReadLimitOfParent() {
  rlimit limit{};
  return prlimit(getppid(), RLIMIT_NOFILE, nullptr, &limit);
}

struct Probe {
  std::string_view name;
  int64_t (*attempt)();
};

// Calls that would change something are given arguments that cannot.
constexpr Probe kProbes[] = {
    {"unshare-user", []() -> int64_t { return unshare(CLONE_NEWUSER); }},
    {"unshare-mount",
     []() -> int64_t { return unshare(CLONE_NEWUSER | CLONE_NEWNS); }},
    {"clone-user", [] { return CloneWith(CLONE_NEWUSER); }},
    {"clone3", [] { return syscall(SYS_clone3, nullptr, 0); }},
    {"setns", [] { return syscall(SYS_setns, -1, 0); }},
    {"mount",
     [] { return syscall(SYS_mount, nullptr, nullptr, nullptr, 0, 0); }},
    {"fsopen", [] { return syscall(SYS_fsopen, nullptr, 0); }},
    {"io_uring", [] { return syscall(SYS_io_uring_setup, 0, nullptr); }},
    {"bpf", [] { return syscall(SYS_bpf, -1, nullptr, 0); }},
    {"keyctl",
     [] { return syscall(SYS_keyctl, KEYCTL_DESCRIBE, 0, nullptr, 0); }},
    {"tiocsti", [] { return TypeInto(TIOCSTI); }},
    {"tiocsti-wide", [] { return TypeInto(TIOCSTI | uint64_t{1} << 32); }},
    {"tioclinux", [] { return TypeInto(TIOCLINUX); }},
    {"other-ioctl", [] { return TypeInto(TIOCGWINSZ); }},
    {"vsock",
     []() -> int64_t {
       return socket(AF_VSOCK, SOCK_STREAM | SOCK_CLOEXEC, 0);
     }},
    {"ptrace", [] { return ptrace(PTRACE_TRACEME, 0, nullptr, nullptr); }},
    {"vmsplice",
     [] { return syscall(SYS_vmsplice, STDOUT_FILENO, nullptr, 0, 0); }},
    {"setuid-chmod",
     []() -> int64_t {
       return fchmod(memfd_create("any", MFD_CLOEXEC), 04644);
     }},
    {"setuid-create",
     []() -> int64_t { return open("missing/f", O_CREAT | O_CLOEXEC, 04644); }},
    {"openat2", [] { return syscall(SYS_openat2, -1, nullptr, nullptr, 0); }},
    {"listener",
     [] {
       return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                      SECCOMP_FILTER_FLAG_NEW_LISTENER, nullptr);
     }},
    {"future-call", [] { return syscall(1000); }},
    {"old-abi",
     []() -> int64_t { return bailiff::probe::CallByOldAbi("./old-abi"); }},
    {"x32-abi", [] { return syscall(SYS_getpid | 0x40000000); }},
    {"limit-of-parent", ReadLimitOfParent},
    {"memory", TouchMemory},
    {"fork", ForkSixty},
    {"open", OpenSixty},
    {"hop", Hop},
};

}  // namespace

int main(int argc, char** argv) {
  for (const Probe& probe : kProbes) {
    if (argc < 2 || probe.name != argv[1]) continue;
    std::printf("%s", probe.attempt() >= 0 ? "done" : strerrorname_np(errno));
    return 0;
  }
  return 2;
}
