#include <sys/resource.h>

#include "sandbox/linux/launcher/limits/cgroup.h"
#include "sandbox/linux/launcher/limits/rlimits.h"
#include "tests/support/machine/machine.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

// "soft/hard" in a child that has applied `steps`, one after another.
std::string RlimitAfter(int resource,
                        const std::vector<internal::ResourceLimits>& steps,
                        bool has_cgroup = false) {
  return InChildProcess([&] {
    for (const internal::ResourceLimits& limits : steps) {
      ApplyRlimits(limits, has_cgroup, true).IgnoreError();
      LimitOpenFiles(limits).IgnoreError();
    }
    rlimit limit{};
    getrlimit(resource, &limit);
    return absl::StrCat(limit.rlim_cur, "/", limit.rlim_max);
  });
}

internal::ResourceLimits SampleLimits(uint64_t scale = 1) {
  internal::ResourceLimits limits;
  limits.set_cpu_time_ms(10'500 * scale);
  limits.set_file_size_bytes(4096 * scale);
  limits.set_open_files(100 * scale);
  limits.set_processes(50 * scale);
  return limits;
}

TEST(Rlimits, AreHardSoThatNoCommandCanRaiseThem) {
  EXPECT_EQ(RlimitAfter(RLIMIT_FSIZE, {SampleLimits()}), "4096/4096");
  EXPECT_EQ(RlimitAfter(RLIMIT_NOFILE, {SampleLimits()}), "100/100");
  // In whole seconds, and one more between the two signals.
  EXPECT_EQ(RlimitAfter(RLIMIT_CPU, {SampleLimits()}), "11/12");
}

TEST(Rlimits, NeverRaiseTheHostsOwn) {
  EXPECT_EQ(RlimitAfter(RLIMIT_FSIZE, {SampleLimits(), SampleLimits(2), {}}),
            "4096/4096");
}

TEST(Rlimits, CountProcessesOnlyWithoutACgroup) {
  // Init's threads count too.
  EXPECT_EQ(RlimitAfter(RLIMIT_NPROC, {SampleLimits()}), "53/53");
  EXPECT_EQ(RlimitAfter(RLIMIT_NPROC, {SampleLimits()}, true),
            RlimitAfter(RLIMIT_NPROC, {}));
}

// Plain files stand in for those of version 2, which few test machines have.
TEST(Cgroup, IsLimitedBeforeItIsJoinedAndStaysUnderItsParent) {
  const Scratch scratch;
  scratch.Setup(
      "echo 5000 > memory.max; touch cgroup.subtree_control; mkdir run; touch "
      "run/{memory.max,memory.swap.max,cgroup.procs}");
  const CgroupHome home = CgroupHome::Open(scratch / "ws");
  internal::ResourceLimits limits = SampleLimits();
  limits.set_memory_bytes(9000);
  EXPECT_EQ(NewCgroup(home, "run", limits).Join(), 0);
  EXPECT_EQ(scratch.Read("ws/run/cgroup.procs"), "");

  scratch.Write("ws/run/pids.max", "");
  EXPECT_EQ(NewCgroup(home, "run", limits).Join(), 2);
  EXPECT_EQ(
      scratch.Setup("cd run; grep . *"),
      "cgroup.procs:0\nmemory.max:5000\nmemory.swap.max:0\npids.max:50\n");

  scratch.Write("ws/run/memory.events", "max 9\noom_kill 0\n");
  scratch.Write("ws/run/pids.events", "max 3\n");
  const CgroupEvents events(home, "run");
  EXPECT_FALSE(events.MemoryReached());
  EXPECT_TRUE(events.ProcessesReached());
}

}  // namespace
}  // namespace bailiff
