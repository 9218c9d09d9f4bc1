#include "base/fs/windows_names.h"

#include <algorithm>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

namespace bailiff::windows {
namespace {

constexpr absl::string_view kDevices[] = {"con", "prn",    "aux",
                                          "nul", "conin$", "conout$"};
// Windows takes the superscripts of Latin-1 for digits here.
constexpr absl::string_view kSuperscripts[] = {"\xC2\xB9", "\xC2\xB2",
                                               "\xC2\xB3"};

bool IsReservedCharacter(unsigned char c) {
  return c < ' ' || absl::StrContains("<>\"|?*\\/", static_cast<char>(c));
}

// Whether it opens a device in any folder, as "nul" and "COM1.txt" do.
bool IsDeviceName(absl::string_view name) {
  const std::string lower =
      absl::AsciiStrToLower(name.substr(0, name.find_first_of(".:")));
  absl::string_view stem = absl::StripTrailingAsciiWhitespace(lower);
  if (!absl::ConsumePrefix(&stem, "com") &&
      !absl::ConsumePrefix(&stem, "lpt")) {
    return std::ranges::count(kDevices, stem) > 0;
  }
  return (stem.size() == 1 && absl::ascii_isdigit(stem[0])) ||
         std::ranges::count(kSuperscripts, stem) > 0;
}

}  // namespace

absl::string_view NameProblem(absl::string_view name) {
  if (name.empty() || name == "." || name == "..") return {};
  if (IsDeviceName(name)) return "names a device";
  if (absl::StrContains(name, ':')) return "names an alternate data stream";
  if (name.back() == '.' || name.back() == ' ') {
    return "ends in a dot or a space, which Windows drops";
  }
  if (std::ranges::any_of(name, IsReservedCharacter)) {
    return "has a character that no file's name can have";
  }
  return {};
}

}  // namespace bailiff::windows
