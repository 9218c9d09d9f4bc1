#ifndef BAILIFF_BASE_FS_NEW_FILE_H_
#define BAILIFF_BASE_FS_NEW_FILE_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/fs/directory.h"

namespace bailiff::fs {

enum class Durable : bool { kNo, kYes };

// A file that is written out of sight and then takes its name in one step, so
// that the name holds the old content or the new whatever happens.
class NewFile {
 public:
  // `folder` must outlive this.
  static absl::StatusOr<NewFile> Create(const Directory& folder, uint32_t mode);
  NewFile(NewFile&& other) noexcept
      : folder_(other.folder_),
        file_(std::move(other.file_)),
        scratch_name_(std::exchange(other.scratch_name_, "")) {}
  // Removes the file unless it was published.
  ~NewFile();

  const File& file() const { return file_; }
  absl::Status Publish(const std::string& name, Overwrite overwrite,
                       Durable durable = Durable::kYes);

 private:
  NewFile(const Directory& folder, File file, std::string scratch_name)
      : folder_(folder),
        file_(std::move(file)),
        scratch_name_(std::move(scratch_name)) {}

  const Directory& folder_;
  File file_;
  // Empty while the file has no name, and once it has its real one.
  std::string scratch_name_;
};

// A name that nothing has, for what is not yet ready to be seen.
std::string ScratchName();

// Fails if the name is taken. A reader may see it half written.
absl::Status WriteNewFile(const Directory& folder, const std::string& name,
                          absl::string_view content, uint32_t mode);

// Makes or replaces a private file: whole or not at all, and durably.
absl::Status StoreFile(const Directory& folder, const std::string& name,
                       absl::string_view content);

}  // namespace bailiff::fs

#endif  // BAILIFF_BASE_FS_NEW_FILE_H_
