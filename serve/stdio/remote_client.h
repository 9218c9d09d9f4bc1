#ifndef BAILIFF_SERVE_STDIO_REMOTE_CLIENT_H_
#define BAILIFF_SERVE_STDIO_REMOTE_CLIENT_H_

#include <condition_variable>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "serve/client.h"
#include "serve/stdio/channel.h"
#include "serve/stdio/codec.h"

namespace bailiff::serve {

// The client at the other end of a channel.
class RemoteClient : public Client {
 public:
  RemoteClient(std::unique_ptr<Channel> channel, std::unique_ptr<Codec> codec)
      : channel_(std::move(channel)), codec_(std::move(codec)) {}

  absl::Status Notify(absl::string_view method,
                      const google::protobuf::Message& notice) override;
  v1::ApprovalAnswer Approve(const v1::ApprovalQuestion& question,
                             std::stop_token stop) override;

  // One that nobody waits for is dropped.
  void TakeAnswer(const std::string& id, const v1::ApprovalAnswer& answer);
  // Declines every question, now and later.
  void ExpectNoMoreAnswers();

  Channel& channel() { return *channel_; }
  Codec& codec() { return *codec_; }

 private:
  const std::unique_ptr<Channel> channel_;
  const std::unique_ptr<Codec> codec_;
  std::mutex mutex_;
  std::condition_variable_any answered_;
  uint64_t last_question_ = 0;
  std::map<std::string, std::optional<v1::ApprovalAnswer>> questions_;
  bool no_more_answers_ = false;
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_STDIO_REMOTE_CLIENT_H_
