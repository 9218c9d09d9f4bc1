#include "sandbox/linux/wire/eager_poll.h"

#include "base/handle.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

TEST(EagerPoll, HasRoomOnlyWhileNoThreadWaitsForAProcessor) {
  EXPECT_TRUE(LeavesRoom("9.10 9.00 9.00 2/310 4711\n", 2));
  EXPECT_FALSE(LeavesRoom("0.10 0.00 0.00 3/310 4711\n", 2));
  EXPECT_TRUE(LeavesRoom("0.10 0.00 0.00 12/310 4711\n", 16));
  EXPECT_FALSE(LeavesRoom("0.10 0.00 0.00 1/310 4711\n", 1));
  EXPECT_FALSE(LeavesRoom("", 16));
}

TEST(EagerPoll, LeavesALoneQuestionToTheCallersOwnPoll) {
  ASSERT_OK_AND_ASSIGN(const Pipe pipe, Pipe::Create());
  ASSERT_OK(WriteAll(pipe.write.get(), "x"));
  pollfd source{pipe.read.get(), POLLIN};
  EagerPoll eager;
  EXPECT_FALSE(eager.Await({&source, 1}));
  eager.Note();
  EXPECT_FALSE(eager.Await({&source, 1}));
}

}  // namespace
}  // namespace bailiff
