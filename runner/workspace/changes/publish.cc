#include "runner/workspace/changes/publish.h"

#include "absl/strings/match.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff::workspace {

absl::Status Publish(const std::string& path, const Content& content,
                     fs::Overwrite overwrite) {
  const std::string name(BaseName(path));
  ASSIGN_OR_RETURN(const fs::Directory folder,
                   fs::Directory::Open(std::string(DirName(path))));
  if (content.type == FileType::kSymlink) {
    const std::string scratch = fs::ScratchName();
    RETURN_IF_ERROR(folder.MakeSymlink(scratch, content.bytes));
    absl::Status renamed = folder.Rename(scratch, folder, name, overwrite);
    if (!renamed.ok()) folder.Remove(scratch, content.type).IgnoreError();
    return renamed;
  }
  if (!content.regular()) return fs::NotARegularFile();
  ASSIGN_OR_RETURN(fs::NewFile made, fs::NewFile::Create(folder, 0600));
  RETURN_IF_ERROR(made.file().WriteAt(0, content.bytes));
  RETURN_IF_ERROR(made.file().SetMode(content.mode));
  if (content.modified) {
    RETURN_IF_ERROR(made.file().SetTimes(
        {.accessed = *content.modified, .modified = *content.modified}));
  }
  return made.Publish(name, overwrite, fs::Durable::kNo);
}

absl::Status Unpublish(const std::string& path) {
  ASSIGN_OR_RETURN(const fs::Directory folder,
                   fs::Directory::Open(std::string(DirName(path))));
  return folder.Remove(std::string(BaseName(path)), FileType::kRegular);
}

bool IsScratchName(absl::string_view name) {
  return absl::StartsWithIgnoreCase(name, &kScratchFragment[1]) &&
         absl::EndsWithIgnoreCase(name, ".tmp");
}

}  // namespace bailiff::workspace
