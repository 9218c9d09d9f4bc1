#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "base/path.h"
#include "base/status_macros.h"
#include "runner/workspace/search/file_events.h"

namespace bailiff::workspace {
namespace {

constexpr uint32_t kEntryEvents =
    IN_CREATE | IN_DELETE | IN_MOVED_FROM | IN_MOVED_TO;
// A write through a mapping shows only when the file is closed.
constexpr uint32_t kContentEvents = IN_MODIFY | IN_CLOSE_WRITE;

absl::Status AddToEpoll(const Handle& epoll, int descriptor) {
  epoll_event event{.events = EPOLLIN};
  return CheckCall(epoll_ctl(epoll.get(), EPOLL_CTL_ADD, descriptor, &event),
                   "watch the workspace");
}

void Translate(uint32_t mask, const std::string& path, const std::string& name,
               std::vector<FileEvent>& events) {
  if ((mask & kEntryEvents) != 0) {
    events.push_back(
        {FileEvent::Kind::kEntry, path, name, (mask & IN_MOVED_TO) != 0});
  } else if ((mask & IN_ATTRIB) != 0 && (mask & IN_ISDIR) != 0) {
    events.push_back({FileEvent::Kind::kPermissions, JoinPath(path, name)});
  } else if ((mask & (kContentEvents | IN_ATTRIB)) != 0 && name.empty()) {
    events.push_back({FileEvent::Kind::kContent, path});
  }
}

}  // namespace

FileEvents::FileEvents(size_t most_watches)
    : queue_(inotify_init1(IN_CLOEXEC | IN_NONBLOCK)),
      most_watches_(most_watches) {}

FileEvents::WatchId FileEvents::Watch(const std::string& path, uint32_t mask) {
  if (!queue_.valid() || paths_.size() >= most_watches_) return kUnwatched;
  // IN_MASK_ADD: a file swapped for a watched folder must not narrow its watch.
  const int id = inotify_add_watch(queue_.get(), path.c_str(),
                                   mask | IN_DONT_FOLLOW | IN_MASK_ADD);
  if (id < 0) return kUnwatched;
  paths_[id].push_back(path);
  return id;
}

FileEvents::WatchId FileEvents::WatchFolder(const std::string& path) {
  return Watch(path, kEntryEvents | IN_ATTRIB | IN_ONLYDIR);
}

FileEvents::WatchId FileEvents::WatchFile(const std::string& path) {
  return Watch(path, kContentEvents | IN_ATTRIB);
}

void FileEvents::Unwatch(WatchId id, const std::string& path) {
  const auto watch = paths_.find(id);
  if (watch == paths_.end()) return;
  std::vector<std::string>& paths = watch->second;
  if (const auto one = std::ranges::find(paths, path); one != paths.end()) {
    paths.erase(one);
  }
  if (!paths.empty()) return;
  inotify_rm_watch(queue_.get(), id);
  paths_.erase(watch);
}

absl::StatusOr<std::vector<FileEvent>> FileEvents::Take() {
  std::vector<FileEvent> events;
  if (!queue_.valid()) return events;
  int waiting = 0;
  RETURN_IF_ERROR(CheckCall(ioctl(queue_.get(), FIONREAD, &waiting),
                            "watch the workspace"));
  if (waiting == 0) return events;
  std::string bytes(waiting, '\0');
  ssize_t size = 0;
  do {
    size = read(queue_.get(), bytes.data(), bytes.size());
  } while (size < 0 && errno == EINTR);
  RETURN_IF_ERROR(CheckCall(size, "watch the workspace"));
  for (ssize_t at = 0; at < size;) {
    inotify_event event{};
    std::memcpy(&event, &bytes[at], sizeof event);
    at += sizeof event;
    const std::string name = event.len == 0 ? "" : &bytes[at];
    at += event.len;
    if ((event.mask & (IN_Q_OVERFLOW | IN_UNMOUNT)) != 0) {
      return std::vector<FileEvent>{{FileEvent::Kind::kLost}};
    }
    const auto watch = paths_.find(event.wd);
    if (watch == paths_.end()) continue;
    for (const std::string& path : watch->second) {
      Translate(event.mask, path, name, events);
    }
  }
  return events;
}

absl::StatusOr<Doorbell> Doorbell::Create(const FileEvents& events) {
  Doorbell bell;
  ASSIGN_OR_RETURN(bell.any_,
                   Handle::Adopt(epoll_create1(EPOLL_CLOEXEC), "epoll_create"));
  ASSIGN_OR_RETURN(
      bell.bell_,
      Handle::Adopt(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "eventfd"));
  RETURN_IF_ERROR(AddToEpoll(bell.any_, bell.bell_.get()));
  if (events.descriptor() != Handle::kInvalid) {
    RETURN_IF_ERROR(AddToEpoll(bell.any_, events.descriptor()));
  }
  return bell;
}

void Doorbell::Ring() const { eventfd_write(bell_.get(), 1); }

absl::Status Doorbell::RingRegularly() {
  if (timer_.valid()) return absl::OkStatus();
  ASSIGN_OR_RETURN(
      timer_,
      Handle::Adopt(timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC | TFD_NONBLOCK),
                    "timerfd_create"));
  constexpr timespec kPeriod = {.tv_nsec = 250'000'000};
  const itimerspec times = {.it_interval = kPeriod,
                            .it_value = {.tv_nsec = 20'000'000}};
  RETURN_IF_ERROR(CheckCall(timerfd_settime(timer_.get(), 0, &times, nullptr),
                            "timerfd_settime"));
  return AddToEpoll(any_, timer_.get());
}

void Doorbell::Clear() const {
  eventfd_t count = 0;
  eventfd_read(bell_.get(), &count);
  // A timer reads as eight bytes too.
  if (timer_.valid()) eventfd_read(timer_.get(), &count);
}

}  // namespace bailiff::workspace
