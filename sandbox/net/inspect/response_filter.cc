#include "sandbox/net/inspect/response_filter.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "sandbox/net/proxy/http_exchange.h"

namespace bailiff::net {
namespace {

// How the names begin, in letters and digits, of those that keep ASCII as it
// is, and of UTF-16.
constexpr absl::string_view kReadableCharsets[] = {
    "ansi", "ascii",   "big5",    "binary", "cp125",  "euc",
    "gb",   "iso2022", "iso8859", "koi8",   "latin",  "shiftjis",
    "sjis", "usascii", "utf16",   "utf8",   "windows"};

// Some servers write in whichever a request names, such as EBCDIC.
absl::Status CheckCharset(const HttpHead& head) {
  for (const std::string& type : head.Items("content-type")) {
    for (const absl::string_view parameter : absl::StrSplit(type, ';')) {
      std::string text(parameter);
      std::erase_if(text, [](char c) { return !absl::ascii_isalnum(c); });
      absl::string_view name = text;
      if (!absl::ConsumePrefix(&name, "charset") || name.empty() ||
          std::ranges::any_of(kReadableCharsets, [&](absl::string_view start) {
            return absl::StartsWith(name, start);
          })) {
        continue;
      }
      return absl::UnavailableError(absl::StrCat(
          "its body cannot be checked for secrets, since it came as ", type));
    }
  }
  return absl::OkStatus();
}

}  // namespace

ResponseFilter::ResponseFilter(const HttpHead& request, Passage& passage,
                               std::shared_ptr<const SecretForms> forms,
                               bool from_proxy)
    : kind_(request.method == "HEAD" ? HttpParser::kResponseToHead
                                     : HttpParser::kResponse),
      takes_chunks_(request.version == "HTTP/1.1"),
      sent_body_(request.chunked || request.content_length.value_or(0) > 0),
      from_proxy_(from_proxy),
      forms_(std::move(forms)),
      hooks_{.on_head = passage.on_head,
             .on_body = passage.on_body,
             .on_masked = passage.on_masked},
      parser_(std::in_place, kind_),
      keeps_alive_(request.KeepsAlive() && !passage.closes) {
  if (forms_) mask_.emplace(*forms_);
  if (mask_ || hooks_.on_body) AskForReadable(request, passage.fields);
}

void ResponseFilter::AskForReadable(const HttpHead& request,
                                    std::vector<HttpField>& fields) {
  if (forms_) {
    // A server may ignore any range, so the others can be dropped.
    if (request.method == "GET") {
      range_ = ByteRange::Parse(request.Value("range"), forms_->reach());
    }
    RemoveField("range", fields);
    RemoveField("request-range", fields);
    if (range_) fields.push_back({"Range", range_->Widened()});
  }
  const bool gzip = std::ranges::any_of(
      request.Items("accept-encoding"), [](const std::string& coding) {
        return coding.starts_with("gzip") && !coding.ends_with("=0");
      });
  RemoveField("accept-encoding", fields);
  fields.push_back({"Accept-Encoding", gzip && !range_ ? "gzip" : "identity"});
}

absl::Status ResponseFilter::Pass(absl::string_view bytes, std::string& out) {
  if (!began_) {
    RETURN_IF_ERROR(PassHeads(std::exchange(bytes, {}), out));
    if (!began_) return absl::OkStatus();
  }
  ASSIGN_OR_RETURN(std::string content, parser_->ReadBody(bytes));
  if (rewrapper_) {
    ASSIGN_OR_RETURN(content, rewrapper_->Open(content));
  }
  const bool last = parser_->done() && !has_more();
  // What follows would be taken for the next response.
  if (last && !parser_->TakeRest().empty()) keeps_alive_ = false;
  return PassContent(std::move(content), last, out);
}

absl::Status ResponseFilter::End(std::string& out) {
  if (began_ && parser_->ends_at_close()) return PassContent("", true, out);
  return absl::UnavailableError("it closed the connection");
}

absl::Status ResponseFilter::PassHeads(absl::string_view bytes,
                                       std::string& out) {
  for (std::string rest(bytes);; parser_.emplace(kind_)) {
    ASSIGN_OR_RETURN(const bool complete, parser_->ReadHead(rest));
    if (!complete) return absl::OkStatus();
    HttpHead head = parser_->head();
    head.reason = Masked(head.reason);
    MaskFields(head.fields);
    if (from_proxy_ && head.status == 407) return UpstreamError(407);
    if (head.status >= 200) return Begin(std::move(head), out);
    if (head.status == 101 || head.status < 100) {
      return absl::UnavailableError("it switched protocols unasked");
    }
    if (++interim_responses_ > kMaxInterimResponses) {
      return absl::UnavailableError("it sent too many interim responses");
    }
    if (takes_chunks_) {
      absl::StrAppend(&out, "HTTP/1.1 ", head.status, " ", head.reason, "\r\n");
      AppendFields(head.EndToEndFields(), out);
      out += "\r\n";
    }
    rest = parser_->TakeRest();
  }
}

absl::Status ResponseFilter::PlanCoding(const HttpHead& head) {
  RETURN_IF_ERROR(CheckFraming(head));
  std::vector<std::string> codings = head.Items("content-encoding");
  std::erase(codings, "identity");
  std::erase(codings, "");
  if (codings.empty() || (!mask_ && !hooks_.on_body)) return absl::OkStatus();
  const bool gzip = codings[0] == "gzip" || codings[0] == "x-gzip";
  if (codings.size() > 1 || cut_ || (!gzip && codings[0] != "deflate")) {
    return absl::UnavailableError(absl::StrCat(
        "its body cannot be checked for secrets, since it came unasked with "
        "Content-Encoding: ",
        head.Value("content-encoding")));
  }
  rewrapper_.emplace(gzip);
  return absl::OkStatus();
}

absl::Status ResponseFilter::PlanCut(HttpHead& head) {
  const absl::string_view sent = head.Value("content-range");
  if (!mask_ || head.status / 100 != 2 ||
      (head.status != 206 && sent.empty())) {
    return absl::OkStatus();
  }
  if (!range_) {
    // Lists are paged in other units than bytes.
    if (!sent.empty() && !absl::StartsWithIgnoreCase(sent, "bytes")) {
      return absl::OkStatus();
    }
    return absl::UnavailableError(
        "it sent part of a body unasked, which cannot be checked for secrets");
  }
  ASSIGN_OR_RETURN(cut_, range_->CutFrom(sent));
  RemoveField("content-range", head.fields);
  head.fields.push_back({"Content-Range", cut_->content_range});
  if (cut_->size == 0) {
    head.status = 416;
    head.reason = "Range Not Satisfiable";
  }
  return absl::OkStatus();
}

absl::Status ResponseFilter::Begin(HttpHead head, std::string& out) {
  const bool has_body = !parser_->done();
  if (has_body) {
    RETURN_IF_ERROR(PlanCut(head));
    RETURN_IF_ERROR(PlanCoding(head));
    if (mask_) RETURN_IF_ERROR(CheckCharset(head));
  }
  if (cut_) head.content_length = cut_->size;
  // Even without its body, a compressed size tells how much of an echoed guess
  // is like the secret.
  const bool packed = std::ranges::any_of(
      head.Items("content-encoding"),
      [](const std::string& coding) { return coding != "identity"; });
  if (rewrapper_ || (mask_ && packed && !has_body)) head.content_length.reset();
  // A body that was turned down may be unread, and pass for the start of the
  // next request, whose secret it would get.
  if (mask_ && sent_body_ && head.status >= 300) keeps_alive_ = false;
  const bool unsized = has_body && !head.content_length;
  head.chunked = chunked_ = unsized && takes_chunks_;
  keeps_alive_ = keeps_alive_ && head.KeepsAlive() &&
                 !parser_->ends_at_close() && (chunked_ || !unsized);
  if (hooks_.on_head) hooks_.on_head(head);

  std::vector<HttpField> fields = head.EndToEndFields();
  // The command has no other way to the server.
  RemoveField("alt-svc", fields);
  absl::StrAppend(&out, "HTTP/1.1 ", head.status, " ", head.reason, "\r\n");
  AppendFields(fields, out);
  AppendFraming(head, out);
  // Clients go by it to give up a connection before the server does.
  if (const auto idle = head.Value("keep-alive");
      keeps_alive_ && !idle.empty()) {
    absl::StrAppend(&out, "Keep-Alive: ", idle, "\r\n");
  }
  absl::StrAppend(&out, "Connection: ", keeps_alive_ ? "keep-alive" : "close",
                  "\r\n\r\n");
  began_ = true;
  return absl::OkStatus();
}

absl::Status ResponseFilter::PassContent(std::string content, bool last,
                                         std::string& out) {
  if (mask_) content = Masked(content, last);
  if (cut_) {
    const uint64_t skipped = std::min<uint64_t>(cut_->skip, content.size());
    content = content.substr(skipped, cut_->size);
    cut_->skip -= skipped;
    cut_->size -= content.size();
  }
  if (last &&
      ((cut_ && cut_->size > 0) || (rewrapper_ && !rewrapper_->is_whole()))) {
    return absl::UnavailableError("its body ended early");
  }
  if (hooks_.on_body && !content.empty()) hooks_.on_body(content);
  if (hooks_.on_body && last) hooks_.on_body("");
  if (rewrapper_) content = rewrapper_->Wrap(content, last);
  std::vector<HttpField> trailers;
  if (last) {
    trailers = HttpHead{.fields = parser_->trailers()}.EndToEndFields();
    MaskFields(trailers);
  }
  AppendBody(content, chunked_, last, out, trailers);
  done_ = last;
  return absl::OkStatus();
}

std::string ResponseFilter::Masked(absl::string_view text, bool last) {
  if (!mask_) return std::string(text);
  std::string shown = mask_->Pass(text, last);
  if (mask_->has_masked() && hooks_.on_masked) {
    std::exchange(hooks_.on_masked, nullptr)();
  }
  return shown;
}

void ResponseFilter::MaskFields(std::vector<HttpField>& fields) {
  for (HttpField& field : fields) {
    field = {Masked(field.name), Masked(field.value)};
  }
}

}  // namespace bailiff::net
