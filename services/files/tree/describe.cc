// Puts paths, errors and nodes in the form that answers give them.

#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/utf8.h"
#include "services/files/tree/tree.h"

namespace bailiff::file_ops {
namespace {

v1::FileEntry::Type EntryType(FileType type) {
  switch (type) {
    case FileType::kRegular:
      return v1::FileEntry::FILE;
    case FileType::kDirectory:
      return v1::FileEntry::DIRECTORY;
    case FileType::kSymlink:
      return v1::FileEntry::SYMLINK;
    default:
      return v1::FileEntry::SPECIAL;
  }
}

}  // namespace

std::string Tree::Shown(absl::string_view path) const {
  path = RelativeTo(path, rules_.files().workspace());
  if (IsWithin(path, "/tmp")) return ToValidUtf8(path);
  // So that it is not taken for the home when it comes back.
  if (IsWithin(path, "~")) return Shown(absl::StrCat("./", path));
  return ToValidUtf8(PathForUser(path));
}

absl::Status Tree::About(absl::string_view path,
                         const absl::Status& status) const {
  if (status.ok() || absl::IsCancelled(status)) return status;
  return {status.code(),
          absl::StrCat(EscapeForDisplay(Shown(path)), ": ", status.message())};
}

v1::FileError Tree::ErrorAt(absl::string_view path,
                            const absl::Status& status) const {
  v1::FileError error;
  error.set_path(Shown(path));
  error.set_status(absl::StatusCodeToString(status.code()));
  error.set_message(ToValidUtf8(status.message()));
  return error;
}

v1::FileEntry Tree::Describe(const Node& node) const {
  v1::FileEntry entry;
  entry.set_path(Shown(node.path));
  if (!node.exists()) {
    *entry.mutable_error() = ErrorAt(node.path, NoSuchFile());
    return entry;
  }
  const fs::Metadata& metadata = *node.metadata;
  entry.set_type(EntryType(metadata.type));
  entry.set_size(metadata.size);
  entry.set_mode(metadata.mode);
  entry.set_modified_us(absl::ToUnixMicros(metadata.modified));
  entry.set_accessed_us(absl::ToUnixMicros(metadata.accessed));
  entry.set_changed_us(absl::ToUnixMicros(metadata.changed));
  absl::Status status;
  if (node.folder != nullptr) {
    const absl::StatusOr<fs::Owner> owner = node.folder->OwnerOf(node.name);
    status = owner.status();
    if (owner.ok()) {
      entry.set_owner(owner->user);
      entry.set_group(owner->group);
    }
  }
  if (node.Is(FileType::kSymlink)) {
    const absl::StatusOr<std::string> text = LinkText(node);
    status.Update(text.status());
    if (text.ok()) entry.set_link_target(ToValidUtf8(PathForUser(*text)));
  }
  if (!status.ok()) *entry.mutable_error() = ErrorAt(node.path, status);
  return entry;
}

}  // namespace bailiff::file_ops
