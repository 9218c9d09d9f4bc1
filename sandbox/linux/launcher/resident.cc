#include "sandbox/linux/launcher/resident.h"

#include <poll.h>
#include <sched.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/descendants.h"
#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/launcher/files/mount_calls.h"
#include "sandbox/linux/launcher/files/mounts.h"
#include "sandbox/linux/launcher/namespaces.h"
#include "sandbox/linux/wire/channel.h"

namespace bailiff {
namespace {

absl::StatusOr<Handle> BecomeKeeper(const Channel& launcher) {
  prctl(PR_SET_NAME, "bailiff-keeper");
  // Its end is that of every process in the namespace.
  RETURN_IF_ERROR(
      CheckCall(prctl(PR_SET_PDEATHSIG, SIGKILL), "follow the launcher"));
  RETURN_IF_ERROR(CloseAllExcept({launcher.descriptor()}));
  RETURN_IF_ERROR(CheckCall(mount("proc", kResidentProc, "proc",
                                  MS_NOSUID | MS_NOEXEC | MS_NODEV, nullptr),
                            "mount /proc"));
  // Anybody may read its table of mounts, which would list the host's.
  RETURN_IF_ERROR(CheckCall(chroot(std::string(DirName(kResidentProc)).c_str()),
                            "leave the root"));
  RETURN_IF_ERROR(CheckCall(chdir("/"), "enter /"));
  RETURN_IF_ERROR(CheckCall(prctl(PR_SET_DUMPABLE, 0), "stop being dumpable"));
  return WatchChildren();
}

[[noreturn]] void RunKeeper(const Channel& launcher) {
  const absl::StatusOr<Handle> children = BecomeKeeper(launcher);
  if (!launcher.SendReply(children).ok() || !children.ok()) _exit(1);
  while (true) {
    pollfd orphans{children->get(), POLLIN};
    poll(&orphans, 1, -1);
    AcknowledgeChildren(*children);
    Descendants(0).KillTree();
  }
}

}  // namespace

absl::StatusOr<pid_t> ShareNamespaces(const wire::LauncherSetup& setup,
                                      const Handle& host_proc) {
  RETURN_IF_ERROR(CheckNamespaceCall(unshare(CLONE_NEWPID | CLONE_NEWIPC),
                                     "make pid and IPC namespaces"));
  if (!setup.share_host_network()) {
    RETURN_IF_ERROR(LeaveHostNetwork(host_proc).status());
  }
  RETURN_IF_ERROR(MakePrivateDirectories(kResidentProc));
  RETURN_IF_ERROR(MakePrivateDirectories(kResidentMemory));
  RETURN_IF_ERROR(MountTmpfs(kResidentMemory, "1777", setup.temp_bytes()));
  ASSIGN_OR_RETURN(auto ends, Channel::CreatePair());
  const pid_t keeper = fork();
  RETURN_IF_ERROR(CheckCall(keeper, "start the resident's keeper"));
  if (keeper == 0) RunKeeper(ends.second);
  ends.second = Channel();
  RETURN_IF_ERROR(ends.first.ReceiveReply().status());
  return keeper;
}

}  // namespace bailiff
