#ifndef BAILIFF_POLICY_FILES_WISH_H_
#define BAILIFF_POLICY_FILES_WISH_H_

#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "policy/files/path_grant.h"
#include "policy/files/trail.h"

namespace bailiff {

// A path that something wants granted, before it is known to be safe.
struct Wish {
  PathGrant::Kind kind = PathGrant::Kind::kRead;
  Trail trail;
  std::string why;
};

bool IsWithinAny(absl::string_view path,
                 const std::vector<std::string>& folders);
// Whether one of the trail's symlinks lies in one of the folders.
bool PassesThrough(const Trail& trail, const std::vector<std::string>& folders);

// Appends the grants for a wish: its end, and each link on the way. Appends
// nothing if the end is missing, or if a link lies in `untrusted`, where a
// command could have planted it.
void GrantWish(const Wish& wish, const std::vector<std::string>& untrusted,
               std::vector<PathGrant>& grants);

void GrantLinks(const Trail& trail, std::vector<PathGrant>& grants);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_WISH_H_
