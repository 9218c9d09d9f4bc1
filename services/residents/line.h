#ifndef BAILIFF_SERVICES_RESIDENTS_LINE_H_
#define BAILIFF_SERVICES_RESIDENTS_LINE_H_

#include <mutex>
#include <stop_token>
#include <utility>

#include "services/jobs/live/channel.h"
#include "services/jobs/live/live_job.h"
#include "services/residents/system.h"
#include "services/residents/wire.pb.h"

namespace bailiff::residents {

// A connection on which several threads send, and one receives.
class Line {
 public:
  explicit Line(jobs::Channel channel) : channel_(std::move(channel)) {}

  absl::Status Send(const google::protobuf::MessageLite& message,
                    const std::stop_token& stop = {},
                    Handle::Native then = Handle::kInvalid) {
    const std::lock_guard lock(sending_);
    absl::Status sent = channel_.Send(message, absl::InfiniteFuture(), stop);
    if (sent.ok() && then != Handle::kInvalid)
      sent = SendHandle(channel_, then);
    // Half a message may have gone.
    if (!sent.ok()) channel_.HangUp();
    return sent;
  }

  jobs::Channel& channel() { return channel_; }

 private:
  jobs::Channel channel_;
  std::mutex sending_;
};

inline Reply ErrorReply(const absl::Status& error) {
  Reply reply;
  *reply.mutable_error() = jobs::ReplyWith(error);
  return reply;
}

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_LINE_H_
