#include "sandbox/linux/launcher/files/mounts.h"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <string>

#include "base/status_macros.h"
#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/launcher/files/mount_calls.h"

namespace bailiff {

absl::StatusOr<Handle> CloneMount(const Handle& source, uint64_t restrictions) {
  constexpr unsigned kWholeTree = AT_EMPTY_PATH | AT_RECURSIVE;
  ASSIGN_OR_RETURN(
      Handle mount,
      Handle::Adopt(open_tree(source.get(), "",
                              OPEN_TREE_CLONE | OPEN_TREE_CLOEXEC | kWholeTree),
                    "copy a mount"));
  if (restrictions == 0) return mount;
  mount_attr change{.attr_set = restrictions};
  RETURN_IF_ERROR(CheckCall(
      mount_setattr(mount.get(), "", kWholeTree, &change, sizeof change),
      "restrict a mount"));
  return mount;
}

absl::Status PlaceMount(const Handle& mount, const Handle& target,
                        const std::string& name) {
  return CheckCall(
      move_mount(mount.get(), "", target.get(), name.c_str(),
                 MOVE_MOUNT_F_EMPTY_PATH | MOVE_MOUNT_T_EMPTY_PATH),
      "place a mount");
}

absl::Status Bind(const Handle& source, const Handle& target,
                  uint64_t restrictions) {
  ASSIGN_OR_RETURN(const Handle mount, CloneMount(source, restrictions));
  return PlaceMount(mount, target);
}

absl::StatusOr<Handle> MakeOverlay(const Handle& lower, const Handle& upper,
                                   const Handle& work, bool cache) {
  constexpr absl::string_view kWhat = "mount an overlay";
  ASSIGN_OR_RETURN(const Handle overlay,
                   Handle::Adopt(fsopen("overlay", FSOPEN_CLOEXEC), kWhat));
  const auto set = [&](unsigned kind, const char* key, const char* value) {
    return CheckCall(fsconfig(overlay.get(), kind, key, value, 0), kWhat);
  };
  // By descriptor, so that no comma or colon in a name can become an option.
  for (const auto& [key, folder] :
       {std::pair("lowerdir", &lower), std::pair("upperdir", &upper),
        std::pair("workdir", &work)}) {
    RETURN_IF_ERROR(set(FSCONFIG_SET_STRING, key, PathOf(*folder).c_str()));
  }
  if (cache) {
    RETURN_IF_ERROR(set(FSCONFIG_SET_STRING, "index", "off"));
    // Or each run's end would wait for the whole file system to be written.
    RETURN_IF_ERROR(set(FSCONFIG_SET_FLAG, "volatile", nullptr));
  }
  RETURN_IF_ERROR(set(FSCONFIG_SET_FLAG, "userxattr", nullptr));
  RETURN_IF_ERROR(set(FSCONFIG_CMD_CREATE, nullptr, nullptr));
  return Handle::Adopt(fsmount(overlay.get(), FSMOUNT_CLOEXEC,
                               MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV),
                       kWhat);
}

absl::Status MakeReadOnly(const Handle& mount) {
  mount_attr change{.attr_set = MOUNT_ATTR_RDONLY};
  return CheckCall(
      mount_setattr(mount.get(), "", AT_EMPTY_PATH, &change, sizeof change),
      "make a mount read-only");
}

absl::Status MountTmpfs(const char* path, const char* mode, uint64_t size) {
  std::string options = absl::StrCat("mode=", mode);
  // Empty files take the kernel's memory too.
  if (size > 0) {
    absl::StrAppend(&options, ",size=", size,
                    ",nr_inodes=", 4096 + size / 4096);
  }
  return CheckCall(
      mount("tmpfs", path, "tmpfs", MS_NOSUID | MS_NODEV, options.c_str()),
      "mount a tmpfs");
}

absl::Status PivotRoot(const char* new_root, const char* old_root) {
  RETURN_IF_ERROR(CheckCall(chdir(new_root), "enter the new root"));
  return CheckCall(syscall(SYS_pivot_root, ".", old_root), "change the root");
}

}  // namespace bailiff
