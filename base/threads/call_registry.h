#ifndef BAILIFF_BASE_THREADS_CALL_REGISTRY_H_
#define BAILIFF_BASE_THREADS_CALL_REGISTRY_H_

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/status.h"

namespace bailiff {

// The calls that an object has under way, so that it can cancel and outlast
// them. Safe to share.
class CallRegistry {
  struct Entry;

 public:
  // For choosing among calls.
  struct Label {
    std::optional<std::string> id;
    std::string group;
  };
  using Filter = std::function<bool(const Label&)>;
  using Work = std::function<void(const std::stop_token&)>;

  // One call, for as long as this lives.
  class Call {
   public:
    Call(CallRegistry& registry, const std::stop_token& callers);
    ~Call();

    // Stops with the caller's own token, and with `Cancel`.
    std::stop_token stop() const;

   private:
    CallRegistry& registry_;
    const std::shared_ptr<Entry> entry_;
    std::stop_callback<std::function<void()>> forward_;
  };

  // A call on a thread of its own, which `Close` joins.
  absl::Status Spawn(Work work);

  // A call that has to wait its turn. Returns the task that does it, unless
  // `Cancel` has: that does it at once, stopped, so that its answer is prompt.
  std::function<void()> Defer(Label label, Work work);

  // Returns how many calls there were.
  size_t Cancel(const Filter& filter);
  void CancelAll();

  // Returns once no such call is left.
  void Await(const Filter& filter);

  // Cancels every call, later ones too, and waits until none is left.
  void Close();
  bool closed() const;

 private:
  std::shared_ptr<Entry> Add(Label label, Work deferred);
  void Remove(const std::shared_ptr<Entry>& entry);
  void DoOnce(const std::shared_ptr<Entry>& entry);

  mutable std::mutex mutex_;
  std::condition_variable removed_;
  // Oldest first.
  std::vector<std::shared_ptr<Entry>> entries_;
  bool closed_ = false;
  // Each thread that ends joins the one that ended before it.
  std::thread last_ended_;
};

}  // namespace bailiff

#endif  // BAILIFF_BASE_THREADS_CALL_REGISTRY_H_
