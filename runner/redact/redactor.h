#ifndef BAILIFF_RUNNER_REDACT_REDACTOR_H_
#define BAILIFF_RUNNER_REDACT_REDACTOR_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/redaction.pb.h"
#include "base/host.h"
#include "google/protobuf/message.h"
#include "runner/redact/colours.h"

namespace bailiff {

struct TokenShape;

inline constexpr absl::string_view kRedactionMark = "[redacted]";

// Masks secrets in text. Immutable, and cheap to copy.
class Redactor {
 public:
  // Masks nothing, and costs nothing.
  Redactor() = default;
  // `variables` are those that the command gets.
  Redactor(const v1::RedactionPolicy& policy, const Variables& variables);

  // Whether the policy asks for anything to be masked.
  static bool IsWanted(const v1::RedactionPolicy& policy);
  // The policy with secret variables and known shapes turned on.
  static v1::RedactionPolicy Strictest(v1::RedactionPolicy policy);

  bool active() const { return secrets_ != nullptr; }

  bool FindsSecretIn(absl::string_view text) const;
  std::string Mask(absl::string_view text) const;
  absl::Status MaskStatus(const absl::Status& status) const;
  // Every string field, at any depth. Bytes fields are left as they are.
  void MaskFields(google::protobuf::Message& message) const;

 private:
  friend class StreamRedactor;
  struct Secrets;

  std::shared_ptr<const Secrets> secrets_;
};

// Masks one stream. How it is cut into chunks changes nothing: what may be the
// start of a secret is held back until that is decided.
class StreamRedactor {
 public:
  // `redactor` is active.
  explicit StreamRedactor(const Redactor& redactor);

  // What these return is valid until the next call.
  absl::string_view Add(absl::string_view bytes);
  // At the stream's end.
  absl::string_view Finish();

  bool found_secret() const { return found_secret_; }

 private:
  absl::string_view Scan(bool last);
  // These are false if more input must decide what starts at `at`.
  bool MatchValues(size_t at, bool last);
  bool MatchShapes(size_t at, bool last);
  void MaskThrough(size_t end);

  std::shared_ptr<const Redactor::Secrets> secrets_;
  Colours colours_;
  // Without colours: a little that was already given out, and then what is held
  // back.
  std::string window_;
  uint64_t window_offset_ = 0;
  size_t next_ = 0;
  size_t masked_until_ = 0;
  // What is being masked for as long as it goes on.
  const TokenShape* open_token_ = nullptr;
  size_t key_bytes_left_ = 0;
  bool in_mask_ = false;
  bool found_secret_ = false;
  std::string output_;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_REDACT_REDACTOR_H_
