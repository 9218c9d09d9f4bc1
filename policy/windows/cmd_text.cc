#include "policy/windows/cmd_text.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"

namespace bailiff::windows {
namespace {

constexpr size_t kNotFound = absl::string_view::npos;
// cmd.exe takes 8,191 characters.
constexpr size_t kMaxTextBytes = size_t{3} * 8191;

constexpr absl::string_view kHarmlessBuiltins =
    "cd chdir cls echo exit set ver";
constexpr absl::string_view kBuiltins =
    "copy date del dir erase md mkdir mklink move pause rd ren rename rmdir "
    "time title type vol";
// These start commands, or change what later ones mean.
constexpr absl::string_view kUnreadBuiltins =
    "assoc break call color dpath else endlocal for ftype goto if keys path "
    "popd prompt pushd rem setlocal shift start verify";
constexpr std::pair<absl::string_view, absl::string_view> kAliases[] = {
    {"cd", "chdir"},
    {"del", "erase"},
    {"md", "mkdir"},
    {"rd", "rmdir"},
    {"ren", "rename"}};

// Unicode's spaces, some of which cmd.exe splits at: U+0085, U+00A0, U+1680,
// U+180E, U+2000 to U+200A, U+2028, U+2029, U+202F, U+205F and U+3000.
constexpr absl::string_view kOtherSpaces =
    "\u0085 \u00A0 \u1680 \u180E \u2000 \u2001 \u2002 \u2003 \u2004 \u2005 "
    "\u2006 \u2007 \u2008 \u2009 \u200A \u2028 \u2029 \u202F \u205F \u3000";

bool InList(absl::string_view word, absl::string_view list) {
  return absl::StrContains(absl::StrCat(" ", list, " "),
                           absl::StrCat(" ", word, " ")) &&
         !absl::StrContains(word, ' ');
}

bool IsBlank(char c) { return c == ' ' || c == '\t'; }

template <typename... Words>
absl::Status Outside(const Words&... words) {
  return absl::InvalidArgumentError(absl::StrCat(words...));
}

// A variable's value becomes part of the line, and may hold more commands. Text
// between two % stays as it is if no variable has that name. Those from npm are
// named by the package.
absl::Status CheckNoVariable(absl::string_view text) {
  for (size_t open = text.find('%'); open != kNotFound;) {
    const size_t close = text.find('%', open + 1);
    if (close == kNotFound) break;
    const absl::string_view between = text.substr(open + 1, close - open - 1);
    const absl::string_view name = between.substr(0, between.find(':'));
    if (name.find_first_of("^\" ") == kNotFound ||
        absl::StartsWithIgnoreCase(name, "npm_")) {
      return Outside("the value of %", between,
                     "% is known only at run time, and may hold commands");
    }
    open = close;
  }
  return absl::OkStatus();
}

absl::Status CheckCharacters(absl::string_view text) {
  if (text.size() > kMaxTextBytes) return Outside("it is too long for cmd.exe");
  if (std::ranges::any_of(
          text, [](char c) { return absl::ascii_iscntrl(c) && c != '\t'; })) {
    return Outside("it has a line break or another control character");
  }
  for (const absl::string_view space : absl::StrSplit(kOtherSpaces, ' ')) {
    if (absl::StrContains(text, space)) {
      return Outside("it has a space that is not ASCII");
    }
  }
  return CheckNoVariable(text);
}

// Tells cmd.exe's own commands from programs.
absl::Status Classify(bool quoted, CmdCommand& command) {
  const std::string lower = absl::AsciiStrToLower(command.name);
  // These end a builtin's name too, unless a file has the whole name.
  const std::string stem = lower.substr(0, lower.find_first_of(".\\:[]+/"));
  const bool harmless = InList(stem, kHarmlessBuiltins);
  if (!harmless && !InList(stem, kBuiltins) && !InList(stem, kUnreadBuiltins)) {
    if (quoted || (!absl::StrContains(lower, '/') && lower[0] != ':')) {
      return absl::OkStatus();
    }
    return Outside("cmd.exe does not take ", command.name,
                   " for a program; write its path with backslashes");
  }
  if (InList(stem, kUnreadBuiltins) || quoted ||
      (stem != lower && lower != "echo.")) {
    return Outside("the planner does not read cmd.exe's ", command.name);
  }
  command.kind = harmless ? CmdCommand::Kind::kHarmlessBuiltin
                          : CmdCommand::Kind::kBuiltin;
  command.name = stem;
  for (const auto& [one, other] : kAliases) {
    if (stem == one) command.alias = other;
    if (stem == other) command.alias = one;
  }
  return absl::OkStatus();
}

class CmdReader {
 public:
  explicit CmdReader(absl::string_view text) : rest_(text) {}

