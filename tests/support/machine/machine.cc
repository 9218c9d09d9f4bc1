#include "tests/support/machine/machine.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

// FULL needs Linux 5.12.
constexpr char kTryNamespaces[] = R"sh(
  printf '5.12\n%s\n' "$(uname -r)" | sort -CV &&
    unshare -Urmpfniu --mount-proc true)sh";

constexpr char kTryOverlay[] = R"sh(
  mkdir lower upper work && unshare -Urm mount -t overlay overlay \
    -o userxattr,lowerdir=lower,upperdir=upper,workdir=work lower)sh";

// Exits with the version. In version 2, only the root can have both processes
// and children with limits.
constexpr char kTryCgroups[] = R"sh(
  own() { sed -n "s|^[0-9]*:$1:|/sys/fs/cgroup/$1|p" /proc/self/cgroup; }
  if [[ ! $delegated && $(own memory) && $(own pids) ]]; then
    [[ -w $(own memory) && -w $(own pids) ]] && exit 1
  elif cd "${delegated:-$(own '')}" && [[ -w . && -w cgroup.subtree_control ]]; then
    [[ $(< cgroup.controllers) == *memory*pids* ]] &&
      [[ ! -e cgroup.type || ! $(< cgroup.procs) ]] && exit 2
  fi
  exit 0)sh";

std::string TryListener() {
  sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const sock_fprog program{1, &allow};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                 SECCOMP_FILTER_FLAG_NEW_LISTENER, &program) >= 0
             ? "free"
             : "";
}

bool ReadsChildMemory() {
  char byte = 0;
  const pid_t child = fork();
  if (child == 0) _exit(pause());
  if (child < 0) return false;
  const iovec place{&byte, 1};
  const bool read = process_vm_readv(child, &place, 1, &place, 1, 0) == 1;
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
  return read;
}

Machine Examine() {
  constexpr unsigned kAskVersion = 1;
  const Scratch scratch;
  const std::string delegated = absl::StrCat(
      "delegated='", Host::Current().Variable("BAILIFF_CGROUP"), "'");
  return {.namespaces = scratch.Shell(kTryNamespaces).status == 0,
          .overlays = scratch.Shell(kTryOverlay).status == 0,
          .landlock =
              std::max(0, static_cast<int>(syscall(SYS_landlock_create_ruleset,
                                                   nullptr, 0, kAskVersion))),
          .listener = InChildProcess(TryListener) == "free",
          .reads_child_memory = ReadsChildMemory(),
          .cgroup = scratch.Shell(delegated + kTryCgroups).status};
}

}  // namespace

bool Machine::Allows(v1::Level level) const {
  if (level == v1::FULL) return namespaces;
  return level == v1::NONE || landlock >= 2;
}

std::set<v1::Guarantee> Machine::GuaranteesAt(v1::Level level) const {
  if (level == v1::NONE || !Allows(level)) return {};
  const bool guard = listener && reads_child_memory;
  const bool broker = guard && landlock >= 2;
  const struct {
    v1::Guarantee guarantee;
    bool full, reduced;
  } table[] = {{v1::WRITES_CONFINED, true, broker || landlock >= 3},
               {v1::READS_CONFINED, true, true},
               {v1::FILES_HIDDEN, true, broker},
               {v1::FILES_PROTECTED, true, broker},
               {v1::METADATA_CONFINED, true, broker},
               {v1::NETWORK_CONFINED, true, true},
               {v1::SOCKETS_CONFINED, landlock >= 9, true},
               {v1::PROCESSES_PROTECTED, true, landlock >= 6},
               {v1::PROCESSES_HIDDEN, true, false},
               {v1::SYSTEM_CALLS_FILTERED, true, true},
               {v1::EXEC_GUARD, guard, guard},
               {v1::EXEC_FLOOR, landlock >= 2, true},
               {v1::NO_SURVIVORS, true, landlock >= 6},
               {v1::PRIVATE_TMP, true, false},
               {v1::CHANGES_JUDGED, broker, broker}};
  std::set<v1::Guarantee> given;
  for (const auto& [guarantee, full, reduced] : table) {
    if (level == v1::FULL ? full : reduced) given.insert(guarantee);
  }
  return given;
}

const Machine& ThisMachine() {
  static const Machine machine = Examine();
  return machine;
}

std::string InChildProcess(const std::function<std::string()>& work) {
  int ends[2];
  if (pipe2(ends, O_CLOEXEC) < 0) return "";
  const Handle answer(ends[0]);
  const pid_t child = fork();
  if (child == 0) _exit(WriteAll(ends[1], work()).ok() ? 0 : 1);
  close(ends[1]);
  std::string text = ReadToEnd(answer, 1 << 20).value_or("");
  if (child > 0) waitpid(child, nullptr, 0);
  return text;
}

}  // namespace bailiff
