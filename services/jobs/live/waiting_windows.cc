#include <deque>

#include "base/status_macros.h"
#include "services/jobs/live/overlapped_windows.h"
#include "services/jobs/live/waiting.h"

namespace bailiff::jobs {
namespace {

constexpr absl::Duration kLookAgain = absl::Milliseconds(10);

}  // namespace

absl::StatusOr<Doorbell> Doorbell::Create() {
  ASSIGN_OR_RETURN(Handle event, win32::MakeEvent());
  return Doorbell(std::move(event));
}

void Doorbell::Ring() const { SetEvent(win32::Raw(handle_)); }

void Doorbell::Clear() const { ResetEvent(win32::Raw(handle_)); }

absl::Status AwaitReady(Handle::Native handle, Readiness readiness,
                        absl::Time deadline, const std::stop_token& stop) {
  // Only a write shows whether a pipe has room.
  if (readiness == Readiness::kWrite) {
    if (absl::Now() >= deadline) return WaitError(stop);
    return Pause(absl::Now() + kLookAgain, stop);
  }
  ASSIGN_OR_RETURN(const Doorbell stopped, Doorbell::Create());
  const std::stop_callback on_stop(stop, [&] { stopped.Ring(); });
  const HANDLE waits[] = {win32::Raw(handle), win32::Raw(stopped.native())};
  const DWORD woken = WaitForMultipleObjects(
      2, waits, FALSE, win32::MillisecondsUntil(deadline, absl::Now()));
  RETURN_IF_ERROR(win32::Check(woken != WAIT_FAILED, "wait"));
  return woken == WAIT_OBJECT_0 ? absl::OkStatus() : WaitError(stop);
}

std::vector<bool> AwaitAnyReadable(const std::vector<Handle::Native>& handles) {
  // A read of no bytes ends when a pipe has some, and takes none.
  char nothing = 0;
  std::deque<Overlapped> reads;
  std::vector<HANDLE> events;
  for (const Handle::Native handle : handles) {
    const HANDLE raw = win32::Raw(handle);
    events.push_back(raw);
    if (GetFileType(raw) != FILE_TYPE_PIPE) continue;
    reads.emplace_back().Start(raw, [&](OVERLAPPED* state) {
      return ::ReadFile(raw, &nothing, 0, nullptr, state);
    });
    events.back() = reads.back().event();
  }
  const bool too_many = events.size() > MAXIMUM_WAIT_OBJECTS;
  WaitForMultipleObjects(
      too_many ? MAXIMUM_WAIT_OBJECTS : events.size(), events.data(), FALSE,
      too_many ? absl::ToInt64Milliseconds(kLookAgain) : INFINITE);
  std::vector<bool> ready;
  for (const HANDLE event : events) {
    ready.push_back(WaitForSingleObject(event, 0) != WAIT_TIMEOUT);
  }
  return ready;
}

}  // namespace bailiff::jobs
