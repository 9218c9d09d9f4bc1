#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "authoring/verify/bare_process.h"

namespace bailiff::verify {
namespace {

std::vector<char*> PointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

absl::StatusOr<std::function<void()>> StartBare(const BareCommand& command,
                                                const Handle& input,
                                                const Handle& output) {
  std::vector<std::string> argv = command.arguments;
  argv.insert(argv.begin(), command.program);
  std::vector<std::string> environment;
  for (const auto& [name, value] : command.environment) {
    environment.push_back(absl::StrCat(name, "=", value));
  }
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input.get(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output.get(), STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  pid_t pid = 0;
  const int error =
      posix_spawn(&pid, command.program.c_str(), &actions, nullptr,
                  PointersTo(argv).data(), PointersTo(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return absl::ErrnoToStatus(error, "start " + command.program);
  return [pid] {
    while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) continue;
  };
}

absl::StatusOr<Handle> LeaveOpen(const std::string& path) {
  // NOLINTNEXTLINE(android-cloexec-open): that is the fault to be imitated.
  return Handle::Adopt(open(path.c_str(), O_RDONLY), path);
}

}  // namespace bailiff::verify
