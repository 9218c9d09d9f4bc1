#include "sandbox/linux/launcher/files/shared_temp.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "base/file.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/launcher/files/mounts.h"
#include "sandbox/linux/launcher/namespaces.h"

namespace bailiff {
namespace {

absl::Status MakeLauncherRoot(const wire::LauncherSetup& setup,
                              const Handle& proc, const Handle& shared) {
  const uid_t user = geteuid();
  const gid_t group = getegid();
  RETURN_IF_ERROR(CheckNamespaceCall(unshare(CLONE_NEWUSER | CLONE_NEWNS),
                                     "make a user namespace"));
  RETURN_IF_ERROR(KeepIdentity(proc, user, group));
  // Any folder would do: the pivot takes the tmpfs off it again.
  RETURN_IF_ERROR(MountTmpfs("/dev", "0755", 0));
  for (const char* folder : {kHostRoot, kSharedTemp, kNewRoot}) {
    RETURN_IF_ERROR(CheckCall(mkdir(absl::StrCat("/dev", folder).c_str(), 0755),
                              "make ", folder));
  }
  RETURN_IF_ERROR(PivotRoot("/dev", kHostRoot + 1));
  RETURN_IF_ERROR(
      CheckCall(symlink(absl::StrCat(kHostRoot, "/proc").c_str(), "/proc"),
                "link /proc"));
  if (!shared.valid()) {
    return MountTmpfs(kSharedTemp, "1777", setup.temp_bytes());
  }
  ASSIGN_OR_RETURN(const Handle target, OpenPath(kSharedTemp));
  return PlaceMount(shared, target);
}

}  // namespace

absl::StatusOr<SharedTemp> SharedTemp::Create(const wire::LauncherSetup& setup,
                                              const Handle& proc,
                                              Handle shared) {
  SharedTemp temp;
  RETURN_IF_ERROR(setup.isolation() == wire::NAMESPACES
                      ? MakeLauncherRoot(setup, proc, shared)
                      : temp.MakeFolder(setup, shared));
  return temp;
}

absl::Status SharedTemp::MakeFolder(const wire::LauncherSetup& setup,
                                    const Handle& shared) {
  if (shared.valid()) {
    ASSIGN_OR_RETURN(const std::string folder, ReadLink(PathOf(shared)));
    base_ = std::string(DirName(folder));
  } else {
    std::string name = JoinPath(setup.temp_parent(), "bailiff-XXXXXX");
    if (mkdtemp(name.data()) == nullptr) return ErrnoError("make ", name);
    ASSIGN_OR_RETURN(base_, RealPath(name));
    RETURN_IF_ERROR(MakePrivateDirectories(Folder()));
  }
  ASSIGN_OR_RETURN(
      lock_, Handle::Adopt(open(base_.c_str(), O_RDONLY | O_CLOEXEC), base_));
  return CheckCall(flock(lock_.get(), LOCK_SH), "lock ", base_);
}

absl::StatusOr<Handle> SharedTemp::Share() const {
  if (!base_.empty()) return OpenPath(Folder());
  ASSIGN_OR_RETURN(const Handle folder, OpenPath(kSharedTemp));
  return CloneMount(folder, 0);
}

std::string SharedTemp::Folder() const { return JoinPath(base_, "tmp"); }

std::string SharedTemp::HomeFor(const std::string& sandbox) const {
  return JoinPath(base_, sandbox);
}

void SharedTemp::RemoveHome(const std::string& sandbox) const {
  if (lock_.valid()) fs::RemoveTree(HomeFor(sandbox)).IgnoreError();
}

void SharedTemp::Release() {
  if (lock_.valid() && flock(lock_.get(), LOCK_EX | LOCK_NB) == 0) {
    fs::RemoveTree(base_).IgnoreError();
  }
}

}  // namespace bailiff
