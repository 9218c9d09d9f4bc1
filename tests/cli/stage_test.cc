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

// With a repository, `review TEXT`, and `apply` and `show` for the one stage.
constexpr char kInRepository[] = R"(set -e
    review() { bailiff run --review -c "set -e; $1" < /dev/null; }
    apply() { bailiff stage apply $(bailiff stage list | cut -d' ' -f1) "$@"; }
    show() { bailiff stage show $(bailiff stage list | cut -d' ' -f1) "$@"; }
    git init -qb main; mkdir -p src/deep; echo 1 | tee src/a > src/deep/b
    printf 'build/\n*.o\n*.db\n' > .gitignore; git add .; git commit -qm one
    )";

TEST_F(StageCommandTest, ARefreshedIndexIsNoChangeAndNoConflict) {
  Output(absl::StrCat(kInRepository, R"(
    touch -d yesterday src/a; review 'git status'; test $(bailiff stage list | wc -l) = 0
    review 'echo 2 > f; git commit -qam two'
    cp .git/index ../index; git status; if cmp -s .git/index ../index; then false; fi
    apply; test $(git status -s | wc -l) = 0; test $(git rev-list --count HEAD) = 2)"));
}

TEST_F(StageCommandTest, ARepositoryIsAppliedWholeOrNotAtAll) {
  EXPECT_EQ(Output(absl::StrCat(kInRepository, R"(
    review 'echo 2 > f; git commit -qam two'; echo 1 > mine; git add mine
    apply --skip-conflicts; git fsck; git rev-list --count HEAD; git status -s)")),
            "1\n M f\nA  mine\n");
}

TEST_F(StageCommandTest, GitsInternalsAndIgnoredOutputAreSummedUp) {
  const std::string shown = Output(absl::StrCat(kInRepository, R"(
    touch a.db b.db; mkdir build; echo 1 > build/kept; git add -f build
    review 'echo 2 > f; git commit -qam two; touch build/{1..5} src/{a,b}.o s t
            echo 2 | tee a.db b.db build/kept; printf "s\nt\n" >> .gitignore' > /dev/null
    show | grep -v '^    '; show --all | grep -q refs/heads/main)"));
  EXPECT_THAT(shown, testing::MatchesRegex(
                         "  changed .gitignore\n  changed a.db\n  changed "
                         "b.db\n  changed build/kept\n"
                         "  changed f\n  added   s\n  added   t\n"
                         "  added   ./...  .ignored by git: 2 added.\n"
                         "  changed .git/...  .git's internals: [^\n]*\n"
                         "  added   build/...  .ignored by git: 5 added.\n"));
}

TEST_F(StageCommandTest, AFolderCanBeMovedAndARepositoryCloned) {
  EXPECT_EQ(Output(absl::StrCat(kInRepository, R"(
    chmod 555 src/deep
    review 'git mv src lib; git commit -qm two; git clone -q . copy; ls -A; stat -c %a lib/deep'
    test -e src/a; apply; test ! -e src; cat lib/deep/b copy/lib/a; git -C copy fsck; git status -s)")),
            ".git\n.gitignore\ncopy\nf\nlib\n555\n1\n1\n?? copy/\n");
}

TEST_F(StageCommandTest, AFolderWithAHiddenFileStaysWhereItIs) {
  EXPECT_EQ(Output(absl::StrCat(kInRepository, R"(
    echo canary > src/deep/.env
    review '! git mv src lib; ls -A src src/deep; cat */deep/.env || true' | grep -v '^#'
    bailiff stage list)")),
            "src:\na\ndeep\n\nsrc/deep:\n.env\nb\n");
}

TEST_F(StageCommandTest, ChosenFilesAreAppliedAlone) {
  EXPECT_EQ(Output(absl::StrCat(kInRepository, R"(
    review 'mkdir -p new/in; echo 2 | tee f new/in/a > new/b; rm -r src'; echo mine > f
    if apply nothing; then false; fi
    apply new/in/a src/deep; ls new src; show | grep -v '^    '
    (cd new; bailiff stage apply --workspace .. $(bailiff stage list --workspace .. | cut -d' ' -f1) b)
    if apply f; then false; fi
    apply --skip-conflicts; ls . new; bailiff stage list)")),
            "new:\nin\n\nsrc:\na\n"
            "  changed f  (conflict: changed since the run began)\n"
            "  added   new/b\n  deleted src/\n  deleted src/a\n"
            ".:\nf\nnew\n\nnew:\nb\nin\n");
}

TEST_F(StageCommandTest, AFolderKeepsItsStickyBit) {
  Shell("bailiff run --review -- mkdir -m 1777 t < /dev/null");
  Output("bailiff stage apply $(bailiff stage list | cut -d' ' -f1)");
  EXPECT_EQ(Output("stat -c %a t"), "1777\n");
}

}  // namespace
}  // namespace bailiff
