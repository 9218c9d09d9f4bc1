#ifndef BAILIFF_POLICY_FILES_GIT_GIT_INDEX_H_
#define BAILIFF_POLICY_FILES_GIT_GIT_INDEX_H_

#include <cstdint>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff {

// What git's index says of one path. Commands can write the index, so none of
// this is to be trusted. The views last for one call of the visitor.
struct GitIndexEntry {
  absl::string_view path;
  // The content's hash, as bytes.
  absl::string_view object;
  uint32_t mode = 0;
  uint32_t size = 0;
  uint32_t modified_seconds = 0;
  uint32_t modified_nanoseconds = 0;
  // Not 0 in a merge conflict.
  int stage = 0;
  // Such as that the user has told git to overlook the file.
  uint32_t marks = 0;

  bool IsFile() const { return mode >> 12 == 010; }
  bool IsSubmodule() const { return mode >> 12 == 016; }
};

using GitIndexVisitor = absl::FunctionRef<void(const GitIndexEntry&)>;

// Gives the content of a git folder's file, by its name.
using GitFileReader =
    absl::FunctionRef<absl::StatusOr<std::string>(const std::string&)>;

// Reads versions 2 to 4, and both halves of a split index. `hash_size` is 20
// for SHA-1 and 32 for SHA-256.
absl::Status ParseGitIndex(GitFileReader read, size_t hash_size,
                           GitIndexVisitor visit);

absl::Status ReadGitIndex(const std::string& git_folder, size_t hash_size,
                          GitIndexVisitor visit);

// What an index of `git_folder` with this content says, less what `git status`
// refreshes. Only for comparing.
absl::StatusOr<std::string> GistOfGitIndex(const std::string& bytes,
                                           const std::string& git_folder);

// Gives `edit` each entry of one index file, and the start of its fixed fields
// in `bytes`. An entry that replaces one of a split index has no path.
absl::Status EditGitIndex(
    std::string& bytes, size_t hash_size,
    absl::FunctionRef<void(const GitIndexEntry&, char* fields)> edit);

// The big-endian number at the start of `bytes`, which has at least `size`.
uint32_t BigEndian(absl::string_view bytes, size_t size = 4);

}  // namespace bailiff

#endif  // BAILIFF_POLICY_FILES_GIT_GIT_INDEX_H_
