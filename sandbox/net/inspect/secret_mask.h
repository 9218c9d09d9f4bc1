#ifndef BAILIFF_SANDBOX_NET_INSPECT_SECRET_MASK_H_
#define BAILIFF_SANDBOX_NET_INSPECT_SECRET_MASK_H_

// Overwrites secrets with "x", so that lengths stay as they were. Only a whole
// secret counts, and nothing here depends on how much of one has matched: a
// command could otherwise have guesses echoed, and learn it a byte at a time.

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace bailiff::net {

// The ways in which a server may write some secrets: plain, in hexadecimal, and
// once or twice in base64. Each counts in either letter case, in UTF-16, across
// lines, and with the escapes of URLs, JSON and HTML. Immutable.
class SecretForms {
 public:
  explicit SecretForms(std::vector<std::string> secrets);

  const std::vector<std::string>& secrets() const { return secrets_; }
  // No occurrence is longer.
  size_t reach() const { return reach_; }

 private:
  friend class SecretMask;

  struct Form {
    std::string text;
    // The character on that side holds some bits of the secret too.
    bool spills_before = false;
    bool spills_after = false;
  };

  static std::vector<Form> InBase64(absl::string_view text);
  void Add(Form form);

  std::vector<std::string> secrets_;
  std::vector<Form> forms_;
  size_t reach_ = 0;
  // For each byte: whether it can be an occurrence's first, second or any.
  std::array<unsigned char, 256> roles_{};
};

// Masks one stream.
class SecretMask {
 public:
  explicit SecretMask(const SecretForms& forms) : forms_(forms) {}

  // Returns what may now be shown. Until `last`, it holds back the end of a
  // piece that stops within a word. After `last`, a new stream begins.
  std::string Pass(absl::string_view piece, bool last);

  bool has_masked() const { return has_masked_; }

 private:
  const SecretForms& forms_;
  // As it came, and how much of it an occurrence already covers.
  std::string held_;
  size_t covered_ = 0;
  bool has_masked_ = false;
};

}  // namespace bailiff::net

#endif  // BAILIFF_SANDBOX_NET_INSPECT_SECRET_MASK_H_
