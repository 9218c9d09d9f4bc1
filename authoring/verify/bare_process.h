#ifndef BAILIFF_AUTHORING_VERIFY_BARE_PROCESS_H_
#define BAILIFF_AUTHORING_VERIFY_BARE_PROCESS_H_

// The probe program outside any sandbox, as a careless host would start it.
// Each platform has a file for this header.

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/handle.h"
#include "base/host.h"

namespace bailiff::verify {

struct BareCommand {
  std::string program;
  // Without the program's name.
  std::vector<std::string> arguments;
  std::string folder;
  Variables environment;
  // From `LeaveOpen`.
  Handle::Native stray = Handle::kInvalid;
};

// Returns a function that waits for the process, which must be called once.
absl::StatusOr<std::function<void()>> StartBare(const BareCommand& command,
                                                const Handle& input,
                                                const Handle& output);

// For reading, and so that a child inherits it.
absl::StatusOr<Handle> LeaveOpen(const std::string& path);

}  // namespace bailiff::verify

#endif  // BAILIFF_AUTHORING_VERIFY_BARE_PROCESS_H_
