#include "policy/load/text/document.h"

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/utf8.h"

namespace bailiff::loading {

bool Document::Record(Place place, Position position) {
  return positions_
      .try_emplace({place.message, place.field, place.index}, position)
      .second;
}

Position Document::Find(Place place) const {
  auto found = positions_.find({place.message, place.field, place.index});
  if (found == positions_.end()) found = positions_.find({place.message, 0, 0});
  return found == positions_.end() ? Position{} : found->second;
}

absl::Status Document::ErrorAt(Position position,
                               absl::string_view message) const {
  std::string where =
      EscapeForDisplay(IsAbsolute(name_) ? PathForUser(name_) : name_);
  if (position.line != 0) {
    absl::StrAppend(&where, ":", position.line, ":", position.column);
  }
  return absl::InvalidArgumentError(absl::StrCat(where, ": ", message));
}

}  // namespace bailiff::loading
