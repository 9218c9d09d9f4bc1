// Whatever a client and a server send, in whatever pieces, the server gets at
// most one request, and that names the host that was judged.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "absl/strings/match.h"
#include "sandbox/net/proxy/http_exchange.h"
#include "sandbox/net/proxy/proxy_handshake.h"

namespace bailiff::net {
namespace {

void Require(bool holds) {
  if (!holds) std::abort();
}

absl::string_view TakePiece(absl::string_view& input, size_t size) {
  const absl::string_view piece = input.substr(0, size);
  input.remove_prefix(piece.size());
  return piece;
}

void CheckForwarded(const std::string& sent) {
  HttpParser server(HttpParser::kRequest);
  const absl::StatusOr<bool> complete = server.ReadHead(sent);
  // The proxy's own fields can take a head over the limit.
  if (absl::IsResourceExhausted(complete.status())) return;
  Require(complete.value_or(false));
  int hosts = 0;
  for (const HttpField& field : server.head().fields) {
    Require(field.value.find_first_of({"\r\n\0", 3}) == std::string::npos);
    if (!absl::EqualsIgnoreCase(field.name, "host")) continue;
    Require(field.value == "judged.test");
    ++hosts;
  }
  Require(hosts == 1);

  const std::string body = server.TakeRest();
  if (!server.head().chunked) {
    return Require(body.size() <= server.head().content_length.value_or(0));
  }
  // The body's last byte is the last one sent.
  if (body.empty()) return;
  Require(server.ReadBody(body.substr(0, body.size() - 1)).ok());
  Require(!server.done());
}

void FuzzExchange(HttpParser& request, absl::string_view input, size_t size) {
  HttpExchange exchange(request, {.host = "judged.test"}, 80);
  absl::StatusOr<std::string> sent = exchange.Begin();
  if (!sent.ok()) return;
  for (absl::string_view rest = input;
       !rest.empty() && exchange.FromClient(TakePiece(rest, size), *sent);) {
  }
  CheckForwarded(*sent);
  std::string shown;
  while (!input.empty() && exchange.FromServer(TakePiece(input, size), shown)) {
  }
}

void FuzzHandshake(absl::string_view input, size_t size) {
  ProxyHandshake handshake;
  std::string reply;
  while (!input.empty()) {
    const auto target = handshake.Read(TakePiece(input, size), reply);
    if (!target.ok())
      return Require(!handshake.Answer(target.status()).empty());
    if (!target->has_value()) continue;
    Require((*target)->port != 0);
    if (!(*target)->tunnel) FuzzExchange(handshake.request(), input, size);
    return;
  }
}

}  // namespace
}  // namespace bailiff::net

// The first byte is the size of the pieces.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  bailiff::net::FuzzHandshake(
      {reinterpret_cast<const char*>(data) + 1, size - 1}, data[0] + 1);
  return 0;
}
