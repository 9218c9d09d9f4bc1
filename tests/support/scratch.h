#ifndef BAILIFF_TESTS_SUPPORT_SCRATCH_H_
#define BAILIFF_TESTS_SUPPORT_SCRATCH_H_

#include <string>

#include "absl/strings/string_view.h"
#include "base/host.h"

namespace bailiff {

struct ShellResult {
  int status = -1;  // As a shell reports it: 128 + n for a signal.
  std::string out;
  std::string err;
};

// A folder that lasts as long as a test. It starts with three folders: "ws"
// for the workspace, "home" for the host's home, and "out" for what no command
// should reach.
class Scratch {
 public:
  // Not /tmp: a sandbox has one of its own, which would hide faults.
  explicit Scratch(const std::string& parent = "/var/tmp");
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  const std::string& path() const { return path_; }
  std::string operator/(absl::string_view name) const;

  // Makes missing parents. Returns the file's path.
  std::string Write(absl::string_view name, absl::string_view content,
                    int mode = 0644) const;
  // Empty if the file is missing.
  std::string Read(absl::string_view name) const;
  bool Exists(absl::string_view name) const;

  // A host whose home is "home", with the system's PATH and a git identity.
  Host MakeHost() const;

  // Runs bash unconfined, in "ws", with MakeHost's environment. Not on Windows.
  ShellResult Shell(const std::string& text) const;
  // The same with `set -e`, and a failure fails the test. Returns the output.
  std::string Setup(const std::string& text) const;

 private:
  std::string path_;
};

// The absolute path of a file in the test's `data`, such as "cli/bailiff".
std::string DataPath(const std::string& name);

}  // namespace bailiff

#endif  // BAILIFF_TESTS_SUPPORT_SCRATCH_H_
