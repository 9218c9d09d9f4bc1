// A token that was hidden stays hidden, whatever a command writes in the file.
// The input is the user's file, and then each thing that a command writes, with
// NUL between them. In the first, "@@" stands for the token. In the others it
// stands for the next line that the command was shown.

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "policy/files/changes/tokens.h"

namespace bailiff {
namespace {

constexpr absl::string_view kPlace = "@@";
// No input has this letter.
constexpr char kSecretLetter = '\x7f';

std::string Edited(absl::string_view script, absl::string_view shown) {
  std::string written;
  for (size_t at = 0; (at = script.find(kPlace)) != script.npos;) {
    const absl::string_view line = shown.substr(0, shown.find('\n'));
    written.append(script.data(), at).append(line.data(), line.size());
    script.remove_prefix(at + kPlace.size());
    shown = absl::ClippedSubstr(shown, line.size() + 1);
  }
  return written.append(script.data(), script.size());
}

void EditInTurn(const std::vector<std::string>& texts, bool keep_all) {
  std::string real = texts[0];
  const size_t place = real.find("@@");
  if (place == std::string::npos) return;
  real.replace(place, kPlace.size(), std::string(24, kSecretLetter));
  Ledger ledger("/dev/null");
  std::string shown = HideTokens(real, ledger);
  if (absl::StrContains(shown, kSecretLetter)) return;
  for (size_t i = 1; i < texts.size(); ++i) {
    const std::string before = real;
    const std::string written = Edited(texts[i], shown);
    real = RestoreTokens(written, before, keep_all, ledger);
    shown = HideTokens(real, ledger);
    if (!absl::StrContains(shown, kSecretLetter)) continue;
    std::fprintf(stderr, "real: %s\nwritten: %s\nshown: %s\n",
                 absl::CEscape(before).c_str(), absl::CEscape(written).c_str(),
                 absl::CEscape(shown).c_str());
    std::abort();
  }
}

}  // namespace
}  // namespace bailiff

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const absl::string_view input(reinterpret_cast<const char*>(data), size);
  if (size == 0 || absl::StrContains(input, bailiff::kSecretLetter)) return 0;
  for (const bool keep_all : {false, true}) {
    bailiff::EditInTurn(absl::StrSplit(input, absl::MaxSplits('\0', 3)),
                        keep_all);
  }
  return 0;
}
