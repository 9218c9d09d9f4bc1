#include "runner/workspace/search/stray_links.h"

#include <algorithm>

#include "absl/container/flat_hash_set.h"
#include "base/fs/directory.h"
#include "base/path.h"

namespace bailiff::workspace {

const std::vector<std::string>& StrayLinks::Find(
    const SearchTree& tree, const std::vector<std::string>& projects) {
  Counts counts;
  for (const auto& [path, find] : tree.finds()) {
    if (find.info.type == FileType::kRegular && find.info.links > 1 &&
        find.IsCovered()) {
      counts[find.info.id].first = find.info.links;
    }
  }
  if (counts.empty()) {
    counts_.clear();
    paths_.clear();
    return paths_;
  }
  for (const auto& [path, find] : tree.finds()) {
    const auto count = counts.find(find.info.id);
    if (count != counts.end()) ++count->second.second;
  }
  if (counts == counts_) return paths_;
  counts_ = std::move(counts);
  const auto is_short = [](const Counts::value_type& count) {
    return count.second.second < count.second.first;
  };
  if (std::ranges::any_of(counts_, is_short)) Walk(projects);
  return paths_;
}

void StrayLinks::Walk(const std::vector<std::string>& projects) {
  absl::flat_hash_set<uint64_t> inodes;
  for (const auto& [id, count] : counts_) inodes.insert(id.inode);
  paths_.clear();
  std::vector<std::string> pending = projects;
  while (!pending.empty()) {
    const std::string folder = std::move(pending.back());
    pending.pop_back();
    const absl::StatusOr<fs::Listing> listing = fs::ListFolder(folder);
    if (!listing.ok()) {
      // The search will find that it cannot look there, and hide the folder.
      paths_.push_back(JoinPath(folder, "any"));
      continue;
    }
    for (const fs::ListedEntry& entry : listing->entries) {
      if (entry.type == FileType::kDirectory) {
        pending.push_back(JoinPath(folder, entry.name));
      } else if (inodes.contains(entry.inode)) {
        paths_.push_back(JoinPath(folder, entry.name));
      }
    }
  }
}

}  // namespace bailiff::workspace
