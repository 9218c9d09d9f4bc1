#include <poll.h>
#include <sys/eventfd.h>

#include <optional>

#include "base/status_macros.h"
#include "services/jobs/live/waiting.h"

namespace bailiff::jobs {

absl::StatusOr<Doorbell> Doorbell::Create() {
  ASSIGN_OR_RETURN(
      Handle handle,
      Handle::Adopt(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "make an eventfd"));
  return Doorbell(std::move(handle));
}

void Doorbell::Ring() const { eventfd_write(native(), 1); }

void Doorbell::Clear() const {
  eventfd_t rings = 0;
  eventfd_read(native(), &rings);
}

absl::Status AwaitReady(Handle::Native handle, Readiness readiness,
                        absl::Time deadline, const std::stop_token& stop) {
  std::optional<Doorbell> stopped;
  if (stop.stop_possible()) {
    ASSIGN_OR_RETURN(stopped, Doorbell::Create());
  }
  const std::stop_callback on_stop(stop, [&] { stopped->Ring(); });
  const int16_t wanted = readiness == Readiness::kRead ? POLLIN : POLLOUT;
  pollfd waits[] = {
      {.fd = handle, .events = wanted},
      {.fd = stopped ? stopped->native() : Handle::kInvalid, .events = POLLIN}};
  while (true) {
    const timespec left = absl::ToTimespec(
        std::max(deadline - absl::Now(), absl::ZeroDuration()));
    const bool endless = deadline == absl::InfiniteFuture();
    if (ppoll(waits, 2, endless ? nullptr : &left, nullptr) >= 0) break;
    if (errno != EINTR) return ErrnoError("poll");
  }
  if (stop.stop_requested() || waits[0].revents == 0) return WaitError(stop);
  return (waits[0].revents & wanted) != 0 ? absl::OkStatus() : PeerGone();
}

std::vector<bool> AwaitAnyReadable(const std::vector<Handle::Native>& handles) {
  std::vector<pollfd> waits;
  waits.reserve(handles.size());
  for (const int handle : handles) {
    waits.push_back({.fd = handle, .events = POLLIN});
  }
  poll(waits.data(), waits.size(), -1);
  std::vector<bool> ready;
  ready.reserve(waits.size());
  for (const pollfd& wait : waits) ready.push_back(wait.revents != 0);
  return ready;
}

}  // namespace bailiff::jobs
