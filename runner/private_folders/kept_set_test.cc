#include "runner/private_folders/kept_set.h"

#include <fcntl.h>
#include <sys/file.h>

#include "absl/time/clock.h"
#include "base/handle.h"
#include "runner/private_folders/disk_use.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff::state {
namespace {

TEST(DiskUse, CountsAFileOnceAndFollowsNoSymlink) {
  const Scratch scratch;
  scratch.Setup(
      "head -c 1M /dev/urandom | tee f > ../out/big; ln f twin; ln -s ../out "
      "link; sync f");
  const DiskUse use = MeasureDisk(scratch / "ws");
  EXPECT_NEAR(use.bytes, 1 << 20, 1 << 16);
  EXPECT_TRUE(use.holds_data);
}

TEST(KeptSet, ADamagedLedgerReadsAsNone) {
  const Scratch scratch;
  WriteLedger(scratch / "ws", {.generation = 7});
  EXPECT_EQ(ReadLedger(scratch / "ws").generation, 7U);
  scratch.Setup("truncate -s -1 *");
  EXPECT_EQ(ReadLedger(scratch / "ws").generation, 0U);
}

TEST(KeptSet, IsRemovedWithoutFollowingASymlinkAndNeverWhileInUse) {
  const Scratch scratch;
  scratch.Setup("mkdir set; touch ../out/canary; ln -s ../../out set/link");
  const std::string set = scratch / "ws/set";
  {
    const Handle user(open(set.c_str(), O_RDONLY | O_CLOEXEC));
    ASSERT_EQ(flock(user.get(), LOCK_SH), 0);
    EXPECT_THAT(RemoveUnlessInUse(set), IsOkAndHolds(false));
    EXPECT_TRUE(scratch.Exists("ws/set/link"));
  }
  EXPECT_THAT(RemoveUnlessInUse(set), IsOkAndHolds(true));
  EXPECT_FALSE(scratch.Exists("ws/set"));
  EXPECT_TRUE(scratch.Exists("out/canary"));
}

TEST(KeptSet, KeepsTheTenLatestFreshHomesForAWeek) {
  const Scratch scratch;
  scratch.Setup("mkdir -p fresh/{10..21}");
  TrimFreshHomes(scratch / "ws", absl::Now() + absl::Hours(24 * 6));
  EXPECT_EQ(scratch.Setup("cd fresh; echo *"),
            "12 13 14 15 16 17 18 19 20 21\n");
  TrimFreshHomes(scratch / "ws", absl::Now() + absl::Hours(24 * 8));
  EXPECT_EQ(scratch.Setup("ls fresh"), "");
}

}  // namespace
}  // namespace bailiff::state
