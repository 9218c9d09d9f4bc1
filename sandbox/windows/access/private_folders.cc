#include "sandbox/windows/access/private_folders.h"

#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "base/file.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/windows/access/access_plan.h"
#include "sandbox/windows/access/security.h"

namespace bailiff::win32 {
namespace {

constexpr char kBasePrefix[] = "bailiff-box-";
// It cannot be deleted while any process has it open. Nor, with it there, can
// a command remove its folder or turn that into a junction.
constexpr char kInUseFile[] = "tmp/.bailiff-in-use";

// Short, since many programs stop at 260 characters.
absl::StatusOr<std::string> NewPathIn(const std::string& folder,
                                      absl::string_view prefix) {
  ASSIGN_OR_RETURN(const std::string random, RandomName());
  return JoinPath(folder, absl::StrCat(prefix, random.substr(0, 12)));
}

absl::Status MakeFolderFor(const std::string& path, const std::string& sid) {
  if (sid.empty()) return MakeInheritingFolders(path);
  ASSIGN_OR_RETURN(const std::string sddl, WritableFolderSddl(sid));
  return MakeFolder(path, sddl);
}

absl::StatusOr<std::string> UsableTempParent(const std::string& asked) {
  if (absl::StatusOr<std::string> real = RealPath(asked); real.ok())
    return real;
  wchar_t name[MAX_PATH + 1];
  RETURN_IF_ERROR(Check(GetTempPathW(std::size(name), name) != 0,
                        "find the temporary folder"));
  ASSIGN_OR_RETURN(const std::string path, FromWindowsPath(Narrow(name)));
  return RealPath(path);
}

void RemoveIfUnused(const std::string& base) {
  const auto marker = SystemPath(JoinPath(base, kInUseFile));
  if (!marker.ok() || !DeleteFileW(marker->c_str())) return;
  fs::RemoveTree(base).IgnoreError();
  // If something in it was still open, the next runner tries again.
  if (Stat(base).ok())
    WriteNewFile(JoinPath(base, kInUseFile), "").IgnoreError();
}

void RemoveAbandonedBases(const std::string& parent) {
  const auto entries = ListDirectory(parent);
  if (!entries.ok()) return;
  for (const DirectoryEntry& entry : *entries) {
    if (entry.type == FileType::kDirectory &&
        absl::StartsWith(entry.name, kBasePrefix)) {
      RemoveIfUnused(JoinPath(parent, entry.name));
    }
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<PrivateFolders>> PrivateFolders::Create(
    const std::string& parent, const std::string& shared_temp,
    bool restricted) {
  auto folders = std::make_unique<PrivateFolders>();
  const bool first = shared_temp.empty();
  if (first) {
    ASSIGN_OR_RETURN(const std::string usable, UsableTempParent(parent));
    RemoveAbandonedBases(usable);
    ASSIGN_OR_RETURN(const std::string user, UserSid());
    ASSIGN_OR_RETURN(folders->base_, NewPathIn(usable, kBasePrefix));
    // The label, in case the temporary folder lies in a writable path.
    RETURN_IF_ERROR(MakeFolder(
        folders->base_, absl::StrCat("D:P(A;OICI;FA;;;", user, ")",
                                     restricted ? "S:(ML;OICI;NW;;;ME)" : "")));
    RETURN_IF_ERROR(MakeFolderFor(
        folders->temp(), restricted ? folders->temp_capability() : ""));
  } else {
    folders->base_ = std::string(DirName(shared_temp));
  }
  ASSIGN_OR_RETURN(const std::wstring marker,
                   SystemPath(JoinPath(folders->base_, kInUseFile)));
  ASSIGN_OR_RETURN(
      folders->in_use_,
      Adopt(CreateFileW(marker.c_str(), GENERIC_READ, FILE_SHARE_READ, nullptr,
                        first ? CREATE_NEW : OPEN_EXISTING, 0, nullptr),
            "claim the private temporary folder"));
  return folders;
}

PrivateFolders::~PrivateFolders() {
  if (!in_use_.valid()) return;
  in_use_.Close();
  RemoveIfUnused(base_);
}

std::string PrivateFolders::temp() const { return JoinPath(base_, "tmp"); }

std::string PrivateFolders::temp_capability() const {
  return CapabilitySid(BaseName(base_));
}

absl::StatusOr<std::string> PrivateFolders::Make(absl::string_view prefix,
                                                 const std::string& sid) const {
  ASSIGN_OR_RETURN(std::string path, NewPathIn(base_, prefix));
  RETURN_IF_ERROR(MakeFolderFor(path, sid));
  return path;
}

absl::Status MakeInheritingFolders(const std::string& path) {
  if (Stat(path).ok()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::wstring name, SystemPath(path));
  RETURN_IF_ERROR(MakeInheritingFolders(std::string(DirName(path))));
  const std::string shown = ToWindowsPath(path);
  return Check(CreateDirectoryW(name.c_str(), nullptr), "make the folder ",
               shown);
}

absl::Status WriteNewFile(const std::string& path, absl::string_view content) {
  RETURN_IF_ERROR(MakeInheritingFolders(std::string(DirName(path))));
  ASSIGN_OR_RETURN(const Handle file, Open(path, GENERIC_WRITE, CREATE_NEW));
  return WriteAll(file.get(), content);
}

}  // namespace bailiff::win32
