#ifndef BAILIFF_POLICY_FILES_CHANGES_CONTENT_H_
#define BAILIFF_POLICY_FILES_CHANGES_CONTENT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/file.h"

namespace bailiff {

inline constexpr size_t kLargestJudgedFile = size_t{16} << 20;

// What is, or is to be, under one name.
struct Content {
  bool regular() const { return type == FileType::kRegular; }
  bool executable() const { return regular() && (mode & 0100) != 0; }
  // Of the type and the bytes.
  std::string Digest() const;

  // A file's, or a symlink's text.
  std::string bytes;
  uint32_t mode = 0;
  FileType type = FileType::kRegular;
  // Without this, it is when the file is written.
  std::optional<absl::Time> modified;
};

// Nothing if the name is free. Follows no symlink, on the way or at the end.
absl::StatusOr<std::optional<Content>> ReadContent(const std::string& path);

// A regular file by any path that leads to it.
absl::StatusOr<Content> ReadOpenFile(const std::string& path);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_CHANGES_CONTENT_H_
