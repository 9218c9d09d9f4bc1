#include "services/held/batches.h"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "base/fs/directory.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/changes/held_batch.h"
#include "runner/workspace/changes/index_marks.h"
#include "runner/workspace/unique_name.h"

namespace bailiff::held {
namespace {

// Each level costs a descriptor.
constexpr int kDeepestHeld = 128;
// The times of files lag behind the clock.
constexpr absl::Duration kFileClockTick = absl::Milliseconds(10);

// A batch drops the colon of a drive.
std::string WithDrive(std::string path) {
  if (path.size() > 2 && path[2] == '/') path.insert(2, ":");
  return path;
}

// What was moved here has the mode that its command gave it.
void MakeReadable(const fs::Directory& folder, const std::string& name,
                  const fs::Metadata& found) {
  const uint32_t needed = found.type == FileType::kDirectory ? 0700
                          : found.type == FileType::kRegular && found.links == 1
                              ? 0400
                              : 0;
  if ((found.mode & needed) == needed) return;
  folder.ChangeMode(name, found.mode | needed).IgnoreError();
}

// `place` has the paths of `folder`.
absl::Status Collect(const fs::Directory& folder, const Copy& place, int depth,
                     std::vector<Copy>& copies) {
  const auto entries = folder.List();
  if (absl::IsNotFound(entries.status())) return absl::OkStatus();
  RETURN_IF_ERROR(fs::About(place.stored_at, entries.status()));
  for (const fs::ListedEntry& listed : *entries) {
    Copy copy = place;
    copy.path = JoinPath(place.path, listed.name);
    copy.stored_at = JoinPath(place.stored_at, listed.name);
    const auto entry = folder.Inspect(listed.name);
    if (absl::IsNotFound(entry.status())) continue;
    RETURN_IF_ERROR(fs::About(copy.stored_at, entry.status()));
    const fs::Metadata& found = copy.metadata = entry->metadata;
    MakeReadable(folder, listed.name, found);
    if (found.type != FileType::kDirectory || depth == kDeepestHeld) {
      // A file that was moved here has the age that its command gave it.
      copy.held = std::max(place.held, std::min(found.modified, found.changed));
      copies.push_back(std::move(copy));
      continue;
    }
    const auto inner = folder.OpenDirectory(listed.name);
    if (absl::IsNotFound(inner.status())) continue;
    RETURN_IF_ERROR(fs::About(copy.stored_at, inner.status()));
    RETURN_IF_ERROR(Collect(*inner, copy, depth + 1, copies));
  }
  return absl::OkStatus();
}

// What a stage has left there is in neither of the two folders.
absl::Status CollectBatch(const FileAccess& files, const std::string& batch,
                          std::vector<Copy>& copies) {
  for (const bool outside : {false, true}) {
    const Copy top{
        .path = outside ? "/" : files.workspace(),
        .batch = batch,
        .stored_at = JoinPath(batch, outside ? workspace::kHeldOfOutside
                                             : workspace::kHeldOfWorkspace),
        .held = workspace::TimeOfName(BaseName(batch)) - kFileClockTick};
    const auto folder = fs::Directory::Open(top.stored_at);
    if (absl::IsNotFound(folder.status())) continue;
    RETURN_IF_ERROR(fs::About(top.stored_at, folder.status()));
    size_t next = copies.size();
    RETURN_IF_ERROR(Collect(*folder, top, 0, copies));
    if (!outside || !files.platform().has_drive_letters) continue;
    for (; next < copies.size(); ++next) {
      copies[next].path = WithDrive(copies[next].path);
    }
  }
  return absl::OkStatus();
}

using HeldByPath = std::map<std::string, HeldFile, std::less<>>;

// The file at this path, above it or beneath it.
HeldByPath::iterator FindRival(HeldByPath& all, const std::string& path) {
  for (absl::string_view at = path; at.size() > 1; at = DirName(at)) {
    if (const auto found = all.find(at); found != all.end()) return found;
  }
  const auto next = all.lower_bound(path + "/");
  return next != all.end() && IsWithin(next->first, path) ? next : all.end();
}

// Stops at the first file. Windows removes no folder that is still open.
bool RemoveIfOnlyFolders(const fs::Directory& parent, const std::string& name,
                         int depth) {
  {
    const auto folder = parent.OpenDirectory(name);
    const auto entries = folder.ok() ? folder->List() : folder.status();
    if (!entries.ok() || depth > kDeepestHeld) return false;
    for (const fs::ListedEntry& entry : *entries) {
      if (entry.type != FileType::kDirectory ||
          !RemoveIfOnlyFolders(*folder, entry.name, depth + 1)) {
        return false;
      }
    }
  }
  return parent.Remove(name, FileType::kDirectory).ok();
}

absl::Status Drop(const Copy& copy) {
  RETURN_IF_ERROR(fs::About(copy.stored_at, fs::RemoveTree(copy.stored_at)));
  for (absl::string_view at = DirName(copy.stored_at); IsWithin(at, copy.batch);
       at = DirName(at)) {
    const auto parent = fs::Directory::Open(std::string(DirName(at)));
    if (!parent.ok() ||
        !RemoveIfOnlyFolders(*parent, std::string(BaseName(at)), 0)) {
      break;
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<HeldFile>> FindHeld(const FileAccess& files) {
  const std::string top =
      JoinPath(files.records_folder(), workspace::kHeldFolder);
  const auto batches = ListDirectory(top);
  if (absl::IsNotFound(batches.status())) return std::vector<HeldFile>();
  RETURN_IF_ERROR(batches.status());
  std::vector<Copy> copies;
  for (const DirectoryEntry& batch : *batches) {
    if (batch.type != FileType::kDirectory) continue;
    RETURN_IF_ERROR(CollectBatch(files, JoinPath(top, batch.name), copies));
  }
  // A job goes on adding to a batch that is older than others.
  std::ranges::sort(copies, [](const Copy& a, const Copy& b) {
    return std::tie(a.held, a.batch) > std::tie(b.held, b.batch);
  });
  HeldByPath all;
  for (Copy& copy : copies) {
    const auto rival = FindRival(all, copy.path);
    HeldFile& file = rival == all.end() ? all[copy.path] : rival->second;
    file.copies.push_back(std::move(copy));
  }
  std::vector<HeldFile> found;
  found.reserve(all.size());
  for (auto& [path, file] : all) found.push_back(std::move(file));
  return found;
}

absl::StatusOr<Content> ReadCopy(const Copy& copy) {
  ASSIGN_OR_RETURN(std::optional<Content> content, ReadContent(copy.stored_at));
  if (!content) return absl::NotFoundError("it is gone");
  content->modified.reset();
  return *std::move(content);
}

// The newest goes last, so that no older one comes to count after an error.
absl::Status Release(const FileAccess& files, const HeldFile& file) {
  for (auto copy = file.copies.rbegin(); copy != file.copies.rend(); ++copy) {
    const auto repository = GitRepository::Around(copy->path, files.projects());
    const absl::StatusOr<Content> content = ReadCopy(*copy);
    if (repository && content.ok()) {
      RETURN_IF_ERROR(workspace::UnmarkHeld(*repository, copy->path, *content));
    }
    RETURN_IF_ERROR(Drop(*copy));
  }
  return absl::OkStatus();
}

}  // namespace bailiff::held
