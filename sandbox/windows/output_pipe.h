#ifndef BAILIFF_SANDBOX_WINDOWS_OUTPUT_PIPE_H_
#define BAILIFF_SANDBOX_WINDOWS_OUTPUT_PIPE_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/handle.h"
#include "base/win32.h"

namespace bailiff::win32 {

// A pipe that the host can wait on together with other things, which an
// anonymous pipe does not allow.
class OutputPipe {
 public:
  OutputPipe() = default;
  // The system writes to this object while a read is under way.
  OutputPipe(const OutputPipe&) = delete;
  OutputPipe& operator=(const OutputPipe&) = delete;
  ~OutputPipe() { Close(); }

  // Returns the end to write to, which is an ordinary blocking one.
  absl::StatusOr<Handle> Connect();

  // What is signalled when `Take` is due. Null at the end of the output.
  HANDLE BeginRead();
  // Valid until the next `BeginRead`. It may be empty.
  absl::string_view Take();
  // What has come and is not yet taken.
  std::string Peek() const;

  void Close();

 private:
  Handle pipe_;
  Handle done_;
  OVERLAPPED read_{};
  bool reading_ = false;
  std::vector<char> buffer_;
};

}  // namespace bailiff::win32

#endif  // BAILIFF_SANDBOX_WINDOWS_OUTPUT_PIPE_H_
