#include "runner/redact/named_secrets.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "policy/environment/variable_names.h"
#include "runner/redact/redactor.h"

namespace bailiff {
namespace {

constexpr absl::string_view kWordEnds = " \t\r\n\"';&|<>()";

// What stands between a name and its value, the longest first.
constexpr absl::string_view kSeparators[] = {
    ": Bearer ", ": Basic ", ": token ", "\": ", "\":", ": ", "="};

size_t NameLength(absl::string_view text) {
  return std::ranges::find_if_not(text,
                                  [](char c) {
                                    return absl::ascii_isalnum(c) || c == '_' ||
                                           c == '-';
                                  }) -
         text.begin();
}

size_t Until(absl::string_view text, absl::string_view ends) {
  return std::min(text.find_first_of(ends), text.size());
}

bool IsSecretOption(absl::string_view word) {
  return absl::StartsWith(word, "--") && !absl::StartsWith(word, "--no-") &&
         NameLength(word) == word.size() && LooksSecret(word, "");
}

// How much of `rest` leads to a secret value after `name`, or 0.
size_t SeparatorLength(absl::string_view name, absl::string_view rest) {
  if (IsSecretOption(name) && absl::StartsWith(rest, " ")) {
    return absl::StartsWith(rest, " -") ? 0 : 1;
  }
  for (const absl::string_view separator : kSeparators) {
    if (absl::StartsWithIgnoreCase(rest, separator)) {
      return LooksSecret(name, "") ? separator.size() : 0;
    }
  }
  return 0;
}

// Reads text from the left, and never goes back.
class Masking {
 public:
  explicit Masking(absl::string_view text) : rest_(text) {}

  std::string Finish() {
    while (!rest_.empty()) {
      const absl::string_view name = rest_.substr(0, NameLength(rest_));
      Keep(std::max<size_t>(name.size(), 1));
      if (name.empty()) continue;
      if (absl::StartsWith(rest_, "://")) {
        Keep(3);
        MaskLogin();
      } else if (const size_t separator = SeparatorLength(name, rest_)) {
        Keep(separator);
        MaskValue();
      }
    }
    return std::move(masked_);
  }

  std::vector<std::string> found;

 private:
  void Keep(size_t bytes) {
    absl::StrAppend(&masked_, rest_.substr(0, bytes));
    rest_.remove_prefix(bytes);
  }

  void Mask(size_t bytes) {
    if (bytes == 0) return;
    absl::StrAppend(&masked_, kRedactionMark);
    found.emplace_back(rest_.substr(0, bytes));
    rest_.remove_prefix(bytes);
  }

  void MaskLogin() {
    const size_t at = rest_.substr(0, Until(rest_, "/ \t\r\n")).rfind('@');
    if (at != absl::string_view::npos) Mask(at);
  }

  void MaskValue() {
    absl::string_view ends = kWordEnds;
    if (absl::StartsWith(rest_, "\"") || absl::StartsWith(rest_, "'")) {
      ends = rest_.substr(0, 1);
      Keep(1);
    }
    // An expansion says where a secret comes from, which the log should show.
    if (ends != "'" && absl::StartsWith(rest_, "$")) return;
    Mask(Until(rest_, ends));
  }

  absl::string_view rest_;
  std::string masked_;
};

}  // namespace

std::string MaskNamedSecrets(absl::string_view text) {
  return Masking(text).Finish();
}

std::vector<std::string> FindNamedSecrets(absl::string_view text) {
  Masking masking(text);
  masking.Finish();
  return std::move(masking.found);
}

void MaskNamedSecrets(google::protobuf::RepeatedPtrField<std::string>& words) {
  absl::string_view before;
  // What follows a shell's -c is no single value.
  bool shell_text = false;
  for (std::string& word : words) {
    const size_t name = NameLength(word);
    const bool assigns = !shell_text && name < word.size() &&
                         word[name] == '=' &&
                         LooksSecret(word.substr(0, name), "");
    if (IsSecretOption(before) && !word.starts_with('-')) {
      word = std::string(kRedactionMark);
    } else if (assigns) {
      word = absl::StrCat(word.substr(0, name + 1), kRedactionMark);
    } else {
      word = MaskNamedSecrets(word);
    }
    before = word;
    shell_text = shell_text || (word.starts_with('-') && word.ends_with('c'));
  }
}

}  // namespace bailiff
