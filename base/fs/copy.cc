#include "base/fs/copy.h"

#include <algorithm>
#include <vector>

#include "base/status_macros.h"

namespace bailiff::fs {
namespace {

constexpr size_t kCopyBlock = 256 << 10;

bool IsAllZeros(absl::string_view bytes) {
  return bytes.front() == '\0' &&
         bytes.substr(1) == bytes.substr(0, bytes.size() - 1);
}

absl::Status CopyContent(const File& from, const File& to, uint64_t size,
                         const std::stop_token& stop) {
  if (size > 0 && to.ShareContentOf(from)) return to.Resize(size);
  std::vector<char> buffer(std::min<uint64_t>(size, kCopyBlock));
  uint64_t offset = 0;
  bool ends_in_hole = false;
  while (offset < size) {
    if (stop.stop_requested()) return absl::CancelledError("cancelled");
    buffer.resize(std::min<uint64_t>(buffer.size(), size - offset));
    ASSIGN_OR_RETURN(const size_t count, from.ReadAt(offset, buffer));
    if (count == 0) break;
    const absl::string_view block(buffer.data(), count);
    ends_in_hole = IsAllZeros(block);
    if (!ends_in_hole) RETURN_IF_ERROR(to.WriteAt(offset, block));
    offset += count;
  }
  return ends_in_hole ? to.Resize(offset) : absl::OkStatus();
}

}  // namespace

absl::Status CopyRegular(const File& from, const Metadata& like,
                         const Destination& to, Durable durable,
                         const std::stop_token& stop) {
  ASSIGN_OR_RETURN(NewFile copy, NewFile::Create(to.folder, 0600));
  RETURN_IF_ERROR(CopyContent(from, copy.file(), like.size, stop));
  RETURN_IF_ERROR(copy.file().SetTimes(like));
  RETURN_IF_ERROR(copy.file().SetMode(like.mode & 0777));
  return copy.Publish(to.name, to.overwrite, durable);
}

absl::Status Rewrite(const File& from, const File& to) {
  ASSIGN_OR_RETURN(const Metadata source, from.Inspect());
  RETURN_IF_ERROR(to.Resize(0));
  return CopyContent(from, to, source.size, {});
}

absl::Status CopyLink(const Directory& from, const std::string& name,
                      const Metadata& like, const Destination& to) {
  if (to.overwrite == Overwrite::kNo) {
    RETURN_IF_ERROR(from.CopySymlink(name, to.folder, to.name));
    return to.folder.SetTimes(to.name, like);
  }
  const std::string scratch = ScratchName();
  absl::Status status = CopyLink(from, name, like, {to.folder, scratch});
  if (status.ok()) {
    status = to.folder.Rename(scratch, to.folder, to.name, Overwrite::kYes);
  }
  if (!status.ok()) to.folder.Remove(scratch, FileType::kSymlink).IgnoreError();
  return status;
}

absl::StatusOr<bool> HaveSameContent(const File& a, const File& b,
                                     const std::stop_token& stop) {
  constexpr size_t kBlock = 64 << 10;
  std::string left(kBlock, '\0');
  std::string right(kBlock, '\0');
  for (uint64_t offset = 0;; offset += kBlock) {
    if (stop.stop_requested()) return absl::CancelledError("cancelled");
    ASSIGN_OR_RETURN(const size_t in_a, a.ReadAt(offset, left));
    ASSIGN_OR_RETURN(const size_t in_b, b.ReadAt(offset, right));
    if (left.compare(0, in_a, right, 0, in_b) != 0) return false;
    if (in_a < kBlock) return true;
  }
}

}  // namespace bailiff::fs
