#include "services/jobs/live/channel.h"

#include <cstring>

#include "base/status_macros.h"

namespace bailiff::jobs {
namespace {

// Each message follows its size.
using MessageSize = uint32_t;
constexpr MessageSize kMaxMessageBytes = 256 << 20;

}  // namespace

absl::Status Channel::Send(const google::protobuf::MessageLite& message,
                           absl::Time deadline, const std::stop_token& stop) {
  const MessageSize size = message.ByteSizeLong();
  std::string frame(reinterpret_cast<const char*>(&size), sizeof size);
  message.AppendToString(&frame);
  return Write(frame, deadline, stop);
}

absl::Status Channel::Receive(google::protobuf::MessageLite& message,
                              absl::Time deadline,
                              const std::stop_token& stop) {
  MessageSize size = 0;
  RETURN_IF_ERROR(Fill(sizeof size, deadline, stop));
  std::memcpy(&size, received_.data(), sizeof size);
  if (size > kMaxMessageBytes) {
    return absl::DataLossError("a message is too large");
  }
  RETURN_IF_ERROR(Fill(sizeof size + size, deadline, stop));
  const std::string frame = std::exchange(received_, {});
  return message.ParseFromArray(frame.data() + sizeof size, size)
             ? absl::OkStatus()
             : absl::DataLossError("a message cannot be read");
}

}  // namespace bailiff::jobs
