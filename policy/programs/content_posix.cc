#include <unistd.h>

#include <algorithm>

#include "base/sha256.h"
#include "base/status_macros.h"
#include "policy/programs/content.h"

namespace bailiff {

std::string ReadFileHead(const Handle& file, size_t size) {
  std::string head(size, '\0');
  head.resize(std::max<ssize_t>(pread(file.get(), head.data(), size, 0), 0));
  return head;
}

absl::StatusOr<std::string> Sha256OfWholeFile(const Handle& file) {
  RETURN_IF_ERROR(CheckCall(lseek(file.get(), 0, SEEK_SET), "rewind"));
  return Sha256OfFile(file);
}

}  // namespace bailiff
