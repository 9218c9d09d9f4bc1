#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_PROCESS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_PROCESS_H_

#include <sys/types.h>

#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/linux/wire/channel.h"

namespace bailiff {

// The host's one child. It ends when this object or the host does.
class LauncherProcess {
 public:
  // See `OpenLauncherFile`.
  static absl::StatusOr<std::unique_ptr<LauncherProcess>> Spawn(
      const std::string& folder);

  LauncherProcess(Channel channel, Handle process)
      : channel_(std::move(channel)), process_(std::move(process)) {}
  // Waits for it, and so for every sandbox that it made.
  ~LauncherProcess();

  const Channel& channel() const { return channel_; }

 private:
  Channel channel_;
  Handle process_;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_PROCESS_H_
