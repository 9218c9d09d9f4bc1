#include "policy/files/changes/content.h"

#include "base/fs/directory.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"

namespace bailiff {

std::string Content::Digest() const {
  return Sha256(absl::StrCat(regular()                    ? "file"
                             : type == FileType::kSymlink ? "link"
                                                          : "other",
                             " ", bytes));
}

namespace {

absl::StatusOr<Content> ContentOf(const fs::File& file) {
  ASSIGN_OR_RETURN(const fs::Metadata found, file.Inspect());
  if (found.size > kLargestJudgedFile) {
    return absl::ResourceExhaustedError(
        "it has over 16 MiB, too much to judge");
  }
  ASSIGN_OR_RETURN(std::string bytes,
                   ReadToEnd(file.handle(), kLargestJudgedFile));
  return Content{std::move(bytes), found.mode & 0777, FileType::kRegular,
                 found.modified};
}

}  // namespace

absl::StatusOr<std::optional<Content>> ReadContent(const std::string& path) {
  const std::string name(BaseName(path));
  const auto folder = fs::Directory::Open(std::string(DirName(path)));
  const auto entry = folder.ok() ? folder->Inspect(name) : folder.status();
  if (absl::IsNotFound(entry.status())) return std::nullopt;
  RETURN_IF_ERROR(entry.status());
  Content content{.mode = entry->metadata.mode & 0777,
                  .type = entry->metadata.type};
  if (content.type == FileType::kSymlink) {
    ASSIGN_OR_RETURN(content.bytes, folder->ReadLink(name));
  } else if (content.regular()) {
    ASSIGN_OR_RETURN(const fs::File file,
                     folder->OpenFile(name, fs::Access::kRead));
    ASSIGN_OR_RETURN(content, ContentOf(file));
  }
  return content;
}

absl::StatusOr<Content> ReadOpenFile(const std::string& path) {
  ASSIGN_OR_RETURN(Handle file, OpenRegularFile(path));
  return ContentOf(fs::File(std::move(file)));
}

}  // namespace bailiff
