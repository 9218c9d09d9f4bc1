#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_DESCENDANTS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_DESCENDANTS_H_

#include <sys/resource.h>
#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

namespace bailiff {

// Every process beneath init. With a pid namespace of its own that is all of it
// but init. Without one, init is a subreaper, so orphans stay its descendants.
class Descendants {
 public:
  explicit Descendants(pid_t command) : command_(command) {}

  // Reaps those that have ended. Returns false once none is left.
  bool Reap();

  void Signal(int signal) const;

  std::vector<std::pair<pid_t, pid_t>> WithParents() const;
  // How often each thread has gone to sleep, by its id. Nothing if one is busy.
  std::optional<std::map<std::string, uint64_t>> Sleepers() const;
  // Of the first few, with a NUL after each word.
  std::vector<std::string> CommandLines() const;

  // Returns when none is left.
  void KillAll();
  // The same, but spares the rest of a pid namespace.
  void KillTree();

  // Of the command's own process, once it has been reaped.
  std::optional<int> wait_status() const { return wait_status_; }
  const rusage& command_usage() const { return command_usage_; }

 private:
  pid_t ReapOne(pid_t which, int options);

  pid_t command_;
  std::optional<int> wait_status_;
  rusage command_usage_{};
};

// For a command of a resident: sends the signal to those of kill(2)'s `targets`
// that belong to its other commands, and says whether there were any. Only what
// ends or pauses a process is sent. SIGUSR1 would open Node's debugger, and so
// lend its grants.
bool SignalNeighbours(pid_t targets, int signal);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_DESCENDANTS_H_
