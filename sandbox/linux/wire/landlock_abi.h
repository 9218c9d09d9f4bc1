#ifndef BAILIFF_SANDBOX_LINUX_WIRE_LANDLOCK_ABI_H_
#define BAILIFF_SANDBOX_LINUX_WIRE_LANDLOCK_ABI_H_

#include <sys/syscall.h>
#include <unistd.h>

namespace bailiff {

// The Landlock versions that brought what Bailiff relies on.
inline constexpr int kLandlockRenames = 2;
inline constexpr int kLandlockTruncation = 3;
inline constexpr int kLandlockPorts = 4;
inline constexpr int kLandlockDeviceIoctls = 5;
inline constexpr int kLandlockScopes = 6;
inline constexpr int kLandlockSocketFiles = 9;

// The kernel's version, or 0 if Bailiff cannot use it: the first forbids every
// rename between folders, which no build survives.
inline int LandlockAbi() {
  constexpr unsigned kAskVersion = 1;
  const auto abi = static_cast<int>(
      syscall(SYS_landlock_create_ruleset, nullptr, 0, kAskVersion));
  return abi < kLandlockRenames ? 0 : abi;
}

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_WIRE_LANDLOCK_ABI_H_
