#ifndef BAILIFF_RUNNER_CALL_REGISTRY_H_
#define BAILIFF_RUNNER_CALL_REGISTRY_H_

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>
#include <stop_token>

namespace bailiff {

// The calls that a runner has under way, so that it can cancel and outlast
// them.
class CallRegistry {
 public:
  // One call, for as long as this lives.
  class Call {
   public:
    Call(CallRegistry& registry, const std::stop_token& callers);
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call();

    // Stops with the caller's own token, and with `CancelAll`.
    std::stop_token stop() const { return source_.get_token(); }

   private:
    struct Forward {
      void operator()() { source.request_stop(); }
      std::stop_source source;
    };

    CallRegistry& registry_;
    std::stop_source source_;
    std::stop_callback<Forward> forward_;
    std::list<std::stop_source>::iterator entry_;
  };

  void CancelAll();

  // Cancels every call, later ones too, and waits until none is left.
  void Close();

 private:
  std::mutex mutex_;
  std::condition_variable emptied_;
  std::list<std::stop_source> calls_;
  bool closed_ = false;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_CALL_REGISTRY_H_
