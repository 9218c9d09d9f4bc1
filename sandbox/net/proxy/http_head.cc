#include "sandbox/net/proxy/http_head.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace bailiff::net {
namespace {

// These stop at a proxy.
constexpr absl::string_view kHopFields[] = {"connection",
                                            "content-length",
                                            "keep-alive",
                                            "proxy-authenticate",
                                            "proxy-authorization",
                                            "proxy-connection",
                                            "te",
                                            "transfer-encoding",
                                            "upgrade"};

}  // namespace

std::vector<std::string> HttpHead::Items(absl::string_view name) const {
  std::vector<std::string> items;
  for (const HttpField& field : fields) {
    if (!absl::EqualsIgnoreCase(field.name, name)) continue;
    for (const absl::string_view item : absl::StrSplit(field.value, ',')) {
      items.push_back(absl::AsciiStrToLower(absl::StripAsciiWhitespace(item)));
    }
  }
  return items;
}

absl::string_view HttpHead::Value(absl::string_view name) const {
  for (const HttpField& field : fields) {
    if (absl::EqualsIgnoreCase(field.name, name)) return field.value;
  }
  return "";
}

bool HttpHead::KeepsAlive() const {
  const std::vector<std::string> options = Items("connection");
  return std::ranges::count(options, "close") == 0 &&
         (version == "HTTP/1.1" ||
          std::ranges::count(options, "keep-alive") > 0);
}

std::vector<HttpField> HttpHead::EndToEndFields() const {
  const std::vector<std::string> named = Items("connection");
  std::vector<HttpField> kept;
  for (const HttpField& field : fields) {
    const std::string name = absl::AsciiStrToLower(field.name);
    if (std::ranges::count(kHopFields, name) == 0 &&
        std::ranges::count(named, name) == 0) {
      kept.push_back(field);
    }
  }
  return kept;
}

void RemoveField(absl::string_view name, std::vector<HttpField>& fields) {
  std::erase_if(fields, [&](const HttpField& field) {
    return absl::EqualsIgnoreCase(field.name, name);
  });
}

void AppendFields(const std::vector<HttpField>& fields, std::string& out) {
  for (const HttpField& field : fields) {
    absl::StrAppend(&out, field.name, ": ", field.value, "\r\n");
  }
}

void AppendFraming(const HttpHead& head, std::string& out) {
  if (head.chunked) {
    out += "Transfer-Encoding: chunked\r\n";
  } else if (head.content_length) {
    absl::StrAppend(&out, "Content-Length: ", *head.content_length, "\r\n");
  }
}

void AppendBody(absl::string_view piece, bool chunked, bool last,
                std::string& out, const std::vector<HttpField>& trailers) {
  if (!chunked) return absl::StrAppend(&out, piece);
  if (!piece.empty()) {
    absl::StrAppend(&out, absl::Hex(piece.size()), "\r\n", piece, "\r\n");
  }
  if (!last) return;
  out += "0\r\n";
  AppendFields(trailers, out);
  out += "\r\n";
}

}  // namespace bailiff::net
