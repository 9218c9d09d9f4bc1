#include <fcntl.h>
#include <sys/ioctl.h>
#include <termios.h>

#include <csignal>
#include <cstdlib>
#include <memory>

#include "base/file.h"
#include "tests/cli/program.h"

namespace bailiff {
namespace {

// The person's terminal is a real one, which the test holds both ends of.
class TerminalTest : public ProgramTest {
 protected:
  void SetUp() override {
    master_ = Handle(posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC));
    ASSERT_EQ(unlockpt(master_.get()), 0);
    name_ = ptsname(master_.get());
    slave_ = Handle(open(name_.c_str(), O_RDWR | O_NOCTTY | O_CLOEXEC));
    Resize(100, 30);
    before_ = Modes();
  }

  std::unique_ptr<Conversation> Type(absl::string_view command) {
    return std::make_unique<Conversation>(
        scratch_, WithSettings(absl::StrCat("ulimit -c 0; exec ", command)),
        name_, *Handle::Duplicate(master_.get()));
  }

  void Resize(uint16_t columns, uint16_t rows) {
    const winsize size{.ws_row = rows, .ws_col = columns};
    ASSERT_EQ(ioctl(master_.get(), TIOCSWINSZ, &size), 0);
  }

  std::vector<tcflag_t> Modes() {
    termios modes = {};
    EXPECT_EQ(tcgetattr(slave_.get(), &modes), 0);
    return {modes.c_iflag, modes.c_oflag, modes.c_cflag, modes.c_lflag};
  }

  Handle master_;
  Handle slave_;
  std::string name_;
  std::vector<tcflag_t> before_;
};

TEST_F(TerminalTest, RunGivesAShellThatFollowsTheWindow) {
  const auto shell = Type("bailiff run $P --pty");
  shell->Send("stty size\r");
  shell->ReadThrough("30 100");
  EXPECT_NE(Modes(), before_);
  Resize(120, 40);
  shell->Send(
      "until [ \"$(stty size)\" != '30 100' ]; do sleep 0.01; done; stty "
      "size\r");
  shell->ReadThrough("40 120");
  shell->Send("exit 5\r");
  EXPECT_EQ(shell->Wait(), 5);
  EXPECT_EQ(Modes(), before_);
}

TEST_F(TerminalTest, TheInterruptKeyGoesToTheCommand) {
  const auto run = Type(
      "bailiff run $P --pty -c 'trap \"exit 9\" INT; echo ready; while :; do "
      "sleep 0.05; done'");
  run->ReadThrough("ready");
  run->Send("\x03");
  EXPECT_EQ(run->Wait(), 9);
}

TEST_F(TerminalTest, IsRestoredWhenASignalEndsTheProgram) {
  for (const auto& [signal, status] :
       {std::pair{SIGTERM, 130}, {SIGHUP, 130}, {SIGQUIT, 128 + SIGQUIT}}) {
    const auto run = Type("bailiff run $P --pty -c 'echo ready; sleep 60'");
    run->ReadThrough("ready");
    EXPECT_NE(Modes(), before_);
    run->Signal(signal);
    EXPECT_EQ(run->Wait(), status);
    EXPECT_EQ(Modes(), before_) << signal;
  }
}

TEST_F(TerminalTest, DetachingLeavesTheJobForTheNextAttach) {
  const std::string id =
      Output("bailiff job start $P --pty --size 50x10 | tr -d '\n'");
  const auto first = Type("bailiff job attach " + id);
  first->Send("kept=$((6 * 7)); stty size\r");
  first->ReadThrough("30 100");
  first->Send("\x1d");
  first->ReadThrough("detached");
  EXPECT_EQ(first->Wait(), 0);
  EXPECT_EQ(Modes(), before_);

  const auto second = Type("bailiff job attach --detach-key none " + id);
  second->ReadThrough("30 100");
  second->Send("exit $kept\r");
  EXPECT_EQ(second->Wait(), 42);
  EXPECT_EQ(Modes(), before_);
}

TEST_F(TerminalTest, InputEndsEvenInTheMiddleOfALine) {
  EXPECT_EQ(Output("printf abc | bailiff run $P --timeout 30s --pty -- wc -c"),
            "abc3\r\n");
}

TEST_F(TerminalTest, WorksWithoutAPersonsTerminal) {
  EXPECT_THAT(
      Output("echo hello | bailiff run $P --pty -c 'stty size; tr a-z A-Z'"),
      testing::ContainsRegex("24 80\r\n.*HELLO\r\n"));
  const ShellResult plain =
      Shell("bailiff job attach $(bailiff job start $P --wait 30s -- true)");
  EXPECT_EQ(plain.status, 125);
  EXPECT_THAT(plain.err, testing::HasSubstr("has no terminal"));
}

}  // namespace
}  // namespace bailiff
