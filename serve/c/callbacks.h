#ifndef BAILIFF_SERVE_C_CALLBACKS_H_
#define BAILIFF_SERVE_C_CALLBACKS_H_

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>

#include "serve/c/bailiff.h"
#include "serve/client.h"

namespace bailiff::serve {

// Counts the threads inside something that is about to be taken away.
class Gate {
 public:
  class Pass {
   public:
    explicit Pass(Gate& gate);
    Pass(const Pass&) = delete;
    Pass& operator=(const Pass&) = delete;
    ~Pass();

    // False once the gate is shut.
    explicit operator bool() const { return gate_ != nullptr; }

   private:
    Gate* gate_ = nullptr;
  };

  // Lets nobody else in, and waits for those inside.
  void Shut();

 private:
  std::mutex mutex_;
  std::condition_variable emptied_;
  size_t inside_ = 0;
  bool shut_ = false;
};

// A C host's callbacks, as the service's client.
class HostCallbacks : public Client {
 public:
  HostCallbacks(bailiff_on_notice on_notice, bailiff_on_approval on_approval,
                void* context, bool protobuf)
      : on_notice_(on_notice),
        on_approval_(on_approval),
        context_(context),
        protobuf_(protobuf) {}

  absl::Status Notify(absl::string_view method,
                      const google::protobuf::Message& notice) override;
  v1::ApprovalAnswer Approve(const v1::ApprovalQuestion& question,
                             std::stop_token stop) override;

  // Once this returns, the host may free its context.
  void Close() { gate_.Shut(); }

 private:
  std::string Encode(const google::protobuf::Message& message) const;

  const bailiff_on_notice on_notice_;
  const bailiff_on_approval on_approval_;
  void* const context_;
  const bool protobuf_;
  std::atomic<uint64_t> last_question_ = 0;
  Gate gate_;
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_C_CALLBACKS_H_
