#include "services/stages/layer_folder.h"

#include <sys/xattr.h>

#include <functional>

#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "policy/files/git/git_folder.h"
#include "policy/files/git/git_index.h"

namespace bailiff::stage {
namespace {

using fs::Directory;

constexpr size_t kLargestComparedWhole = size_t{64} << 10;

v1::StagedFile::Type StagedType(FileType type) {
  if (type == FileType::kRegular) return v1::StagedFile::REGULAR;
  if (type == FileType::kDirectory) return v1::StagedFile::FOLDER;
  return type == FileType::kSymlink ? v1::StagedFile::SYMLINK
                                    : v1::StagedFile::SPECIAL;
}

Entry ToEntry(const fs::Metadata& found) {
  Entry entry;
  entry.set_type(StagedType(found.type));
  // A folder without its sticky bit would be open to more than the run meant.
  entry.set_mode(found.mode & (IsFolder(entry) ? 01777 : 0777));
  if (!IsFolder(entry)) entry.set_size(found.size);
  entry.set_inode(found.id.inode);
  entry.set_links(found.links);
  entry.set_modified_ns(absl::ToUnixNanos(found.modified));
  entry.set_changed_ns(absl::ToUnixNanos(found.changed));
  entry.set_whiteout(found.whiteout);
  return entry;
}

absl::StatusOr<Directory> MissingUnlessFolder(absl::StatusOr<Directory> found) {
  if (!absl::IsFailedPrecondition(found.status())) return found;
  return absl::NotFoundError("No such file or directory");
}

}  // namespace

std::string GistAt(const std::string& path) {
  constexpr size_t kLargestIndex = size_t{256} << 20;
  if (!IsGitIndexPath(path)) return "";
  const std::string folder(DirName(path));
  const auto digest = [&]() -> absl::StatusOr<std::string> {
    ASSIGN_OR_RETURN(const Directory git, Directory::Open(folder));
    ASSIGN_OR_RETURN(const fs::File file,
                     git.OpenFile("index", fs::Access::kRead));
    ASSIGN_OR_RETURN(const std::string bytes,
                     ReadToEnd(file.handle(), kLargestIndex));
    ASSIGN_OR_RETURN(const std::string gist, GistOfGitIndex(bytes, folder));
    return Sha256(gist);
  };
  return digest().value_or("");
}

template <typename Use>
auto LayerFolder::At(const std::string& path, Use use) const
    -> decltype(use(std::declval<const Directory&>(), path)) {
  const std::string whole = JoinPath(path_, path);
  const absl::StatusOr<Directory> parent =
      MissingUnlessFolder(top_.OpenBeneath(std::string(DirName(path))));
  if (!parent.ok()) return fs::About(whole, parent.status());
  return fs::About(whole, use(*parent, std::string(BaseName(path))));
}

absl::StatusOr<LayerFolder> LayerFolder::Open(const std::string& real_path) {
  ASSIGN_OR_RETURN(
      Directory top,
      fs::About(real_path, MissingUnlessFolder(Directory::Open(real_path))));
  return LayerFolder(std::move(top), real_path);
}

absl::StatusOr<Entry> LayerFolder::Inspect(const std::string& path) const {
  const auto found = At(path, std::mem_fn(&Directory::Inspect));
  if (absl::IsNotFound(found.status())) return Entry();
  RETURN_IF_ERROR(found.status());
  Entry entry = ToEntry(found->metadata);
  if (IsRegular(entry)) entry.set_gist(GistAt(JoinPath(path_, path)));
  return entry;
}

absl::StatusOr<bool> LayerFolder::IsOpaque(const std::string& folder) const {
  ASSIGN_OR_RETURN(const Directory found,
                   At(folder, std::mem_fn(&Directory::OpenDirectory)));
  ASSIGN_OR_RETURN(const Handle open,
                   fs::About(folder, found.OpenForListing()));
  char value = 0;
  const ssize_t size = fgetxattr(open.get(), "user.overlay.opaque", &value, 1);
  if (size < 0 && (errno == ENODATA || errno == ENOTSUP)) return false;
  RETURN_IF_ERROR(CheckCall(size, "read the attributes of ", folder));
  return value == 'y';
}

absl::StatusOr<fs::File> LayerFolder::OpenRegular(
    const std::string& path) const {
  return At(path, [](const Directory& parent, const std::string& name) {
    return parent.OpenFile(name, fs::Access::kRead);
  });
}

absl::StatusOr<std::string> LayerFolder::Read(const std::string& path,
                                              size_t limit) const {
  absl::StatusOr<std::string> text =
      At(path, std::mem_fn(&Directory::ReadLink));
  if (text.ok()) return text;
  ASSIGN_OR_RETURN(const fs::File file, OpenRegular(path));
  return ReadToEnd(file.handle(), limit);
}

bool LayerFolder::HasSameContent(const std::string& path,
                                 const LayerFolder& other) const {
  if (const auto small = Read(path, kLargestComparedWhole); small.ok()) {
    return small == other.Read(path, kLargestComparedWhole);
  }
  const absl::StatusOr<fs::File> ours = OpenRegular(path);
  const absl::StatusOr<fs::File> theirs = other.OpenRegular(path);
  return ours.ok() && theirs.ok() &&
         fs::HaveSameContent(*ours, *theirs, {}).value_or(false);
}

absl::Status LayerFolder::CopyOut(const std::string& path, const Entry& entry,
                                  const fs::Destination& to,
                                  fs::Durable durable,
                                  const std::stop_token& stop) const {
  return At(
      path,
      [&](const Directory& parent, const std::string& name) -> absl::Status {
        if (!IsRegular(entry)) {
          ASSIGN_OR_RETURN(const Directory::Entry link, parent.Inspect(name));
          return fs::CopyLink(parent, name, link.metadata, to);
        }
        fs::Metadata like;
        ASSIGN_OR_RETURN(const fs::File file,
                         parent.OpenFile(name, fs::Access::kRead, &like));
        if (like.size != entry.size()) {
          return absl::DataLossError("the stage's copy is damaged");
        }
        like.mode = entry.mode();
        return fs::CopyRegular(file, like, to, durable, stop);
      });
}

absl::Status LayerFolder::MakeFolder(const std::string& path,
                                     uint32_t mode) const {
  return At(path, [&](const Directory& parent, const std::string& name) {
    const fs::Unlocked unlocked(parent);
    RETURN_IF_ERROR(parent.MakePrivateDirectory(name));
    return parent.ChangeMode(name, mode);
  });
}

absl::Status LayerFolder::Remove(const std::string& path, bool folder) const {
  return At(path, [&](const Directory& parent, const std::string& name) {
    const fs::Unlocked unlocked(parent);
    return parent.Remove(name,
                         folder ? FileType::kDirectory : FileType::kRegular);
  });
}

absl::Status LayerFolder::MoveIn(const Directory& from, const std::string& name,
                                 const std::string& path,
                                 fs::Overwrite overwrite) const {
  return At(path, [&](const Directory& parent, const std::string& new_name) {
    const fs::Unlocked unlocked(parent);
    return from.Rename(name, parent, new_name, overwrite);
  });
}

absl::Status LayerFolder::SetMode(const std::string& path,
                                  uint32_t mode) const {
  return At(path, [&](const Directory& parent, const std::string& name) {
    return parent.ChangeMode(name, mode);
  });
}

}  // namespace bailiff::stage
