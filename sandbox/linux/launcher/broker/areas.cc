#include "sandbox/linux/launcher/broker/areas.h"

#include <algorithm>
#include <functional>

#include "base/path.h"
#include "sandbox/linux/launcher/files/home.h"
#include "sandbox/linux/launcher/files/landlock.h"

namespace bailiff {
namespace {

constexpr size_t kMostMissedPaths = 2000;

Area AreaOf(const internal::SandboxSpec& spec, const internal::Grant& grant) {
  if (grant.kind() != internal::Grant::WRITE ||
      LandlockRules::ForGrant(spec, grant) == LandlockRules::Access::kDevice) {
    return Area::kRead;
  }
  if (!IsPrivate(grant)) return Area::kShared;
  return grant.full() ? Area::kFull : Area::kPrivate;
}

}  // namespace

Areas::Areas(const internal::SandboxSpec& spec,
             const std::vector<std::string>& private_folders, bool mounted) {
  for (const internal::Grant& grant : spec.grants()) {
    if (grant.kind() == internal::Grant::SYMLINK ||
        grant.kind() == internal::Grant::CACHE ||
        (!mounted && grant.needs_masks())) {
      continue;
    }
    if (grant.kind() != internal::Grant::PASSAGE) {
      tops_.emplace_back(mounted ? grant.path() : grant.source(),
                         AreaOf(spec, grant));
    } else if (mounted) {
      tops_.emplace_back(grant.path(), Area::kOther);
    }
  }
  for (const std::string& folder : private_folders) {
    tops_.emplace_back(folder, Area::kPrivate);
  }
  std::ranges::stable_sort(tops_, std::greater(),
                           [](const auto& top) { return top.first.size(); });
}

Area Areas::Of(absl::string_view path) const {
  for (const auto& [top, area] : tops_) {
    if (IsWithin(path, top)) return area;
  }
  return Area::kOther;
}

void MissedPaths::Note(const std::string& path, bool write,
                       absl::string_view caller) {
  const std::lock_guard lock(mutex_);
  Record& record = write ? writes_ : reads_;
  internal::MissedPath& missed = record.by_path[path];
  if (missed.count() < UINT32_MAX) missed.set_count(missed.count() + 1);
  if (missed.count() > 1) return;
  missed.set_path(path);
  missed.set_write(write);
  missed.set_caller(std::string(caller));
  record.order.push_back(path);
  if (record.order.size() <= kMostMissedPaths) return;
  record.by_path.erase(record.order.front());
  record.order.pop_front();
}

std::vector<internal::MissedPath> MissedPaths::Take() {
  const std::lock_guard lock(mutex_);
  std::vector<internal::MissedPath> all;
  for (Record* record : {&writes_, &reads_}) {
    for (const std::string& path : record->order) {
      all.push_back(std::move(record->by_path[path]));
    }
    *record = {};
  }
  return all;
}

}  // namespace bailiff
