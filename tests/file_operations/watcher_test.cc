#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "tests/file_operations/fixture.h"

namespace bailiff {
namespace {

class Watchers : public FileOpsTest {
 protected:
  // Stops a process that does `work` at each of its system calls, and kills it
  // there once `look` says so. False if this machine allows no tracing.
  bool StepThrough(const std::function<void()>& work,
                   const std::function<bool()>& look) {
    const pid_t child = fork();
    if (child == 0) {
      Open("undo { enabled: true }");
      Stat("paths: '.'").IgnoreError();
      if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) < 0) _exit(1);
      raise(SIGSTOP);
      work();
      _exit(0);
    }
    int status = 0;
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
      look() ? kill(child, SIGKILL)
             : ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
    }
    return !WIFEXITED(status) || WEXITSTATUS(status) == 0;
  }

  std::string Text(const std::string& name) const {
    return ReadFile(scratch_ / ("ws/" + name), 1 << 20).value_or("-");
  }
};

constexpr char kFourFiles[] =
    "--- a/a\n+++ b/a\n@@\n-a1\n+a2 longer\n--- a/b\n+++ b/b\n@@\n-b1 "
    "longer\n+b2\n"
    "--- a/c\n+++ b/d\n";

TEST_F(Watchers, AWatchOnTheFileItselfSeesEveryChange) {
  scratch_.Write("ws/f", "0\n", 04755);
  Open("undo { enabled: true }");
  const Handle watcher(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  ASSERT_GE(
      inotify_add_watch(watcher.get(), (scratch_ / "ws/f").c_str(), IN_MODIFY),
      0);
  const auto noticed = [&] {
    inotify_event events[16];
    return read(watcher.get(), events, sizeof events) > 0 &&
           events[0].mask == IN_MODIFY;
  };
  ASSERT_OK(Edit("path: 'f' old_text: '0' new_text: '1'"));
  EXPECT_TRUE(noticed());
  ASSERT_OK(Write("path: 'f' text: '2\\n'"));
  EXPECT_TRUE(noticed());
  ASSERT_OK(Patch("--- f\n+++ f\n@@\n-2\n+3\n"));
  EXPECT_TRUE(noticed());
  EXPECT_EQ(scratch_.Setup("stat -c '%a %h' f; ls -A"), "755 1\nf\n");
  for (const char* earlier : {"2\n", "1\n", "0\n"}) {
    EXPECT_TRUE(runner_->history().Undo({}).value().done());
    EXPECT_EQ(Text("f"), earlier);
  }
}

TEST_F(Watchers, NodeRestartsAfterEachEdit) {
  scratch_.Write(
      "ws/app.js",
      "require('fs').writeFileSync('../seen', 'v0' + process.ppid);");
  const std::string node =
      scratch_.Setup("node --watch app.js > /dev/null 2>&1 & echo -n $!");
  const auto has_run = [&](int version) {
    return ReadFile(scratch_ / "seen", 99).value_or("") ==
               absl::StrCat("v", version, node) &&
           scratch_.Shell("grep -qs ^inotify /proc/" + node + "/fdinfo/*")
                   .status == 0;
  };
  for (int i = 0; i < 3 && Eventually([&] { return has_run(i); }); ++i) {
    EXPECT_OK(Edit(absl::StrCat("path: 'app.js' old_text: 'v", i,
                                "' new_text: 'v", i + 1, "'")));
  }
  EXPECT_TRUE(Eventually([&] { return has_run(3); }));
  scratch_.Setup("kill " + node);
}

TEST_F(Watchers, AnotherNameAndAnOpenReaderKeepTheOldContent) {
  scratch_.Setup("echo -n old | tee f > ../out/far; ln ../out/far near");
  ASSERT_OK(Edit("path: 'near' old_text: 'old' new_text: 'new'"));
  EXPECT_EQ(scratch_.Read("out/far"), "old");
  const Handle reader(open((scratch_ / "ws/f").c_str(), O_RDONLY | O_CLOEXEC));
  ASSERT_OK(Write("path: 'f' text: 'new'"));
  std::string read(3, '\0');
  EXPECT_EQ(pread(reader.get(), read.data(), read.size(), 0), 3);
  EXPECT_EQ(read, "old");
  EXPECT_EQ(Text("f") + Text("near") + Found(), "newnewf near");
}

TEST_F(Watchers, AtEachStepEveryFileIsOldOrNew) {
  scratch_.Setup("echo a1 > a; echo b1 longer > b; echo c > c");
  std::vector<std::string> states;
  const auto note = [&] {
    const std::string now = Text("a") + Text("b") + Text("c") + Text("d");
    if (states.empty() || states.back() != now) states.push_back(now);
    return false;
  };
  if (!StepThrough([&] { Patch(kFourFiles).IgnoreError(); }, note)) {
    GTEST_SKIP() << "ptrace is not allowed here";
  }
  EXPECT_THAT(states, testing::ElementsAre(
                          "a1\nb1 longer\nc\n-", "a1\nb1 longer\nc\nc\n",
                          "a2 longer\nb1 longer\nc\nc\n",
                          "a2 longer\nb2\nc\nc\n", "a2 longer\nb2\n-c\n"));
}

TEST_F(Watchers, UndoTakesBackAPatchThatWasKilled) {
  scratch_.Setup("echo a1 > a; echo b1 longer > b; echo c > c");
  if (!StepThrough([&] { Patch(kFourFiles).IgnoreError(); },
                   [&] { return Text("a") != "a1\n"; })) {
    GTEST_SKIP() << "ptrace is not allowed here";
  }
  EXPECT_EQ(Text("a") + Text("b"), "a2 longer\nb1 longer\n");
  Open("undo { enabled: true }");
  EXPECT_TRUE(runner_->history().Undo({}).value().done());
  EXPECT_EQ(Text("a") + Text("b") + Text("c") + Text("d"),
            "a1\nb1 longer\nc\n-");
}

TEST_F(Watchers, APatchGivesWayToAWriterThatComesBetween) {
  scratch_.Setup("echo a1 > a; echo b1 longer > b; echo c > c");
  const std::string inodes = scratch_.Setup("ls -Ai");
  bool written = false;
  const auto write_between = [&] {
    if (Text("b") == "b2\n" && !std::exchange(written, true)) {
      scratch_.Setup("echo mine >> c");
    }
    return false;
  };
  if (!StepThrough([&] { Patch(kFourFiles).IgnoreError(); }, write_between)) {
    GTEST_SKIP() << "ptrace is not allowed here";
  }
  EXPECT_EQ(Text("a") + Text("b") + Text("c"), "a1\nb1 longer\nc\nmine\n");
  EXPECT_EQ(scratch_.Setup("ls -Ai"), inodes);
}

}  // namespace
}  // namespace bailiff
