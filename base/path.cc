#include "base/path.h"

#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/platform.h"

namespace bailiff {
namespace {

// "C:" alone, or before a slash.
bool StartsWithDrive(absl::string_view path) {
  return path.size() >= 2 && absl::ascii_isalpha(path[0]) && path[1] == ':' &&
         (path.size() == 2 || path[2] == '/');
}

}  // namespace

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
  const bool prefixed = kThisPlatform.ignores_file_case
                            ? absl::StartsWithIgnoreCase(path, folder)
                            : absl::StartsWith(path, folder);
  return !folder.empty() && prefixed &&
         (path.size() == folder.size() || folder == "/" ||
          path[folder.size()] == '/');
}

absl::string_view RelativeTo(absl::string_view path, absl::string_view folder) {
  if (!IsWithin(path, folder)) return path;
  if (path.size() == folder.size()) return ".";
  return path.substr(folder == "/" ? 1 : folder.size() + 1);
}

absl::StatusOr<std::string> FromWindowsPath(absl::string_view text) {
  const std::string slashed = absl::StrReplaceAll(text, {{"\\", "/"}});
  absl::string_view path = slashed;
  const auto refuse = [&](absl::string_view why) {
    return absl::InvalidArgumentError(absl::StrCat(text, ": ", why));
  };
  const bool verbatim = absl::ConsumePrefix(&path, "//?/");
  if (verbatim && absl::StartsWithIgnoreCase(path, "UNC/")) {
    return absl::StrCat("/UNC", path.substr(3));
  }
  if (absl::StartsWith(text, "/UNC/")) return slashed;
  const bool converted = absl::StartsWith(text, "/") && !verbatim &&
                         StartsWithDrive(path.substr(1));
  if (converted) path.remove_prefix(1);
  if (StartsWithDrive(path) && (converted || path.size() > 2)) {
    return absl::StrCat("/", absl::AsciiStrToUpper(path.substr(0, 1)),
                        path.substr(1));
  }
  if (verbatim || absl::StartsWith(path, "//./")) {
    return refuse("names a device and not a file");
  }
  if (absl::StartsWith(path, "//")) return absl::StrCat("/UNC", path.substr(1));
  if (IsAbsolute(path)) return refuse("names no drive");
  if (StartsWithDrive(path.substr(0, 2))) {
    return refuse("needs a backslash after the drive");
  }
  return slashed;
}

std::string ToWindowsPath(absl::string_view path) {
  std::string text(path);
  if (absl::StartsWith(path, "/UNC/")) {
    text.erase(1, 3);
  } else if (IsAbsolute(path) && StartsWithDrive(path.substr(1))) {
    text.erase(0, 1);
    if (text.size() == 2) text += '/';
  }
  return absl::StrReplaceAll(text, {{"/", "\\"}});
}

absl::StatusOr<std::string> PathFromUser(absl::string_view text) {
  return kThisPlatform.has_drive_letters ? FromWindowsPath(text)
                                         : std::string(text);
}

std::string PathForUser(absl::string_view path) {
  return kThisPlatform.has_drive_letters ? ToWindowsPath(path)
                                         : std::string(path);
}

}  // namespace bailiff
