#include "runner/audit/log_file.h"

#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff::audit {
namespace {

TEST(LogFile, IsMadeForItsOwnerAlone) {
  const Scratch scratch;
  EXPECT_OK(AppendLine(scratch / "ws/new/log", "a"));
  EXPECT_EQ(scratch.Setup("stat -c %a new new/log; cat new/log"),
            "700\n600\na\n");
}

TEST(LogFile, LocksOtherWritersOutAndMendsHalfALine) {
  const Scratch scratch;
  const std::string path = scratch.Write("log", "{half");
  {
    ASSERT_OK_AND_ASSIGN(const Handle first, OpenLogAlone(path));
    EXPECT_THAT(OpenLogAlone(path), FailsWith("locked"));
  }
  EXPECT_OK(AppendLine(path, "a"));
  EXPECT_EQ(scratch.Read("log"), "{half\na\n");
}

TEST(LogFile, IsNeverWrittenThroughALinkOrIntoAFifo) {
  const Scratch scratch;
  scratch.Setup("touch a b; ln -s a soft; ln b hard; mkfifo fifo");
  EXPECT_THAT(AppendLine(scratch / "ws/soft", "x"), FailsWith("cannot write"));
  EXPECT_THAT(AppendLine(scratch / "ws/hard", "x"),
              FailsWith("second hard link"));
  EXPECT_THAT(AppendLine(scratch / "ws/fifo", "x"),
              FailsWith("no regular file"));
  EXPECT_EQ(scratch.Setup("cat a b"), "");
}

}  // namespace
}  // namespace bailiff::audit
