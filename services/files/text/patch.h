#ifndef BAILIFF_SERVICES_FILES_TEXT_PATCH_H_
#define BAILIFF_SERVICES_FILES_TEXT_PATCH_H_

// Patches as git and models write them. Nothing here touches a file.

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::file_ops {

struct Hunk {
  struct Line {
    // ' ', '-' or '+'.
    char sign = ' ';
    // With its end, unless the patch says that it has none.
    std::string text;
  };

  // How many of the file's lines precede it, if the patch says so.
  std::optional<size_t> position;
  // Without that: lines that come before it, each after the other.
  std::vector<std::string> landmarks;
  bool ends_file = false;
  std::vector<Line> lines;
};

struct FilePatch {
  // Empty for a file that is made, and for one that is removed.
  std::string old_path;
  std::string new_path;
  // The old file stays.
  bool copy = false;
  std::optional<bool> executable;
  // Git wrote it, so its line ends and byte order marks are meant.
  bool from_git = false;
  std::vector<Hunk> hunks;
};

// Reads a unified diff, or a "*** Begin Patch" block. Text around it is passed
// over, but no line that looks like a change is.
absl::StatusOr<std::vector<FilePatch>> ReadPatch(absl::string_view text);

// Each hunk must fit exactly but for line ends: where it says, or else in one
// place only. New lines take the line end of their place, and a byte order mark
// stays.
absl::StatusOr<std::string> ApplyHunks(absl::string_view file,
                                       const FilePatch& patch);

}  // namespace bailiff::file_ops

#endif  // BAILIFF_SERVICES_FILES_TEXT_PATCH_H_
