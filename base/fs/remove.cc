#include "base/fs/remove.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/status_macros.h"

namespace bailiff::fs {
namespace {

// A command chooses the depth, so a deeper folder is moved up to the top and
// removed from there. That bounds the stack, the paths and the descriptors.
constexpr size_t kMostOpenLevels = 32;
constexpr size_t kMostCheckedEntries = 1'000'000;

class Remover {
 public:
  // Without a check, it removes all that it can.
  explicit Remover(std::optional<RemovalCheck> check) : check_(check) {}

  Removal Run(const Directory& folder, const std::string& name,
              const std::string& path) && {
    // These would stand for `folder` itself.
    if (name.empty() || name == ".") {
      return {0, absl::InvalidArgumentError("it names no entry"), path};
    }
    const absl::StatusOr<Directory::Entry> found = folder.Inspect(name);
    FailUnlessGone(path, found.ok()
                             ? Remove(folder, {name, found->metadata.type},
                                      path, folder, 0)
                             : found.status());
    return std::move(result_);
  }

 private:
  bool stopped() const { return check_ && !result_.status.ok(); }

  void Fail(const std::string& path, const absl::Status& status) {
    if (status.ok() || !result_.status.ok()) return;
    result_.status = status;
    result_.failed_at = path;
  }

  void FailUnlessGone(const std::string& path, const absl::Status& status) {
    if (!absl::IsNotFound(status)) Fail(path, status);
  }

  absl::Status Remove(const Directory& folder, ListedEntry entry,
                      const std::string& path, const Directory& top,
                      size_t depth) {
    if (check_) {
      ASSIGN_OR_RETURN(const auto now, folder.Inspect(entry.name));
      Fail(path, (*check_)({folder, entry.name, path, now.metadata, depth}));
      if (stopped()) return result_.status;
      entry.type = now.metadata.type;
    }
    if (entry.type == FileType::kDirectory) {
      ASSIGN_OR_RETURN(const Directory inside,
                       folder.OpenDirectory(entry.name));
      if (!check_) inside.ChangeMode(".", 0700).IgnoreError();
      if (!check_ && depth == kMostOpenLevels) {
        return MoveUp(folder, entry.name, top);
      }
      RETURN_IF_ERROR(
          RemoveContents(inside, path, depth == 0 ? inside : top, depth));
      if (stopped()) return result_.status;
    }
    RETURN_IF_ERROR(folder.Remove(entry.name, entry.type));
    ++result_.entries;
    return absl::OkStatus();
  }

  absl::Status RemoveContents(const Directory& folder, const std::string& path,
                              const Directory& top, size_t depth) {
    ASSIGN_OR_RETURN(std::vector<ListedEntry> entries,
                     folder.List(check_ ? kMostCheckedEntries : SIZE_MAX));
    // Taken from the back, and so in the order of their names.
    std::ranges::sort(entries, std::greater(), &ListedEntry::name);
    while (!entries.empty() && !stopped()) {
      const ListedEntry entry = std::move(entries.back());
      entries.pop_back();
      const std::string inner = JoinPath(path, entry.name);
      FailUnlessGone(inner, Remove(folder, entry, inner, top, depth + 1));
      if (depth > 0) continue;
      entries.insert(entries.end(), moved_up_.begin(), moved_up_.end());
      moved_up_.clear();
    }
    return absl::OkStatus();
  }

  absl::Status MoveUp(const Directory& folder, const std::string& name,
                      const Directory& top) {
    std::string new_name = ScratchName();
    RETURN_IF_ERROR(folder.Rename(name, top, new_name, Overwrite::kNo));
    moved_up_.push_back({std::move(new_name), FileType::kDirectory});
    return absl::OkStatus();
  }

  const std::optional<RemovalCheck> check_;
  std::vector<ListedEntry> moved_up_;
  Removal result_;
};

}  // namespace

absl::Status RemoveTree(const Directory& folder, const std::string& name) {
  const Removal removal = Remover(std::nullopt).Run(folder, name, name);
  return About(removal.failed_at, removal.status);
}

absl::Status RemoveTree(const std::string& real_path) {
  const std::string parent(DirName(real_path));
  const absl::StatusOr<Directory> folder = Directory::Open(parent);
  if (absl::IsNotFound(folder.status())) return absl::OkStatus();
  if (!folder.ok()) return About(parent, folder.status());
  const std::string name(BaseName(real_path));
  const Removal removal = Remover(std::nullopt).Run(*folder, name, real_path);
  return About(removal.failed_at, removal.status);
}

absl::Status RemoveTreePatiently(const std::string& real_path) {
  for (int tries_left = 20;; --tries_left) {
    absl::Status status = RemoveTree(real_path);
    if (status.ok() || !kThisPlatform.locks_files || tries_left == 0)
      return status;
    absl::SleepFor(absl::Milliseconds(25));
  }
}

Removal RemoveChecked(const Directory& folder, const std::string& name,
                      const std::string& path, RemovalCheck check) {
  return Remover(check).Run(folder, name, path);
}

}  // namespace bailiff::fs
