#include <poll.h>

#include "absl/time/clock.h"
#include "runner/workspace/index_fixture.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

// One test, since a folder is remembered only two seconds after its last
// change.
TEST(ListingCache, FindsWhatAWholeWalkFinds) {
  IndexFixture fixture(R"(
      mkdir $(seq -f d%g 150) bare.git bare.git/{objects,refs}
      echo 'ref: refs/heads/main' > bare.git/HEAD
      touch d1/{.env,prod.env,plain} d2/key.pem d3/target bare.git/config
      ln d1/.env d4/second-name; ln -s ../d3/target d5/.env
      touch d6/secret; ln -s ../d7/way/secret d8/.env)");
  absl::SleepFor(absl::Milliseconds(2100));
  const auto masks = [&](const std::string& settings = "") {
    return fixture.Masks(*fixture.Open(settings));
  };
  const std::string walked = masks();
  for (const char* found :
       {"hide:d1/.env", "hide:d1/prod.env", "hide:d3/target",
        "hide:d4/second-name", "protect:bare.git/config"}) {
    EXPECT_THAT(walked, HasSubstr(found));
  }
  const std::string stored =
      JoinPath(RecordsFolder(fixture.host, fixture.workspace), "listings");
  ASSERT_OK(Stat(stored));
  EXPECT_EQ(masks(), walked);

  // A hard link has every folder listed anyway.
  fixture.scratch.Setup("rm d4/second-name");
  const std::string unlinked = masks();
  EXPECT_THAT(masks("hide: '**/*.pem'"), HasSubstr("hide:d2/key.pem"));
  EXPECT_THAT(masks("hide: '**/[p]la*n'"), HasSubstr("hide:d1/plain"));
  fixture.scratch.Setup("echo broken > " + stored);
  EXPECT_EQ(masks(), unlinked);

  // The second thread comes to this one first.
  fixture.scratch.Setup("touch d99/.env");
  EXPECT_THAT(masks(), HasSubstr("hide:d99/.env"));

  // Before the folders are watched, as they come to be, and after.
  const auto index = fixture.Open();
  for (const std::string folder : {"d10", "d11", "d12", "d13", "d14"}) {
    fixture.scratch.Setup("touch " + folder + "/.env");
    EXPECT_THAT(fixture.Masks(*index), HasSubstr("hide:" + folder + "/.env"));
  }

  const auto linked = fixture.Open();
  fixture.Masks(*linked);
  EXPECT_THAT(fixture.Masks(*linked), testing::Not(HasSubstr("d6/secret")));
  fixture.scratch.Setup("ln -s ../d6 d7/way");
  EXPECT_THAT(fixture.Masks(*linked), HasSubstr("hide:d6/secret"));

  // Without a broker, no mask waits for the next look.
  const auto watch = IndexFixture::Start(*fixture.Open());
  ASSERT_OK(watch->TakeChanges());
  fixture.scratch.Setup("echo TOKEN=canary > d20/.env");
  pollfd changed{watch->changed(), POLLIN};
  EXPECT_EQ(poll(&changed, 1, 0), 1);
}

}  // namespace
}  // namespace bailiff
