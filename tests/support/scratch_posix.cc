#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <vector>

#include "base/file.h"
#include "base/path.h"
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

Scratch::Scratch(const std::string& parent)
    : path_(parent + "/bailiff-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) std::abort();
  path_ = *RealPath(path_);
  for (const char* name : {"ws", "home", "out"}) {
    mkdir((*this / name).c_str(), 0755);
  }
  Write("home/.gitconfig",
        "[user]\nname = Test\nemail = test@example.com\n"
        "[init]\ndefaultBranch = main\n");
}

Scratch::~Scratch() {
  RunBash(R"(rm -rf "$P" || { chmod -R u+rwx "$P"; rm -rf "$P"; })", "/",
          {{"P", path_}, {"PATH", "/usr/bin:/bin"}});
}

std::string Scratch::Write(absl::string_view name, absl::string_view content,
                           int mode) const {
  const std::string path = *this / name;
  EXPECT_OK(MakePrivateDirectories(std::string(DirName(path))));
  std::ofstream(path, std::ios::binary) << content;
  EXPECT_EQ(chmod(path.c_str(), mode), 0) << path;
  return path;
}

Host Scratch::MakeHost() const {
  return {.environment = {{"HOME", *this / "home"},
                          {"LANG", "C.UTF-8"},
                          {"PATH", "/usr/local/bin:/usr/bin:/bin"}},
          .home = *this / "home"};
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
