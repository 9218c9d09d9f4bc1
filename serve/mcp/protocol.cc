#include "serve/mcp/protocol.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/version.h"
#include "serve/errors.h"

namespace bailiff::serve::mcp {
namespace {

using json::Object;
using json::Value;

constexpr absl::string_view kStatelessVersion = "2026-07-28";
// Newest first.
constexpr absl::string_view kHandshakeVersions[] = {"2025-11-25", "2025-06-18",
                                                    "2025-03-26", "2024-11-05"};

constexpr char kVersionKey[] = "io.modelcontextprotocol/protocolVersion";
constexpr char kCapabilitiesKey[] =
    "io.modelcontextprotocol/clientCapabilities";
constexpr char kServerKey[] = "io.modelcontextprotocol/serverInfo";
constexpr int kUnsupportedVersion = -32022;

const Value* FindMeta(const Value& params, absl::string_view key) {
  const Value* meta = params.Find("_meta");
  return meta == nullptr ? nullptr : meta->Find(key);
}

// A client that names no mode has forms.
bool HasForms(const Value* capabilities) {
  const Value* modes =
      capabilities == nullptr ? nullptr : capabilities->Find("elicitation");
  return modes != nullptr && modes->type == Value::kObject &&
         (modes->Find("form") != nullptr || modes->Find("url") == nullptr);
}

std::string SupportedVersions() {
  std::vector<std::string> versions = {json::Quote(kStatelessVersion)};
  for (const absl::string_view version : kHandshakeVersions) {
    versions.push_back(json::Quote(version));
  }
  return json::Array(versions);
}

Object ServerInfo() {
  return Object().Text("name", "bailiff").Text("version", kVersion);
}

Object Introduction(absl::string_view instructions) {
  return Object()
      .Nest("capabilities", Object().Nest("tools", Object()))
      .Text("instructions", instructions);
}

}  // namespace

ProtocolError InvalidParams(absl::string_view message) {
  return {static_cast<int>(ErrorCode::kInvalidParams), std::string(message)};
}

std::optional<ProtocolError> ReadPeer(const Value& params, Peer& peer) {
  constexpr size_t kLongestShown = 80;
  const Value* version = FindMeta(params, kVersionKey);
  if (version == nullptr ||
      std::ranges::count(kHandshakeVersions, version->text) > 0) {
    return std::nullopt;
  }
  if (version->text != kStatelessVersion) {
    return ProtocolError{
        kUnsupportedVersion, "this version of the protocol is not supported",
        Object()
            .Raw("supported", SupportedVersions())
            .Text("requested", version->text.substr(0, kLongestShown))
            .Print()};
  }
  const Value* capabilities = FindMeta(params, kCapabilitiesKey);
  if (capabilities == nullptr || capabilities->type != Value::kObject) {
    return InvalidParams(absl::StrCat("_meta must have ", kCapabilitiesKey));
  }
  peer = {.stateless = true, .elicits = HasForms(capabilities)};
  return std::nullopt;
}

MessageId ProgressToken(const Value& params) {
  const Value* token = FindMeta(params, "progressToken");
  return token == nullptr ? MessageId() : MessageId::Of(*token);
}

Object Initialize(const Value& params, absl::string_view instructions,
                  Peer& peer) {
  peer = {.elicits = HasForms(params.Find("capabilities"))};
  const Value* wanted = params.Find("protocolVersion");
  const bool known = wanted != nullptr &&
                     std::ranges::count(kHandshakeVersions, wanted->text) > 0;
  return Introduction(instructions)
      .Text("protocolVersion", known ? wanted->text : kHandshakeVersions[0])
      .Nest("serverInfo", ServerInfo());
}

Object Discover(absl::string_view instructions) {
  return Uncached(
      Introduction(instructions).Raw("supportedVersions", SupportedVersions()));
}

// The next start may have another policy.
Object& Uncached(Object& result) {
  return result.Raw("ttlMs", "0").Text("cacheScope", "private");
}

std::string ServerMessage(absl::string_view id, absl::string_view method,
                          const Object& params) {
  Object message = Object().Text("jsonrpc", "2.0");
  if (!id.empty()) message.Text("id", id);
  return message.Text("method", method).Nest("params", params).Print() + "\n";
}

void Reply::Send(const Peer& peer, Object result, absl::string_view type) {
  if (peer.stateless) {
    result.Text("resultType", type)
        .Nest("_meta", Object().Nest(kServerKey, ServerInfo()));
  }
  Finish("result", result);
}

void Reply::Fail(const ProtocolError& error) {
  Object body = Object()
                    .Raw("code", absl::StrCat(error.code))
                    .Text("message", error.message);
  if (!error.data.empty()) body.Raw("data", error.data);
  Finish("error", body);
}

void Reply::Finish(absl::string_view member, const Object& value) {
  Object message = Object().Text("jsonrpc", "2.0");
  // MCP has no null id.
  if (id_.form != MessageId::kNull) message.Raw("id", id_.ToJson());
  std::exchange(replies_, nullptr)
      ->Set(index_, message.Nest(member, value).Print() + "\n");
}

}  // namespace bailiff::serve::mcp
