// Whatever a command sends, the server reads the one request that was judged.
// Whatever a server sends, in whatever pieces, the command gets a well-formed
// response without the secret.

#include <cstdint>
#include <cstdlib>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "sandbox/net/inspect/request_head.h"
#include "sandbox/net/inspect/response_filter.h"

namespace bailiff::net {
namespace {

constexpr char kSecret[] = "Sec/ret7";

void Insist(bool holds) {
  if (!holds) std::abort();
}

void CheckRequest(const HttpHead& head, const Request& request,
                  const Passage& passage) {
  HttpParser server(HttpParser::kRequest);
  const auto complete =
      server.ReadHead(HeadForServer(head, request, passage, nullptr));
  // The proxy's own fields can take a head over the limit.
  if (absl::IsResourceExhausted(complete.status())) return;
  const HttpHead& read = server.head();
  Insist(complete.value_or(false) && server.TakeRest().empty());
  Insist(read.method == request.method && read.target == request.target);
  Insist(read.Items("host") == std::vector<std::string>{"judged.test"});
  Insist(server.done() != request.has_body && read.Items("upgrade").empty());
}

void CheckResponse(const HttpHead& request, std::string shown, bool whole) {
  Insist(!absl::StrContains(shown, kSecret));
  while (whole) {
    HttpParser client(request.method == "HEAD" ? HttpParser::kResponseToHead
                                               : HttpParser::kResponse);
    const absl::StatusOr<bool> complete = client.ReadHead(shown);
    if (absl::IsResourceExhausted(complete.status())) return;
    Insist(complete.value_or(false));
    const absl::StatusOr<std::string> body = client.ReadBody("");
    Insist(body.ok() && !absl::StrContains(*body, kSecret));
    Insist(client.done() || client.ends_at_close());
    shown = client.TakeRest();
    if (client.head().status >= 200) return Insist(shown.empty());
  }
}

void FuzzInspection(const std::string& input, size_t size) {
  static const auto forms =
      std::make_shared<const SecretForms>(std::vector<std::string>{kSecret});
  HttpParser parser(HttpParser::kRequest);
  if (!parser.ReadHead(input).value_or(false)) return;
  const absl::StatusOr<Request> request = RequestOf(parser.head());
  if (!request.ok()) return;
  Passage passage{.authority = "judged.test", .fields = request->fields};
  ResponseFilter filter(parser.head(), passage, forms, false);
  CheckRequest(parser.head(), *request, passage);

  const std::string response = parser.TakeRest();
  std::string shown;
  absl::Status status;
  for (size_t at = 0;
       status.ok() && !filter.done() && shown.size() < 1 << 20;) {
    if (filter.has_more()) {
      status = filter.Pass("", shown);
    } else if (at < response.size()) {
      status = filter.Pass(response.substr(at, size), shown);
      at += size;
    } else {
      status = filter.End(shown);
    }
  }
  CheckResponse(parser.head(), shown, status.ok() && filter.done());
}

}  // namespace
}  // namespace bailiff::net

// The size of the pieces, a request's head, and a response. "$" is the secret.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  if (size == 0) return 0;
  bailiff::net::FuzzInspection(
      absl::StrReplaceAll({reinterpret_cast<const char*>(data) + 1, size - 1},
                          {{"$", bailiff::net::kSecret}}),
      data[0] + 1);
  return 0;
}
