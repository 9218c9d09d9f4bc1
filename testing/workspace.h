#ifndef BAILIFF_TESTING_WORKSPACE_H_
#define BAILIFF_TESTING_WORKSPACE_H_

#include <string>

#include "absl/strings/string_view.h"
#include "base/host.h"
#include "base/temporary/temporary_folder.h"

namespace bailiff {

// A folder that lasts as long as a test. It starts with three folders: "ws" for
// the workspace, "home" for the host's home, and "out" for what no command
// should reach. Names are relative to it, as in "ws/package.json".
//
//   bailiff::TemporaryWorkspace files;
//   files.Write("ws/.env", "canary");
//   auto runner = bailiff::Runner::Create(
//       policy, {.workspace = files.workspace(), .host = files.MakeHost()});
class TemporaryWorkspace {
 public:
  // Not in /tmp unless it has to be: a sandbox has one of its own, which would
  // hide faults. It aborts if it cannot be made.
  explicit TemporaryWorkspace(const std::string& parent = "");

  const std::string& path() const { return folder_.path(); }
  std::string operator/(absl::string_view name) const;
  // For `RunnerOptions`.
  std::string workspace() const;

  // Makes missing parents, and returns the file's path. A failure fails the
  // test.
  std::string Write(absl::string_view name, absl::string_view content,
                    int mode = 0644) const;
  // Empty if the file is missing.
  std::string Read(absl::string_view name) const;
  bool Exists(absl::string_view name) const;

  // A host whose home and state are in "home", with the system's PATH and a git
  // identity.
  Host MakeHost() const;

 private:
  TemporaryFolder folder_;
};

}  // namespace bailiff

#endif  // BAILIFF_TESTING_WORKSPACE_H_
