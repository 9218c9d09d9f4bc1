#include "policy/windows/command_line.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/utf8.h"

namespace bailiff::windows {
namespace {

// In UTF-16 units, without the closing NUL.
constexpr size_t kLongestLine = 32766;
constexpr size_t kLongestCmdLine = 8191;
// The MSYS runtime cuts a quoted argument short near 8,192, and says nothing.
constexpr size_t kLongestMsysArgument = 8000;

bool HasAnyOf(absl::string_view text, absl::string_view characters) {
  return text.find_first_of(characters) != absl::string_view::npos;
}

// Whether no reader gives any of it a meaning.
bool IsBareWord(absl::string_view word, absl::string_view punctuation) {
  return !word.empty() && std::ranges::all_of(word, [&](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains(punctuation, c);
  });
}

// Backslashes are doubled only where a quote follows them.
std::string InQuotes(absl::string_view word) {
  std::string quoted = "\"";
  size_t backslashes = 0;
  for (const char c : word) {
    if (c == '"') quoted.append(backslashes + 1, '\\');
    backslashes = c == '\\' ? backslashes + 1 : 0;
    quoted += c;
  }
  return quoted.append(backslashes, '\\') + '"';
}

bool MustBeQuoted(absl::string_view word) {
  return word.empty() || HasAnyOf(word, " \t\n\v\"");
}

absl::StatusOr<std::string> Bounded(std::string line, size_t longest) {
  if (!IsValidUtf8(line)) {
    return absl::InvalidArgumentError(
        "an argument is not UTF-8, and Windows passes only text");
  }
  size_t units = 0;
  for (const unsigned char byte : line) {
    units += static_cast<size_t>((byte & 0xC0) != 0x80) + (byte >= 0xF0);
  }
  if (units <= longest) return line;
  return absl::InvalidArgumentError(
      absl::StrCat("the command line has ", units,
                   " characters, over the limit of ", longest));
}

}  // namespace

std::string QuoteArguments(Arguments arguments) {
  std::string line;
  for (const std::string& word : arguments) {
    // Some runtimes expand bare wildcards. "/?" must stay a switch.
    const bool wild = HasAnyOf(word, "*?") && word != "/?";
    absl::StrAppend(&line, " ",
                    wild || MustBeQuoted(word) ? InQuotes(word) : word);
  }
  return line;
}

std::optional<std::vector<std::string>> SplitArguments(absl::string_view line) {
  std::vector<std::string> words;
  bool in_word = false;
  bool quoted = false;
  size_t backslashes = 0;
  for (size_t i = 0; i < line.size(); ++i) {
    const char c = line[i];
    const size_t before =
        std::exchange(backslashes, c == '\\' ? backslashes + 1 : 0);
    if (!quoted && (c == ' ' || c == '\t')) {
      in_word = false;
      continue;
    }
    if (!std::exchange(in_word, true)) words.emplace_back();
    std::string& word = words.back();
    if (c == '"') word.erase(word.size() - (before + 1) / 2);
    if (c != '"' || before % 2 == 1) {
      word += c;
    } else if (quoted && line.substr(i + 1, 1) == "\"") {
      return std::nullopt;
    } else {
      quoted = !quoted;
    }
  }
  return words;
}

absl::StatusOr<std::string> ProgramLine(absl::string_view program,
                                        Arguments arguments) {
  return Bounded(absl::StrCat("\"", program, "\"", QuoteArguments(arguments)),
                 kLongestLine);
}

absl::StatusOr<std::string> MsysLine(absl::string_view program,
                                     Arguments arguments) {
  std::string line = absl::StrCat("\"", program, "\"");
  for (const std::string& word : arguments) {
    if (word.size() > kLongestMsysArgument) {
      return absl::InvalidArgumentError(absl::StrCat(
          "Git Bash and its utilities take no text or argument of over ",
          kLongestMsysArgument, " bytes"));
    }
    if (IsBareWord(word, "+,-./:=_")) {
      absl::StrAppend(&line, " ", word);
      continue;
    }
    // Escapes are off in a word that starts like a Windows path. Empty quotes
    // before it turn them on.
    const bool like_path =
        absl::StartsWith(word, "\\") || (word.size() > 1 && word[1] == ':');
    absl::StrAppend(&line, like_path ? " ''\"" : " \"",
                    absl::StrReplaceAll(word, {{"\\", "\\\\"}, {"\"", "\\\""}}),
                    "\"");
  }
  return Bounded(std::move(line), kLongestLine);
}

absl::StatusOr<std::string> CmdLine(absl::string_view cmd,
                                    absl::string_view text) {
  return Bounded(
      absl::StrCat("\"", cmd, "\" /d /e:on /v:off /s /c \"", text, "\""),
      kLongestCmdLine);
}

absl::StatusOr<std::string> BatchLine(absl::string_view cmd,
                                      absl::string_view batch_file,
                                      Arguments arguments) {
  std::string text = InQuotes(batch_file);
  for (const std::string& word : arguments) {
    if (HasAnyOf(word, "\"%") ||
        std::ranges::any_of(word, absl::ascii_iscntrl)) {
      return absl::InvalidArgumentError(
          "a batch file cannot be given a quote, a % or a control character "
          "safely");
    }
    absl::StrAppend(&text, " ",
                    IsBareWord(word, "#$+-./:@\\_") ? word : InQuotes(word));
  }
  if (std::ranges::count(batch_file, '%') > 1) {
    return absl::InvalidArgumentError(
        "cmd.exe would take two % in a batch file's path for a variable");
  }
  return CmdLine(cmd, text);
}

bool IsPlainToCmd(absl::string_view word) {
  return !HasAnyOf(word, "\"%^&|<>()") &&
         std::ranges::none_of(word, absl::ascii_iscntrl);
}

std::string EscapeAsNpm(const std::string& argument, bool twice) {
  if (argument.empty()) return " \"\"";
  std::string escaped = " ";
  for (const char c : MustBeQuoted(argument) ? InQuotes(argument) : argument) {
    if (absl::StrContains(" !%^&()<>|\"", c)) escaped += twice ? "^^^" : "^";
    escaped += c;
  }
  return escaped;
}

}  // namespace bailiff::windows
