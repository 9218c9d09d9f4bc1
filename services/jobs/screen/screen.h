#ifndef BAILIFF_SERVICES_JOBS_SCREEN_SCREEN_H_
#define BAILIFF_SERVICES_JOBS_SCREEN_SCREEN_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/job.pb.h"
#include "runner/redact/redactor.h"

namespace bailiff::jobs {

// A terminal emulator, for any bytes at all. Its memory is bounded. For one
// thread at a time.
class Screen {
 public:
  explicit Screen(const v1::TerminalSize& size);
  ~Screen();

  void Write(absl::string_view bytes);
  void Resize(const v1::TerminalSize& size);

  // A full-screen program has put up a screen of its own.
  bool on_second_screen() const;
  // What has appeared after the first `since` bytes that were written.
  v1::TerminalView View(uint64_t since, bool whole,
                        const Redactor& redactor) const;

  // What the key sends in the modes that the program has set. Its name is as in
  // InteractRequest.
  absl::StatusOr<std::string> KeyBytes(absl::string_view name);
  // The terminal's answers to what it has been asked, such as where the cursor
  // is.
  std::string TakeAnswers();

 private:
  struct State;

  const std::unique_ptr<State> state_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_SCREEN_SCREEN_H_
