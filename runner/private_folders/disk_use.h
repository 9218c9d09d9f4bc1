#ifndef BAILIFF_RUNNER_PRIVATE_FOLDERS_DISK_USE_H_
#define BAILIFF_RUNNER_PRIVATE_FOLDERS_DISK_USE_H_

#include <cstdint>
#include <string>

#include "absl/time/time.h"

namespace bailiff::state {

struct DiskUse {
  uint64_t bytes = 0;
  // By the time that no program can set.
  absl::Time last_change = absl::InfinitePast();
  // It has a symlink, or a file that is not empty.
  bool holds_data = false;
  // False if some folder could not be read.
  bool whole = true;
};

// Of a file, or a folder and all that it holds. Follows no symlink.
DiskUse MeasureDisk(const std::string& path);

// Of the whole file system that `path` is on. It is quick.
uint64_t FileSystemUse(const std::string& path);

}  // namespace bailiff::state

#endif  // BAILIFF_RUNNER_PRIVATE_FOLDERS_DISK_USE_H_
