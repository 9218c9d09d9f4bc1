#include "services/stages/stage_store.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/file.h"
#include "base/fs/new_file.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/workspace/unique_name.h"

namespace bailiff::stage {
namespace {

using fs::LockableFolder;

constexpr char kManifestFile[] = "manifest";
constexpr char kApplyingMark[] = "applying";
constexpr uint32_t kManifestVersion = 1;
constexpr size_t kLargestManifest = size_t{1} << 30;
constexpr size_t kLongestStageId = 64;
constexpr absl::Duration kStageLifetime = absl::Hours(7 * 24);

absl::Status NoSuchStage(const std::string& id) {
  return absl::NotFoundError(
      absl::StrCat("this workspace has no stage \"",
                   EscapeForDisplay(id.substr(0, kLongestStageId)), "\""));
}

bool IsStageId(const std::string& id) {
  return id.size() <= kLongestStageId && absl::ascii_isdigit(id[0]) &&
         std::ranges::all_of(id, [](char c) {
           return absl::ascii_isalnum(c) || c == '-' || c == '.';
         });
}

bool IsWellFormed(const Manifest& manifest) {
  uint32_t index = 0;
  return std::ranges::all_of(manifest.changes(), [&](const Change& change) {
    const uint32_t own = index++;
    return std::cmp_less(change.layer(), manifest.layers_size()) &&
           (!change.has_parent() || change.parent() < own);
  });
}

// A stage that is partly applied holds the only copy of the rest.
bool IsWaste(const StageFolder& stage) {
  const auto manifest = stage.tree.Inspect(kManifestFile);
  if (!manifest.ok()) return absl::IsNotFound(manifest.status());
  return !stage.IsBeingApplied() &&
         manifest->metadata.modified < absl::Now() - kStageLifetime;
}

std::vector<std::string> NamesIn(const std::string& folder) {
  std::vector<std::string> names;
  if (auto entries = ListDirectory(folder); entries.ok()) {
    for (DirectoryEntry& entry : *entries) names.push_back(entry.name);
  }
  return names;
}

std::vector<StageFolder> TakeWaste(const std::string& folder) {
  std::vector<StageFolder> waste;
  const auto store = LockableFolder::Open(folder);
  if (!store.ok() || !store->TryLock(fs::Lock::kExclusive)) return waste;
  for (const std::string& id : NamesIn(folder)) {
    auto tree = LockableFolder::Open(JoinPath(folder, id));
    if (!tree.ok()) continue;
    StageFolder stage{id, *std::move(tree)};
    // Its run may end between the first look and the lock.
    if (IsWaste(stage) && stage.tree.TryLock(fs::Lock::kExclusive) &&
        IsWaste(stage)) {
      waste.push_back(std::move(stage));
    }
  }
  return waste;
}

}  // namespace

absl::StatusOr<Manifest> StageFolder::ReadManifest() const {
  const auto file = tree.OpenFile(kManifestFile, fs::Access::kRead);
  if (absl::IsNotFound(file.status())) return NoSuchStage(id);
  RETURN_IF_ERROR(fs::About(tree.path(), file.status()));
  ASSIGN_OR_RETURN(const std::string bytes,
                   ReadToEnd(file->handle(), kLargestManifest));
  Manifest manifest;
  if (!manifest.ParseFromString(bytes) ||
      manifest.version() != kManifestVersion || !IsWellFormed(manifest)) {
    return absl::DataLossError(absl::StrCat(
        "stage ", id, " is damaged, or was made by a later release"));
  }
  return manifest;
}

absl::Status StageFolder::WriteManifest(Manifest& manifest) const {
  manifest.set_version(kManifestVersion);
  if (manifest.ByteSizeLong() > kLargestManifest) {
    return absl::ResourceExhaustedError("the list of changes is over 1 GiB");
  }
  return fs::About(tree.path(), fs::StoreFile(tree, kManifestFile,
                                              manifest.SerializeAsString()));
}

bool StageFolder::IsBeingApplied() const {
  return tree.Inspect(kApplyingMark).ok();
}

absl::Status StageFolder::MarkBeingApplied() const {
  return fs::About(tree.path(), fs::StoreFile(tree, kApplyingMark, ""));
}

absl::Status StageFolder::MarkNotBeingApplied() const {
  return fs::RemoveTree(tree, kApplyingMark);
}

absl::Status StageFolder::RemoveRecords() const {
  RETURN_IF_ERROR(fs::RemoveTree(tree, kManifestFile));
  return MarkNotBeingApplied();
}

absl::Status StageFolder::Remove() const {
  // First, so that a crash leaves an abandoned stage and not a damaged one.
  RETURN_IF_ERROR(RemoveRecords());
  return fs::RemoveTree(tree.path());
}

StageStore::StageStore(const std::string& records_folder,
                       const std::string& owner_key)
    : folder_(absl::StrCat(records_folder, "/stages/",
                           Sha256(owner_key).substr(0, 32))) {}

absl::StatusOr<StageFolder> StageStore::Add() const {
  RETURN_IF_ERROR(fs::Directory::Make(folder_).status());
  ASSIGN_OR_RETURN(const auto store, LockableFolder::Open(folder_));
  // Keeps a sweep away until the new folder has its own lock.
  RETURN_IF_ERROR(store.AwaitLock(fs::Lock::kShared));
  const std::string id = workspace::UniqueName();
  RETURN_IF_ERROR(fs::About(folder_, store.MakePrivateDirectory(id)));
  ASSIGN_OR_RETURN(auto tree, LockableFolder::Open(JoinPath(folder_, id)));
  RETURN_IF_ERROR(tree.AwaitLock(fs::Lock::kExclusive));
  return StageFolder{id, std::move(tree)};
}

absl::StatusOr<StageFolder> StageStore::Take(const std::string& id,
                                             fs::Lock lock) const {
  if (!IsStageId(id)) return NoSuchStage(id);
  auto tree = LockableFolder::Open(JoinPath(folder_, id));
  if (absl::IsNotFound(tree.status())) return NoSuchStage(id);
  RETURN_IF_ERROR(tree.status());
  if (!tree->TryLock(lock)) {
    return absl::UnavailableError(absl::StrCat("stage ", id, " is in use"));
  }
  return StageFolder{id, *std::move(tree)};
}

std::vector<std::string> StageStore::Ids() const { return NamesIn(folder_); }

void StageStore::Sweep() const {
  const std::string owners(DirName(folder_));
  for (const std::string& owner : NamesIn(owners)) {
    for (const StageFolder& stage : TakeWaste(JoinPath(owners, owner))) {
      stage.Remove().IgnoreError();
    }
  }
}

absl::StatusOr<LockableFolder> StageStore::AwaitTurnToApply() const {
  ASSIGN_OR_RETURN(auto all,
                   LockableFolder::Open(std::string(DirName(folder_))));
  RETURN_IF_ERROR(all.AwaitLock(fs::Lock::kExclusive));
  return all;
}

}  // namespace bailiff::stage
