#include "policy/windows/names.h"

#include <algorithm>
#include <iterator>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace bailiff::windows {
namespace {

constexpr absl::string_view kProgramExtensions[] = {".com", ".exe", ".bat",
                                                    ".cmd"};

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

bool LooksLikeShortName(absl::string_view name) {
  const absl::string_view stem = name.substr(0, name.find('.'));
  const size_t tilde = stem.rfind('~');
  return tilde != absl::string_view::npos && tilde + 1 < stem.size() &&
         CountCharacters(stem) <= 8 &&
         CountCharacters(name.substr(stem.size())) <= 4 &&
         std::ranges::all_of(stem.substr(tilde + 1), absl::ascii_isalnum);
}

bool IsVariableName(absl::string_view name) {
  return !name.empty() && std::ranges::all_of(name, [](char c) {
    return absl::ascii_isgraph(c) && !absl::StrContains("=^\"%&|<>", c);
  });
}

}  // namespace bailiff::windows
