#include "policy/windows/names.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

namespace bailiff::windows {
namespace {

constexpr absl::string_view kProgramExtensions[] = {".com", ".exe", ".bat",
                                                    ".cmd"};
constexpr absl::string_view kDevices[] = {"con", "prn",    "aux",
                                          "nul", "conin$", "conout$"};
// Windows takes the superscripts of Latin-1 for digits here.
constexpr absl::string_view kSuperscripts[] = {"\xC2\xB9", "\xC2\xB2",
                                               "\xC2\xB3"};

bool IsReservedCharacter(unsigned char c) {
  return c < ' ' || absl::StrContains("<>\"|?*\\/", static_cast<char>(c));
}

size_t CountCharacters(absl::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (c & 0xC0) != 0x80; });
}

}  // namespace

absl::string_view ProgramExtension(absl::string_view name) {
  for (const absl::string_view extension : kProgramExtensions) {
    if (absl::EndsWithIgnoreCase(name, extension)) return extension;
  }
  return {};
}

bool IsBatchName(absl::string_view name) {
  const absl::string_view extension = ProgramExtension(name);
  return extension == ".bat" || extension == ".cmd";
}

std::string ProgramName(absl::string_view name) {
  name.remove_suffix(ProgramExtension(name).size());
  return absl::AsciiStrToLower(name);
}

bool IsSameProgram(absl::string_view program, absl::string_view name) {
  return ProgramName(program) == ProgramName(name);
}

std::vector<std::string> ProgramExtensions(absl::string_view pathext) {
  std::vector<std::string> extensions;
  for (const absl::string_view entry : absl::StrSplit(pathext, ';')) {
    std::string lower =
        absl::AsciiStrToLower(absl::StripAsciiWhitespace(entry));
    if (std::ranges::count(kProgramExtensions, lower) > 0 &&
        std::ranges::count(extensions, lower) == 0) {
      extensions.push_back(std::move(lower));
    }
  }
  if (!extensions.empty()) return extensions;
  return {std::begin(kProgramExtensions), std::end(kProgramExtensions)};
}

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

bool LooksLikeShortName(absl::string_view name) {
  const absl::string_view stem = name.substr(0, name.find('.'));
  const size_t tilde = stem.rfind('~');
  return tilde != absl::string_view::npos && tilde + 1 < stem.size() &&
         CountCharacters(stem) <= 8 &&
         CountCharacters(name.substr(stem.size())) <= 4 &&
         std::ranges::all_of(stem.substr(tilde + 1), absl::ascii_isalnum);
}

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

bool IsVariableName(absl::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return absl::ascii_isgraph(c) && !absl::StrContains("=^\"%&|<>", c);
  });
}

}  // namespace bailiff::windows
