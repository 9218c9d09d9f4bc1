#include "sandbox/linux/filter/syscall_filter.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <netinet/in.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <map>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "sandbox/linux/filter/default_filter.h"
#include "sandbox/linux/filter/syscall_table.h"
#include "sandbox/linux/launcher/broker/file_call.h"
#include "sandbox/linux/launcher/network/socket_traps.h"
#include "sandbox/linux/wire/filter_marks.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

constexpr uint32_t kAllowed = SECCOMP_RET_ALLOW;
// Bits that the kernel drops from an `int`.
constexpr uint64_t kHighBits = uint64_t{1} << 32;

// Runs a compiled filter as the kernel would, so that no call is really made.
class Filter {
 public:
  explicit Filter(const FilterOptions& options = {},
                  std::vector<sock_filter> traps = {})
      : steps_(std::move(traps)) {
    const std::string bytes = CompileFilter(options).value();
    const size_t before = steps_.size();
    steps_.resize(before + bytes.size() / sizeof(sock_filter));
    std::memcpy(&steps_[before], bytes.data(), bytes.size());
  }

  uint32_t operator()(int call, std::array<uint64_t, 4> arguments = {},
                      uint32_t abi = seccomp_arch_native()) const {
    seccomp_data data{.nr = call, .arch = abi};
    std::ranges::copy(arguments, data.args);
    uint32_t value = 0;
    for (size_t at = 0;; ++at) {
      const sock_filter& step = steps_.at(at);
      const auto jump = [&](bool holds) { at += holds ? step.jt : step.jf; };
      switch (step.code) {
        case BPF_LD | BPF_ABS:
          std::memcpy(&value, reinterpret_cast<char*>(&data) + step.k,
                      sizeof value);
          break;
        case BPF_ALU | BPF_AND:
          value &= step.k;
          break;
        case BPF_JMP:
          at += step.k;
          break;
        case BPF_JMP | BPF_JEQ:
          jump(value == step.k);
          break;
        case BPF_JMP | BPF_JGT:
          jump(value > step.k);
          break;
        case BPF_JMP | BPF_JGE:
          jump(value >= step.k);
          break;
        case BPF_JMP | BPF_JSET:
          jump((value & step.k) != 0);
          break;
        default:
          EXPECT_EQ(step.code, BPF_RET);
          return step.k;
      }
    }
  }

 private:
  std::vector<sock_filter> steps_;
};

// As a command has it at REDUCED, with all that a switch can allow.
Filter FilterWithTraps() {
  std::vector<sock_filter> traps = FileCallTraps(SECCOMP_RET_USER_NOTIF, true);
  std::ranges::copy(SocketTraps(), std::back_inserter(traps));
  return Filter({.debuggers = true, .browsers = true}, std::move(traps));
}

// libseccomp's own list, of which the tables under test know nothing.
std::map<std::string, int> CallsOf(uint32_t abi) {
  std::map<std::string, int> calls;
  for (int number = 0; number <= kNewestKnownCall; ++number) {
    if (char* name = seccomp_syscall_resolve_num_arch(abi, number)) {
      calls[name] = number;
      std::free(name);
    }
  }
  EXPECT_GT(calls.size(), 300);
  return calls;
}

// So a name that one architecture lacks is no misspelling, and arm64 has no
// call of its own that the tables could have missed.
TEST(SyscallTables, NameCallsOfX86WhichIncludeAllOfArms) {
  const auto known = CallsOf(SCMP_ARCH_X86_64);
  std::string names =
      absl::StrCat(absl::StrJoin(kOrdinaryCalls, " "), " ", kNamespacedCalls,
                   " ", kDebuggerCalls, " ", kRoutinelyTriedCalls);
  for (const ModeCall& call : kModeCalls)
    absl::StrAppend(&names, " ", call.name);
  for (const auto& [name, number] : CallsOf(SCMP_ARCH_AARCH64)) {
    absl::StrAppend(&names, " ", name);
  }
  for (const absl::string_view name :
       absl::StrSplit(names, absl::ByAnyChar(" \n"), absl::SkipEmpty())) {
    EXPECT_TRUE(known.contains(std::string(name))) << name;
  }
}

