#include "base/fs/resolve.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::fs {

std::optional<absl::string_view> PendingNames::Next() {
  while (position_ < rest_.size()) {
    const size_t end = std::min(rest_.find('/', position_), rest_.size());
    const absl::string_view name(rest_.data() + position_, end - position_);
    position_ = end;
    if (position_ < rest_.size()) ++position_;
    if (!name.empty() && name != ".") return name;
  }
  return std::nullopt;
}

bool PendingNames::empty() const {
  for (const absl::string_view name :
       absl::StrSplit(absl::string_view(rest_).substr(position_), '/')) {
    if (!name.empty() && name != ".") return false;
  }
  return true;
}

void PendingNames::Prepend(absl::string_view path) {
  rest_ = absl::StrCat(path, "/", absl::string_view(rest_).substr(position_));
  position_ = 0;
}

absl::Status Resolve(absl::string_view path, Cursor& cursor) {
  PendingNames names;
  const auto follow = [&](std::string text) -> absl::Status {
    if (IsAbsolute(text)) {
      ASSIGN_OR_RETURN(text, cursor.ToStartOf(text));
    }
    names.Prepend(text);
    return absl::OkStatus();
  };
  RETURN_IF_ERROR(follow(std::string(path)));
  int links = 0;
  while (const std::optional<absl::string_view> name = names.Next()) {
    if (*name == "..") {
      RETURN_IF_ERROR(cursor.ToParent(names));
      continue;
    }
    ASSIGN_OR_RETURN(const auto link, cursor.ToChild(*name, names));
    if (!link) continue;
    if (++links > kMostSymlinks) {
      return absl::FailedPreconditionError("its symlinks form a cycle");
    }
    RETURN_IF_ERROR(follow(*link));
  }
  return absl::OkStatus();
}

}  // namespace bailiff::fs
