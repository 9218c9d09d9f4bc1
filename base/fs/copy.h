#ifndef BAILIFF_BASE_FS_COPY_H_
#define BAILIFF_BASE_FS_COPY_H_

#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "base/fs/directory.h"
#include "base/fs/new_file.h"

namespace bailiff::fs {

// Where a copy goes. It appears there whole or not at all.
struct Destination {
  const Directory& folder;
  std::string name;
  Overwrite overwrite = Overwrite::kNo;
};

// The copy has the size, times and mode of `like`, less the set-id and sticky
// bits. Long runs of zeros become holes.
absl::Status CopyRegular(const File& from, const Metadata& like,
                         const Destination& to, Durable durable,
                         const std::stop_token& stop);

// Into a file that stays the same one, under all its names.
absl::Status Rewrite(const File& from, const File& to);

// Copies the link itself, with the times of `like`.
absl::Status CopyLink(const Directory& from, const std::string& name,
                      const Metadata& like, const Destination& to);

absl::StatusOr<bool> HaveSameContent(const File& a, const File& b,
                                     const std::stop_token& stop);

}  // namespace bailiff::fs

#endif  // BAILIFF_BASE_FS_COPY_H_