TEST(SyscallTables, LetNoCallThatOpensOrChangesAFilePastTheBroker) {
  const RE2 may_change(
      "open|creat|truncate|mkdir|mknod|bind|link|rename|rmdir|chmod|chown|"
      "utime|(set|remove)xattr");
  // The first needs a descriptor that the broker has opened for writing.
  const RE2 harmless(
      "ftruncate|readlink(at)?|mbind|pidfd_open|mq_(open|unlink)|"
      "(epoll|memfd|timer|timerfd)_create1?");
  const Filter bare({.debuggers = true, .browsers = true});
  const Filter filter = FilterWithTraps();
  std::vector<int> trapped;
  for (const auto& [name, number] : CallsOf(SCMP_ARCH_NATIVE)) {
    if (!RE2::PartialMatch(name, may_change) || RE2::FullMatch(name, harmless))
      continue;
    EXPECT_NE(filter(number), kAllowed) << name;
    if (filter(number) != SECCOMP_RET_USER_NOTIF) continue;
    trapped.push_back(number);
    // Or it would work only where there is a broker.
    EXPECT_EQ(bare(number), kAllowed) << name;
  }
  EXPECT_THAT(trapped, testing::UnorderedElementsAreArray(FileCallNumbers()));
}

// O_DIRECTORY on one architecture is O_DIRECT on the other.
TEST(SyscallTables, LeaveOnlyAFoldersListingToTheKernel) {
  const Filter filter({}, FileCallTraps(SECCOMP_RET_USER_NOTIF, false));
  for (int bit = 0; bit < 32; ++bit) {
    const uint64_t flag = uint64_t{1} << bit;
    EXPECT_EQ(filter(SCMP_SYS(openat), {0, 0, flag}),
              flag == O_DIRECTORY || flag == O_PATH ? kAllowed
                                                    : SECCOMP_RET_USER_NOTIF)
        << bit;
  }
}

TEST(SyscallTables, TrapTheCallsThatReachTheNetwork) {
  const Filter filter = FilterWithTraps();
  for (const int call : {SCMP_SYS(socket), SCMP_SYS(bind), SCMP_SYS(listen),
                         SCMP_SYS(connect)}) {
    EXPECT_EQ(filter(call, {AF_INET, SOCK_STREAM}), SECCOMP_RET_USER_NOTIF)
        << SyscallName(call);
  }
  EXPECT_EQ(filter(SCMP_SYS(sendto), {0, 0, 0, MSG_FASTOPEN}),
            SCMP_ACT_ERRNO(EOPNOTSUPP));
}

TEST(SyscallTables, KillACallerOfAnyOtherAbi) {
  const Filter filter = FilterWithTraps();
  for (const uint32_t abi : std::array<uint32_t, 4>{
           SCMP_ARCH_X86, SCMP_ARCH_X86_64, SCMP_ARCH_ARM, SCMP_ARCH_AARCH64}) {
    if (abi == seccomp_arch_native()) continue;
    for (int call = 0; call <= kNewestKnownCall; ++call) {
      ASSERT_EQ(filter(call, {AF_INET}, abi), SCMP_ACT_KILL_PROCESS) << call;
    }
  }
}

TEST(SyscallFilter, IsBuiltInAsItCompiles) {
  EXPECT_TRUE(CompileFilter({}).value() == DefaultFilter());
}

TEST(SyscallFilter, RefusesWhatIsNotListedAndAsksAboutExecs) {
  const Filter filter;
  EXPECT_EQ(filter(SCMP_SYS(read)), kAllowed);
  for (const int call :
       {SCMP_SYS(mount), SCMP_SYS(setns), SCMP_SYS(bpf), SCMP_SYS(chroot),
        SCMP_SYS(ptrace), SCMP_SYS(process_vm_writev), SCMP_SYS(io_uring_setup),
        SCMP_SYS(open_by_handle_at)}) {
    EXPECT_EQ(filter(call), kMarkRefused) << SyscallName(call);
  }
  EXPECT_EQ(filter(SCMP_SYS(execve)), kMarkExec);
  EXPECT_EQ(filter(SCMP_SYS(execveat)), kMarkExec);
  EXPECT_EQ(filter(SCMP_SYS(clone3)), SCMP_ACT_ERRNO(ENOSYS));
  EXPECT_EQ(filter(SCMP_SYS(openat2)), SCMP_ACT_ERRNO(ENOSYS));
}

