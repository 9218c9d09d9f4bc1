#include "base/spawn/spawn.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace bailiff {
namespace {

using ::testing::HasSubstr;

std::string OutputOf(const std::string& script, SpawnRequest request = {}) {
  Pipe pipe = Pipe::Create().value();
  request.argv = {"/bin/sh", "-c", script};
  // The host's own 0 goes last, after the child's 0 has been replaced.
  request.descriptors = {pipe.read.get(), pipe.write.get(), pipe.write.get(),
                         STDIN_FILENO};
  const pid_t pid = SpawnProcess(request).value();
  pipe.write.Close();
  EXPECT_EQ(waitpid(pid, nullptr, 0), pid);
  return ReadToEnd(pipe.read, 1 << 16).value();
}

TEST(SpawnTest, GivesTheFolderTheVariablesAndTheDescriptors) {
  EXPECT_EQ(OutputOf("pwd; echo $A; [ /dev/fd/0 -ef /dev/fd/3 ] || echo apart",
                     {.environment = {"A=b"}, .folder = "/usr"}),
            "/usr\nb\napart\n");
}

TEST(SpawnTest, OnlyAnAttachedChildSharesTheSessionAndStrayDescriptors) {
  const Handle stray(fcntl(STDERR_FILENO, F_DUPFD, 50));  // NOLINT(android-*)
  const std::string script =
      absl::StrCat("[ -e /dev/fd/", stray.get(), " ] && echo stray;",
                   "read _ _ _ _ _ session _ < /proc/$$/stat; [ $session = $$ "
                   "] && echo own");
  EXPECT_EQ(OutputOf(script), "own\n");
  EXPECT_EQ(OutputOf(script, {.detached = false}), "stray\n");
}

TEST(SpawnTest, ResetsSignalsInTheChildAlone) {
  const auto handler = signal(SIGUSR1, SIG_IGN);
  sigset_t blocked, before;
  sigemptyset(&blocked);
  sigaddset(&blocked, SIGUSR1);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  EXPECT_EQ(OutputOf("echo before; kill -USR1 $$; echo after"), "before\n");
  pthread_sigmask(SIG_SETMASK, &before, &blocked);
  EXPECT_TRUE(sigismember(&blocked, SIGUSR1));
  EXPECT_FALSE(sigismember(&blocked, SIGTERM));
  EXPECT_EQ(signal(SIGUSR1, handler), SIG_IGN);
}

TEST(SpawnTest, AFailureNamesTheProgramAndLeavesNoChild) {
  const absl::Status missing = SpawnProcess({.argv = {"/missing"}}).status();
  EXPECT_TRUE(absl::IsNotFound(missing));
  EXPECT_THAT(missing.ToString(), HasSubstr("start /missing"));
  EXPECT_FALSE(
      SpawnProcess({.argv = {"/bin/true"}, .folder = "/missing"}).ok());
  EXPECT_EQ(waitpid(-1, nullptr, WNOHANG), -1);
}

}  // namespace
}  // namespace bailiff
