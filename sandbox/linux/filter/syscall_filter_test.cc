#include "sandbox/linux/filter/syscall_filter.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <netinet/in.h>
#include <sched.h>
#include <seccomp.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include <array>
#include <cstring>

#include "sandbox/linux/filter/default_filter.h"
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
  explicit Filter(const FilterOptions& options = {}) {
    const std::string bytes = CompileFilter(options).value();
    steps_.resize(bytes.size() / sizeof(sock_filter));
    std::memcpy(steps_.data(), bytes.data(), bytes.size());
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
        default:
          EXPECT_EQ(step.code, BPF_RET);
          return step.k;
      }
    }
  }

 private:
  std::vector<sock_filter> steps_;
};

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
  EXPECT_EQ(filter(SCMP_SYS(read), {}, SCMP_ARCH_X86), SCMP_ACT_KILL_PROCESS);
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
