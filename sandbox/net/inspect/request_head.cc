#include "sandbox/net/inspect/request_head.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "sandbox/net/proxy/http_exchange.h"

namespace bailiff::net {

absl::StatusOr<Request> RequestOf(const HttpHead& head) {
  RETURN_IF_ERROR(CheckFraming(head));
  // Servers differ on where it would end.
  if (head.chunked && head.version != "HTTP/1.1") {
    return absl::InvalidArgumentError("HTTP/1.0 has no chunked body");
  }
  Request request{
      .method = head.method,
      .target = head.target,
      .fields = head.EndToEndFields(),
      .has_body = head.chunked || head.content_length.value_or(0) > 0,
      .wants_websocket =
          std::ranges::count(head.Items("upgrade"), "websocket") > 0};
  if (absl::StartsWithIgnoreCase(head.target, "http://") ||
      absl::StartsWithIgnoreCase(head.target, "https://")) {
    const UrlParts url = SplitUrl(head.target);
    request.authorities.emplace_back(url.authority);
    request.target = url.path;
  }
  const bool has_path = request.target.starts_with('/') ||
                        (request.target == "*" && head.method == "OPTIONS");
  if (!has_path || absl::StrContains(request.target, '#') ||
      absl::EqualsIgnoreCase(head.method, "CONNECT")) {
    return absl::InvalidArgumentError(
        "the proxy reads this host's requests, and this one is not for a path");
  }
  for (const HttpField& field : head.fields) {
    if (absl::EqualsIgnoreCase(field.name, "host")) {
      request.authorities.push_back(field.value);
    }
  }
  RemoveField("host", request.fields);
  RemoveField("trailer", request.fields);
  return request;
}

std::string HeadForServer(const HttpHead& head, const Request& request,
                          const Passage& passage, const Route* upstream) {
  std::string out = absl::StrCat(request.method, " ",
                                 upstream ? "http://" + passage.authority : "",
                                 request.target, " ", head.version,
                                 "\r\nHost: ", passage.authority, "\r\n");
  AppendFields(passage.fields, out);
  AppendFraming(head, out);
  const bool kept = head.KeepsAlive() && !passage.closes;
  absl::StrAppend(&out, upstream ? AuthorizationField(*upstream) : "",
                  "Connection: ", kept ? "keep-alive" : "close", "\r\n\r\n");
  return out;
}

}  // namespace bailiff::net
