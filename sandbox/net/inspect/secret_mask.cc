#include "sandbox/net/inspect/secret_mask.h"

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <set>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"

namespace bailiff::net {
namespace {

enum Role : uint8_t { kFirst = 1, kSecond = 2, kOpensEscape = 4, kInWord = 8 };

constexpr absl::string_view kEscapeOpeners = "%\\&";
constexpr absl::string_view kWordSigns = "-._~+/=%\\&#;";
// The longest escape, and the longest filler.
constexpr size_t kMostBytesForOne = 6 + 4;

// An opening, digits in some base, and an ending.
constexpr struct {
  absl::string_view opening;
  int base;
  size_t most_digits;
  absl::string_view ending;
} kNumberEscapes[] = {{"%", 16, 2, ""},     {"%25", 16, 2, ""},
                      {"\\u00", 16, 2, ""}, {"\\x", 16, 2, ""},
                      {"&#x", 16, 2, ";"},  {"&#", 10, 3, ";"}};

constexpr std::pair<absl::string_view, char> kNamedEscapes[] = {
    {"\\/", '/'},   {"\\\"", '"'},   {"\\'", '\''},
    {"\\\\", '\\'}, {"&amp;", '&'},  {"&lt;", '<'},
    {"&gt;", '>'},  {"&quot;", '"'}, {"&apos;", '\''}};

// What may stand between two characters.
constexpr absl::string_view kFillers[] = {
    "\r\n", "\n", "\\r\\n", "\\n", {"\0", 1}};

// Base64 has two alphabets, and a form has "+" for a space.
char Folded(char c) {
  if (c == '-' || c == ' ') return '+';
  return c == '_' ? '/' : absl::ascii_tolower(c);
}

// The size of an escape at the start of `text` for a wanted character, or 0.
template <typename IsWanted>
size_t SizeOfEscape(absl::string_view text, const IsWanted& is_wanted) {
  for (const auto& [escape, meant] : kNamedEscapes) {
    if (is_wanted(meant) && absl::StartsWith(text, escape))
      return escape.size();
  }
  for (const auto& [opening, base, most_digits, ending] : kNumberEscapes) {
    if (text[0] != opening[0] || !absl::StartsWithIgnoreCase(text, opening))
      continue;
    const absl::string_view digits = text.substr(opening.size(), most_digits);
    uint8_t code = 0;
    const size_t end =
        std::from_chars(digits.data(), digits.data() + digits.size(), code,
                        base)
            .ptr -
        text.data();
    if (is_wanted(static_cast<char>(code)) &&
        absl::StartsWith(text.substr(end), ending)) {
      return end + ending.size();
    }
  }
  return 0;
}

// How many bytes at the start of `text` stand for `wanted`, or 0.
size_t SizeOfCharacter(absl::string_view text, char wanted) {
  if (text.empty()) return 0;
  const auto is_wanted = [wanted](char c) { return Folded(c) == wanted; };
  if (absl::StrContains(kEscapeOpeners, text[0])) {
    if (const size_t size = SizeOfEscape(text, is_wanted)) return size;
  }
  return is_wanted(text[0]) ? 1 : 0;
}

size_t SizeAfterFiller(absl::string_view text, char wanted) {
  for (const absl::string_view filler : kFillers) {
    if (!absl::StartsWith(text, filler)) continue;
    const size_t size = SizeOfCharacter(text.substr(filler.size()), wanted);
    return size == 0 ? 0 : filler.size() + size;
  }
  return 0;
}

// How many bytes at the start of `text` stand for `form`, or 0.
size_t SizeOfForm(absl::string_view text, absl::string_view form) {
  // A secret may itself have what looks like an escape.
  if (std::ranges::equal(text.substr(0, form.size()), form, {}, Folded)) {
    return form.size();
  }
  size_t at = 0;
  for (const char wanted : form) {
    size_t size = SizeOfCharacter(text.substr(at), wanted);
    if (size == 0 && at > 0) size = SizeAfterFiller(text.substr(at), wanted);
    if (size == 0) return 0;
    at += size;
  }
  return at;
}

bool IsBase64(char c) {
  return absl::ascii_isalnum(c) || Folded(c) == '+' || Folded(c) == '/';
}

}  // namespace

// For each place in a group of three bytes at which `text` can begin.
std::vector<SecretForms::Form> SecretForms::InBase64(absl::string_view text) {
  std::vector<Form> forms;
  for (size_t before = 0; before < 3; ++before) {
    const std::string whole =
        absl::Base64Escape(std::string(before, '\0') + std::string(text));
    const size_t first = (8 * before + 5) / 6;
    const size_t bits = 8 * (before + text.size());
    forms.push_back(
        {whole.substr(first, bits / 6 - first), before > 0, bits % 6 != 0});
  }
  return forms;
}

SecretForms::SecretForms(std::vector<std::string> secrets)
    : secrets_(std::move(secrets)) {
  for (const std::string& secret : secrets_) {
    Add({secret});
    Add({absl::BytesToHexString(secret)});
    for (const Form& once : InBase64(secret)) {
      const std::set<std::string> alphabets = {
          once.text, absl::StrReplaceAll(once.text, {{"+", "-"}, {"/", "_"}})};
      for (const std::string& text : alphabets) {
        for (Form& twice : InBase64(text)) Add(std::move(twice));
      }
      Add(once);
    }
  }
  for (size_t byte = 0; byte < roles_.size(); ++byte) {
    const char c = static_cast<char>(byte);
    if (absl::StrContains(kEscapeOpeners, c)) {
      roles_[byte] |= kSecond | kOpensEscape;
    }
    if (c == '\0' || c == '\r' || c == '\n') roles_[byte] |= kSecond;
    if (absl::ascii_isalnum(c) || absl::StrContains(kWordSigns, c) || c == 0) {
      roles_[byte] |= kInWord;
    }
    for (const Form& form : forms_) {
      if (form.text[0] == Folded(c)) roles_[byte] |= kFirst;
      if (form.text[1] == Folded(c)) roles_[byte] |= kSecond;
    }
    for (const std::string& secret : secrets_) {
      if (absl::StrContains(secret, c)) roles_[byte] |= kInWord;
    }
  }
}

void SecretForms::Add(Form form) {
  if (form.text.size() < 2) return;
  std::ranges::transform(form.text, form.text.begin(), Folded);
  reach_ = std::max(reach_, kMostBytesForOne * form.text.size() + 2);
  forms_.push_back(std::move(form));
}

std::string SecretMask::Pass(absl::string_view piece, bool last) {
  if (piece.empty() && !last) return "";
  held_.append(piece.data(), piece.size());
  const absl::string_view text = held_;
  const auto* bytes = reinterpret_cast<const unsigned char*>(text.data());
  const unsigned char* roles = forms_.roles_.data();
  // An event of a stream ends in a line break, and must not wait for the next.
  const bool open = !last && (roles[bytes[text.size() - 1]] & kInWord) != 0;
  const size_t size =
      text.size() - (open ? std::min(text.size(), forms_.reach_) : 0);
  if (size == 0) return "";
  std::string shown(text.substr(0, size));
  const auto cover = [&](size_t from, size_t to) {
    covered_ = std::max(covered_, to);
    for (; from < std::min(to, size); ++from) shown[from] = 'x';
  };
  cover(0, covered_);
  const auto can_be_first = [roles](unsigned char c) {
    return (roles[c] & kFirst) != 0;
  };
  const size_t starts = std::min(size + 1, text.size() - 1);
  for (size_t at = 0; at < starts; ++at) {
    const int role = roles[bytes[at]];
    const bool escaped = (role & kOpensEscape) != 0 &&
                         SizeOfEscape(text.substr(at), can_be_first) > 0;
    if (!escaped &&
        ((role & kFirst) == 0 || (roles[bytes[at + 1]] & kSecond) == 0)) {
      continue;
    }
    const char first = Folded(text[at]);
    for (const SecretForms::Form& form : forms_.forms_) {
      if (!escaped && form.text[0] != first) continue;
      const size_t end = at + SizeOfForm(text.substr(at), form.text);
      if (end == at) continue;
      has_masked_ = true;
      const bool before =
          form.spills_before && at > 0 && IsBase64(text[at - 1]);
      const bool after =
          form.spills_after && end < text.size() && IsBase64(text[end]);
      cover(before ? at - 1 : at, after ? end + 1 : end);
    }
  }
  covered_ -= std::min(covered_, size);
  held_.erase(0, size);
  return shown;
}

}  // namespace bailiff::net
