#include "policy/programs/trust.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/fs/resolve.h"
#include "base/path.h"

namespace bailiff {

bool IsHostsOwn(const FileAccess& files, absl::string_view real_path) {
  if (IsWithin(real_path, files.workspace()) ||
      files.InWritableArea(real_path)) {
    return false;
  }
  // What is in no grant at all is scratch space that the sandbox supplied.
  return std::ranges::any_of(files.widest_grants(),
                             [&](const PathGrant& grant) {
                               return grant.kind != PathGrant::Kind::kWrite &&
                                      IsWithin(real_path, grant.path);
                             });
}

bool IsOwnName(absl::string_view name, absl::string_view real_name) {
  if (name == real_name) return true;
  if (name.empty() || !absl::StartsWith(real_name, name)) return false;
  const absl::string_view version = real_name.substr(name.size());
  // The dot is what tells a version from the 3 of diff3.
  return version.find_first_not_of("0123456789.") == absl::string_view::npos &&
         absl::StrContains(version, '.') &&
         (version[0] == '.' || absl::ascii_isalpha(name.back()));
}

bool IsHostsLink(const FileAccess& files, std::string path,
                 absl::string_view real_path) {
  for (int links = 0; links <= fs::kMostSymlinks; ++links) {
    const auto folder = files.Locate(std::string(DirName(path)));
    if (!folder.ok()) return false;
    const std::string here = JoinPath(folder->real_path, BaseName(path));
    if (!IsHostsOwn(files, here)) return false;
    if (here == real_path) return true;
    const auto target = ReadLink(JoinPath(folder->host_path, BaseName(path)));
    if (!target.ok()) return false;
    path = JoinPath(folder->real_path, *target);
  }
  return false;
}

bool IsHostsSpelling(const FileAccess& files, absl::string_view path) {
  std::string folder = "/";
  for (const absl::string_view name : absl::StrSplit(DirName(path), '/')) {
    if (name.empty() || name == ".") continue;
    if (name != "..") {
      absl::StrAppend(&folder, folder == "/" ? "" : "/", name);
    } else if (IsWithin(files.workspace(), folder) ||
               IsHostsOwn(files, folder)) {
      folder.resize(DirName(folder).size());
    } else {
      return false;
    }
  }
  return IsHostsOwn(files, JoinPath(folder, BaseName(path)));
}

}  // namespace bailiff
