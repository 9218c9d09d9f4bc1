#ifndef BAILIFF_SERVICES_FILES_DISK_NEW_FILE_H_
#define BAILIFF_SERVICES_FILES_DISK_NEW_FILE_H_

#include <cstdint>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "services/files/disk/disk.h"

namespace bailiff::disk {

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

// Makes a symlink, in place of what has the name if `overwrite` says so.
absl::Status PlaceSymlink(const Directory& folder, const std::string& name,
                          const std::string& text, Overwrite overwrite);

// Copies the first `size` bytes to an empty file, and leaves holes for zeros.
absl::Status CopyContent(const File& from, const File& to, uint64_t size,
                         const std::stop_token& stop);

absl::StatusOr<bool> HaveSameContent(const File& a, const File& b,
                                     const std::stop_token& stop);

}  // namespace bailiff::disk

#endif  // BAILIFF_SERVICES_FILES_DISK_NEW_FILE_H_
