// The operations that make or change one file or folder.

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/fs/new_file.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "services/files/operations.h"
#include "services/files/steps.h"
#include "services/files/text_edit.h"

namespace bailiff::file_ops {
namespace {

template <typename Request>
absl::StatusOr<std::optional<uint32_t>> ModeOf(const Request& request) {
  if (!request.has_mode()) return std::nullopt;
  if (request.mode() <= 0777) return request.mode();
  return absl::InvalidArgumentError(
      absl::StrCat("the mode ", request.mode(),
                   " is above 511; it is a number, so 0644 is 420"));
}

absl::Status Create(const Node& node, absl::string_view content,
                    std::optional<uint32_t> mode) {
  ASSIGN_OR_RETURN(fs::NewFile made,
                   fs::NewFile::Create(*node.folder, mode.value_or(0666)));
  RETURN_IF_ERROR(made.file().WriteAt(0, content));
  if (mode) RETURN_IF_ERROR(made.file().SetMode(*mode));
  const absl::Status published = made.Publish(node.name, fs::Overwrite::kNo);
  if (!absl::IsAlreadyExists(published)) return published;
  return absl::AbortedError("conflict: it appeared during the operation");
}

absl::Status KeepPermissions(Node old, const fs::File& replacement) {
  // Renaming would get round a file that is marked read-only.
  RETURN_IF_ERROR(old.folder->CheckWritable(old.name));
  const absl::StatusOr<fs::File> file = OpenRegular(old, fs::Access::kRead);
  if (file.ok()) return replacement.TakePermissionsOf(*file);
  if (!absl::IsPermissionDenied(file.status())) return file.status();
  return replacement.SetMode(old.metadata->mode & 0777);
}

absl::Status Replace(const Call& call, const Node& node,
                     absl::string_view content, bool only_if_unchanged) {
  ASSIGN_OR_RETURN(fs::NewFile made, fs::NewFile::Create(*node.folder, 0600));
  RETURN_IF_ERROR(KeepPermissions(node, made.file()));
  RETURN_IF_ERROR(made.file().WriteAt(0, content));
  if (only_if_unchanged) {
    // The slow part first, so that the check comes just before the rename.
    RETURN_IF_ERROR(made.file().Sync());
    RETURN_IF_ERROR(CheckUnchanged(node));
  }
  call.Announce(Call::Change::kReplace, node.path);
  return made.Publish(node.name, fs::Overwrite::kYes);
}

absl::Status Gap(uint64_t offset, uint64_t size) {
  return absl::OutOfRangeError(absl::StrCat("a write at ", offset,
                                            " would leave a gap: the file has ",
                                            size, " bytes"));
}

// What is left of `content` once the part that the file has is taken off.
absl::StatusOr<absl::string_view> Unwritten(const fs::File& file, uint64_t size,
                                            uint64_t offset,
                                            absl::string_view content) {
  if (offset > size) return Gap(offset, size);
  std::string there(std::min<uint64_t>(size - offset, content.size()), '\0');
  ASSIGN_OR_RETURN(const size_t count, file.ReadAt(offset, there));
  if (count == there.size() && content.substr(0, count) == there) {
    return content.substr(count);
  }
  return absl::AbortedError(absl::StrCat(
      "conflict: the file already has different bytes from offset ", offset));
}

// Returns how many bytes it added.
absl::StatusOr<uint64_t> Extend(const Call& call, Node& node,
                                const v1::WriteFileRequest& request,
                                absl::string_view content) {
  ASSIGN_OR_RETURN(
      const fs::File file,
      OpenRegular(node, request.append() ? fs::Access::kAppend
                                         : fs::Access::kReadWrite));
  const uint64_t size = node.metadata->size;
  if (request.has_offset()) {
    ASSIGN_OR_RETURN(content, Unwritten(file, size, request.offset(), content));
  }
  RETURN_IF_ERROR(call.CheckFileSize(size + content.size()));
  absl::Status written = file.WriteAt(size, content);
  if (written.ok()) written = file.Sync();
  if (written.ok()) return content.size();
  // The part that fitted is taken back, unless another writer has added to it.
  const absl::StatusOr<fs::Metadata> now = file.Inspect();
  if (now.ok() && now->size > size &&
      Unwritten(file, now->size, size, content).ok() &&
      now->size <= size + content.size()) {
    file.Resize(size).IgnoreError();
  }
  return written;
}

absl::StatusOr<v1::WriteFileResponse> WriteNode(
    const Call& call, Node& node, const v1::WriteFileRequest& request) {
  const std::string& content =
      request.has_text() ? request.text() : request.data();
  ASSIGN_OR_RETURN(const std::optional<uint32_t> mode, ModeOf(request));
  if (request.append() && request.has_offset()) {
    return absl::InvalidArgumentError("set only one of append and offset");
  }
  if (node.exists() && !node.Is(FileType::kRegular)) {
    return OpenRegular(node, fs::Access::kRead).status();
  }
  RETURN_IF_ERROR(CheckPlace(call, node, FileType::kRegular));
  RETURN_IF_ERROR(CheckExpectation(node, request.expected()));
  RETURN_IF_ERROR(call.CheckFileSize(content.size()));

  v1::WriteFileResponse response;
  response.set_created(!node.exists());
  response.set_bytes_written(content.size());
  const bool in_place = request.append() || request.has_offset();
  if (!node.exists()) {
    if (request.offset() > 0) return Gap(request.offset(), 0);
    RETURN_IF_ERROR(ProvideParents(call, node, request.make_parents()));
    call.Announce(Call::Change::kMake, node.path);
    RETURN_IF_ERROR(Create(node, content, mode));
  } else if (in_place) {
    if (request.has_expected()) RETURN_IF_ERROR(CheckUnchanged(node));
    call.Announce(Call::Change::kWrite, node.path);
    ASSIGN_OR_RETURN(const uint64_t added,
                     Extend(call, node, request, content));
    response.set_bytes_written(added);
  } else {
    RETURN_IF_ERROR(Replace(call, node, content, request.has_expected()));
  }
  if (!in_place) response.set_sha256(Sha256(content));
  // It is written, even if something else has already removed it.
  Refresh(node).IgnoreError();
  *response.mutable_file() = call.tree->Describe(node);
  return response;
}

absl::StatusOr<std::string> ReadForEdit(Node node) {
  ASSIGN_OR_RETURN(const fs::File file, OpenRegular(node, fs::Access::kRead));
  if (node.metadata->size > kLargestEdited) {
    return absl::ResourceExhaustedError(
        "only a file of up to 64 MiB can be edited");
  }
  std::string text(node.metadata->size, '\0');
  ASSIGN_OR_RETURN(const size_t count, file.ReadAt(0, text));
  text.resize(count);
  return text;
}

absl::StatusOr<v1::EditFileResponse> EditNode(
    const Call& call, Node& node, const v1::EditFileRequest& request) {
  RETURN_IF_ERROR(CheckExpectation(node, request.expected()));
  const uint32_t count =
      request.has_expected_count() ? request.expected_count() : 1;
  ASSIGN_OR_RETURN(std::string text, ReadForEdit(node));
  ASSIGN_OR_RETURN(
      text, ReplaceText(text, request.old_text(), request.new_text(), count));
  RETURN_IF_ERROR(call.CheckFileSize(text.size()));
  RETURN_IF_ERROR(Replace(call, node, text, true));
  Refresh(node).IgnoreError();
  v1::EditFileResponse response;
  *response.mutable_file() = call.tree->Describe(node);
  response.set_replacements(count);
  response.set_sha256(Sha256(text));
  return response;
}

absl::StatusOr<v1::MakeDirectoryResponse> MakeFolderNode(
    const Call& call, Node& node, const v1::MakeDirectoryRequest& request) {
  ASSIGN_OR_RETURN(const std::optional<uint32_t> mode, ModeOf(request));
  v1::MakeDirectoryResponse response;
  if (!request.make_parents() || !node.Is(FileType::kDirectory)) {
    if (node.exists()) return absl::AlreadyExistsError("File exists");
    RETURN_IF_ERROR(CheckPlace(call, node, FileType::kDirectory));
    RETURN_IF_ERROR(ProvideParents(call, node, request.make_parents()));
    call.Announce(Call::Change::kMake, node.path);
    RETURN_IF_ERROR(node.folder->MakeDirectory(node.name, mode.value_or(0777)));
    if (mode) {
      ASSIGN_OR_RETURN(const auto made, node.folder->OpenDirectory(node.name));
      RETURN_IF_ERROR(made.SetMode(*mode));
    }
    RETURN_IF_ERROR(node.folder->Sync());
    Refresh(node).IgnoreError();
    response.set_created(true);
  }
  *response.mutable_directory() = call.tree->Describe(node);
  return response;
}

}  // namespace

absl::StatusOr<v1::WriteFileResponse> Write(
    const Call& call, const v1::WriteFileRequest& request) {
  ASSIGN_OR_RETURN(Node node, call.Find(0));
  return About(call, node, WriteNode(call, node, request));
}

absl::StatusOr<v1::EditFileResponse> Edit(const Call& call,
                                          const v1::EditFileRequest& request) {
  ASSIGN_OR_RETURN(Node node, call.Find(0));
  return About(call, node, EditNode(call, node, request));
}

absl::StatusOr<v1::MakeDirectoryResponse> MakeFolder(
    const Call& call, const v1::MakeDirectoryRequest& request) {
  ASSIGN_OR_RETURN(Node node, call.Find(0));
  return About(call, node, MakeFolderNode(call, node, request));
}

}  // namespace bailiff::file_ops
