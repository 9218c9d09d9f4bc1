#include <algorithm>

#include "base/file.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/launcher/files/file_view.h"
#include "sandbox/linux/launcher/files/home.h"
#include "sandbox/linux/wire/landlock_abi.h"

namespace bailiff {
namespace {

absl::Status AllowPath(const LandlockRules& rules, const std::string& path,
                       LandlockRules::Access access) {
  const absl::StatusOr<Handle> file = OpenPath(path);
  if (absl::IsNotFound(file.status())) return absl::OkStatus();
  RETURN_IF_ERROR(file.status());
  return rules.Allow(*file, access);
}

bool IsInOwnFolder(const internal::SeedFile& seed) {
  return seed.name().starts_with(kOwnFolder);
}

// Not /dev/shm or /dev/pts: without mounts those are the host's own.
absl::StatusOr<LandlockRules> RulesForHostRoot(
    const internal::SandboxSpec& spec) {
  if (LandlockAbi() == 0) {
    return absl::UnimplementedError(
        "this kernel has no Landlock, or only its first version");
  }
  ASSIGN_OR_RETURN(LandlockRules rules, LandlockRules::Create(spec, false));
  ASSIGN_OR_RETURN(const Handle root, OpenPath("/"));
  for (const internal::Grant& grant : spec.grants()) {
    if (grant.kind() == internal::Grant::SYMLINK ||
        grant.kind() == internal::Grant::PASSAGE ||
        grant.kind() == internal::Grant::CACHE || grant.needs_masks()) {
      continue;
    }
    const absl::StatusOr<Handle> source = OpenSource(root, grant);
    if (absl::IsNotFound(source.status())) continue;
    RETURN_IF_ERROR(source.status());
    RETURN_IF_ERROR(rules.Allow(*source, LandlockRules::ForGrant(spec, grant)));
  }
  for (const char* device : kDevices) {
    RETURN_IF_ERROR(AllowPath(rules, device, LandlockRules::Access::kDevice));
  }
  // Landlock itself keeps other processes' memory and environments closed.
  RETURN_IF_ERROR(AllowPath(rules, "/proc", LandlockRules::Access::kRead));
  RETURN_IF_ERROR(rules.AllowPorts(spec));
  return rules;
}

}  // namespace

absl::StatusOr<Handle> OpenSource(const Handle& host_root,
                                  const internal::Grant& grant) {
  absl::StatusOr<Handle> source = OpenExactly(host_root, grant.source());
  const bool pinned = grant.device() != 0 || grant.inode() != 0;
  // Without root's powers it lies out of reach, as it would for the command.
  if (absl::IsPermissionDenied(source.status())) {
    return grant.kind() == internal::Grant::WRITE
               ? source.status()
               : absl::NotFoundError(source.status().message());
  }
  if (!source.ok() && !pinned) return source;
  const auto info = source.ok() ? Stat(*source) : source.status();
  if (!info.ok() || info->type == FileType::kSymlink ||
      (pinned && info->id != FileId{grant.device(), grant.inode()})) {
    return absl::FailedPreconditionError(absl::StrCat(
        grant.source(), " is no longer the file that the policy granted"));
  }
  return source;
}

absl::StatusOr<FileView> StayInHostRoot(const internal::SandboxSpec& spec,
                                        const std::string& temp,
                                        const std::string& private_home,
                                        bool confine) {
  for (const internal::Grant& grant : spec.grants()) {
    if (grant.kind() == internal::Grant::WRITE &&
        !grant.overlay_folder().empty()) {
      return absl::FailedPreconditionError("an overlay needs the FULL level");
    }
  }
  FileView view;
  if (confine) {
    ASSIGN_OR_RETURN(view.rules, RulesForHostRoot(spec));
  }
  const LandlockRules::Access writing = LandlockRules::ForWriting(spec);
  RETURN_IF_ERROR(AllowPath(view.rules, temp, writing));
  view.private_folders = {RealPath(temp).value_or(temp)};

  const internal::Grant* granted = FindGrant(spec, spec.home());
  const std::string& home = granted ? granted->source() : private_home;
  if (granted == nullptr || std::ranges::any_of(spec.seeds(), IsInOwnFolder)) {
    RETURN_IF_ERROR(MakePrivateDirectories(private_home));
    RETURN_IF_ERROR(AllowPath(view.rules, private_home, writing));
    view.private_folders.push_back(
        RealPath(private_home).value_or(private_home));
  }
  for (internal::SeedFile seed : spec.seeds()) {
    if (!IsInOwnFolder(seed)) continue;
    ASSIGN_OR_RETURN(const Handle folder, OpenPath(private_home));
    seed.mutable_name()->erase(0, 1);
    RETURN_IF_ERROR(WriteSeed(folder, seed).status());
    view.own_root = private_home;
  }
  if (OwnsHome(spec)) {
    ASSIGN_OR_RETURN(const Handle folder, OpenPath(home));
    RETURN_IF_ERROR(SeedHome(spec, folder, false));
  }
  const internal::Grant* kept = FindGrant(spec, "/tmp");
  view.variables = {
      "HOME=" + home,
      "TMPDIR=" + (kept && IsPrivate(*kept) ? kept->source() : temp)};
  return view;
}

}  // namespace bailiff
