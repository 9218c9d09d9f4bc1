#include "policy/files/git/git_config.h"

#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/file.h"
#include "base/host.h"
#include "base/path.h"
#include "base/status_macros.h"

namespace bailiff {
namespace {

constexpr size_t kLargestGitConfig = size_t{1} << 20;
// Every setting holds a copy of its section's names.
constexpr size_t kLongestGitSection = 1024;

class GitConfigParser {
 public:
  explicit GitConfigParser(absl::string_view text)
      : rest_(absl::StripPrefix(text, "\xEF\xBB\xBF")) {}

  GitConfig Parse() {
    GitConfig config;
    while (!rest_.empty() && config.complete) {
      const char c = Take();
      if (c == '#' || c == ';') {
        SkipLine();
      } else if (c == '[') {
        config.complete = ReadSection();
      } else if (absl::ascii_isalpha(c)) {
        config.complete = ReadSetting(c, config.settings);
      } else {
        config.complete = IsBlank(c) || c == '\n';
      }
    }
    return config;
  }

 private:
  static bool IsBlank(char c) { return c == ' ' || c == '\t' || c == '\r'; }
  static bool IsNamePart(char c) { return absl::ascii_isalnum(c) || c == '-'; }

  // The end of the text reads as the end of a line.
  char Take() {
    if (rest_.empty() || absl::ConsumePrefix(&rest_, "\r\n")) return '\n';
    const char c = rest_[0];
    rest_.remove_prefix(1);
    return c;
  }

  void SkipLine() {
    while (Take() != '\n') {
    }
  }

  bool ReadSection() {
    section_ = {};
    std::string& name = section_.section;
    char c = Take();
    for (; IsNamePart(c) || c == '.'; c = Take())
      name += absl::ascii_tolower(c);
    // The old spelling: [section.subsection].
    if (const size_t dot = name.find('.'); dot != std::string::npos) {
      section_.subsection = name.substr(dot + 1);
      name.resize(dot);
    }
    if (IsBlank(c)) {
      while (IsBlank(c)) c = Take();
      if (c != '"' || !ReadSubsection()) return false;
      c = Take();
    }
    return c == ']' && !name.empty() &&
           section_.Key().size() <= kLongestGitSection;
  }

  bool ReadSubsection() {
    std::string text = section_.subsection ? *section_.subsection + "." : "";
    for (char c = Take(); c != '"'; c = Take()) {
      if (c == '\\') c = Take();
      // Git would cut the key short at a NUL, and so read another key.
      if (c == '\n' || c == '\0') return false;
      text += c;
    }
    section_.subsection = std::move(text);
    return true;
  }

  bool ReadSetting(char c, std::vector<GitSetting>& settings) {
    if (section_.section.empty()) return false;
    GitSetting setting = section_;
    for (; IsNamePart(c); c = Take()) setting.name += absl::ascii_tolower(c);
    while (c == ' ' || c == '\t') c = Take();
    if (c != '\n') {
      if (c != '=') return false;
      setting.value = ReadValue();
      if (!setting.value) return false;
    }
    settings.push_back(std::move(setting));
    return true;
  }

  std::optional<std::string> ReadValue() {
    constexpr absl::string_view kEscapes = "ntb\\\"";
    constexpr absl::string_view kEscaped = "\n\t\b\\\"";
    std::string value;
    std::string blanks;
    bool quoted = false;
    for (char c = Take(); c != '\n'; c = Take()) {
      if (c == '\0') return std::nullopt;
      if (!quoted && (c == '#' || c == ';')) {
        SkipLine();
        break;
      }
      if (!quoted && IsBlank(c)) {
        if (!value.empty()) blanks += ' ';
        continue;
      }
      value += std::exchange(blanks, "");
      if (c == '"') {
        quoted = !quoted;
      } else if (c != '\\') {
        value += c;
      } else if (c = Take(); c != '\n') {
        const size_t escape = kEscapes.find(c);
        if (escape == absl::string_view::npos) return std::nullopt;
        value += kEscaped[escape];
      }
    }
    if (quoted) return std::nullopt;
    return value;
  }

  absl::string_view rest_;
  GitSetting section_;
};

std::string QuoteForGit(absl::string_view text) {
  return absl::StrCat(
      "\"",
      absl::StrReplaceAll(text,
                          {{"\\", "\\\\"}, {"\"", "\\\""}, {"\n", "\\n"}}),
      "\"");
}

}  // namespace

std::string GitSetting::Key() const {
  return absl::StrCat(section, ".", subsection ? *subsection + "." : "", name);
}

std::string GitConfig::Value(absl::string_view section,
                             absl::string_view name) const {
  std::string value;
  for (const GitSetting& setting : settings) {
    if (setting.Is(section, name) && !setting.subsection) {
      value = setting.value.value_or("");
    }
  }
  return value;
}

GitConfig ParseGitConfig(absl::string_view text) {
  return GitConfigParser(text).Parse();
}

absl::StatusOr<GitConfig> ReadGitConfig(const std::string& path) {
  ASSIGN_OR_RETURN(const std::string text, ReadFile(path, kLargestGitConfig));
  return ParseGitConfig(text);
}

std::string ExpandGitPath(absl::string_view path, absl::string_view folder,
                          absl::string_view home) {
  absl::ConsumePrefix(&path, ":(optional)");
  if (!absl::ConsumePrefix(&path, "~")) {
    return JoinPath(folder, PathFromUser(path).value_or(std::string(path)));
  }
  const std::string user(path.substr(0, path.find('/')));
  path.remove_prefix(user.size());
  if (user.empty()) return absl::StrCat(home, path);
  const std::string theirs = HomeOfUser(user);
  return absl::StrCat(IsAbsolute(theirs) ? theirs : "/nonexistent", path);
}

std::string IncludedPath(const GitSetting& setting, absl::string_view file,
                         absl::string_view home) {
  const bool includes =
      setting.Is(setting.subsection ? "includeif" : "include", "path");
  if (!includes || setting.value.value_or("").empty()) return "";
  return ExpandGitPath(*setting.value, DirName(file), home);
}

std::string FormatGitConfig(const std::vector<GitSetting>& settings) {
  std::string text;
  const GitSetting* previous = nullptr;
  for (const GitSetting& setting : settings) {
    if (previous == nullptr || previous->section != setting.section ||
        previous->subsection != setting.subsection) {
      absl::StrAppend(
          &text, "[", setting.section,
          setting.subsection ? " " + QuoteForGit(*setting.subsection) : "",
          "]\n");
    }
    absl::StrAppend(&text, "\t", setting.name,
                    setting.value ? " = " + QuoteForGit(*setting.value) : "",
                    "\n");
    previous = &setting;
  }
  return text;
}

}  // namespace bailiff
