#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_MOUNT_CALLS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_MOUNT_CALLS_H_

// <sys/mount.h> as from glibc 2.36. An earlier one lacks the new calls, and
// clashes with <linux/fs.h>.

#include <features.h>

#if __GLIBC_PREREQ(2, 36)
#include <sys/mount.h>
#else
#include <linux/mount.h>
#include <sys/syscall.h>
#include <unistd.h>

extern "C" {
int mount(const char*, const char*, const char*, unsigned long,
          const void*) noexcept;
int umount2(const char*, int) noexcept;
}

namespace bailiff {

inline constexpr int MNT_DETACH = 2;

template <long kNumber>
constexpr auto kMountCall = [](auto... arguments) {
  return static_cast<int>(syscall(kNumber, arguments...));
};

inline constexpr auto fsconfig = kMountCall<SYS_fsconfig>;
inline constexpr auto fsmount = kMountCall<SYS_fsmount>;
inline constexpr auto fsopen = kMountCall<SYS_fsopen>;
inline constexpr auto mount_setattr = kMountCall<SYS_mount_setattr>;
inline constexpr auto move_mount = kMountCall<SYS_move_mount>;
inline constexpr auto open_tree = kMountCall<SYS_open_tree>;

}  // namespace bailiff
#endif

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_FILES_MOUNT_CALLS_H_
