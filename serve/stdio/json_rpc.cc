#include "serve/stdio/json_rpc.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/json/object.h"
#include "serve/errors.h"
#include "serve/options.h"

namespace bailiff::serve {
namespace {

using json::Value;

constexpr absl::string_view kMembers[] = {"jsonrpc", "id",     "method",
                                          "params",  "result", "error"};

std::optional<MessageId> IdIn(const Value& message) {
  const Value* id = message.Find("id");
  if (id == nullptr) return std::nullopt;
  return MessageId::Of(*id);
}

JsonRpcMessage InvalidRequest(const Value& message, const absl::Status& why) {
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

JsonRpcMessage OpenEnvelope(Value& message) {
  if (const absl::Status status = CheckEnvelope(message); !status.ok()) {
    return InvalidRequest(message, status);
  }
  JsonRpcMessage opened{.id = IdIn(message)};
  const Value* name = message.Find("method");
  const bool failed = message.Find("error") != nullptr;
  const bool answers = failed || message.Find("result") != nullptr;
  if (answers && name == nullptr) {
    if (!failed) opened.body = *message.Take("result");
    return opened;
  }
  if (answers || name == nullptr || name->type != Value::kString) {
    return InvalidRequest(message, absl::InvalidArgumentError(
                                       "a request must have a string as its "
                                       "method, and no result or error"));
  }
  opened.method = name->text;
  opened.body = message.Take("params").value_or(Value());
  return opened;
}

std::optional<JsonRpcLine> ReadLine(absl::string_view line) {
  line = absl::StripPrefix(line, "\xef\xbb\xbf");
  if (absl::StripAsciiWhitespace(line).empty()) return std::nullopt;
  JsonRpcLine read{.bytes = line.size()};
  Value document;
  const absl::Status status = json::Parse(line, document);
  if (absl::IsResourceExhausted(status)) {
    read.messages.push_back(InvalidRequest(document, status));
  } else if (!status.ok()) {
    read.messages.push_back(
        {MessageId(), ToCallError(status, ErrorCode::kParseError)});
  } else if (document.type != Value::kArray) {
    read.messages.push_back(OpenEnvelope(document));
  } else if (document.children.empty() ||
             document.children.size() > kMaxBatch) {
    read.messages.push_back(InvalidRequest(
        document,
        absl::InvalidArgumentError(absl::StrCat("a batch must have from 1 to ",
                                                kMaxBatch, " messages"))));
  } else {
    read.batch = true;
    for (Value& message : document.children)
      read.messages.push_back(OpenEnvelope(message));
  }
  return read;
}

// Its start usually has the id, and a client waits for a reply with that.
JsonRpcLine RefuseLongLine(absl::string_view start) {
  constexpr size_t kSearched = 4096;
  Value document;
  json::Parse(start.substr(0, kSearched), document).IgnoreError();
  // The last member may have been cut short.
  if (!document.children.empty()) document.children.pop_back();
  JsonRpcLine read;
  read.messages.push_back(InvalidRequest(document, RequestTooLarge()));
  return read;
}

}  // namespace

MessageId MessageId::Of(const Value& value) {
  if (value.type == Value::kNumber) return {kNumber, value.text};
  if (value.type == Value::kString) return {kString, value.text};
  return {};
}

std::string MessageId::ToJson() const {
  if (form == kString) return json::Quote(text);
  return form == kNumber ? text : "null";
}

std::optional<JsonRpcLine> JsonRpcReader::Read(absl::string_view& input) {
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

std::optional<JsonRpcLine> JsonRpcReader::Finish() {
  return ReadLine(std::exchange(line_, {}));
}

std::string JoinJsonRpcBatch(const std::vector<std::string>& replies) {
  std::string line;
  for (const std::string& reply : replies) {
    absl::StrAppend(&line, line.empty() ? "[" : ",",
                    absl::StripSuffix(reply, "\n"));
  }
  line += "]\n";
  return line;
}

}  // namespace bailiff::serve
