#ifndef BAILIFF_SANDBOX_WINDOWS_DESKTOP_H_
#define BAILIFF_SANDBOX_WINDOWS_DESKTOP_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace bailiff::win32 {

// A desktop that is never shown. Window messages and hooks do not cross from
// one desktop to another, so a command on it cannot drive the user's programs.
struct PrivateDesktop {
  // `run_sid` is that of a restricted token, or empty.
  static absl::StatusOr<PrivateDesktop> Create(const std::string& run_sid);

  // With its window station, as a new process takes it.
  std::wstring name;
  std::shared_ptr<void> handle;
};

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_DESKTOP_H_
