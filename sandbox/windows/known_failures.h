#ifndef BAILIFF_SANDBOX_WINDOWS_KNOWN_FAILURES_H_
#define BAILIFF_SANDBOX_WINDOWS_KNOWN_FAILURES_H_

// Programs that a write-restricted token is known to break, because they give
// their own objects access lists that name the user and no restricting SID.
// Each is worked around, refused before it starts, or explained when it fails.

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/result.pb.h"
#include "sandbox/spec.pb.h"

namespace bailiff::win32 {

// STATUS_DLL_INIT_FAILED, as an exit code.
inline constexpr uint32_t kLibraryFailedToLoad = 0xC0000142;

// Refuses Git Bash, its utilities, and any other MSYS or Cygwin program.
absl::Status CheckRunsUnderToken(const std::string& program);

// To add to the error of a program that did not start. Empty for most.
std::string WhyItMayNotStart(absl::string_view program);

// Makes Python's mkdtemp and named pipes usable, through a module that is put
// in `folder`.
absl::Status AdaptPython(const std::string& folder,
                         internal::CommandSpec& command);

// For the private home's .gitconfig. Git for Windows has OpenSSL besides
// Schannel, which gives a restricted token no credentials.
inline constexpr char kGitWithoutSchannel[] =
    "[http]\n\tsslBackend = openssl\n";

// Looks for the failures' messages in a command's output.
class FailureSpotter {
 public:
  void Read(absl::string_view output);
  // If the command failed, gives the likely cause as the result's message. It
  // is no violation, since a command can print anything.
  void Explain(v1::RunResult& result) const;

 private:
  const char* cause_ = nullptr;
};

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_KNOWN_FAILURES_H_
