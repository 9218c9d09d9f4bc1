#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_NATIVE_ABI_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_NATIVE_ABI_H_

#include <linux/audit.h>

#include <cstdint>

namespace bailiff {

// The one ABI whose calls are trapped. The filter kills a caller of any other.
// Traps take the first half of an argument for its lower one, and expect
// clone's flags first and none of the calls that end in 32 or 64.
#if defined(__x86_64__) && defined(__LP64__)
inline constexpr uint32_t kNativeAbi = AUDIT_ARCH_X86_64;
#elif defined(__AARCH64EL__) && defined(__LP64__)
inline constexpr uint32_t kNativeAbi = AUDIT_ARCH_AARCH64;
#else
#error "Bailiff's sandbox knows the system calls of x86-64 and arm64 only"
#endif

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_CALLS_NATIVE_ABI_H_
