#include <fcntl.h>

#include <csignal>
#include <cstdlib>

#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "base/file.h"
#include "tests/cli/program.h"
#include "tests/support/machine/machine.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using testing::Not;

class StageCommandTest : public ProgramTest {
 protected:
  void SetUp() override {
    SKIP_UNLESS_MACHINE(Allows(v1::FULL));
    SKIP_UNLESS_MACHINE(overlays);
  }

  // Returns what the terminal showed before the question.
  std::string Review(absl::string_view command, absl::string_view answer) {
    Handle master(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    EXPECT_EQ(unlockpt(master.get()), 0);
    const std::string name = ptsname(master.get());
    const Handle slave(open(name.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
    Conversation person(scratch_,
                        WithSettings(absl::StrCat(
                            "exec bailiff run $P --review -c '", command, "'")),
                        name, *Handle::Duplicate(master.get()));
    std::string shown = person.ReadThrough("[y/N] ");
    person.Send(answer);
    EXPECT_EQ(person.Wait(), 0);
    return shown;
  }
};

TEST_F(StageCommandTest, ADryRunListsOnStderrAndKeepsNothing) {
  const ShellResult result = Shell(
      R"(bailiff run $P --dry-run -c 'touch $(printf "a\033"); rm f; echo hi; exit 3')");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.out, "hi\n");
  EXPECT_EQ(result.err,
            "bailiff: dry run: 2 changes, not applied\n"
            "  added   a\\x1b\n  deleted f\n");
  EXPECT_EQ(Output("ls; bailiff stage list"), "f\n");
}

TEST_F(StageCommandTest, ANewFilesModeIsShownIfItMatters) {
  EXPECT_EQ(Shell(R"(bailiff run $P --dry-run -c 'umask 022; rm f; touch p w x
    mkdir d; mkdir -m 777 f; chmod 666 w; chmod 744 x; ln -s p l')")
                .err,
            "bailiff: dry run: 6 changes, not applied\n"
            "  added   d/\n"
            "  changed f/  (regular to folder, mode 777)\n"
            "  added   l  (symlink)\n"
            "  added   p\n"
            "  added   w  (mode 666)\n"
            "  added   x  (mode 744)\n");
}

TEST_F(StageCommandTest, ReviewShowsADiffAndFollowsTheAnswer) {
  EXPECT_THAT(
      Review(R"(printf "x\033[2J\n" > new)", "\r"),
      testing::AllOf(HasSubstr("+x\\x1b[2J"), Not(HasSubstr("\x1b[2J"))));
  EXPECT_EQ(Output("ls; bailiff stage list"), "f\n");
  Review("mv f new", "Y\r");
  EXPECT_EQ(Output("ls; bailiff stage list"), "new\n");
}

TEST_F(StageCommandTest, APipeCannotApproveAndTheStageWaits) {
  Output(
      "yes | bailiff run $P --review -c 'echo mine > f; touch g'; test ! -e g");
  const std::string id = " $(bailiff stage list | cut -d' ' -f1)";
  EXPECT_THAT(Output("bailiff stage show" + id), HasSubstr("+mine"));
  const ShellResult conflict =
      Shell("echo yours > f; bailiff stage apply" + id);
  EXPECT_EQ(conflict.status, 125);
  EXPECT_THAT(conflict.err, HasSubstr("f  (conflict: changed since"));
  Output("bailiff stage apply --skip-conflicts" + id);
  EXPECT_EQ(Output("cat f g"), "yours\n");
}

TEST_F(StageCommandTest, AnApplyThatIsKilledCanBeResumed) {
  Output(R"(mkdir was-folder; touch was-folder/x
    bailiff run $P --review -c 'rm -r f was-folder; mkdir f; echo 1 > was-folder
                                cd f; touch {1..2000}; echo 2 > 999')");
  const std::string apply =
      "exec bailiff stage apply $(bailiff stage list | cut -d' ' -f1)";
  Conversation first(scratch_, WithSettings(apply));
  const absl::Time deadline = absl::Now() + absl::Minutes(1);
  while (!scratch_.Exists("ws/f/1") && absl::Now() < deadline) {
    absl::SleepFor(absl::Milliseconds(1));
  }
  first.Signal(SIGKILL);
  first.Wait();
  if (scratch_.Read("ws/f/999") == "2\n" &&
      scratch_.Read("ws/was-folder") == "1\n") {
    GTEST_SKIP() << "it finished before the signal came";
  }
  EXPECT_THAT(Output("bailiff stage list"), HasSubstr("partly applied"));
  Output(apply);
  EXPECT_EQ(
      Output("ls -A; ls f | wc -l; cat f/* was-folder; bailiff stage list"),
      "f\nwas-folder\n2000\n2\n1\n");
}

TEST_F(StageCommandTest, AFolderKeepsItsStickyBit) {
  Shell("bailiff run --review -- mkdir -m 1777 t < /dev/null");
  Output("bailiff stage apply $(bailiff stage list | cut -d' ' -f1)");
  EXPECT_EQ(Output("stat -c %a t"), "1777\n");
}

}  // namespace
}  // namespace bailiff
