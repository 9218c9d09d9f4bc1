#ifndef BAILIFF_SANDBOX_NET_INSPECT_RESPONSE_FILTER_H_
#define BAILIFF_SANDBOX_NET_INSPECT_RESPONSE_FILTER_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "sandbox/net/inspect/byte_range.h"
#include "sandbox/net/inspect/compression.h"
#include "sandbox/net/inspect/inspection.h"
#include "sandbox/net/inspect/secret_mask.h"
#include "sandbox/net/proxy/http_parser.h"

namespace bailiff::net {

// Turns the server's response to one request into the command's, without the
// secrets and in constant memory. What it cannot read, it does not pass on.
class ResponseFilter {
 public:
  // Changes `passage.fields`, so that the response is one that can be read.
  // `forms` is null if there are no secrets.
  ResponseFilter(const HttpHead& request, Passage& passage,
                 std::shared_ptr<const SecretForms> forms, bool from_proxy);

  // Appends what the command gets. While `has_more`, it is to be given nothing.
  absl::Status Pass(absl::string_view bytes, std::string& out);
  bool has_more() const { return rewrapper_ && rewrapper_->has_more(); }
  // The server has closed the connection.
  absl::Status End(std::string& out);

  // Whether the command has been given the final head.
  bool began() const { return began_; }
  bool done() const { return done_; }
  // Once it is done: whether another request may follow.
  bool keeps_alive() const { return keeps_alive_; }

 private:
  void AskForReadable(const HttpHead& request, std::vector<HttpField>& fields);
  absl::Status PassHeads(absl::string_view bytes, std::string& out);
  absl::Status PlanCoding(const HttpHead& head);
  absl::Status PlanCut(HttpHead& head);
  absl::Status Begin(HttpHead head, std::string& out);
  absl::Status PassContent(std::string content, bool last, std::string& out);
  std::string Masked(absl::string_view text, bool last = true);
  void MaskFields(std::vector<HttpField>& fields);

  const HttpParser::Kind kind_;
  const bool takes_chunks_;
  const bool sent_body_;
  const bool from_proxy_;
  const std::shared_ptr<const SecretForms> forms_;
  // For its callbacks.
  Passage hooks_;
  std::optional<HttpParser> parser_;
  std::optional<SecretMask> mask_;
  std::optional<Rewrapper> rewrapper_;
  std::optional<ByteRange> range_;
  // What is left of it.
  std::optional<ByteRange::Cut> cut_;
  int interim_responses_ = 0;
  bool keeps_alive_;
  bool chunked_ = false;
  bool began_ = false;
  bool done_ = false;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_INSPECT_RESPONSE_FILTER_H_
