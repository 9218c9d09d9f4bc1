#include "services/jobs/live/private_files.h"

#include <span>

#include "base/file.h"
#include "base/status_macros.h"

namespace bailiff::jobs {

absl::StatusOr<std::string> ReadRange(const std::string& path, uint64_t offset,
                                      size_t size) {
  ASSIGN_OR_RETURN(const Handle file, OpenRegularFile(path));
  RETURN_IF_ERROR(SeekTo(file, offset));
  std::string bytes(size, '\0');
  for (std::span<char> rest(bytes); !rest.empty();) {
    ASSIGN_OR_RETURN(const size_t count, ReadSome(file.get(), rest));
    if (count == 0) {
      return absl::DataLossError(absl::StrCat(path, " has been cut short"));
    }
    rest = rest.subspan(count);
  }
  return bytes;
}

}  // namespace bailiff::jobs
