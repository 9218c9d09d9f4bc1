#include "sandbox/linux/report.h"

#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>

#include "tests/support/machine/machine.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

using testing::Contains;

// Kernels that the machine which runs the tests does not have.
TEST(Report, ClaimsWhatEachLandlockAllows) {
  for (const int landlock : {0, 2, 3, 5, 6, 8, 9}) {
    for (const bool listener : {false, true}) {
      const Machine machine{.namespaces = true,
                            .landlock = landlock,
                            .listener = listener,
                            .reads_child_memory = true};
      wire::Ready ready;
      ready.set_exec_guard(listener);
      ready.set_broker(listener && landlock > 0);
      for (const v1::Level level : {v1::FULL, v1::REDUCED}) {
        if (!machine.Allows(level)) continue;
        const v1::Guarantees claimed =
            DescribeGuarantees({level, landlock}, ready);
        EXPECT_THAT(claimed.in_force(),
                    testing::ElementsAreArray(machine.GuaranteesAt(level)))
            << v1::Level_Name(level) << " with Landlock " << landlock;
      }
    }
  }
}

TEST(Report, ClaimsNoNetworkWallThatThePolicyOpened) {
  const auto missing = [](const SandboxTraits& traits) {
    return DescribeGuarantees(traits, {}).missing();
  };
  const auto the_wall = Contains(v1::NETWORK_CONFINED);
  EXPECT_THAT(missing({.shares_network = true}), the_wall);
  EXPECT_THAT(missing({.level = v1::REDUCED, .has_granted_ports = true}),
              the_wall);
  EXPECT_THAT(missing({.has_granted_ports = true}), testing::Not(the_wall));
}

TEST(Report, BlamesALimitOnlyForItsOwnSignal) {
  SandboxTraits traits;
  traits.limits.set_cpu_time_ms(1000);
  wire::Ended ended;
  const auto reason = [&](int exit_code, int signal) {
    ended.set_wait_status(W_EXITCODE(exit_code, signal));
    return DescribeEnd(traits, {}, ended).reason();
  };
  EXPECT_EQ(reason(0, SIGKILL), v1::REASON_UNSPECIFIED);
  EXPECT_EQ(reason(0, SIGXFSZ), v1::FILE_SIZE_LIMIT);
  ended.set_command_cpu_time_us(1'000'000);
  EXPECT_EQ(reason(0, SIGKILL), v1::CPU_TIME_LIMIT);
  ended.set_memory_reached(true);
  EXPECT_EQ(reason(0, SIGKILL), v1::MEMORY_LIMIT);
  EXPECT_EQ(reason(0, SIGTERM), v1::REASON_UNSPECIFIED);
}

TEST(Report, AbortsARunThatLostAMaskHoweverItExited) {
  wire::Ended ended;
  ended.set_mask_lost(".env");
  const v1::RunResult result = DescribeEnd({}, {}, ended);
  EXPECT_EQ(result.outcome(), v1::RunResult::ABORTED);
  EXPECT_EQ(result.reason(), v1::MASK_LOST);
}

TEST(Report, SuggestsNoSettingThatWouldGiveUpAWall) {
  const auto suggestion = [](int call) {
    wire::Ended ended;
    ended.add_refused_calls()->set_number(call);
    return DescribeEnd({}, {}, ended).violations(0).refusal().suggestion();
  };
  EXPECT_EQ(suggestion(SYS_bpf), "sandbox { allow_syscall: \"bpf\" }");
  EXPECT_EQ(suggestion(SYS_socket), "");
  EXPECT_EQ(suggestion(SYS_ioctl), "");
}

}  // namespace
}  // namespace bailiff
