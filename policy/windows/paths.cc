#include "policy/windows/paths.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/fs/windows_names.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/windows/names.h"

namespace bailiff::windows {
namespace {

constexpr absl::string_view kShares = "/UNC/";
constexpr size_t kMaxShownName = 255;

bool IsSeparator(char c) { return c == '/' || c == '\\'; }

bool HasDrive(absl::string_view text) {
  return text.size() >= 2 && absl::ascii_isalpha(text[0]) && text[1] == ':';
}

}  // namespace

absl::string_view VolumeOf(absl::string_view path) {
  if (IsOnShare(path)) {
    const size_t server_end = path.find('/', kShares.size());
    if (server_end == absl::string_view::npos) return path;
    return path.substr(0, path.find('/', server_end + 1));
  }
  const absl::string_view first = path.substr(0, path.find('/', 1));
  return first.size() == 3 && HasDrive(first.substr(1)) ? first : "";
}

bool IsOnShare(absl::string_view path) {
  return absl::StartsWithIgnoreCase(path, kShares);
}

bool HasFolder(absl::string_view word) {
  return HasDrive(word) || std::ranges::any_of(word, IsSeparator);
}

bool IsRooted(absl::string_view text) {
  if (HasDrive(text)) text.remove_prefix(2);
  return !text.empty() && IsSeparator(text[0]);
}

std::string PathProblem(absl::string_view path) {
  if (!IsOnShare(path)) path.remove_prefix(VolumeOf(path).size());
  for (const absl::string_view name : absl::StrSplit(path, '/')) {
    if (const absl::string_view why = NameProblem(name); !why.empty()) {
      return absl::StrCat("\"", name.substr(0, kMaxShownName), "\" ", why);
    }
  }
  return "";
}

absl::StatusOr<std::string> ResolvePath(absl::string_view folder,
                                        absl::string_view text) {
  const bool from_root = !text.empty() && IsSeparator(text[0]) &&
                         (text.size() == 1 || !IsSeparator(text[1])) &&
                         !HasDrive(text.substr(1));
  std::string path;
  if (from_root) {
    path = absl::StrCat(VolumeOf(folder),
                        absl::StrReplaceAll(text, {{"\\", "/"}}));
  } else {
    ASSIGN_OR_RETURN(path, FromWindowsPath(text));
    path = JoinPath(folder, path);
  }
  // Before ".." can take a name away: Windows may read that name otherwise.
  if (const std::string problem = PathProblem(path); !problem.empty()) {
    return absl::InvalidArgumentError(problem);
  }
  const absl::string_view volume = VolumeOf(path);
  if (CleanPath(volume) != volume && !volume.empty()) {
    return absl::InvalidArgumentError("it names no server and share");
  }
  const std::string rest = CleanPath("/" + path.substr(volume.size()));
  return absl::StrCat(volume, rest == "/" && !volume.empty() ? "" : rest);
}

std::optional<std::string> FromBashPath(absl::string_view text,
                                        absl::string_view git_root) {
  if (text.empty() || !IsSeparator(text[0]) ||
      (text.size() > 1 && IsSeparator(text[1]))) {
    return std::string(text);
  }
  if (absl::StrContains(text, '\\')) return std::nullopt;
  const std::string path = CleanPath(text);
  if (path.size() >= 2 && absl::ascii_isalpha(path[1]) &&
      (path.size() == 2 || path[2] == '/')) {
    return absl::StrCat(path.substr(1, 1), ":",
                        path.size() == 2 ? "/" : path.substr(2));
  }
  const bool in_bin = IsWithin(path, "/bin");
  if (git_root.empty() ||
      !(in_bin || IsWithin(path, "/usr") || IsWithin(path, "/mingw64"))) {
    return std::nullopt;
  }
  return ToWindowsPath(absl::StrCat(git_root, in_bin ? "/usr" : "", path));
}

std::vector<std::string> SplitPathList(absl::string_view list) {
  std::vector<std::string> entries(1);
  bool quoted = false;
  for (const char c : list) {
    if (c == '"') {
      quoted = !quoted;
    } else if (c == ';' && !quoted) {
      entries.emplace_back();
    } else {
      entries.back() += c;
    }
  }
  std::erase(entries, "");
  return entries;
}

}  // namespace bailiff::windows
