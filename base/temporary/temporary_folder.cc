#include "base/temporary/temporary_folder.h"

#include <filesystem>
#include <fstream>
#include <random>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/status_macros.h"
#include "base/utf8.h"

namespace bailiff {
namespace {

namespace fs = std::filesystem;

fs::path NativePath(absl::string_view path) {
  if (!kThisPlatform.has_drive_letters) return std::string(path);
  const std::string text = ToValidUtf8(PathForUser(path));
  return std::u8string(text.begin(), text.end());
}

// Not remove_all: a command may have taken the permissions away, and on Windows
// that would follow a junction.
bool RemoveTree(const std::string& path) {
  const absl::StatusOr<FileInfo> info = StatNoFollow(path);
  if (!info.ok()) return absl::IsNotFound(info.status());
  std::error_code error;
  const bool folder = info->type == FileType::kDirectory;
  if (folder ||
      (kThisPlatform.locks_files && info->type == FileType::kRegular)) {
    fs::permissions(NativePath(path), fs::perms::owner_all, error);
  }
  if (folder) {
    for (const DirectoryEntry& entry :
         ListDirectory(path).value_or(std::vector<DirectoryEntry>())) {
      RemoveTree(JoinPath(path, entry.name));
    }
  }
  return fs::remove(NativePath(path), error);
}

}  // namespace

absl::StatusOr<TemporaryFolder> TemporaryFolder::Create(
    const std::string& parent, absl::string_view prefix) {
  ASSIGN_OR_RETURN(const std::string real_parent, RealPath(parent));
  // Too long to guess, so nobody else can have made it first.
  std::random_device random;
  std::string path = JoinPath(
      real_parent, absl::StrFormat("%s%08x%08x", prefix, random(), random()));
  RETURN_IF_ERROR(MakePrivateDirectories(path));
  return TemporaryFolder(std::move(path));
}

absl::StatusOr<TemporaryFolder> TemporaryFolder::Create(
    const Host& host, absl::string_view prefix) {
  absl::Status failure = absl::NotFoundError("TEMP names no folder");
  for (const std::string& parent : UsualParents(host)) {
    absl::StatusOr<TemporaryFolder> folder = Create(parent, prefix);
    if (folder.ok()) return folder;
    failure = folder.status();
  }
  return failure;
}

std::vector<std::string> TemporaryFolder::UsualParents(const Host& host) {
  const std::string named =
      PathFromUser(host.Variable(kThisPlatform.temp_variable)).value_or("");
  std::vector<std::string> parents = {"/var/tmp", named, "/tmp"};
  if (!kThisPlatform.has_unix_folders) {
    parents = {named, JoinPath(host.home, "AppData/Local/Temp")};
  }
  std::erase_if(parents, [](const auto& path) { return !IsAbsolute(path); });
  return parents;
}

TemporaryFolder::~TemporaryFolder() {
  // Windows keeps a folder for a moment after its last user has ended.
  for (int tries = kThisPlatform.locks_files ? 20 : 0;
       !path_.empty() && !RemoveTree(path_) && tries > 0; --tries) {
    absl::SleepFor(absl::Milliseconds(25));
  }
}

absl::Status TemporaryFolder::Write(absl::string_view relative_path,
                                    absl::string_view content,
                                    uint32_t permissions) const {
  const std::string path = CleanPath(JoinPath(path_, relative_path));
  bool inside =
      IsWithin(path, path_) && !absl::StrContains(path, '\0') &&
      !(kThisPlatform.has_drive_letters && absl::StrContains(path, '\\'));
  for (std::string at = path; inside && at.size() > path_.size();
       at = std::string(DirName(at))) {
    inside = StatNoFollow(at).value_or(FileInfo()).type != FileType::kSymlink;
  }
  if (!inside) {
    return absl::InvalidArgumentError(absl::StrCat(
        EscapeForDisplay(relative_path), " leads out of its folder"));
  }
  RETURN_IF_ERROR(MakePrivateDirectories(std::string(DirName(path))));
  std::ofstream file(NativePath(path), std::ios::binary);
  file.write(content.data(), static_cast<std::streamsize>(content.size()));
  file.close();
  if (!file) return ErrnoError("write ", PathForUser(path));
  std::error_code error;
  fs::permissions(NativePath(path), static_cast<fs::perms>(permissions), error);
  return error ? ErrnoError("set the mode of ", PathForUser(path))
               : absl::OkStatus();
}

}  // namespace bailiff
