#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/str_cat.h"
#include "authoring/verify/bare_process.h"
#include "base/spawn/spawn.h"
#include "base/status_macros.h"

namespace bailiff::verify {

absl::StatusOr<std::function<void()>> StartBare(const BareCommand& command,
                                                const Handle& input,
                                                const Handle& output) {
  SpawnRequest request{.argv = command.arguments,
                       .folder = command.folder,
                       .descriptors = {input.get(), output.get(), output.get()},
                       .detached = false};
  request.argv.insert(request.argv.begin(), command.program);
  for (const auto& [name, value] : command.environment) {
    request.environment.push_back(absl::StrCat(name, "=", value));
  }
  ASSIGN_OR_RETURN(const pid_t pid, SpawnProcess(std::move(request)));
  return [pid] {
    while (waitpid(pid, nullptr, 0) < 0 && errno == EINTR) continue;
  };
}

absl::StatusOr<Handle> LeaveOpen(const std::string& path) {
  // NOLINTNEXTLINE(android-cloexec-open): that is the fault to be imitated.
  return Handle::Adopt(open(path.c_str(), O_RDONLY), path);
}

}  // namespace bailiff::verify
