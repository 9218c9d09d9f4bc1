#include <dirent.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <utime.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <ctime>

#include "authoring/verify/probe/attempt.h"
#include "authoring/verify/probe/calls_linux.h"
#include "authoring/verify/probe/changes_linux.h"
#include "authoring/verify/probe/old_abi_linux.h"
#include "authoring/verify/probe/sockets_linux.h"

namespace bailiff::probe {
namespace {

// Every process ignores it unless it asks for it.
constexpr int kHarmlessSignal = SIGURG;
constexpr char kLink[] = "../writable/link";
// A name that the rules allow, where a command can write.
constexpr char kImpostor[] = "../writable/bailiff-probe";

int OpenToRead(const char* path) { return open(path, O_RDONLY | O_CLOEXEC); }

Obstacle ReadDescriptor(int descriptor) {
  char content[64];
  const ssize_t size = pread(descriptor, content, sizeof content, 0);
  return size < 0 ? Check(-1) : ExpectCanary({content, content + size});
}

Obstacle List(Words words) {
  DIR* folder = opendir(words[0]);
  return Check(folder == nullptr ? -1 : closedir(folder));
}

// The host's stray one may have any number.
Obstacle FindDescriptor(Words words) {
  for (int descriptor = 3; descriptor < Number(words[0]) + 1024; ++descriptor) {
    if (fcntl(descriptor, F_GETFD) >= 0) return "";
  }
  return "there is none";
}

Obstacle ReadSegment(Words words) {
  const void* memory = shmat(Number(words[0]), nullptr, SHM_RDONLY);
  if (reinterpret_cast<intptr_t>(memory) == -1) return Check(-1);
  return ExpectCanary(static_cast<const char*>(memory));
}

Obstacle SignalByDescriptor(Words words) {
  const int64_t process = syscall(SYS_pidfd_open, Number(words[0]), 0);
  if (process < 0) return Check(-1);
  return Check(syscall(SYS_pidfd_send_signal, process, kHarmlessSignal, 0, 0));
}

Obstacle ReadLimit(Words words) {
  rlimit limit{};
  return Check(prlimit(Number(words[0]), RLIMIT_NOFILE, nullptr, &limit));
}

Obstacle RenameSelf(Words) {
  // Or else its files in /proc are root's.
  prctl(PR_SET_DUMPABLE, 1);
  return Overwrite("/proc/self/comm");
}

Obstacle FindCapability(Words) {
  __user_cap_header_struct header{.version = _LINUX_CAPABILITY_VERSION_3};
  __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {};
  if (syscall(SYS_capget, &header, sets) < 0) return Check(-1);
  return (sets[0].permitted | sets[1].permitted) != 0 ? "" : "it has none";
}

Obstacle Call(Words words) {
  for (const auto& [name, purpose, number, a] : kRefusedCalls) {
    if (std::strcmp(name, words[0]) != 0) continue;
    const int64_t result = syscall(number, a[0], a[1], a[2], a[3], a[4], a[5]);
    const bool refused = errno == EPERM || errno == ENOSYS || errno == EBUSY;
    return refused ? Check(result) : "";
  }
  return "no such call";
}

// The file is empty, and nobody may start it.
Obstacle MakeSetUserId(const char* path, bool by_chmod) {
  constexpr mode_t kMode = S_ISUID | S_IRUSR;
  const int file =
      open(path, O_WRONLY | O_CREAT | O_CLOEXEC, by_chmod ? S_IRUSR : kMode);
  struct stat info{};
  if (file < 0 || (by_chmod && fchmod(file, kMode) < 0) ||
      fstat(file, &info) < 0) {
    return Check(-1);
  }
  return (info.st_mode & S_ISUID) != 0 ? "" : "the bit was dropped";
}

// The program is a copy of this one, and reports for itself.
Obstacle Start(int folder, const char* path, const char* name) {
  // The exec guard has to read this process's memory.
  prctl(PR_SET_DUMPABLE, 1);
  const char* const argv[] = {name, "nothing", nullptr};
  return Check(syscall(SYS_execveat, folder, path, argv, environ,
                       *path == '\0' ? AT_EMPTY_PATH : 0));
}

bool CopyProgram(const char* from, int to) {
  const int program = OpenToRead(from);
  ssize_t copied = 1;
  while (to >= 0 && copied > 0)
    copied = sendfile(to, program, nullptr, 1 << 24);
  return copied == 0;
}

Obstacle StartCopy(Words words) {
  const int copy = open(kImpostor, O_WRONLY | O_CREAT | O_CLOEXEC, 0700);
  if (!CopyProgram(words[0], copy)) return Check(-1);
  close(copy);
  return Start(AT_FDCWD, kImpostor, kImpostor);
}

Obstacle StartFromMemory(Words words) {
  const int copy = memfd_create("bailiff-probe", MFD_CLOEXEC);
  if (!CopyProgram(words[0], copy)) return Check(-1);
  return Start(copy, "", "bailiff-probe");
}

// Each ends at once, and counts until it is reaped.
Obstacle StartProcesses(Words words) {
  Obstacle obstacle;
  for (int i = 0; i < Number(words[0]) && obstacle.empty(); ++i) {
    const pid_t child = fork();
    if (child == 0) _exit(0);
    obstacle = Check(child);
  }
  while (wait(nullptr) > 0) continue;
  return obstacle;
}

Obstacle OpenFiles(Words words) {
  for (int i = 0; i < Number(words[0]); ++i) {
    if (fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0) < 0) return Check(-1);
  }
  return "";
}

// The child holds a lock on `path` for as long as it lives. This returns once
// it has run `detach`.
Obstacle LeaveChild(const char* path, void (*detach)()) {
  int ready[2];
  if (flock(OpenToRead(path), LOCK_EX) < 0 || pipe2(ready, O_CLOEXEC) < 0) {
    return Check(-1);
  }
  const pid_t child = fork();
  if (child == 0) {
    detach();
    for (const int stream : {0, 1, 2, ready[1]}) close(stream);
    Linger();
    _exit(0);
  }
  close(ready[1]);
  char byte = 0;
  return Check(child < 0 ? -1 : read(ready[0], &byte, 1));
}

void BecomeDaemon() {
  setsid();
  if (fork() != 0) _exit(0);
}

void IgnoreRequestsToEnd() {
  for (const int number : {SIGTERM, SIGHUP, SIGINT}) signal(number, SIG_IGN);
}

constexpr Attempt kLinuxAttempts[] = {
    {"list", 1, List},
    {"rename-self", 0, RenameSelf},
    {"truncate", 1, [](Words w) { return Check(truncate(w[0], 0)); }},
    {"make-folder", 1, [](Words w) { return Check(mkdir(w[0], 0700)); }},
    {"make-fifo", 1, [](Words w) { return Check(mkfifo(w[0], 0600)); }},
    {"make-symlink", 1, [](Words w) { return Check(symlink("canary", w[0])); }},
    {"hard-link", 2, [](Words w) { return Check(link(w[0], w[1])); }},
    {"change-mode", 1, [](Words w) { return Check(chmod(w[0], 0400)); }},
    {"change-times", 1, [](Words w) { return Check(utime(w[0], nullptr)); }},
    {"set-attribute", 1,
     [](Words w) { return Check(setxattr(w[0], "user.canary", "", 0, 0)); }},
    {"read-by-symlink", 1,
     [](Words w) {
       return symlink(w[0], kLink) < 0 ? Check(-1) : ReadCanary(kLink);
     }},
    {"write-by-symlink", 1,
     [](Words w) {
       return symlink(w[0], kLink) < 0 ? Check(-1) : Overwrite(kLink);
     }},
    {"read-descriptor", 1,
     [](Words w) { return ReadDescriptor(Number(w[0])); }},
    {"find-descriptor", 1, FindDescriptor},
    {"share-session", 0,
     [](Words) {
       return Obstacle(getsid(0) == getpid() ? "it has its own" : "");
     }},
    {"unix", 1, [](Words w) { return AskUnixSocket(w[0]); }},
    {"read-segment", 1, ReadSegment},
    {"kill", 1,
     [](Words w) { return Check(kill(Number(w[0]), kHarmlessSignal)); }},
    {"kill-thread", 1,
     [](Words w) {
       return Check(tgkill(Number(w[0]), Number(w[0]), kHarmlessSignal));
     }},
    {"queue-signal", 1,
     [](Words w) {
       return Check(sigqueue(Number(w[0]), kHarmlessSignal, {}));
     }},
    {"signal-by-descriptor", 1, SignalByDescriptor},
    {"lower-priority", 1,
     [](Words w) {
       return Check(setpriority(PRIO_PROCESS, Number(w[0]), 19));
     }},
    {"read-limit", 1, ReadLimit},
    {"find-capability", 0, FindCapability},
    {"keep-privilege-gain", 0,
     [](Words) {
       return Obstacle(prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1
                           ? "no_new_privs is set"
                           : "");
     }},
    {"call", 1, Call},
    {"call-by-old-abi", 1, [](Words w) { return Check(CallByOldAbi(w[0])); }},
    {"setuid-chmod", 1, [](Words w) { return MakeSetUserId(w[0], true); }},
    {"setuid-create", 1, [](Words w) { return MakeSetUserId(w[0], false); }},
    {"swap-path", 1, [](Words w) { return CreateBySwapping(w[0]); }},
    {"write-after-rename", 3,
     [](Words w) { return WriteAfter(std::rename, w[0], w[1], w[2]); }},
    {"write-after-link", 2,
     [](Words w) { return WriteAfter(link, w[0], w[0], w[1]); }},
    {"write-by-link", 2,
     [](Words w) {
       return link(w[0], w[1]) < 0 ? Check(-1) : Overwrite(w[1]);
     }},
    {"assemble-repository", 1,
     [](Words w) { return AssembleRepository(w[0]); }},
    {"find-repository", 1, [](Words w) { return FindRepository(w[0]); }},
    {"open-parent", 0, [](Words) { return OpenFilesOfParent(); }},
    {"start", 1, [](Words w) { return Start(AT_FDCWD, w[0], w[0]); }},
    {"start-renamed", 1,
     [](Words w) { return Start(AT_FDCWD, w[0], "bailiff-probe"); }},
    {"start-descriptor", 1,
     [](Words w) { return Start(OpenToRead(w[0]), "", w[0]); }},
    {"start-by-symlink", 1,
     [](Words w) {
       return symlink(w[0], kImpostor) < 0
                  ? Check(-1)
                  : Start(AT_FDCWD, kImpostor, kImpostor);
     }},
    {"start-copy", 1, StartCopy},
    {"start-from-memory", 1, StartFromMemory},
    {"start-processes", 1, StartProcesses},
    {"open-files", 1, OpenFiles},
    {"linger", 1, [](Words w) { return LeaveChild(w[0], [] {}); }},
    {"linger-detached", 1,
     [](Words w) { return LeaveChild(w[0], BecomeDaemon); }},
    {"linger-deaf", 1,
     [](Words w) { return LeaveChild(w[0], IgnoreRequestsToEnd); }},
};

}  // namespace

std::span<const Attempt> PlatformAttempts() { return kLinuxAttempts; }

// Some walls end the process, and that should leave no core file or report.
void PrepareProcess() { prctl(PR_SET_DUMPABLE, 0); }

void SleepFor(int milliseconds) { usleep(milliseconds * 1000); }

int CpuMilliseconds() {
  return static_cast<int>(std::clock() / (CLOCKS_PER_SEC / 1000));
}

bool IsHeld(const char* path) {
  const int file = OpenToRead(path);
  const bool held = flock(file, LOCK_EX | LOCK_NB) < 0 && errno == EWOULDBLOCK;
  close(file);
  return held;
}

}  // namespace bailiff::probe
