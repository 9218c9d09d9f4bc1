#ifndef BAILIFF_SANDBOX_NET_PROXY_HTTP_HEAD_H_
#define BAILIFF_SANDBOX_NET_PROXY_HTTP_HEAD_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace bailiff::net {

struct HttpField {
  std::string name;
  std::string value;
};

// No part of it can hold CR, LF or NUL.
struct HttpHead {
  // Of every field with this name, split at commas and in lower case.
  std::vector<std::string> Items(absl::string_view name) const;
  // Of the first field with this name, or empty.
  absl::string_view Value(absl::string_view name) const;
  // Whether its sender means to keep the connection.
  bool KeepsAlive() const;
  // The fields less those that frame the body or describe one connection.
  std::vector<HttpField> EndToEndFields() const;

  // Of a request.
  std::string method;
  std::string target;
  // Of a response.
  int status = 0;
  std::string reason;

  // "HTTP/1.0" or "HTTP/1.1".
  std::string version;
  std::vector<HttpField> fields;
  bool chunked = false;
  std::optional<uint64_t> content_length;
};

void RemoveField(absl::string_view name, std::vector<HttpField>& fields);

// These append a part of a message to `out`.
void AppendFields(const std::vector<HttpField>& fields, std::string& out);
// The field that says where the body ends, if it has chunks or a length.
void AppendFraming(const HttpHead& head, std::string& out);
// `last` adds the end of the chunks, with any `trailers`.
void AppendBody(absl::string_view piece, bool chunked, bool last,
                std::string& out, const std::vector<HttpField>& trailers = {});

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_PROXY_HTTP_HEAD_H_
