#include "policy/files/wish.h"

#include <algorithm>

#include "base/path.h"

namespace bailiff {

bool IsWithinAny(absl::string_view path,
                 const std::vector<std::string>& folders) {
  return std::ranges::any_of(folders, [&](const std::string& folder) {
    return IsWithin(path, folder);
  });
}

bool PassesThrough(const Trail& trail,
                   const std::vector<std::string>& folders) {
  return std::ranges::any_of(trail.links, [&](const Trail::Link& link) {
    return IsWithinAny(link.path, folders);
  });
}

void GrantLinks(const Trail& trail, std::vector<PathGrant>& grants) {
  for (const Trail::Link& link : trail.links) {
    if (IsWithin(link.path, "/proc")) continue;
    grants.push_back({.kind = PathGrant::Kind::kSymlink,
                      .path = link.path,
                      .source = link.text});
  }
}

void GrantWish(const Wish& wish, const std::vector<std::string>& untrusted,
               std::vector<PathGrant>& grants) {
  const Trail& trail = wish.trail;
  if (!trail.info) return;
  if ((trail.info->type == FileType::kSocket) !=
      (wish.kind == PathGrant::Kind::kSocket)) {
    return;
  }
  if (PassesThrough(trail, untrusted)) return;
  GrantLinks(trail, grants);
  // The sandbox has a /proc of its own, where /etc/mtab leads.
  if (IsWithin(trail.end, "/proc")) return;
  grants.push_back({.kind = wish.kind,
                    .path = trail.end,
                    .source = trail.end,
                    .id = trail.info->id,
                    .directory = trail.info->type == FileType::kDirectory,
                    .why = wish.why});
}

}  // namespace bailiff
