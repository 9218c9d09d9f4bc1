#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "google/protobuf/descriptor.h"
#include "google/protobuf/io/coded_stream.h"
#include "google/protobuf/io/zero_copy_stream_impl_lite.h"
#include "google/protobuf/unknown_field_set.h"
#include "serve/errors.h"
#include "serve/stdio/codec.h"

namespace bailiff::serve {
namespace {

using google::protobuf::Message;

// A field that this release does not know may be a restriction that the client
// relies on.
absl::Status CheckFieldsAreKnown(const Message& message) {
  const auto& reflection = *message.GetReflection();
  if (const auto& unknown = reflection.GetUnknownFields(message);
      !unknown.empty()) {
    return absl::InvalidArgumentError(
        absl::StrCat(message.GetDescriptor()->name(), " has no field ",
                     unknown.field(0).number(), " of that type"));
  }
  std::vector<const google::protobuf::FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  for (const auto* field : fields) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      RETURN_IF_ERROR(
          CheckFieldsAreKnown(reflection.GetMessage(message, field)));
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i) {
      RETURN_IF_ERROR(CheckFieldsAreKnown(
          reflection.GetRepeatedMessage(message, field, i)));
    }
  }
  return absl::OkStatus();
}

absl::Status ParseStrictly(const std::string& bytes, Message& message) {
  if (message.ParseFromString(bytes)) return CheckFieldsAreKnown(message);
  return absl::InvalidArgumentError(
      absl::StrCat("not a serialised ", message.GetDescriptor()->name(),
                   " whose strings are UTF-8"));
}

Delivery DeliveryOf(Incoming message, size_t bytes = 0) {
  Delivery delivery{.bytes = bytes};
  delivery.messages.push_back(std::move(message));
  return delivery;
}

Delivery FramingError(const absl::Status& why, ErrorCode code) {
  return DeliveryOf({MessageId(), ToCallError(why, code)});
}

class FrameCodec : public Codec {
 public:
  std::optional<Delivery> Decode(absl::string_view& input) override {
    if (!in_body_) {
      if (std::optional<Delivery> error = ReadLength(input)) return error;
      if (!in_body_) return std::nullopt;
    }
    const absl::string_view piece = input.substr(0, remaining_);
    input.remove_prefix(piece.size());
    remaining_ -= piece.size();
    if (!skipping_) body_.append(piece.data(), piece.size());
    if (remaining_ > 0) return std::nullopt;
    in_body_ = false;
    if (std::exchange(skipping_, false)) return std::nullopt;
    const std::string body = std::exchange(body_, {});
    return DeliveryOf(ReadFrame(body), body.size());
  }

  std::optional<Delivery> Finish() override {
    if (skipping_ || (!in_body_ && shift_ == 0)) return std::nullopt;
    return FramingError(
        absl::InvalidArgumentError("the input ends inside a frame"),
        ErrorCode::kParseError);
  }

  std::string Result(const MessageId& id,
                     const Message& result) const override {
    v1::Frame frame = ReplyTo(id);
    result.SerializeToString(frame.mutable_result());
    return Delimit(frame);
  }

  std::string Error(const MessageId& id,
                    const v1::CallError& error) const override {
    v1::Frame frame = ReplyTo(id);
    *frame.mutable_error() = error;
    return Delimit(frame);
  }

  std::string Request(const std::optional<std::string>& id,
                      absl::string_view method,
                      const Message& params) const override {
    v1::Frame frame;
    if (id) frame.set_id(*id);
    frame.set_method(std::string(method));
    params.SerializeToString(frame.mutable_params());
    return Delimit(frame);
  }

  std::string Batch(const std::vector<std::string>& replies) const override {
    return absl::StrJoin(replies, "");
  }

 private:
  static v1::Frame ReplyTo(const MessageId& id) {
    v1::Frame frame;
    if (id.form != MessageId::kNull) frame.set_id(id.text);
    return frame;
  }

  static std::string Delimit(const v1::Frame& frame) {
    std::string bytes;
    {
      google::protobuf::io::StringOutputStream sink(&bytes);
      google::protobuf::io::CodedOutputStream(&sink).WriteVarint64(
          frame.ByteSizeLong());
    }
    frame.AppendToString(&bytes);
    return bytes;
  }

  // Reads as much of the varint as there is. Returns only an error.
  std::optional<Delivery> ReadLength(absl::string_view& input) {
    constexpr int kLongestLength = 5 * 7;
    while (!in_body_ && !input.empty()) {
      const auto byte = static_cast<uint8_t>(input.front());
      input.remove_prefix(1);
      remaining_ |= static_cast<uint64_t>(byte & 0x7f) << shift_;
      shift_ += 7;
      in_body_ = (byte & 0x80) == 0;
      if (!in_body_ && shift_ == kLongestLength) {
        remaining_ = shift_ = 0;
        return FramingError(absl::InvalidArgumentError(
                                "a frame's length has more than five bytes"),
                            ErrorCode::kParseError);
      }
    }
    if (!in_body_) return std::nullopt;
    shift_ = 0;
    skipping_ = remaining_ > kMaxRequestBytes;
    if (!skipping_) return std::nullopt;
    return FramingError(RequestTooLarge(), ErrorCode::kInvalidRequest);
  }

  bool in_body_ = false;
  bool skipping_ = false;
  // While the length is being read, its bits so far.
  uint64_t remaining_ = 0;
  int shift_ = 0;
  std::string body_;
};

}  // namespace

Incoming ReadFrame(const std::string& bytes) {
  v1::Frame frame;
  if (const absl::Status status = ParseStrictly(bytes, frame); !status.ok()) {
    const bool has_id = frame.has_id() && IsValidUtf8(frame.id());
    return {
        MessageId{has_id ? MessageId::kString : MessageId::kNull, frame.id()},
        ToCallError(status, ErrorCode::kParseError)};
  }
  std::optional<MessageId> id;
  if (frame.has_id()) id = MessageId{MessageId::kString, frame.id()};
  const bool answers = frame.has_result() || frame.has_error();
  if (answers != frame.method().empty()) {
    return {id.value_or(MessageId()),
            ToCallError(
                absl::InvalidArgumentError(
                    "a frame must have either a method, or a result or error"),
                ErrorCode::kInvalidRequest)};
  }
  if (answers) {
    const auto read = [&](auto answer) -> Incoming {
      if (frame.has_error() || !ParseStrictly(frame.result(), answer).ok())
        answer.Clear();
      return {id, answer};
    };
    return AnswersCredential(id) ? read(v1::CredentialAnswer())
                                 : read(v1::ApprovalAnswer());
  }
  const absl::StatusOr<const Method*> method = FindMethod(frame.method());
  if (!method.ok())
    return {id, ToCallError(method.status(), ErrorCode::kMethodNotFound)};
  Call call{.method = *method,
            .request = (*method)->new_request(),
            .options = frame.call()};
  if (id) call.id = id->text;
  const absl::Status status = ParseStrictly(frame.params(), *call.request);
  if (!status.ok()) return {id, ToCallError(status, ErrorCode::kInvalidParams)};
  return {id, std::move(call)};
}

std::unique_ptr<Codec> MakeFrameCodec() {
  return std::make_unique<FrameCodec>();
}

}  // namespace bailiff::serve
