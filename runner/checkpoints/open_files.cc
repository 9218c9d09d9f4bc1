#include "runner/checkpoints/open_files.h"

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "runner/checkpoints/store.h"
#include "runner/workspace/changes/publish.h"
#include "runner/workspace/unique_name.h"

namespace bailiff::checkpoint {
namespace {

constexpr size_t kLargestList = size_t{16} << 20;

std::string FolderOfLists(const FileAccess& files) {
  return JoinPath(Store::FolderOf(files), "writers");
}

}  // namespace

OpenFileList::OpenFileList(const FileAccess& files)
    : folder_(FolderOfLists(files)) {}

void OpenFileList::Set(const std::set<std::string>& paths) {
  if (paths == listed_) return;
  listed_ = paths;
  if (name_.empty()) name_ = workspace::UniqueName();
  const absl::StatusOr<fs::Directory> folder = fs::Directory::Make(folder_);
  if (!folder.ok()) return;
  if (paths.empty()) {
    return folder->Remove(name_, FileType::kRegular).IgnoreError();
  }
  const std::string text = absl::StrJoin(paths, absl::string_view("", 1));
  auto list = fs::NewFile::Create(*folder, 0600);
  if (list.ok() && list->file().TryLock() &&
      list->file().WriteAt(0, text).ok() &&
      list->Publish(name_, fs::Overwrite::kYes, fs::Durable::kNo).ok()) {
    locked_ = Handle::Duplicate(list->file().handle().get()).value_or(Handle());
  }
}

std::set<std::string> ListedOpenFiles(const FileAccess& files) {
  std::set<std::string> paths;
  const auto folder = fs::Directory::Open(FolderOfLists(files));
  if (!folder.ok()) return paths;
  for (const fs::ListedEntry& entry :
       folder->List().value_or(std::vector<fs::ListedEntry>())) {
    const auto list = folder->OpenFile(entry.name, fs::Access::kRead);
    if (!list.ok() || workspace::IsScratchName(entry.name)) continue;
    if (list->TryLock() && list->Inspect().value_or(fs::Metadata()).links > 0) {
      folder->Remove(entry.name, FileType::kRegular).IgnoreError();
      continue;
    }
    const std::string text =
        ReadToEnd(list->handle(), kLargestList).value_or("");
    for (const absl::string_view path :
         absl::StrSplit(text, '\0', absl::SkipEmpty())) {
      paths.emplace(path);
    }
  }
  return paths;
}

}  // namespace bailiff::checkpoint
