#include "base/file.h"

#include <algorithm>

#include "base/status_macros.h"

namespace bailiff {

absl::StatusOr<std::string> ReadToEnd(const Handle& file, size_t limit) {
  ASSIGN_OR_RETURN(const FileInfo info, Stat(file));
  std::string content;
  size_t used = 0;
  while (info.size <= limit && used <= limit) {
    // Files in /proc have content and no size.
    if (used == content.size()) {
      content.resize(std::max<size_t>({info.size + 1, 2 * used, 1024}));
    }
    ASSIGN_OR_RETURN(const size_t count,
                     ReadSome(file.get(), std::span(content).subspan(used)));
    if (count == 0) {
      content.resize(used);
      return content;
    }
    used += count;
  }
  return absl::ResourceExhaustedError(
      absl::StrCat("larger than the limit of ", limit, " bytes"));
}

absl::StatusOr<std::string> ReadFile(const std::string& path, size_t limit) {
  ASSIGN_OR_RETURN(const Handle file, OpenRegularFile(path));
  absl::StatusOr<std::string> content = ReadToEnd(file, limit);
  if (content.ok()) return content;
  return absl::Status(content.status().code(),
                      absl::StrCat(path, ": ", content.status().message()));
}

}  // namespace bailiff
