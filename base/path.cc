#include "base/path.h"

#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"

namespace bailiff {

bool IsAbsolute(absl::string_view path) { return absl::StartsWith(path, "/"); }

std::string JoinPath(absl::string_view folder, absl::string_view path) {
  if (IsAbsolute(path) || folder.empty()) return std::string(path);
  if (path.empty()) return std::string(folder);
  return absl::StrCat(folder, folder.back() == '/' ? "" : "/", path);
}

absl::string_view BaseName(absl::string_view path) {
  return path.substr(path.rfind('/') + 1);
}

absl::string_view DirName(absl::string_view path) {
  const size_t slash = path.rfind('/');
  if (slash == absl::string_view::npos) return ".";
  return path.substr(0, slash == 0 ? 1 : slash);
}

std::string CleanPath(absl::string_view path) {
  const bool absolute = IsAbsolute(path);
  std::vector<absl::string_view> names;
  for (const absl::string_view name : absl::StrSplit(path, '/')) {
    if (name.empty() || name == ".") continue;
    if (name == ".." && !names.empty() && names.back() != "..") {
      names.pop_back();
    } else if (name != ".." || !absolute) {
      names.push_back(name);
    }
  }
  if (names.empty() && !absolute) return ".";
  return absl::StrCat(absolute ? "/" : "", absl::StrJoin(names, "/"));
}

bool IsWithin(absl::string_view path, absl::string_view folder) {
  return !folder.empty() && absl::StartsWith(path, folder) &&
         (path.size() == folder.size() || folder == "/" ||
          path[folder.size()] == '/');
}

absl::string_view RelativeTo(absl::string_view path, absl::string_view folder) {
  if (!IsWithin(path, folder)) return path;
  if (path == folder) return ".";
  return path.substr(folder == "/" ? 1 : folder.size() + 1);
}

}  // namespace bailiff
