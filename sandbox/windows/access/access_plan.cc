#include "sandbox/windows/access/access_plan.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/windows/access/security.h"
#include "sandbox/windows/access/volumes.h"

namespace bailiff::win32 {
namespace {

// Without WRITE_DAC and WRITE_OWNER, with which a command could lift a denial.
constexpr DWORD kModifyRights =
    FILE_GENERIC_READ | FILE_GENERIC_WRITE | FILE_GENERIC_EXECUTE | DELETE;
// Not FILE_GENERIC_WRITE, some of which reading needs too.
constexpr DWORD kChangeRights = FILE_WRITE_DATA | FILE_APPEND_DATA |
                                FILE_WRITE_EA | FILE_WRITE_ATTRIBUTES | DELETE |
                                WRITE_DAC | WRITE_OWNER;

// What in a folder inherits an entry.
constexpr char kNothingWithin[] = "";
constexpr char kFoldersWithin[] = "CI";
constexpr char kAllWithin[] = "OICI";

std::string LowLabel(const char* reach) {
  return Ace("ML", reach, SYSTEM_MANDATORY_LABEL_NO_WRITE_UP, "LW");
}

// This right on a folder deletes what is in it, whatever that denies. Windows
// does not ask the restricting SIDs about it, so it is denied to Everyone. The
// user still deletes files by their own DELETE right.
std::string NoDeletingChildren(const char* reach) {
  return Ace("D", reach, FILE_DELETE_CHILD, "WD");
}

class AccessPlanner {
 public:
  AccessPlanner(std::string user, std::string runner, bool elevated)
      : user_(std::move(user)),
        runner_(std::move(runner)),
        elevated_(elevated) {}

  absl::Status OpenForWriting(const internal::Grant& grant) {
    const std::string& path = grant.source();
    const absl::StatusOr<FileInfo> info = StatNoFollow(path);
    const bool pinned = grant.device() != 0 || grant.inode() != 0;
    if (!pinned && absl::IsNotFound(info.status())) return absl::OkStatus();
    if (!info.ok() || info->type == FileType::kSymlink ||
        (pinned && info->id != FileId{grant.device(), grant.inode()})) {
      return absl::FailedPreconditionError(
          absl::StrCat(ToWindowsPath(path),
                       " is no longer the file that the policy granted"));
    }
    RETURN_IF_ERROR(CheckVolumeConfines(path));
    const bool folder = info->type == FileType::kDirectory;
    const char* const reach = folder ? kAllWithin : kNothingWithin;
    plan_.capabilities.push_back(CapabilitySid(path));
    plan_.entries[path].insert(
        {Ace("A", reach, kModifyRights, plan_.capabilities.back()),
         // Labelling needs this, and outside the profile owners often lack it.
         Ace("A", reach, WRITE_OWNER, user_), LowLabel(reach)});
    // The host may write there only as an administrator, which no command is.
    if (elevated_) {
      plan_.entries[path].insert(Ace("A", reach, kModifyRights, user_));
    }
    if (folder) {
      plan_.entries[path].insert(NoDeletingChildren(kFoldersWithin));
      KeepInPlace(path);
    }
    roots_.push_back(path);
    return absl::OkStatus();
  }

  absl::Status Protect(const std::string& path) {
    if (!IsWritable(path)) return absl::OkStatus();
    const absl::StatusOr<FileInfo> info = StatNoFollow(path);
    if (absl::IsNotFound(info.status())) return absl::OkStatus();
    RETURN_IF_ERROR(info.status());
    const bool folder = info->type == FileType::kDirectory;
    plan_.entries[path].insert(
        Ace("D", folder ? kAllWithin : kNothingWithin, kChangeRights, runner_));
    if (folder) plan_.entries[path].insert(NoDeletingChildren(kFoldersWithin));
    // Otherwise a parent could be renamed, and another made in its place.
    for (std::string below = path, parent(DirName(path));
         parent != below && IsWritable(parent);
         below = parent, parent = std::string(DirName(below))) {
      KeepInPlace(parent);
      // An inherited denial would come after the folder's own grants.
      plan_.entries[parent].insert(NoDeletingChildren(kNothingWithin));
    }
    return absl::OkStatus();
  }

  AccessPlan Take() { return std::move(plan_); }

 private:
  bool IsWritable(const std::string& path) const {
    return std::ranges::any_of(
        roots_, [&](const std::string& root) { return IsWithin(path, root); });
  }

  void KeepInPlace(const std::string& folder) {
    plan_.entries[folder].insert(Ace("D", kNothingWithin, DELETE, runner_));
  }

  const std::string user_;
  const std::string runner_;
  const bool elevated_;
  std::vector<std::string> roots_;
  AccessPlan plan_;
};

}  // namespace

absl::StatusOr<AccessPlan> AccessPlan::For(const internal::SandboxSpec& spec,
                                           const std::string& runner_sid,
                                           bool elevated) {
  ASSIGN_OR_RETURN(std::string user, UserSid());
  AccessPlanner planner(std::move(user), runner_sid, elevated);
  for (const internal::Grant& grant : spec.grants()) {
    if (grant.kind() == internal::Grant::WRITE) {
      RETURN_IF_ERROR(planner.OpenForWriting(grant));
    } else if (grant.kind() == internal::Grant::READ) {
      RETURN_IF_ERROR(planner.Protect(grant.source()));
    }
  }
  // A hidden file can only be kept from changing.
  for (const internal::Mask& mask : spec.masks()) {
    RETURN_IF_ERROR(planner.Protect(mask.path()));
  }
  return planner.Take();
}

absl::StatusOr<std::string> WritableFolderSddl(const std::string& sid) {
  ASSIGN_OR_RETURN(const std::string user, UserSid());
  return absl::StrCat("D:P", NoDeletingChildren(kFoldersWithin),
                      Ace("A", kAllWithin, FILE_ALL_ACCESS, user),
                      Ace("A", kAllWithin, kModifyRights, sid),
                      "S:", LowLabel(kAllWithin));
}

}  // namespace bailiff::win32