  absl::StatusOr<std::vector<CmdCommand>> Read() && {
    for (SkipBlanks(); !rest_.empty(); SkipBlanks()) {
      while (absl::ConsumePrefix(&rest_, "(")) {
        groups_.push_back(commands_.size());
        commands_.push_back({.kind = CmdCommand::Kind::kGroup});
        SkipBlanks();
      }
      RETURN_IF_ERROR(ReadCommand());
      RETURN_IF_ERROR(ReadGroupEnds());
      RETURN_IF_ERROR(ReadOperator());
    }
    if (!groups_.empty()) return Outside("a ( is not closed");
    if (!joiner_.empty() && joiner_ != "&") {
      return Outside("no command follows ", joiner_);
    }
    return std::move(commands_);
  }

 private:
  void SkipBlanks() { rest_ = absl::StripLeadingAsciiWhitespace(rest_); }

  bool AtCommandEnd() const {
    return rest_.empty() || rest_[0] == '&' || rest_[0] == '|' ||
           (rest_[0] == ')' && !groups_.empty());
  }

  bool AtWordEnd() const {
    return AtCommandEnd() || IsBlank(rest_[0]) || rest_[0] == '<' ||
           rest_[0] == '>';
  }

  bool AtRedirection() const {
    const size_t at = !rest_.empty() && absl::ascii_isdigit(rest_[0]) ? 1 : 0;
    return rest_.substr(at, 1) == "<" || rest_.substr(at, 1) == ">";
  }

  absl::string_view Since(absl::string_view start) const {
    return absl::StripTrailingAsciiWhitespace(
        start.substr(0, start.size() - rest_.size()));
  }

  // A program or a file: all in quotes, or without anything that splits it.
  absl::StatusOr<std::string> ReadName() {
    const absl::string_view start = rest_;
    absl::string_view name;
    if (absl::StartsWith(rest_, "\"")) {
      const size_t close = rest_.find('"', 1);
      if (close == kNotFound) return Outside("a quote is not closed");
      name = rest_.substr(1, close - 1);
      rest_.remove_prefix(close + 1);
    } else {
      while (!AtWordEnd() && !absl::StrContains("\"^,;=()", rest_[0])) {
        rest_.remove_prefix(1);
      }
      name = Since(start);
    }
    if (!name.empty() && AtWordEnd()) return std::string(name);
    if (rest_.empty() || AtWordEnd()) return Outside("a name is missing");
    return Outside("cmd.exe may split a name at the ", rest_.substr(0, 1),
                   " of ", start.substr(0, start.find(' ')));
  }

  absl::Status ReadRedirection(CmdCommand& command) {
    const absl::string_view start = rest_;
    if (absl::ascii_isdigit(rest_[0])) rest_.remove_prefix(1);
    const bool writes = rest_[0] == '>';
    rest_.remove_prefix(absl::StartsWith(rest_, ">>") ? 2 : 1);
    if (absl::ConsumePrefix(&rest_, "&")) {
      const bool handle = !rest_.empty() && absl::ascii_isdigit(rest_[0]);
      if (handle) rest_.remove_prefix(1);
      return handle && AtWordEnd() ? absl::OkStatus()
                                   : Outside("no handle follows >& or <&");
    }
    SkipBlanks();
    ASSIGN_OR_RETURN(std::string file, ReadName());
    // In ">a 2>b" and ">2>b" alike, the digit may belong to what follows.
    if (absl::ascii_isdigit(file.back()) && AtRedirection()) {
      return Outside("a digit stands between two redirections");
    }
    command.redirections.push_back({Since(start), std::move(file), writes});
    return absl::OkStatus();
  }

  absl::Status ReadRedirections(CmdCommand& command) {
    for (SkipBlanks(); AtRedirection(); SkipBlanks()) {
      RETURN_IF_ERROR(ReadRedirection(command));
    }
    return absl::OkStatus();
  }

  absl::Status ReadArguments(CmdCommand& command) {
    std::string& text = command.arguments;
    bool quoted = false;
    while (!rest_.empty() && (quoted || !AtCommandEnd())) {
      if (!quoted && AtRedirection()) {
        // A digit names a handle after a blank, and is text after a letter.
        const char before = text.empty() ? ' ' : text.back();
        const bool digit = absl::ascii_isdigit(rest_[0]);
        if (!digit || (IsBlank(before) && !escaped_)) {
          RETURN_IF_ERROR(ReadRedirection(command));
          continue;
        }
        if (!absl::ascii_isalnum(before)) {
          return Outside("a digit may or may not belong to a redirection");
        }
      }
      escaped_ = !quoted && absl::ConsumePrefix(&rest_, "^");
      if (rest_.empty()) return Outside("it ends in a caret");
      if (rest_[0] == '"' && !escaped_) quoted = !quoted;
      has_caret_ |= escaped_;
      text += rest_[0];
      rest_.remove_prefix(1);
    }
    return absl::OkStatus();
  }

