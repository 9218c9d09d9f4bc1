#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <vector>

#include "base/file.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

constexpr size_t kLargestTestFile = size_t{1} << 30;

std::string ContentOf(const Handle& file) {
  lseek(file.get(), 0, SEEK_SET);
  return ReadToEnd(file, kLargestTestFile).value_or("");
}

ShellResult RunBash(const std::string& text, const std::string& folder,
                    const Variables& environment) {
  const Handle out(memfd_create("out", MFD_CLOEXEC));
  const Handle err(memfd_create("err", MFD_CLOEXEC));
  fcntl(out.get(), F_SETFL, O_APPEND);
  fcntl(err.get(), F_SETFL, O_APPEND);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, 0, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, out.get(), 1);
  posix_spawn_file_actions_adddup2(&actions, err.get(), 2);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  std::vector<std::string> words = {"env", "-i"};
  for (const auto& [name, value] : environment) {
    words.push_back(absl::StrCat(name, "=", value));
  }
  words.insert(words.end(), {"/bin/bash", "-c", text});
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](auto& w) { return w.data(); });
  pid_t pid = 0;
  int status = 0;
  EXPECT_EQ(posix_spawn(&pid, "/usr/bin/env", &actions, nullptr, argv.data(),
                        environ),
            0);
  posix_spawn_file_actions_destroy(&actions);
  waitpid(pid, &status, 0);
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status),
          ContentOf(out), ContentOf(err)};
}

}  // namespace

Scratch::~Scratch() {
  RunBash(R"(rm -rf "$P" || { chmod -R u+rwx "$P"; rm -rf "$P"; })", "/",
          {{"P", path()}, {"PATH", "/usr/bin:/bin"}});
}

ShellResult Scratch::Shell(const std::string& text) const {
  return RunBash(text, *this / "ws", MakeHost().environment);
}

std::string Scratch::Setup(const std::string& text) const {
  const ShellResult result = Shell("set -e\n" + text);
  EXPECT_EQ(result.status, 0) << text << "\n" << result.out << result.err;
  return result.out;
}

}  // namespace bailiff
