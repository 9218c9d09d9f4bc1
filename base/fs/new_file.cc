#include "base/fs/new_file.h"

#include <optional>
#include <random>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"

namespace bailiff::fs {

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

absl::Status WriteNewFile(const Directory& folder, const std::string& name,
                          absl::string_view content, uint32_t mode) {
  ASSIGN_OR_RETURN(const File file, folder.MakeFile(name, mode));
  return file.WriteAt(0, content);
}

absl::Status StoreFile(const Directory& folder, const std::string& name,
                       absl::string_view content) {
  ASSIGN_OR_RETURN(NewFile made, NewFile::Create(folder, 0600));
  RETURN_IF_ERROR(made.file().WriteAt(0, content));
  return made.Publish(name, Overwrite::kYes);
}

}  // namespace bailiff::fs
