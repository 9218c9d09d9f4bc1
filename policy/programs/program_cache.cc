#include "policy/programs/program_cache.h"

#include <utility>

namespace bailiff {
namespace {

// A command can spell one path in endless ways.
constexpr size_t kMaxCachedWords = 1024;

}  // namespace

std::shared_ptr<const InspectedFile> ProgramCache::Get(absl::string_view word) {
  Entry entry;
  {
    const std::lock_guard lock(mutex_);
    const auto it = entries_.find(word);
    if (it == entries_.end()) return nullptr;
    entry = it->second;
  }
  if (std::chrono::steady_clock::now() >= entry.expires) return nullptr;
  const ProgramFile& file = entry.found->file;
  // An image's links mean something else on the host.
  const bool in_image = file.host_path != file.real_path;
  const absl::StatusOr<FileInfo> now =
      Stat(in_image ? file.host_path : file.path);
  if (!now.ok() || now->id != file.info.id ||
      now->changed_ns != file.info.changed_ns) {
    return nullptr;
  }
  return std::move(entry.found);
}

void ProgramCache::Put(absl::string_view word,
                       std::shared_ptr<const InspectedFile> found) {
  const std::lock_guard lock(mutex_);
  if (entries_.size() >= kMaxCachedWords) entries_.clear();
  entries_[word] = {std::move(found),
                    std::chrono::steady_clock::now() + kLifetime};
}

}  // namespace bailiff
