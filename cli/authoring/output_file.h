#ifndef BAILIFF_CLI_AUTHORING_OUTPUT_FILE_H_
#define BAILIFF_CLI_AUTHORING_OUTPUT_FILE_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "authoring/policy_text.h"
#include "base/fs/directory.h"

namespace bailiff::cli {

// Where a generated file goes. It may be in the workspace, so its folder is
// opened before any command runs, and no symlink at its name is followed.
class OutputFile {
 public:
  // "-" is stdout. Without `replace`, a name that is taken is an error.
  static absl::StatusOr<OutputFile> Open(const std::string& path, bool replace);
  // For JUnit XML, which replaces an earlier report and nothing else.
  static absl::StatusOr<OutputFile> OpenReport(const std::string& path);

  // The real path, or "" for stdout.
  std::string path() const;

  // Leaves the whole of `text` under the name, or what was there.
  absl::Status Write(absl::string_view text) const;
  // The same, and says the notes and where the policy went.
  absl::Status WriteDraft(const authoring::Draft& draft) const;

 private:
  void FreeName() const;

  std::optional<fs::Directory> folder_;
  std::string folder_path_;
  std::string name_;
  // As the user gave it.
  std::string shown_;
  bool replace_ = false;
};

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_AUTHORING_OUTPUT_FILE_H_
