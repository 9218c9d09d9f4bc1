#ifndef BAILIFF_BASE_VERSION_H_
#define BAILIFF_BASE_VERSION_H_

namespace bailiff {

inline constexpr char kVersion[] = "0.1.0";

}  // namespace bailiff

#endif  // BAILIFF_BASE_VERSION_H_
