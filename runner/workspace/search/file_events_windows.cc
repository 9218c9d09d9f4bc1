// Windows reports changes late, so a report cannot show that a run has left
// nothing behind. No folder gets a watch, and each is listed again instead.

#include "base/status_macros.h"
#include "base/win32.h"
#include "runner/workspace/search/file_events.h"

namespace bailiff::workspace {
namespace {

// In 100 ns. No mask can be put back here, so looking during a run serves only
// the journal.
constexpr LONGLONG kRingPeriod = 10 * 10'000'000;

// Setting a timer also silences it.
void RingAfter(const Handle& timer, LONGLONG delay) {
  const LARGE_INTEGER relative{.QuadPart = -delay};
  SetWaitableTimer(win32::Raw(timer), &relative, 0, nullptr, nullptr, FALSE);
}

}  // namespace

FileEvents::FileEvents(size_t most_watches) : most_watches_(most_watches) {}

FileEvents::WatchId FileEvents::WatchFolder(const std::string&) {
  return kUnwatched;
}

FileEvents::WatchId FileEvents::WatchFile(const std::string&) {
  return kUnwatched;
}

void FileEvents::Unwatch(WatchId, const std::string&) {}

absl::StatusOr<std::vector<FileEvent>> FileEvents::Take() {
  return std::vector<FileEvent>();
}

absl::StatusOr<Doorbell> Doorbell::Create(const FileEvents&) {
  Doorbell bell;
  ASSIGN_OR_RETURN(bell.any_,
                   win32::Adopt(CreateWaitableTimerW(nullptr, TRUE, nullptr),
                                "make a timer"));
  bell.Clear();
  return bell;
}

void Doorbell::Ring() const { RingAfter(any_, 1); }

// It always does.
absl::Status Doorbell::RingRegularly() { return absl::OkStatus(); }

void Doorbell::Clear() const { RingAfter(any_, kRingPeriod); }

}  // namespace bailiff::workspace
