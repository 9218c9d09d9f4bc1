#include "authoring/learn/arguments.h"

#include <algorithm>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "authoring/policy_text.h"
#include "base/path.h"
#include "base/words/words.h"
#include "policy/environment/variable_names.h"
#include "policy/rules/advice.h"

namespace bailiff::learning {
namespace {

// Past this a rule would be exact and unreadable.
constexpr size_t kMostPatternBytes = 200;

// A dot or a slash tells a file's name from a subcommand or a target.
constexpr absl::string_view kFileWord = "[^- ][^= ]*[./][^= ]*";
constexpr absl::string_view kAnyOperand = "[^- ][^ ]*";

// With these, one more operand is one more thing removed, changed, fetched or
// sent.
constexpr absl::string_view kProgramsOfExactOperands =
    ". chmod chown cp curl dd install ln mv rm rmdir rsync scp shred source "
    "ssh "
    "tee truncate unlink wget";
constexpr absl::string_view kActionsOfExactOperands =
    "add clean clone deploy fetch get i install publish pull push remove rm "
    "uninstall upload";

// Leaves the end of a command open from the first word that is too long to
// read, or that should not be written down.
authoring::Command Readable(authoring::Command command) {
  size_t bytes = 0;
  const auto unfit = [&](const std::string& word) {
    bytes += word.size() + 1;
    const bool file = absl::StrContains(BaseName(word), '.') &&
                      word.find_first_of("=: ") == std::string::npos;
    return bytes > kMostPatternBytes ||
           absl::StrContains(word, "\xEF\xBF\xBD") ||
           (!file && LooksSecret(word.substr(0, word.find('=')), word));
  };
  const auto end = std::ranges::find_if(command.arguments, unfit);
  if (end != command.arguments.end() ||
      std::ranges::any_of(command.ending, unfit)) {
    command.open_ended = true;
    command.arguments.erase(end, command.arguments.end());
    command.ending.clear();
  }
  return command;
}

bool IsOperand(const std::string& word) {
  return !word.empty() && word[0] != '-';
}

bool HasExactOperands(const authoring::Command& command) {
  return HasWord(kProgramsOfExactOperands, command.name) ||
         std::ranges::any_of(command.arguments, [](const std::string& word) {
           return HasWord(kActionsOfExactOperands, word);
         });
}

// How many words at the start say what code an interpreter runs. Empty if it
// runs none, so that a file must not be added.
std::optional<size_t> WordsNamingCode(const authoring::Command& command) {
  if (!matching::IsInterpreter(command.name)) return 0;
  const auto code =
      std::ranges::find_if(command.arguments, [](const std::string& word) {
        return IsOperand(word) || word == "--test";
      });
  if (code == command.arguments.end()) return std::nullopt;
  return code - command.arguments.begin() + 1;
}

}  // namespace

std::string LearnedPattern(authoring::Command command, const FileAccess& files,
                           const std::string& directory) {
  command = Readable(std::move(command));
  const std::optional<size_t> fixed = WordsNamingCode(command);
  if (command.open_ended || !fixed || HasExactOperands(command)) {
    return command.ArgumentsPattern();
  }
  // The pattern for a run of words that name files, if this one does.
  const auto kind_of = [&](const std::string& word) -> absl::string_view {
    if (!IsOperand(word) || absl::StrContains(word, '=')) return "";
    // As in tests/a.py::test_one.
    const auto found =
        files.Locate(JoinPath(directory, word.substr(0, word.find("::"))));
    if (!found.ok() || !IsWithin(found->real_path, files.workspace()))
      return "";
    if (word.find_first_of("./", 1) != word.npos) return kFileWord;
    return found->info.type == FileType::kRegular &&
                   !matching::TakesActions(command.name)
               ? kAnyOperand
               : "";
  };
  std::string pattern;
  absl::string_view last;
  for (size_t i = 0; i < command.arguments.size(); ++i) {
    const std::string& word = command.arguments[i];
    const absl::string_view kind = i < *fixed ? "" : kind_of(word);
    if (kind.empty()) {
      absl::StrAppend(&pattern, i == 0 ? "" : " ",
                      authoring::WordPattern(word));
    } else if (i == 0) {
      absl::StrAppend(&pattern, kind, "( ", kind, ")*");
    } else if (kind != last) {
      absl::StrAppend(&pattern, "( ", kind, ")+");
    }
    last = kind;
  }
  if (!last.empty()) return pattern;
  if (command.arguments.empty()) return absl::StrCat("(", kFileWord, " ?)*");
  // A package manager passes on to its script what follows "--".
  const bool passes_on = HasWord("npm pnpm yarn", command.name) &&
                         std::ranges::count(command.arguments, "--") == 0;
  return absl::StrCat(pattern, passes_on ? "( --)?" : "", "( ", kFileWord,
                      ")*");
}

}  // namespace bailiff::learning