TEST(SyscallFilter, LooksAtArguments) {
  const Filter filter;
  EXPECT_EQ(filter(SCMP_SYS(ioctl), {0, TIOCGWINSZ}), kAllowed);
  EXPECT_EQ(filter(SCMP_SYS(ioctl), {0, TIOCSTI}), kMarkRefused);
  EXPECT_EQ(filter(SCMP_SYS(ioctl), {0, kHighBits | TIOCSTI}), kMarkRefused);
  EXPECT_EQ(filter(SCMP_SYS(fchmod), {0, 0755}), kAllowed);
  EXPECT_EQ(filter(SCMP_SYS(fchmod), {0, S_ISUID}), kMarkRefused);
  EXPECT_EQ(filter(SCMP_SYS(openat), {0, 0, O_RDONLY, S_ISUID}), kAllowed);
  EXPECT_EQ(filter(SCMP_SYS(openat), {0, 0, O_CREAT, S_ISUID}), kMarkRefused);
  EXPECT_EQ(filter(SCMP_SYS(openat), {0, 0, O_TMPFILE, S_ISUID}), kMarkRefused);
  EXPECT_EQ(filter(SCMP_SYS(seccomp), {0, SECCOMP_FILTER_FLAG_NEW_LISTENER}),
            SCMP_ACT_ERRNO(EBUSY));
}

TEST(SyscallFilter, OpensOnlyABrowsersNamespaces) {
  const Filter usual;
  const Filter browsers({.browsers = true});
  for (const int call : {SCMP_SYS(clone), SCMP_SYS(unshare)}) {
    EXPECT_EQ(usual(call, {CLONE_FILES}), kAllowed);
    EXPECT_EQ(usual(call, {CLONE_NEWUSER}), kMarkRefused);
    EXPECT_EQ(browsers(call, {CLONE_NEWUSER}), kAllowed);
    EXPECT_EQ(browsers(call, {CLONE_NEWUSER | CLONE_NEWNS}), kMarkRefused);
  }
}

TEST(SyscallFilter, MakesOnlySocketsThatCanBeConfined) {
  const Filter usual;
  const Filter none(
      {.unix_sockets = false, .tcp_sockets = false, .other_sockets = false});
  for (const auto& [family, type] :
       {std::pair<uint64_t, uint64_t>(AF_UNIX, SOCK_STREAM),
        {AF_INET, SOCK_STREAM | SOCK_CLOEXEC},
        {AF_INET6, SOCK_DGRAM}}) {
    EXPECT_EQ(usual(SCMP_SYS(socket), {family, type}), kAllowed);
    EXPECT_EQ(none(SCMP_SYS(socket), {family, type}), kMarkRefused);
  }
  EXPECT_EQ(usual(SCMP_SYS(socket), {AF_VSOCK, SOCK_STREAM}), kMarkRefused);
  EXPECT_EQ(usual(SCMP_SYS(socket), {AF_INET, SOCK_STREAM, IPPROTO_MPTCP}),
            kMarkRefused);
  EXPECT_EQ(none(SCMP_SYS(socketpair), {AF_UNIX, SOCK_STREAM}), kAllowed);
  EXPECT_EQ(none(SCMP_SYS(socketpair), {AF_UNIX, SOCK_DGRAM}), kMarkRefused);
}

TEST(SyscallFilter, NamesNoOtherProcessWithoutANamespace) {
  const Filter shared({.shares_processes = true});
  EXPECT_EQ(shared(SCMP_SYS(prlimit64), {0}), kAllowed);
  EXPECT_EQ(shared(SCMP_SYS(prlimit64), {1}), kMarkRefused);
  EXPECT_EQ(Filter()(SCMP_SYS(prlimit64), {1}), kAllowed);
}

TEST(SyscallFilter, TakesMoreCallsButNotThoseThatItAnswersItself) {
  EXPECT_EQ(Filter({.extra_calls = {"bpf"}})(SCMP_SYS(bpf)), kAllowed);
  for (const char* name : {"execve", "execveat", "clone3", "seccomp"}) {
    EXPECT_THAT(CompileFilter({.extra_calls = {name}}),
                FailsWith("cannot be named"));
  }
}

}  // namespace
}  // namespace bailiff
