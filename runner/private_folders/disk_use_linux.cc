#include <fts.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include <algorithm>
#include <memory>

#include "runner/private_folders/disk_use.h"

namespace bailiff::state {
namespace {

// An empty file takes room too.
constexpr uint64_t kBytesOfAnEntry = 512;

}  // namespace

DiskUse MeasureDisk(const std::string& path) {
  std::string top = path;
  char* const tops[] = {top.data(), nullptr};
  const std::unique_ptr<FTS, int (*)(FTS*)> walk(
      fts_open(tops, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, nullptr),
      fts_close);
  DiskUse use{.whole = walk != nullptr};
  while (const FTSENT* entry = walk ? fts_read(walk.get()) : nullptr) {
    if (entry->fts_info == FTS_DP) continue;
    if (entry->fts_errno != 0) {
      use.whole = use.whole && entry->fts_errno == ENOENT;
      continue;
    }
    const struct stat& info = *entry->fts_statp;
    const bool folder = S_ISDIR(info.st_mode);
    const uint64_t names = folder ? 1 : std::max<uint64_t>(info.st_nlink, 1);
    use.bytes += kBytesOfAnEntry + info.st_blocks * 512 / names;
    use.last_change =
        std::max(use.last_change, absl::TimeFromTimespec(info.st_ctim));
    use.holds_data = use.holds_data || (!folder && info.st_size > 0);
  }
  return use;
}

uint64_t FileSystemUse(const std::string& path) {
  struct statvfs info{};
  statvfs(path.c_str(), &info);
  return (info.f_blocks - info.f_bfree) * info.f_frsize +
         (info.f_files - info.f_ffree) * kBytesOfAnEntry;
}

}  // namespace bailiff::state
