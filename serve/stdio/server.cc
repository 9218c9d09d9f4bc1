#include "serve/stdio/server.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "base/thread.h"
#include "serve/errors.h"
#include "serve/service.h"
#include "serve/stdio/remote_client.h"

namespace bailiff::serve {
namespace {

// What has been read and not yet answered. With too much of it the server
// stops reading, so a client that does not read cannot make it grow.
class Backlog {
 public:
  void Add(size_t messages, size_t bytes) {
    const std::lock_guard lock(mutex_);
    messages_ += messages;
    bytes_ += bytes;
  }

  void Remove(size_t messages, size_t bytes) {
    const std::lock_guard lock(mutex_);
    messages_ -= messages;
    bytes_ -= bytes;
    shrunk_.notify_all();
  }

  void AwaitRoom() {
    constexpr size_t kMostMessages = 512;
    constexpr size_t kMostBytes = 64 << 20;
    std::unique_lock lock(mutex_);
    shrunk_.wait(lock, [this] {
      return messages_ < kMostMessages && bytes_ < kMostBytes;
    });
  }

  void AwaitEmpty() {
    std::unique_lock lock(mutex_);
    shrunk_.wait(lock, [this] { return messages_ == 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable shrunk_;
  size_t messages_ = 0;
  size_t bytes_ = 0;
};

// The replies to one delivery. They are sent when the last of its calls lets
// go, and the delivery is in the backlog until then.
class Replies {
 public:
  Replies(const Delivery& delivery, RemoteClient& client, Backlog& backlog)
      : client_(client),
        backlog_(backlog),
        batch_(delivery.batch),
        bytes_(delivery.bytes),
        replies_(delivery.messages.size()) {
    backlog_.Add(replies_.size(), bytes_);
  }
  Replies(const Replies&) = delete;
  Replies& operator=(const Replies&) = delete;

  ~Replies() {
    const size_t messages = replies_.size();
    std::erase(replies_, "");
    if (!replies_.empty()) {
      // A failure breaks the channel, which ends the server.
      client_.channel()
          .Write(batch_ ? client_.codec().Batch(replies_)
                        : std::move(replies_[0]))
          .IgnoreError();
    }
    backlog_.Remove(messages, bytes_);
  }

  void Set(size_t index, const std::optional<MessageId>& id,
           const v1::CallError& error) {
    if (id) replies_[index] = client_.codec().Error(*id, error);
  }

  void Set(size_t index, const std::optional<MessageId>& id,
           const Answer& answer) {
    if (!answer.ok()) return Set(index, id, ToCallError(answer.status()));
    if (id) replies_[index] = client_.codec().Result(*id, **answer);
  }

 private:
  RemoteClient& client_;
  Backlog& backlog_;
  const bool batch_;
  const size_t bytes_;
  // Each call writes only its own.
  std::vector<std::string> replies_;
};

class Reader {
 public:
  Reader(Service& service, RemoteClient& client, Backlog& backlog)
      : service_(service), client_(client), backlog_(backlog) {}

  void ReadToEnd() {
    std::vector<char> buffer(64 << 10);
    while (const size_t count = client_.channel().Read(buffer)) {
      absl::string_view input(buffer.data(), count);
      while (!input.empty()) Accept(client_.codec().Decode(input));
    }
    Accept(client_.codec().Finish());
  }

 private:
  void Accept(std::optional<Delivery> delivery) {
    if (!delivery) return;
    StartAll(*delivery);
    backlog_.AwaitRoom();
  }

  void StartAll(Delivery& delivery) {
    auto replies = std::make_shared<Replies>(delivery, client_, backlog_);
    for (size_t i = 0; i < delivery.messages.size(); ++i) {
      auto& [id, content] = delivery.messages[i];
      if (auto* call = std::get_if<Call>(&content)) {
        // The last call takes this function's share, so that a lone call's own
        // thread always sends its reply.
        const bool last = i + 1 == delivery.messages.size();
        auto share = last ? std::exchange(replies, nullptr) : replies;
        service_.Start(std::move(*call), [share = std::move(share), i, id = id](
                                             const Answer& answer) mutable {
          std::exchange(share, nullptr)->Set(i, id, answer);
        });
      } else if (const auto* error = std::get_if<v1::CallError>(&content)) {
        replies->Set(i, id, *error);
      } else if (id) {
        client_.TakeAnswer(id->text, std::get<v1::ApprovalAnswer>(content));
      }
    }
  }

  Service& service_;
  RemoteClient& client_;
  Backlog& backlog_;
};

}  // namespace

absl::Status Serve(const Policy& policy, ServiceOptions options,
                   Connection connection, const std::stop_token& stop) {
  ASSIGN_OR_RETURN(Pipe alarm, Pipe::Create());
  const auto client = std::make_shared<RemoteClient>(
      std::make_unique<Channel>(connection.input, connection.output,
                                std::move(alarm)),
      std::move(connection.codec));
  Channel& channel = client->channel();
  Backlog backlog;
  ASSIGN_OR_RETURN(const std::unique_ptr<Service> service,
                   Service::Create(policy, std::move(options), client));

  const std::stop_callback on_stop(stop, [&] { channel.Break(); });
  ASSIGN_OR_RETURN(std::thread watcher, StartThread([&] {
                     channel.AwaitBreak();
                     channel.Break();
                     service->CancelEverything();
                   }));
  Reader(*service, *client, backlog).ReadToEnd();
  client->ExpectNoMoreAnswers();
  backlog.AwaitEmpty();
  channel.Break();
  watcher.join();
  return channel.failure();
}

}  // namespace bailiff::serve
