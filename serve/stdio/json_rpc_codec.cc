#include <utility>

#include "absl/strings/str_cat.h"
#include "base/json/print.h"
#include "base/json/read.h"
#include "base/json/value.h"
#include "base/status_macros.h"
#include "serve/errors.h"
#include "serve/stdio/codec.h"

namespace bailiff::serve {
namespace {

using google::protobuf::Message;
using json::Value;

absl::Status ReadParams(Value params, Call& call) {
  // Some libraries send an empty array for no params.
  if (params.type == Value::kNull ||
      (params.type == Value::kArray && params.children.empty())) {
    return absl::OkStatus();
  }
  if (const std::optional<Value> options = params.Take("_call")) {
    RETURN_IF_ERROR(json::ReadMessage(*options, "params._call", call.options));
  }
  // Cancel's only param is an id, which may be a number.
  for (Value& member : params.children) {
    if (call.method->name == "Cancel" && member.type == Value::kNumber) {
      member.type = Value::kString;
    }
  }
  return json::ReadMessage(params, "params", *call.request);
}

std::optional<Delivery> ToDelivery(std::optional<JsonRpcLine> line) {
  if (!line) return std::nullopt;
  Delivery delivery{.batch = line->batch, .bytes = line->bytes};
  for (JsonRpcMessage& message : line->messages) {
    delivery.messages.push_back(ReadJsonMessage(std::move(message)));
  }
  return delivery;
}

class JsonRpcCodec : public Codec {
 public:
  std::optional<Delivery> Decode(absl::string_view& input) override {
    return ToDelivery(reader_.Read(input));
  }

  std::optional<Delivery> Finish() override {
    return ToDelivery(reader_.Finish());
  }

  std::string Result(const MessageId& id,
                     const Message& result) const override {
    return Line(&id, R"("result":)", result);
  }

  std::string Error(const MessageId& id,
                    const v1::CallError& error) const override {
    return Line(&id, R"("error":)", error);
  }

  std::string Request(const std::optional<std::string>& id,
                      absl::string_view method,
                      const Message& params) const override {
    const MessageId as_string{MessageId::kString, id.value_or("")};
    return Line(id ? &as_string : nullptr,
                absl::StrCat(R"("method":")", method, R"(","params":)"),
                params);
  }

  std::string Batch(const std::vector<std::string>& replies) const override {
    return JoinJsonRpcBatch(replies);
  }

 private:
  static std::string Line(const MessageId* id, absl::string_view lead,
                          const Message& body) {
    std::string line = R"({"jsonrpc":"2.0",)";
    if (id != nullptr) absl::StrAppend(&line, R"("id":)", id->ToJson(), ",");
    absl::StrAppend(&line, lead);
    json::AppendMessage(body, line);
    line += "}\n";
    return line;
  }

  JsonRpcReader reader_;
};

}  // namespace

Incoming ReadJsonMessage(JsonRpcMessage message) {
  const std::optional<MessageId>& id = message.id;
  if (message.fault) return {id, *std::move(message.fault)};
  if (!message.method) {
    const auto read = [&](auto answer) -> Incoming {
      if (!json::ReadMessage(message.body, "result", answer).ok())
        answer.Clear();
      return {id, answer};
    };
    return AnswersCredential(id) ? read(v1::CredentialAnswer())
                                 : read(v1::ApprovalAnswer());
  }
  const absl::StatusOr<const Method*> method = FindMethod(*message.method);
  if (!method.ok())
    return {id, ToCallError(method.status(), ErrorCode::kMethodNotFound)};
  Call call{.method = *method, .request = (*method)->new_request()};
  if (id && id->form != MessageId::kNull) call.id = id->text;
  const absl::Status status = ReadParams(std::move(message.body), call);
  if (!status.ok()) return {id, ToCallError(status, ErrorCode::kInvalidParams)};
  return {id, std::move(call)};
}

std::unique_ptr<Codec> MakeJsonRpcCodec() {
  return std::make_unique<JsonRpcCodec>();
}

}  // namespace bailiff::serve
