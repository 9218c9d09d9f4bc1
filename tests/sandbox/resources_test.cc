#include <unistd.h>

#include "tests/sandbox/level_test.h"

namespace bailiff {
namespace {

class Resources : public LevelTest {};
AT_EACH_LEVEL(Resources);

v1::LimitReport ReportOn(const v1::RunResult& result, const std::string& name) {
  for (const v1::LimitReport& report : result.limits()) {
    if (report.name() == name) return report;
  }
  ADD_FAILURE() << "no report on " << name;
  return {};
}

v1::LimitReport::Mechanism ACgroupOr(v1::LimitReport::Mechanism otherwise) {
  if (ThisMachine().cgroup == 0) return otherwise;
  return ThisMachine().cgroup == 1 ? v1::LimitReport::CGROUP_V1
                                   : v1::LimitReport::CGROUP_V2;
}

TEST_P(Resources, Memory) {
  const v1::RunResult free = Confined("./probe memory");
  EXPECT_THAT(free, Printed("done"));
  EXPECT_GE(free.usage().peak_memory_bytes(), uint64_t{255} << 20);

  const v1::RunResult held =
      Confined("./probe memory", "limits { memory_bytes: 67108864 }");
  const v1::LimitReport report = ReportOn(held, "memory_bytes");
  EXPECT_EQ(report.mechanism(), ACgroupOr(v1::LimitReport::RLIMIT));
  if (ThisMachine().cgroup == 0) {
    EXPECT_THAT(held, Printed("ENOMEM"));
  } else {
    EXPECT_THAT(held, EndedAs(v1::RunResult::RESOURCE_LIMIT, v1::MEMORY_LIMIT));
    EXPECT_TRUE(report.reached());
  }
}

TEST_P(Resources, Processes) {
  EXPECT_THAT(Confined("./probe fork"), Printed("done"));
  const v1::RunResult held =
      Confined("./probe fork", "limits { processes: 20 }");
  const v1::LimitReport report = ReportOn(held, "processes");
  // Root ignores RLIMIT_NPROC, which without a namespace counts others' too.
  const v1::LimitReport::Mechanism mechanism = ACgroupOr(
      GetParam() == v1::FULL && geteuid() != 0 ? v1::LimitReport::RLIMIT
                                               : v1::LimitReport::NOT_ENFORCED);
  EXPECT_EQ(report.mechanism(), mechanism);
  EXPECT_THAT(
      held,
      Printed(mechanism == v1::LimitReport::NOT_ENFORCED ? "done" : "EAGAIN"));
  EXPECT_EQ(report.reached(), ThisMachine().cgroup != 0);
}

TEST_P(Resources, CpuTime) {
  const v1::RunResult result =
      Confined("while :; do :; done", "limits { cpu_time_ms: 1000 }");
  EXPECT_THAT(result,
              EndedAs(v1::RunResult::RESOURCE_LIMIT, v1::CPU_TIME_LIMIT));
  EXPECT_GT(result.usage().cpu_time_us(), 0U);
}

TEST_P(Resources, FileSize) {
  EXPECT_THAT(Confined("dd if=/dev/zero of=big bs=4096 count=8",
                       "limits { file_size_bytes: 8192 }"),
              EndedAs(v1::RunResult::RESOURCE_LIMIT, v1::FILE_SIZE_LIMIT));
  EXPECT_EQ(scratch_.Read("ws/big").size(), 8192U);
}

TEST_P(Resources, FileSizeUnderAShell) {
  const v1::RunResult result = Confined("head -c 9000 /dev/zero > big; exit $?",
                                        "limits { file_size_bytes: 8192 }");
  std::string reached;
  for (const v1::LimitReport& limit : result.limits()) {
    if (limit.reached()) reached += limit.name();
  }
  EXPECT_EQ(reached, "file_size_bytes");
}

TEST_P(Resources, OpenFiles) {
  EXPECT_THAT(Confined("./probe open"), Printed("done"));
  EXPECT_THAT(Confined("./probe open", "limits { open_files: 32 }"),
              Printed("EMFILE"));
  // Fewer than Bailiff's own process holds on its way to the program.
  EXPECT_THAT(Confined("./probe open", "limits { open_files: 4 }"),
              Printed("EMFILE"));
}

TEST_P(Resources, TempSize) {
  const std::string policy = "limits { temp_bytes: 1048576 }";
  for (const std::string folder : {"${TMPDIR:-/tmp}", "$HOME"}) {
    const v1::RunResult result =
        Confined("head -c 2000000 /dev/zero > " + folder + "/big", policy);
    const v1::LimitReport report = ReportOn(result, "temp_bytes");
    const bool enforced = GetParam() == v1::FULL;
    EXPECT_EQ(report.mechanism(), enforced ? v1::LimitReport::TMPFS
                                           : v1::LimitReport::NOT_ENFORCED);
    EXPECT_EQ(report.reached(), enforced);
    EXPECT_EQ(result.exit_code() != 0, enforced);
  }
}

}  // namespace
}  // namespace bailiff
