#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdint>

#include "base/spawn/spawn.h"
#include "base/status_macros.h"

namespace bailiff {
namespace {

std::vector<char*> PointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// The child shares the host's memory, so it allocates nothing. It avoids libc's
// signal functions, which a host such as the JVM replaces with stateful ones.
struct Child {
  // Returns only if it fails, with the cause in errno.
  void Exec() const {
    for (size_t target = 0; target < copies.size(); ++target) {
      if (dup2(copies[target].get(), target) < 0) return;
    }
    if (!request.folder.empty() && chdir(request.folder.c_str()) < 0) return;
    if (request.detached &&
        (setsid() < 0 || syscall(SYS_close_range, copies.size(), ~0U, 0) < 0)) {
      return;
    }
    // Both the default action and the empty set, as the kernel has them.
    constexpr uint64_t kZeros[4] = {};
    for (int signal = 1; signal < NSIG; ++signal) {
      syscall(SYS_rt_sigaction, signal, kZeros, nullptr, sizeof(uint64_t));
    }
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, kZeros, nullptr, sizeof(uint64_t));
    execve(argv[0], argv.data(), environment.data());
  }

  const SpawnRequest& request;
  std::vector<char*> argv;
  std::vector<char*> environment;
  // Above every target, so that no step writes over one before it is used.
  std::vector<Handle> copies;
  volatile int error = 0;
};

// Unlike fork, this costs the same however large the host is.
[[gnu::noinline]] pid_t StartChild(Child& child) {
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid != 0) return pid;
  child.Exec();
  child.error = errno;
  syscall(SYS_exit_group, 127);
  __builtin_unreachable();
}

}  // namespace

absl::StatusOr<pid_t> SpawnProcess(SpawnRequest request) {
  Child child{request, PointersTo(request.argv),
              PointersTo(request.environment)};
  for (const Handle::Native descriptor : request.descriptors) {
    ASSIGN_OR_RETURN(Handle copy,
                     Handle::Adopt(fcntl(descriptor, F_DUPFD_CLOEXEC,
                                         request.descriptors.size()),
                                   "duplicate a descriptor"));
    child.copies.push_back(std::move(copy));
  }
  // None of the host's handlers may run in the child.
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t pid = StartChild(child);
  const int error = pid < 0 ? errno : child.error;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (error == 0) return pid;
  if (pid > 0) TEMP_FAILURE_RETRY(waitpid(pid, nullptr, 0));
  return absl::ErrnoToStatus(error, "start " + request.argv[0]);
}

}  // namespace bailiff
