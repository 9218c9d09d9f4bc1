// The operations that make or change one file or folder.

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "services/files/operations.h"
#include "services/files/replacement.h"
#include "services/files/steps.h"
#include "services/files/text/excerpts.h"
#include "services/files/text/text_edit.h"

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

absl::Status Replace(const Call& call, const Node& node,
                     absl::string_view content, bool only_if_unchanged) {
  ASSIGN_OR_RETURN(const auto replacement,
                   Replacement::Prepare(call, node, content));
  RETURN_IF_ERROR(replacement->Swap(only_if_unchanged));
  replacement->RestoreInode(Replacement::DeadlineForReaders());
  return absl::OkStatus();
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
    RETURN_IF_ERROR(CreateWhole(call, node, content, mode));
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

// `edit` is a TextEdit, or the request itself.
template <typename OneEdit>
absl::Status ApplyEdit(const OneEdit& edit, std::string& text,
                       v1::EditFileResponse& response) {
  const uint32_t count = edit.has_expected_count() ? edit.expected_count() : 1;
  ASSIGN_OR_RETURN(text,
                   ReplaceText(text, edit.old_text(), edit.new_text(), count));
  response.set_replacements(response.replacements() + count);
  return absl::OkStatus();
}

absl::StatusOr<v1::EditFileResponse> EditNode(
    const Call& call, Node& node, const v1::EditFileRequest& request) {
  if (!request.edits().empty() &&
      !(request.old_text().empty() && request.new_text().empty())) {
    return absl::InvalidArgumentError(
        "give either edits, or old_text and new_text");
  }
  RETURN_IF_ERROR(CheckExpectation(node, request.expected()));
  ASSIGN_OR_RETURN(const std::string before, ReadForEdit(node));
  std::string text = before;
  v1::EditFileResponse response;
  if (request.edits().empty()) {
    RETURN_IF_ERROR(ApplyEdit(request, text, response));
  }
  for (int i = 0; i < request.edits_size(); ++i) {
    RETURN_IF_ERROR(call.CheckNotCancelled());
    RETURN_IF_ERROR(
        fs::About(absl::StrCat("edit ", i + 1, " of ", request.edits_size(),
                               ", so none was made"),
                  ApplyEdit(request.edits(i), text, response)));
  }
  RETURN_IF_ERROR(call.CheckFileSize(text.size()));
  RETURN_IF_ERROR(Replace(call, node, text, true));
  Refresh(node).IgnoreError();
  *response.mutable_file() = call.tree->Describe(node);
  response.set_sha256(Sha256(text));
  response.set_diff(ShortDiff(before, text));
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
