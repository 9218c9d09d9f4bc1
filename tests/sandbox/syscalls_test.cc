#include <csignal>

#include "tests/sandbox/level_test.h"

namespace bailiff {
namespace {

class Syscalls : public LevelTest {};
AT_EACH_LEVEL(Syscalls);

struct RefusedCall {
  const char* probe;
  const char* call;
  const char* answer;
};

// The violation shows that it was the filter, and not a lack of capabilities.
TEST_P(Syscalls, AreRefusedAndReported) {
  const RefusedCall calls[] = {{"unshare-user", "unshare", "EPERM"},
                               {"clone-user", "clone", "EPERM"},
                               {"setns", "setns", "EPERM"},
                               {"mount", "mount", "EPERM"},
                               {"fsopen", "fsopen", "EPERM"},
                               {"bpf", "bpf", "EPERM"},
                               {"keyctl", "keyctl", "EPERM"},
                               {"tiocsti", "ioctl", "EPERM"},
                               {"tiocsti-wide", "ioctl", "EPERM"},
                               {"tioclinux", "ioctl", "EPERM"},
                               {"vsock", "socket", "EPERM"},
                               {"ptrace", "ptrace", "EPERM"},
                               {"setuid-create", "openat", "EPERM"},
                               {"setuid-chmod", "fchmod", "EPERM"},
                               {"io_uring", "io_uring_setup", "ENOSYS"}};
  const auto runner = MakeRunner(kAllowAll + AtLevel(GetParam()));
  for (const auto& [probe, call, answer] : calls) {
    const v1::RunResult result = Finish(*runner, Argv({"./probe", probe}));
    EXPECT_THAT(result, Printed(answer)) << probe;
    ASSERT_EQ(result.violations_size(), 1) << probe;
    EXPECT_EQ(result.violations(0).kind(), v1::Violation::SYSTEM_CALL);
    EXPECT_EQ(result.violations(0).subject(), call);
    EXPECT_EQ(result.violations(0).parent(), scratch_ / "ws/probe");
  }
}

TEST_P(Syscalls, ThatLibcFallsBackFromAreAbsentAndNoViolation) {
  for (const std::string probe : {"clone3", "openat2", "future-call"}) {
    const v1::RunResult result = Confined("./probe " + probe);
    EXPECT_THAT(result, Printed("ENOSYS"));
    EXPECT_EQ(result.violations_size(), 0);
  }
  EXPECT_THAT(Unconfined("./probe clone3"), Printed("EINVAL"));
  EXPECT_THAT(Confined("./probe other-ioctl"), Printed("ENOTTY"));
}

// The kernel looks at the null filter first, so EBUSY can only be Bailiff's.
TEST_P(Syscalls, CannotAddAListener) {
  EXPECT_THAT(Confined("./probe listener"), Printed("EBUSY"));
  EXPECT_THAT(Unconfined("./probe listener"), Printed("EFAULT"));
}

TEST_P(Syscalls, OfAnotherAbiEndTheProcess) {
#ifdef __x86_64__
  EXPECT_EQ(Confined("./probe x32-abi").signal(), SIGSYS);
#endif
  if (scratch_.Shell("test $(./probe old-abi) = done").status != 0) {
    GTEST_SKIP() << "this machine has no 32-bit entry";
  }
  EXPECT_EQ(Confined("./probe old-abi").signal(), SIGSYS);
}

TEST_P(Syscalls, CannotNameTheHostsProcessesWithoutANamespace) {
  EXPECT_THAT(Confined("./probe limit-of-parent"),
              Printed(GetParam() == v1::FULL ? "done" : "EPERM"));
}

TEST_F(RunnerTestBase, APolicyAllowsMoreCallsByNameOrSwitch) {
  scratch_.Setup("cp " + DataPath("tests/sandbox/probe/probe") + " .");
  EXPECT_THAT(RunText("./probe vmsplice"), Printed("EPERM"));
  EXPECT_THAT(
      RunText("./probe vmsplice", "sandbox { allow_syscall: 'vmsplice' }"),
      Printed("done"));
  EXPECT_THAT(RunText("./probe ptrace", "sandbox { allow_debuggers: true }"),
              Printed("done"));
  const std::string browsers = "sandbox { allow_browsers: true }";
  EXPECT_THAT(RunText("./probe clone-user", browsers), Printed("done"));
  EXPECT_THAT(RunText("./probe unshare-mount", browsers), Printed("EPERM"));
}

TEST_F(RunnerTestBase, ASettingThatCannotBeEnforcedIsAnErrorAtItsLine) {
  const std::pair<std::string, std::string> kCases[] = {
      {"sandbox { allow_syscall: 'vmsplise' }", R"(did you mean "vmsplice"?)"},
      {"sandbox { allow_syscall: 'execve' }", "execve cannot be named"},
      {"network { allow_host: '10.0.0.0/99' }", "10.0.0.0/99"},
      {"rule { verdict: ALLOW program: 'a' network { deny_host: '[::1' } }",
       "[::1"},
  };
  for (const auto& [line, fault] : kCases) {
    ASSERT_OK_AND_ASSIGN(
        const Policy policy,
        Policy::Parse("version: 1 sandbox { allow_syscall: 'bpf' }\n" + line,
                      "p.txtpb"));
    const auto runner = Runner::Create(
        policy, {.workspace = scratch_ / "ws", .host = scratch_.MakeHost()});
    EXPECT_THAT(runner, FailsWith("p.txtpb:2: "));
    EXPECT_THAT(runner, FailsWith(fault));
  }
}

}  // namespace
}  // namespace bailiff
