#ifndef BAILIFF_SERVICES_FILES_TREE_PAGING_H_
#define BAILIFF_SERVICES_FILES_TREE_PAGING_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace bailiff::file_ops {

// A page ends early once it is this large.
inline constexpr size_t kMostPageBytes = 2 << 20;
inline constexpr uint32_t kMostPageEntries = 10'000;

inline size_t PageSize(uint32_t requested) {
  return requested == 0 ? 1'000 : std::min(requested, kMostPageEntries);
}

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_TREE_PAGING_H_
