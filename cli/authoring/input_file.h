#ifndef BAILIFF_CLI_AUTHORING_INPUT_FILE_H_
#define BAILIFF_CLI_AUTHORING_INPUT_FILE_H_

#include <cstddef>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/load/text/source_file.h"

namespace bailiff::cli {

// A file that the user named and that is no policy. It may be a pipe.
inline absl::StatusOr<std::string> ReadInputFile(const std::string& path,
                                                 size_t limit) {
  ASSIGN_OR_RETURN(const std::string named, PathFromUser(path));
  absl::StatusOr<std::string> bytes = loading::ReadFileOrPipe(named, limit);
  if (bytes.ok()) return bytes;
  if (absl::IsResourceExhausted(bytes.status())) {
    return absl::InvalidArgumentError(absl::StrCat(
        path, " is larger than the limit of ", limit >> 20, " MiB"));
  }
  return absl::Status(bytes.status().code(),
                      absl::StrReplaceAll(bytes.status().message(),
                                          {{"read the policy ", "read "},
                                           {"a policy file", "a file"}}));
}

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_AUTHORING_INPUT_FILE_H_
