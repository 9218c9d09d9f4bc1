#ifndef BAILIFF_TESTS_SUPPORT_SCRATCH_H_
#define BAILIFF_TESTS_SUPPORT_SCRATCH_H_

#include <string>

#include "testing/workspace.h"

namespace bailiff {

struct ShellResult {
  int status = -1;  // As a shell reports it: 128 + n for a signal.
  std::string out;
  std::string err;
};

// A temporary workspace with a shell to set it up.
class Scratch : public TemporaryWorkspace {
 public:
  using TemporaryWorkspace::TemporaryWorkspace;
  // It also removes paths that are too long to name.
  ~Scratch();

  // Runs bash unconfined, in "ws", with MakeHost's environment. Not on Windows.
  ShellResult Shell(const std::string& text) const;
  // The same with `set -e`, and a failure fails the test. Returns the output.
  std::string Setup(const std::string& text) const;
};

// The absolute path of a file in the test's `data`, such as "cli/bailiff".
std::string DataPath(const std::string& name);

}  // namespace bailiff

#endif  // BAILIFF_TESTS_SUPPORT_SCRATCH_H_
