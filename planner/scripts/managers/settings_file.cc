#include "planner/scripts/managers/settings_file.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

namespace bailiff::scripts {
namespace {

// Calls `visit(line, number)` for each line that is neither blank nor a
// comment. A lone carriage return ends a line for npm and for YAML.
template <typename Visit>
void ForEachLine(absl::string_view text, absl::string_view comment_marks,
                 Visit visit) {
  absl::ConsumePrefix(&text, "\xef\xbb\xbf");
  for (size_t number = 1; !text.empty(); ++number) {
    const absl::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    if (!absl::ConsumePrefix(&text, "\r\n") && !text.empty()) {
      text.remove_prefix(1);
    }
    const absl::string_view content = absl::StripAsciiWhitespace(line);
    if (!content.empty() && !absl::StrContains(comment_marks, content[0])) {
      visit(absl::StripTrailingAsciiWhitespace(line), number);
    }
  }
}

bool StartsWithQuote(absl::string_view text) {
  return absl::StartsWith(text, "\"") || absl::StartsWith(text, "'");
}

// Escapes stay as written, so a key that uses one is not recognised.
absl::string_view Unquoted(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (text.size() < 2 || !StartsWithQuote(text) || text.back() != text[0]) {
    return text;
  }
  return text.substr(1, text.size() - 2);
}

std::string IniWord(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (Unquoted(text) != text) return std::string(Unquoted(text));
  return std::string(
      absl::StripAsciiWhitespace(text.substr(0, text.find_first_of(";#"))));
}

// Where the scalar at the start of `text` has certainly not ended yet.
size_t PastQuotes(absl::string_view text) {
  return StartsWithQuote(text) ? std::min(text.find(text[0], 1), text.size())
                               : 0;
}

std::string YamlScalar(absl::string_view text) {
  text = absl::StripAsciiWhitespace(text);
  if (absl::StartsWith(text, "#")) return "";
  return std::string(
      Unquoted(text.substr(0, text.find(" #", PastQuotes(text)))));
}

// Adds a scalar, or the items of a list in brackets or of a piece of one.
void AddYamlValues(absl::string_view text, bool in_brackets, Setting& setting) {
  text = absl::StripAsciiWhitespace(text);
  in_brackets |= absl::ConsumePrefix(&text, "[");
  while (!text.empty() && text[0] != '#') {
    const absl::string_view item =
        text.substr(0, in_brackets ? text.find_first_of(",]", PastQuotes(text))
                                   : text.npos);
    if (std::string value = YamlScalar(item); !value.empty()) {
      setting.values.push_back(std::move(value));
    }
    text =
        absl::StripAsciiWhitespace(absl::ClippedSubstr(text, item.size() + 1));
  }
}

}  // namespace

std::vector<Setting> ParseNpmrc(absl::string_view text) {
  std::vector<Setting> settings;
  std::string section;
  ForEachLine(text, ";#", [&](absl::string_view line, size_t number) {
    if (line[0] == '[' && line.find(']') == line.size() - 1) {
      // Cut short, since it is copied into each key.
      section = absl::StrCat(
          IniWord(line.substr(1, line.size() - 2)).substr(0, 32), ".");
      return;
    }
    const size_t equals = line.find('=');
    settings.push_back(
        {section + IniWord(line.substr(0, equals)),
         {equals == line.npos ? "true" : IniWord(line.substr(equals + 1))},
         number});
  });
  return settings;
}

std::vector<Setting> ParseYarnrc(absl::string_view text) {
  std::vector<Setting> settings;
  ForEachLine(text, "#", [&](absl::string_view line, size_t number) {
    line = absl::StripAsciiWhitespace(line);
    const size_t end = line.find_first_of(" \t", PastQuotes(line));
    const absl::string_view key = absl::StripSuffix(line.substr(0, end), ":");
    const absl::string_view rest =
        absl::StripAsciiWhitespace(absl::ClippedSubstr(line, end));
    // Yarn reads on after a value, so one line can hold a second setting.
    const absl::string_view after =
        absl::StripAsciiWhitespace(absl::ClippedSubstr(
            rest, StartsWithQuote(rest) ? PastQuotes(rest) + 1
                                        : rest.find_first_of(" \t,")));
    settings.push_back(
        {std::string(Unquoted(key)), {YamlScalar(rest)}, number});
    if (!after.empty() && after[0] != '#') {
      settings.push_back({std::string(line), {}, number});
    }
  });
  return settings;
}

std::vector<Setting> ParseYamlSettings(absl::string_view text) {
  std::vector<Setting> settings;
  size_t top = text.npos;  // The indentation of the first key.
  bool in_brackets = false;
  ForEachLine(text, "#", [&](absl::string_view line, size_t number) {
    if (line == "---") return;
    const size_t indentation = line.find_first_not_of(' ');
    line.remove_prefix(indentation);
    top = std::min(top, indentation);
    const bool item = absl::ConsumePrefix(&line, "- ");
    if (!settings.empty() && (indentation > top || item || line == "}" ||
                              (in_brackets && line == "]"))) {
      in_brackets |= !item && line[0] == '[';
      AddYamlValues(line, in_brackets, settings.back());
      return;
    }
    const size_t colon = line.find(':', PastQuotes(line));
    const absl::string_view value = absl::StripAsciiWhitespace(
        colon == line.npos ? "" : line.substr(colon + 1));
    settings.push_back(
        {std::string(Unquoted(line.substr(0, colon))), {}, number});
    in_brackets = absl::StartsWith(value, "[");
    AddYamlValues(value, false, settings.back());
  });
  return settings;
}

}  // namespace bailiff::scripts
