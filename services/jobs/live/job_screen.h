#ifndef BAILIFF_SERVICES_JOBS_LIVE_JOB_SCREEN_H_
#define BAILIFF_SERVICES_JOBS_LIVE_JOB_SCREEN_H_

#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "services/jobs/live/wire.pb.h"
#include "services/jobs/screen/screen.h"

namespace bailiff::jobs {

// A terminal job's screen, and how much of it callers have had. For one thread
// at a time.
class JobScreen {
 public:
  JobScreen(const v1::TerminalSize& size, Redactor redactor)
      : screen_(size), redactor_(std::move(redactor)) {}

  void Write(absl::string_view bytes);
  void Resize(const v1::TerminalSize& size) { screen_.Resize(size); }

  absl::StatusOr<std::string> BytesToType(const v1::InteractRequest& request);
  void Show(const Look& look, Reply& reply);
  LastScreen Last() const;

  // What a program has just asked of the terminal, and still waits for. It is
  // typed only for a caller that looks, since a person's terminal that is
  // attached answers for itself.
  std::string TakeAnswers();

 private:
  Screen screen_;
  const Redactor redactor_;
  uint64_t written_ = 0;
  uint64_t taken_ = 0;
  // It stays behind while a second screen covers the first.
  uint64_t taken_from_first_ = 0;
  std::string answers_;
  absl::Time asked_;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_JOB_SCREEN_H_
