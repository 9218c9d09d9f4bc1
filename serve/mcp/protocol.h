#ifndef BAILIFF_SERVE_MCP_PROTOCOL_H_
#define BAILIFF_SERVE_MCP_PROTOCOL_H_

// MCP's envelope in its two eras. Up to 2025-11-25 a client opens with
// `initialize`, and the server may send requests. From 2026-07-28 each request
// names its version and capabilities, and the server only answers.

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"
#include "base/json/object.h"
#include "base/json/value.h"
#include "serve/stdio/json_rpc.h"
#include "serve/stdio/session.h"

namespace bailiff::serve::mcp {

// Who sent a request, as far as the answer depends on it.
struct Peer {
  bool stateless = false;
  bool elicits = false;
};

struct ProtocolError {
  int code = 0;
  std::string message;
  // As JSON, if there is any.
  std::string data;
};

ProtocolError InvalidParams(absl::string_view message);

// A request without a version of its own leaves `peer` as it is.
std::optional<ProtocolError> ReadPeer(const json::Value& params, Peer& peer);

// Null if the request asks for no progress.
MessageId ProgressToken(const json::Value& params);

// These give the results of `initialize` and `server/discover`.
json::Object Initialize(const json::Value& params,
                        absl::string_view instructions, Peer& peer);
json::Object Discover(absl::string_view instructions);

// Adds what the stateless era asks of a result that could be cached.
json::Object& Uncached(json::Object& result);

// The line of a request or, without an id, of a notification.
std::string ServerMessage(absl::string_view id, absl::string_view method,
                          const json::Object& params);

// The answer that one request is owed. Dropping it sends none.
class Reply {
 public:
  Reply(std::shared_ptr<Replies> replies, size_t index, MessageId id)
      : replies_(std::move(replies)), index_(index), id_(std::move(id)) {}

  const MessageId& id() const { return id_; }

  // At most one of these is called, once.
  void Send(const Peer& peer, json::Object result,
            absl::string_view type = "complete");
  void Fail(const ProtocolError& error);

 private:
  void Finish(absl::string_view member, const json::Object& value);

  std::shared_ptr<Replies> replies_;
  size_t index_;
  MessageId id_;
};

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_PROTOCOL_H_
