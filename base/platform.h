#ifndef BAILIFF_BASE_PLATFORM_H_
#define BAILIFF_BASE_PLATFORM_H_

#include <cstdint>

namespace bailiff {

enum class Platform : uint8_t { kPosix, kWindows };

// What this program was built for. Each platform's host file defines it.
extern const bool kWindows;

}  // namespace bailiff

#endif  // BAILIFF_BASE_PLATFORM_H_
