#include "sandbox/linux/launcher/files/masks.h"

#include <fcntl.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/launcher/files/mount_calls.h"
#include "sandbox/linux/launcher/files/mounts.h"

namespace bailiff {
namespace {

uint64_t DeviceOf(const struct statx& info) {
  return makedev(info.stx_dev_major, info.stx_dev_minor);
}

bool IsOnReadOnlyMount(const Handle& file) {
  struct statfs info{};
  return fstatfs(file.get(), &info) == 0 && (info.f_flags & ST_RDONLY) != 0;
}

absl::StatusOr<Handle> MakeNode(const Handle& folder, const std::string& name,
                                mode_t mode) {
  RETURN_IF_ERROR(CheckCall(S_ISDIR(mode)
                                ? mkdirat(folder.get(), name.c_str(), 0)
                                : mknodat(folder.get(), name.c_str(), mode, 0),
                            "make a mask"));
  return OpenExactly(folder, name);
}

}  // namespace

absl::StatusOr<Masks> Masks::Create(Handle root, Handle backstage,
                                    StandIns stand_ins) {
  Masks masks;
  // With no permissions, and mounted read-only so that none can be added.
  ASSIGN_OR_RETURN(masks.sealed_file_, MakeNode(backstage, "file", S_IFREG));
  ASSIGN_OR_RETURN(masks.sealed_folder_,
                   MakeNode(backstage, "folder", S_IFDIR));
  masks.stand_ins_ = std::move(stand_ins);
  masks.root_ = std::move(root);
  masks.backstage_ = std::move(backstage);
  return masks;
}

absl::Status Masks::CoverAll(const internal::SandboxSpec& spec,
                             bool beside_broker) {
  beside_broker_ = beside_broker;
  for (const internal::Mask& mask : spec.masks()) {
    if (!beside_broker || mask.beside_broker()) RETURN_IF_ERROR(Cover(mask));
  }
  return absl::OkStatus();
}

absl::Status Masks::Cover(const internal::Mask& mask) {
  internal::Mask& kept = masks_[mask.path()];
  if (mask.hide() || !kept.hide()) kept = mask;
  return Apply(kept);
}

absl::Status Masks::CoverAgain() {
  for (const auto& [path, mask] : masks_) RETURN_IF_ERROR(Apply(mask));
  return absl::OkStatus();
}

absl::StatusOr<Handle> Masks::MakeCover(const internal::Mask& mask,
                                        bool folder) {
  if (folder || (!mask.has_likeness() && !mask.has_content() &&
                 mask.stand_in_line().empty())) {
    return Handle::Duplicate((folder ? sealed_folder_ : sealed_file_).get());
  }
  const internal::Likeness& like = mask.likeness();
  const std::string name = absl::StrCat(nodes_made_++);
  const Handle file(openat(backstage_.get(), name.c_str(),
                           O_WRONLY | O_CREAT | O_CLOEXEC,
                           like.executable() ? S_IXUSR : 0));
  RETURN_IF_ERROR(CheckCall(file.get(), "make a mask"));
  ASSIGN_OR_RETURN(Handle cover, OpenExactly(backstage_, name));
  if (mask.has_content()) {
    RETURN_IF_ERROR(WriteAll(file.get(), mask.content()));
    RETURN_IF_ERROR(CheckCall(fchmod(file.get(), S_IRUSR), "make a mask"));
  }
  stand_ins_.Offer(mask, file, beside_broker_);
  if (!mask.has_likeness()) return cover;
  const timespec modified{like.modified_seconds(), like.modified_nanoseconds()};
  const timespec times[] = {modified, modified};
  if (ftruncate(file.get(), static_cast<off_t>(like.size())) < 0 ||
      futimens(file.get(), times) < 0) {
    return ErrnoError("make a mask");
  }
  return cover;
}

// Changes nothing where the mask is in place, so it can be repeated.
absl::Status Masks::Apply(const internal::Mask& mask) {
  const std::string& path = mask.path();
  const absl::StatusOr<Handle> target = OpenExactly(root_, path);
  if (absl::IsNotFound(target.status())) return absl::OkStatus();
  // The host may be root, and have looked into another user's folder. That
  // stays shut, whatever its owner does later.
  if (absl::IsPermissionDenied(target.status()) && path != "/") {
    internal::Mask above;
    above.set_path(std::string(DirName(path)));
    above.set_hide(true);
    return Apply(above);
  }
  RETURN_IF_ERROR(target.status());
  ASSIGN_OR_RETURN(const struct statx info, Inspect(*target));

  Handle cover;
  if (mask.hide() && !S_ISLNK(info.stx_mode)) {
    if (covers_.contains({DeviceOf(info), info.stx_ino})) {
      return absl::OkStatus();
    }
    ASSIGN_OR_RETURN(cover, MakeCover(mask, S_ISDIR(info.stx_mode)));
    ASSIGN_OR_RETURN(const FileInfo made, Stat(cover));
    covers_.insert(made.id);
  } else if (IsOnReadOnlyMount(*target)) {
    return absl::OkStatus();
  }
  const absl::Status placed =
      Bind(cover.valid() ? cover : *target, *target, MOUNT_ATTR_RDONLY);
  // The file went in the meantime. If another took its place, cover that.
  if (absl::IsNotFound(placed)) {
    ASSIGN_OR_RETURN(const struct statx now, Inspect(*target));
    if (now.stx_nlink == 0) return Apply(mask);
  }
  if (!placed.ok()) {
    return {placed.code(), absl::StrCat(path, ": ", placed.message())};
  }
  // Nothing in /proc can be renamed.
  return beside_broker_ || IsWithin(path, "/proc") ? absl::OkStatus()
                                                   : PinParents(path);
}

absl::Status Masks::PinParents(absl::string_view path) {
  for (path = DirName(path); path != "/" && path != "."; path = DirName(path)) {
    const absl::StatusOr<Handle> folder = OpenExactly(root_, path);
    if (absl::IsNotFound(folder.status()) ||
        absl::IsPermissionDenied(folder.status())) {
      continue;
    }
    RETURN_IF_ERROR(folder.status());
    ASSIGN_OR_RETURN(const struct statx info, Inspect(*folder));
    if ((info.stx_attributes & STATX_ATTR_MOUNT_ROOT) != 0 ||
        IsOnReadOnlyMount(*folder)) {
      continue;
    }
    if (pinned_
            .emplace(DeviceOf(info), info.stx_ino, info.stx_btime.tv_sec,
                     info.stx_btime.tv_nsec)
            .second) {
      RETURN_IF_ERROR(Pin(*folder));
    }
  }
  return absl::OkStatus();
}

// The kernel will not rename or remove a folder that is a mount point anywhere
// in the namespace. Making it one backstage leaves no mount boundary in the
// workspace, across which renames and hard links would fail.
absl::Status Masks::Pin(const Handle& folder) {
  ASSIGN_OR_RETURN(const Handle place,
                   MakeNode(backstage_, absl::StrCat(nodes_made_++), S_IFDIR));
  ASSIGN_OR_RETURN(const Handle twin, CloneMount(folder, 0));
  RETURN_IF_ERROR(PlaceMount(twin, place));
  return Bind(sealed_folder_, twin, 0);
}

}  // namespace bailiff
