#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "serve/errors.h"
#include "serve/json/print.h"
#include "serve/json/read.h"
#include "serve/json/value.h"
#include "serve/stdio/codec.h"

namespace bailiff::serve {
namespace {

using google::protobuf::Message;
using json::Value;

constexpr absl::string_view kMembers[] = {"jsonrpc", "id",     "method",
                                          "params",  "result", "error"};

std::optional<MessageId> IdIn(const Value& message) {
  const Value* id = message.Find("id");
  if (id == nullptr) return std::nullopt;
  if (id->type == Value::kNumber)
    return MessageId{MessageId::kNumber, id->text};
  if (id->type == Value::kString)
    return MessageId{MessageId::kString, id->text};
  return MessageId();
}

Incoming InvalidRequest(const Value& message, const absl::Status& why) {
  return {IdIn(message).value_or(MessageId()),
          ToCallError(why, ErrorCode::kInvalidRequest)};
}

absl::Status CheckEnvelope(const Value& message) {
  constexpr size_t kLongestShown = 80;
  if (message.type != Value::kObject) {
    return absl::InvalidArgumentError("a message must be an object");
  }
  for (const Value& member : message.children) {
    const bool known = std::ranges::count(kMembers, member.name) > 0;
    if (known && message.Find(member.name) == &member) continue;
    return absl::InvalidArgumentError(
        absl::StrCat("the member '", member.name.substr(0, kLongestShown),
                     known ? "' is given twice" : "' is not part of JSON-RPC"));
  }
  const Value* version = message.Find("jsonrpc");
  if (version == nullptr || version->type != Value::kString ||
      version->text != "2.0") {
    return absl::InvalidArgumentError(R"(a message must have "jsonrpc":"2.0")");
  }
  const Value* id = message.Find("id");
  if (id != nullptr && id->type != Value::kNull &&
      IdIn(message)->form == MessageId::kNull) {
    return absl::InvalidArgumentError(
        "an id must be a string, a number or null");
  }
  return absl::OkStatus();
}

std::optional<Value> TakeMember(Value& object, absl::string_view name) {
  const Value* member = object.Find(name);
  if (member == nullptr) return std::nullopt;
  const auto place =
      object.children.begin() + (member - object.children.data());
  Value taken = std::move(*place);
  object.children.erase(place);
  return taken;
}

absl::Status ReadParams(Value params, Call& call) {
  // Some libraries send an empty array for no params.
  if (params.type == Value::kNull ||
      (params.type == Value::kArray && params.children.empty())) {
    return absl::OkStatus();
  }
  if (const std::optional<Value> options = TakeMember(params, "_call")) {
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

v1::ApprovalAnswer ReadAnswer(const Value& message) {
  const Value* result = message.Find("result");
  v1::ApprovalAnswer answer;
  if (result == nullptr || message.Find("error") != nullptr ||
      !json::ReadMessage(*result, "result", answer).ok()) {
    answer.Clear();
  }
  return answer;
}

Incoming ReadIncoming(Value& message) {
  if (const absl::Status status = CheckEnvelope(message); !status.ok()) {
    return InvalidRequest(message, status);
  }
  const std::optional<MessageId> id = IdIn(message);
  const Value* name = message.Find("method");
  const bool answers =
      message.Find("result") != nullptr || message.Find("error") != nullptr;
  if (answers && name == nullptr) return {id, ReadAnswer(message)};
  if (answers || name == nullptr || name->type != Value::kString) {
    return InvalidRequest(message, absl::InvalidArgumentError(
                                       "a request must have a string as its "
                                       "method, and no result or error"));
  }
  const absl::StatusOr<const Method*> method = FindMethod(name->text);
  if (!method.ok())
    return {id, ToCallError(method.status(), ErrorCode::kMethodNotFound)};
  Call call{.method = *method, .request = (*method)->new_request()};
  if (id && id->form != MessageId::kNull) call.id = id->text;
  const absl::Status status =
      ReadParams(TakeMember(message, "params").value_or(Value()), call);
  if (!status.ok()) return {id, ToCallError(status, ErrorCode::kInvalidParams)};
  return {id, std::move(call)};
}

std::optional<Delivery> ReadLine(absl::string_view line) {
  line = absl::StripPrefix(line, "\xef\xbb\xbf");
  if (absl::StripAsciiWhitespace(line).empty()) return std::nullopt;
  Delivery delivery{.bytes = line.size()};
  Value document;
  const absl::Status status = json::Parse(line, document);
  if (absl::IsResourceExhausted(status)) {
    delivery.messages.push_back(InvalidRequest(document, status));
  } else if (!status.ok()) {
    delivery.messages.push_back(
        {MessageId(), ToCallError(status, ErrorCode::kParseError)});
  } else if (document.type != Value::kArray) {
    delivery.messages.push_back(ReadIncoming(document));
  } else if (document.children.empty() ||
             document.children.size() > kMaxBatch) {
    delivery.messages.push_back(InvalidRequest(
        document,
        absl::InvalidArgumentError(absl::StrCat("a batch must have from 1 to ",
                                                kMaxBatch, " messages"))));
  } else {
    delivery.batch = true;
    for (Value& message : document.children)
      delivery.messages.push_back(ReadIncoming(message));
  }
  return delivery;
}

// Its start usually has the id, and a client waits for a reply with that.
Delivery RefuseLongLine(absl::string_view start) {
  constexpr size_t kSearched = 4096;
  Value document;
  json::Parse(start.substr(0, kSearched), document).IgnoreError();
  // The last member may have been cut short.
  if (!document.children.empty()) document.children.pop_back();
  Delivery delivery;
  delivery.messages.push_back(InvalidRequest(
      document, absl::ResourceExhaustedError(absl::StrCat(
                    "the request is over ", kMaxRequestBytes >> 20, " MiB"))));
  return delivery;
}

class JsonRpcCodec : public Codec {
 public:
  std::optional<Delivery> Decode(absl::string_view& input) override {
    const absl::string_view piece = input.substr(0, input.find('\n'));
    input.remove_prefix(piece.size());
    const bool ends_line = absl::ConsumePrefix(&input, "\n");
    if (skipping_) {
      skipping_ = !ends_line;
      return std::nullopt;
    }
    if (line_.size() + piece.size() > kMaxRequestBytes) {
      skipping_ = !ends_line;
      const std::string start = std::exchange(line_, {});
      return RefuseLongLine(
          start.size() > piece.size() ? start : absl::StrCat(start, piece));
    }
    line_.append(piece.data(), piece.size());
    return ends_line ? Finish() : std::nullopt;
  }

  std::optional<Delivery> Finish() override {
    return ReadLine(std::exchange(line_, {}));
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
    std::string line;
    for (const std::string& reply : replies) {
      absl::StrAppend(&line, line.empty() ? "[" : ",",
                      absl::StripSuffix(reply, "\n"));
    }
    line += "]\n";
    return line;
  }

 private:
  static std::string Line(const MessageId* id, absl::string_view lead,
                          const Message& body) {
    std::string line = R"({"jsonrpc":"2.0",)";
    if (id != nullptr) {
      line += R"("id":)";
      if (id->form == MessageId::kString) {
        json::AppendString(id->text, line);
      } else {
        line += id->form == MessageId::kNumber ? id->text : "null";
      }
      line += ',';
    }
    absl::StrAppend(&line, lead);
    json::AppendMessage(body, line);
    line += "}\n";
    return line;
  }

  std::string line_;
  // The rest of a line that was too long.
  bool skipping_ = false;
};

}  // namespace

std::unique_ptr<Codec> MakeJsonRpcCodec() {
  return std::make_unique<JsonRpcCodec>();
}

}  // namespace bailiff::serve
