#include "services/files/tree/walk.h"

#include <algorithm>
#include <utility>

#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::file_ops {

absl::Status Walk::Descend(const Node& folder, const std::string& path) {
  if (levels_.size() >= kMostLevels) return TooDeep();
  Level level{.path = path};
  ASSIGN_OR_RETURN(level.folder, tree_.Enter(folder));
  ASSIGN_OR_RETURN(level.entries, tree_.List(level.folder));
  levels_.push_back(std::move(level));
  return absl::OkStatus();
}

std::optional<Walk::Step> Walk::Next() {
  for (; !levels_.empty(); levels_.pop_back()) {
    Level& level = levels_.back();
    if (level.next == level.entries.size()) continue;
    const fs::ListedEntry& entry = level.entries[level.next++];
    return Step{level.folder, entry, JoinPath(level.path, entry.name)};
  }
  return std::nullopt;
}

bool Walk::Lists(const std::string& name) const {
  return std::ranges::binary_search(levels_.back().entries, name, {},
                                    &fs::ListedEntry::name);
}

bool Walk::IsInside(const Node& folder) const {
  return std::ranges::any_of(levels_, [&](const Level& level) {
    return level.folder.path == folder.path;
  });
}

bool ComesBefore(absl::string_view a, absl::string_view b) {
  const auto rank = [](char c) {
    return c == '/' ? 0 : static_cast<uint8_t>(c);
  };
  return std::ranges::lexicographical_compare(a, b, {}, rank, rank);
}

}  // namespace bailiff::file_ops
