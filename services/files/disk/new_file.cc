#include "services/files/disk/new_file.h"

#include <algorithm>
#include <optional>
#include <random>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace bailiff::disk {
namespace {

constexpr size_t kCopyBlock = 256 << 10;

bool IsAllZeros(absl::string_view bytes) {
  return bytes.front() == '\0' &&
         bytes.substr(1) == bytes.substr(0, bytes.size() - 1);
}

}  // namespace

std::string ScratchName() {
  std::random_device random;
  return absl::StrCat(".bailiff-", absl::Hex(random(), absl::kZeroPad8),
                      absl::Hex(random(), absl::kZeroPad8), ".tmp");
}

absl::StatusOr<NewFile> NewFile::Create(const Directory& folder,
                                        uint32_t mode) {
  if (std::optional<File> unnamed = folder.MakeUnnamedFile(mode)) {
    return NewFile(folder, *std::move(unnamed), "");
  }
  std::string name = ScratchName();
  ASSIGN_OR_RETURN(File file, folder.MakeFile(name, mode));
  return NewFile(folder, std::move(file), std::move(name));
}

NewFile::~NewFile() {
  if (scratch_name_.empty()) return;
  folder_.Remove(scratch_name_, FileType::kRegular).IgnoreError();
}

absl::Status NewFile::Publish(const std::string& name, Overwrite overwrite,
                              Durable durable) {
  if (durable == Durable::kYes) RETURN_IF_ERROR(file_.Sync());
  if (scratch_name_.empty() && overwrite == Overwrite::kNo) {
    RETURN_IF_ERROR(folder_.GiveName(file_, name));
  } else {
    if (scratch_name_.empty()) {
      std::string scratch = ScratchName();
      RETURN_IF_ERROR(folder_.GiveName(file_, scratch));
      scratch_name_ = std::move(scratch);
    }
    RETURN_IF_ERROR(folder_.Rename(scratch_name_, folder_, name, overwrite));
    scratch_name_.clear();
  }
  return durable == Durable::kYes ? folder_.Sync() : absl::OkStatus();
}

absl::Status PlaceSymlink(const Directory& folder, const std::string& name,
                          const std::string& text, Overwrite overwrite) {
  if (overwrite == Overwrite::kNo) return folder.MakeSymlink(name, text);
  const std::string scratch = ScratchName();
  RETURN_IF_ERROR(folder.MakeSymlink(scratch, text));
  absl::Status renamed = folder.Rename(scratch, folder, name, overwrite);
  if (!renamed.ok()) folder.Remove(scratch, FileType::kSymlink).IgnoreError();
  return renamed;
}

absl::Status CopyContent(const File& from, const File& to, uint64_t size,
                         const std::stop_token& stop) {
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

}  // namespace bailiff::disk