  absl::Status ReadCommand() {
    const absl::string_view start = rest_;
    CmdCommand command{.needs_success = joiner_ == "&&" && straight_};
    has_caret_ = escaped_ = false;
    absl::ConsumePrefix(&rest_, "@");
    RETURN_IF_ERROR(ReadRedirections(command));
    if (absl::StartsWith(rest_, "@")) return Outside("an @ is out of place");
    const bool quoted = absl::StartsWith(rest_, "\"");
    ASSIGN_OR_RETURN(command.name, ReadName());
    RETURN_IF_ERROR(Classify(quoted, command));
    RETURN_IF_ERROR(ReadArguments(command));
    command.source = Since(start);
    commands_.push_back(std::move(command));
    return absl::OkStatus();
  }

  absl::Status ReadGroupEnds() {
    while (!groups_.empty() && absl::ConsumePrefix(&rest_, ")")) {
      straight_ = false;
      RETURN_IF_ERROR(ReadRedirections(commands_[groups_.back()]));
      groups_.pop_back();
    }
    return absl::OkStatus();
  }

  absl::Status ReadOperator() {
    const bool piped_into = joiner_ == "|";
    joiner_ = {};
    for (const absl::string_view joiner : {"&&", "||", "&", "|"}) {
      if (joiner_.empty() && absl::ConsumePrefix(&rest_, joiner)) {
        joiner_ = joiner;
      }
    }
    if (joiner_.empty() && !rest_.empty()) return Outside("text follows a )");
    if (absl::StartsWith(joiner_, "|")) straight_ = false;
    if (!piped_into && joiner_ != "|") return absl::OkStatus();
    // Another cmd.exe may get each side of a pipe, and read it again.
    const bool grouped = std::ranges::any_of(commands_, [](const auto& one) {
      return one.kind == CmdCommand::Kind::kGroup;
    });
    if (!has_caret_ && !grouped) return absl::OkStatus();
    return Outside("cmd.exe reads carets and groups twice beside a pipe");
  }

  absl::string_view rest_;
  std::vector<CmdCommand> commands_;
  // The open groups, as indices into `commands_`.
  std::vector<size_t> groups_;
  // The operator before the next command.
  absl::string_view joiner_;
  // No ||, | or ) has come yet, so && is about the last command alone.
  bool straight_ = true;
  // Of the last command's arguments, and of their last character.
  bool has_caret_ = false;
  bool escaped_ = false;
};

}  // namespace

absl::StatusOr<std::vector<CmdCommand>> ReadCmdText(absl::string_view text) {
  RETURN_IF_ERROR(CheckCharacters(text));
  return CmdReader(text).Read();
}

std::optional<std::string> ReadAgain(absl::string_view arguments) {
  std::string passed;
  bool quoted = false;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const char c = arguments[i];
    if (c == '"') quoted = !quoted;
    if (!quoted && absl::StrContains("&|<>)", c)) return std::nullopt;
    if (!quoted && c == '^' && ++i == arguments.size()) return std::nullopt;
    passed += arguments[i];
  }
  return passed;
}

absl::StatusOr<CmdCall> ReadCmdCall(absl::string_view arguments) {
  bool always_strips = false;
  while (true) {
    arguments = absl::StripLeadingAsciiWhitespace(arguments);
    const std::string option = absl::AsciiStrToLower(
        arguments.substr(0, arguments.find_first_of(" \t\"")));
    arguments.remove_prefix(option.size());
    if (option == "/c") break;
    if (option.empty() || !InList(option, "/d /s /q /a /u /e:on /v:off")) {
      return Outside("cmd.exe is read only with /c, after /d, /s or /q");
    }
    always_strips |= option == "/s";
  }
  arguments = absl::StripLeadingAsciiWhitespace(arguments);
  CmdCall call{std::string(arguments)};
  if (!absl::StartsWith(arguments, "\"")) return call;
  const size_t last = arguments.rfind('"');
  if (last > 0) call.text.erase(last, 1);
  call.text.erase(0, 1);
  if (!always_strips && std::ranges::count(arguments, '"') == 2) {
    const absl::string_view name = arguments.substr(1, last - 1);
    if (name.find_first_of("&<>()@^|") == kNotFound &&
        std::ranges::any_of(name, IsBlank)) {
      call.quoted_name = std::string(name);
      call.quoted_text = std::string(arguments);
    }
  }
  return call;
}

}  // namespace bailiff::windows
