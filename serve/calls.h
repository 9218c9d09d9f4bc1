#ifndef BAILIFF_SERVE_CALLS_H_
#define BAILIFF_SERVE_CALLS_H_

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

namespace bailiff::serve {

// The calls that have been accepted and not yet answered.
class Calls {
 public:
  struct Label {
    // Unset for a notification.
    std::optional<std::string> id;
    std::string runner_id;
  };
  using Filter = std::function<bool(const Label&)>;
  using Work = std::function<void(std::stop_token)>;

  // Returns the task that does `work`, unless cancelling has done it first.
  std::function<void()> Add(Label label, Work work);

  // Returns how many there were. One that still waits for a thread is done
  // here and now, with its token stopped, so that its answer is prompt.
  size_t Cancel(const Filter& filter);

  // Returns once no such call is left.
  void Await(const Filter& filter);

 private:
  struct Pending {
    Label label;
    Work work;
    std::stop_source stop;
    std::atomic<bool> taken = false;
  };

  void DoOnce(const std::shared_ptr<Pending>& call);

  std::mutex mutex_;
  std::condition_variable removed_;
  std::vector<std::shared_ptr<Pending>> pending_;
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_CALLS_H_
