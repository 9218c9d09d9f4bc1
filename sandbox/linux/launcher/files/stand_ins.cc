#include "sandbox/linux/launcher/files/stand_ins.h"

#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sandbox/linux/launcher/descriptors.h"

namespace bailiff {
namespace {

// A likeness comes from git's index, which commands can write.
constexpr uint64_t kLargestStandIn = 64 << 10;

}  // namespace

void StandIns::Offer(const internal::Mask& mask, const Handle& cover,
                     bool brokered) {
  const internal::Likeness& like = mask.likeness();
  if (mask.stand_in_line().empty() || like.size() > kLargestStandIn) return;
  std::string text = text_;
  // Cut or padded, it is still comments.
  if (mask.has_likeness()) text.resize(like.size(), '\n');
  if (WriteAll(cover.get(), text).ok() &&
      (brokered || ListAndWatch(mask, cover))) {
    fchmod(cover.get(), like.executable() ? 0500 : 0400);
  }
}

bool StandIns::ListAndWatch(const internal::Mask& mask, const Handle& cover) {
  if (lists_.empty()) return false;
  for (const Handle& list : lists_) {
    if (!WriteAll(list.get(), mask.stand_in_line()).ok()) return false;
  }
  if (!events_.valid())
    events_ = Handle(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  const int watch = inotify_add_watch(events_.get(), PathOf(cover).c_str(),
                                      IN_OPEN | IN_ONESHOT);
  if (watch >= 0) paths_by_watch_[watch] = mask.path();
  return watch >= 0;
}

std::set<std::string> StandIns::Opened() const {
  std::set<std::string> paths;
  // The events of a file that is watched itself have no name after them.
  inotify_event event{};
  while (read(events_.get(), &event, sizeof event) > 0) {
    if ((event.mask & IN_OPEN) != 0) paths.insert(paths_by_watch_.at(event.wd));
  }
  return paths;
}

}  // namespace bailiff
