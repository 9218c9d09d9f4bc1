#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "services/files/numbered_read.h"
#include "services/files/operations.h"
#include "services/files/steps.h"

namespace bailiff::file_ops {
namespace {

constexpr uint64_t kUsualRead = 256 << 10;
constexpr uint64_t kLargestRead = 4 << 20;
// In base64 it is 5 MB, the most that some models take.
constexpr uint64_t kLargestImage = 3'750'000;

// The size of the first `lines` lines. Lowers `lines` by those that end there.
size_t TakeLines(absl::string_view text, uint64_t& lines) {
  size_t size = 0;
  for (; lines > 0; --lines) {
    const size_t end = text.find('\n', size);
    if (end == text.npos) return text.size();
    size = end + 1;
  }
  return size;
}

absl::StatusOr<uint64_t> SkipLines(const Call& call, const fs::File& file,
                                   uint64_t offset, uint64_t lines) {
  std::string block;
  while (lines > 0) {
    RETURN_IF_ERROR(call.CheckNotCancelled());
    block.resize(64 << 10);
    ASSIGN_OR_RETURN(const size_t count, file.ReadAt(offset, block));
    if (count == 0) break;
    offset += TakeLines({block.data(), count}, lines);
  }
  return offset;
}

// Up to `most` bytes. The size is only a hint: files in /sys give a wrong one.
absl::StatusOr<std::string> ReadUpTo(const fs::File& file, uint64_t offset,
                                     uint64_t most, uint64_t size) {
  std::string bytes;
  uint64_t wanted = std::min(most, size - std::min(size, offset) + 1);
  while (true) {
    bytes.resize(wanted);
    ASSIGN_OR_RETURN(const size_t count, file.ReadAt(offset, bytes));
    bytes.resize(count);
    if (count < wanted || wanted == most) return bytes;
    wanted = most;
  }
}

// Empty unless it is an image of a kind that models take.
absl::string_view MediaTypeOf(absl::string_view start) {
  if (absl::StartsWith(start, "\x89PNG\r\n\x1A\n")) return "image/png";
  if (absl::StartsWith(start, "\xFF\xD8\xFF")) return "image/jpeg";
  // A text may start with these letters too.
  if (start.size() < 12 || !absl::StrContains(start, '\0')) return "";
  if (absl::StartsWith(start, "GIF87a") || absl::StartsWith(start, "GIF89a")) {
    return "image/gif";
  }
  const bool webp =
      absl::StartsWith(start, "RIFF") && start.substr(8, 4) == "WEBP";
  return webp ? "image/webp" : "";
}

absl::StatusOr<v1::ReadFileResponse> ReadExactly(
    const Call& call, const fs::File& file, uint64_t size,
    const v1::ReadFileRequest& request, uint64_t most) {
  const uint64_t first_line = std::max<uint64_t>(request.first_line(), 1);
  ASSIGN_OR_RETURN(const uint64_t offset,
                   SkipLines(call, file, request.offset(), first_line - 1));
  // One more byte shows whether the file goes on.
  ASSIGN_OR_RETURN(std::string bytes, ReadUpTo(file, offset, most + 1, size));
  absl::string_view content = absl::string_view(bytes).substr(0, most);

  const bool by_lines = request.first_line() != 0 || request.line_count() != 0;
  if (uint64_t lines = request.line_count(); lines != 0) {
    content = content.substr(0, TakeLines(content, lines));
  }
  const bool more = content.size() < bytes.size();
  if (const size_t end = content.rfind('\n');
      more && by_lines && end != content.npos) {
    content = content.substr(0, end + 1);
  }
  // Text is not cut inside a character.
  const absl::string_view whole_characters = content.substr(
      0, content.size() - (more ? UnfinishedUtf8Suffix(content) : 0));
  const bool is_text = (content.empty() || !whole_characters.empty()) &&
                       IsValidUtf8(whole_characters);
  bytes.resize(is_text ? whole_characters.size() : content.size());

  v1::ReadFileResponse response;
  response.set_offset(offset);
  if (more) response.set_next_offset(offset + bytes.size());
  if (more && by_lines) {
    response.set_next_line(first_line + std::ranges::count(bytes, '\n'));
  }
  response.set_line_cut(more && by_lines && !absl::EndsWith(bytes, "\n"));
  if (offset == 0 && !more) response.set_sha256(Sha256(bytes));
  *(is_text ? response.mutable_text() : response.mutable_data()) =
      std::move(bytes);
  return response;
}

absl::StatusOr<v1::ReadFileResponse> ReadAsAsked(
    const Call& call, const fs::File& file, uint64_t size,
    const v1::ReadFileRequest& request) {
  const uint64_t most = request.max_bytes() == 0
                            ? kUsualRead
                            : std::min(request.max_bytes(), kLargestRead);
  if (request.whole_image()) {
    ASSIGN_OR_RETURN(const std::string start, ReadUpTo(file, 0, 64, size));
    if (const absl::string_view type = MediaTypeOf(start); !type.empty()) {
      ASSIGN_OR_RETURN(v1::ReadFileResponse image,
                       size <= kLargestImage
                           ? ReadExactly(call, file, size, {}, kLargestImage)
                           : ReadExactly(call, file, size, request, most));
      if (image.has_text()) image.set_data(std::string(image.text()));
      image.set_media_type(std::string(type));
      return image;
    }
  }
  if (request.numbered()) {
    ASSIGN_OR_RETURN(auto lines, ReadNumbered(call, file, size, request, most));
    if (lines) return *std::move(lines);
  }
  ASSIGN_OR_RETURN(auto exact, ReadExactly(call, file, size, request, most));
  // So that it is not taken for numbered text.
  if (request.numbered() && exact.has_text()) {
    exact.set_data(std::string(exact.text()));
  }
  return exact;
}

absl::StatusOr<v1::ReadFileResponse> ReadNode(
    const Call& call, Node& node, const v1::ReadFileRequest& request) {
  if (request.offset() > INT64_MAX / 2) {
    return absl::InvalidArgumentError("the offset is too large");
  }
  ASSIGN_OR_RETURN(const fs::File file, OpenRegular(node, fs::Access::kRead));
  ASSIGN_OR_RETURN(v1::ReadFileResponse response,
                   ReadAsAsked(call, file, node.metadata->size, request));
  if (request.digest() && response.sha256().empty()) {
    Node same = node;
    ASSIGN_OR_RETURN(*response.mutable_sha256(), DigestOf(same));
    RETURN_IF_ERROR(CheckUnchanged(node));
  }
  *response.mutable_file() = call.tree->Describe(node);
  return response;
}

}  // namespace

absl::StatusOr<v1::ReadFileResponse> Read(const Call& call,
                                          const v1::ReadFileRequest& request) {
  ASSIGN_OR_RETURN(Node node, call.Find(0));
  return About(call, node, ReadNode(call, node, request));
}

}  // namespace bailiff::file_ops
