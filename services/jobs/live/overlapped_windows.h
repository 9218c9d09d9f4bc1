#ifndef BAILIFF_SERVICES_JOBS_LIVE_OVERLAPPED_WINDOWS_H_
#define BAILIFF_SERVICES_JOBS_LIVE_OVERLAPPED_WINDOWS_H_

#include "base/win32.h"

namespace bailiff::jobs {

// One call at a time on an overlapped pipe. The kernel writes here until the
// call ends, so this cannot move, and ends the call before it goes.
class Overlapped {
 public:
  Overlapped() = default;
  Overlapped(const Overlapped&) = delete;
  Overlapped& operator=(const Overlapped&) = delete;
  ~Overlapped() { Finish(); }

  // `call` takes an OVERLAPPED*. The event is signalled when it has ended, well
  // or badly.
  template <typename Call>
  void Start(HANDLE pipe, Call call) {
    Finish();
    state_ = {.hEvent = event()};
    count_ = 0;
    error_ = !event_.valid() ? ERROR_NO_SYSTEM_RESOURCES
             : call(&state_) ? ERROR_IO_PENDING
                             : GetLastError();
    pipe_ = pipe;
    if (error_ != ERROR_IO_PENDING) SetEvent(event());
  }

  // Cancels the call unless it has ended, and returns its error code.
  DWORD Finish() {
    if (error_ != ERROR_IO_PENDING) return error_;
    if (!HasOverlappedIoCompleted(&state_)) CancelIoEx(pipe_, &state_);
    error_ = GetOverlappedResult(pipe_, &state_, &count_, TRUE)
                 ? ERROR_SUCCESS
                 : GetLastError();
    return error_;
  }

  Handle::Native native() const { return event_.get(); }
  HANDLE event() const { return win32::Raw(event_); }
  // After `Finish`.
  DWORD count() const { return count_; }

 private:
  const Handle event_ = win32::MakeEvent().value_or(Handle());
  OVERLAPPED state_{};
  HANDLE pipe_ = nullptr;
  DWORD error_ = ERROR_SUCCESS;
  DWORD count_ = 0;
};

}  // namespace bailiff::jobs

#endif  // BAILIFF_SERVICES_JOBS_LIVE_OVERLAPPED_WINDOWS_H_
