#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_SETUP_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_SETUP_H_

#include <sys/types.h>

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "sandbox/linux/launcher/broker/broker.h"
#include "sandbox/linux/launcher/calls/listener.h"
#include "sandbox/linux/launcher/files/file_view.h"
#include "sandbox/linux/launcher/files/shared_temp.h"
#include "sandbox/linux/launcher/limits/cgroup.h"
#include "sandbox/linux/launcher/network/connection_broker.h"
#include "sandbox/linux/wire/channel.h"

namespace bailiff {

// What every init inherits from the launcher.
struct Heritage {
  bool shares_namespaces() const {
    return setup.resident() && setup.isolation() == wire::NAMESPACES;
  }

  wire::LauncherSetup setup;
  uid_t user = 0;
  gid_t group = 0;
  // A pidfd, which becomes readable when the host has died.
  Handle host_process;
  Handle host_proc;
  CgroupHome cgroups;
  SharedTemp temp;
  // Only for a resident without namespaces.
  LoopbackRecord* loopback = nullptr;
};

// A sandbox whose command's process is confined, and waits for its program.
struct Prepared {
  FileView view;
  CgroupEvents cgroup;
  // Signals a change of mounts. Only where masks stand in for a broker.
  Handle mount_table;
  pid_t command = 0;
  Channel to_command;
  // These two last until init exits, since threads use them.
  const Listener* listener = nullptr;
  // Null if masks stand in for it.
  Broker* broker = nullptr;
  // The calls that the broker passes on.
  Handle relayed;
  // Null unless it `brokers_connections`.
  std::unique_ptr<ConnectionBroker> connections;
  wire::Ready ready;
};

// Init's first half. It closes the heritage's descriptors of the host's files.
absl::StatusOr<Prepared> SetUpSandbox(Heritage& heritage,
                                      const wire::Prepare& request,
                                      const std::string& name);

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_SETUP_H_
