#ifndef BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_QUESTIONS_H_
#define BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_QUESTIONS_H_

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "absl/strings/string_view.h"
#include "base/fragments/fragments.h"
#include "base/handle.h"
#include "sandbox/linux/launcher/broker/lookup.h"
#include "sandbox/linux/wire/channel.h"
#include "sandbox/linux/wire/eager_poll.h"

namespace bailiff {

// What the real path of a draft or a copy starts with.
inline constexpr absl::string_view kGivenFile = "/memfd:bailiff-file";

// The broker's dealings with the host, which has the rules. What is watched may
// be read and widened from any thread. The rest is for one at a time.
class Questions {
 public:
  explicit Questions(const Proc& proc) : proc_(proc) {}

  // Until then every question is refused.
  void Connect(Channel host) { host_ = std::move(host); }

  void Watch(const internal::FileWatch& more);
  bool IsWatched(absl::string_view path, bool for_change) const;

  // `file` is the one that is read or moved, if it is a regular file.
  internal::FileAnswer Ask(internal::FileQuestion question, const Handle* file);

  // For an answer of GIVE to the last question: the file, opened with `flags`.
  // Fails as open does.
  Handle Give(const internal::FileAnswer& answer, int flags, bool draft);

  // From any thread.
  bool has_drafts() const { return has_drafts_; }
  // Becomes readable when a draft has been closed. It may be invalid.
  int closed() const { return closings_.get(); }
  // Has the host judge the drafts that are closed, or else all of them.
  void Settle(bool all);

 private:
  struct Draft {
    uint64_t number = 0;
    Handle file;
  };

  void Submit(const Draft& draft);

  const Proc& proc_;
  Channel host_;
  EagerPoll eager_;
  mutable std::mutex watch_mutex_;
  Fragments reads_;
  Fragments changes_;
  uint64_t asked_ = 0;
  Handle closings_;
  // By inotify's watch.
  std::map<int, Draft> drafts_;
  std::atomic<bool> has_drafts_ = false;
};

}  // namespace bailiff

#endif  // BAILIFF_SANDBOX_LINUX_LAUNCHER_BROKER_QUESTIONS_H_
