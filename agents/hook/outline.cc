#include "agents/hook/outline.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/words/words.h"
#include "planner/shell/braces.h"
#include "planner/shell/script.h"
#include "re2/re2.h"

namespace bailiff::agents {
namespace {

using shell::Command;
using shell::Part;

// Of bash and zsh.
constexpr absl::string_view kReservedWords =
    "case coproc do done elif else end esac fi for foreach function if in "
    "nocorrect repeat select then time until while";

// Stands for what is known only at run time. No rule allows it by name.
constexpr absl::string_view kUnknownWord = R"("$unknown")";

// Whether every shell reads it as one word, in which nothing starts. Such a
// word stays as it was written, since that is what rules are matched against.
bool IsInert(absl::string_view source) {
  static const RE2* const inert =
      new RE2(R"((?:[\w%+,./:=@*?~-]|\$[A-Za-z_?]|'[^'[:cntrl:]]*')"
              R"(|"(?:[^"$`\\![:cntrl:]]|\$[A-Za-z_?])*")+)");
  return RE2::FullMatch(re2::StringPiece(source.data(), source.size()), *inert);
}

// The text of `$(cat <<END ...)`, which is how models write long arguments.
const shell::Word* DocumentOf(const Command& command) {
  if (command.kind != Command::Kind::kSimple) {
    return command.children.size() == 1 && command.redirections.empty()
               ? DocumentOf(command.children[0])
               : nullptr;
  }
  const bool only_prints =
      command.assignments.empty() && command.words.size() == 1 &&
      shell::IsBare(command.words[0], "cat") &&
      command.redirections.size() == 1 &&
      command.redirections[0].kind == shell::Redirection::Kind::kText;
  return only_prints ? command.redirections[0].target : nullptr;
}

// Whether quotes around its text would keep a shell from expanding it.
bool HasPattern(const shell::Word& word) {
  const char* signs = absl::StrContains(word.source, ']') ? "*?[" : "*?";
  return shell::MayExpandBraces(word) ||
         std::ranges::any_of(word.parts, [&](const Part& part) {
           return part.kind == Part::Kind::kText && !part.quoted &&
                  part.text.find_first_of(signs) != part.text.npos;
         });
}

void AppendTexts(const shell::Word& word, std::vector<std::string>& texts) {
  shell::TextPool pool;
  std::optional<std::vector<shell::Word>> words;
  if (shell::MayExpandBraces(word)) words = shell::ExpandBraces(word, pool);
  for (const shell::Word& one :
       words.value_or(std::vector<shell::Word>{word})) {
    texts.emplace_back();
    for (const Part& part : one.parts)
      absl::StrAppend(&texts.back(), part.text);
  }
}

class Outliner {
 public:
  explicit Outliner(Outline& outline) : outline_(outline) {}

  void Add(const Command& command) {
    if (command.kind != Command::Kind::kSimple) return AddCompound(command);
    std::vector<std::string> pieces;
    for (const shell::Assignment& assignment : command.assignments) {
      pieces.push_back(Spell(assignment));
    }
    std::vector<std::string> words;
    for (const shell::Word& word : command.words) {
      pieces.push_back(Spell(word));
      if (words.empty()) pieces.back() = AsProgram(pieces.back());
      AppendTexts(word, words);
    }
    if (!words.empty()) outline_.commands.push_back(std::move(words));
    Finish(command, std::move(pieces));
  }

  // For text that cannot be parsed: whatever might be a command.
  void AddGuesses(absl::string_view text) {
    for (const absl::string_view piece :
         absl::StrSplit(text, absl::ByAnyChar(";&|(){}`\n"))) {
      std::vector<std::string> words =
          absl::StrSplit(piece, absl::ByAnyChar(" \t\"'"), absl::SkipEmpty());
      while (!words.empty() && HasWord(kReservedWords, words.front())) {
        words.erase(words.begin());
      }
      if (words.empty()) continue;
      spelled_.push_back(ShellLine(words));
      outline_.commands.push_back(std::move(words));
    }
    AddUnknown();
  }

  std::string Joined() const {
    return spelled_.empty() ? "true" : absl::StrJoin(spelled_, " && ");
  }

 private:
  static std::string AsProgram(const std::string& word) {
    return HasWord(kReservedWords, word) ? SingleQuoted(word) : word;
  }

  void AddUnknown() {
    outline_.does_more = true;
    spelled_.emplace_back(kUnknownWord);
  }

  // For a variable that is set by other means than an assignment.
  void AddVariable(absl::string_view name) {
    if (name.empty()) return;
    outline_.does_more = true;
    spelled_.push_back(absl::StrCat(ShellWord(name), "=", kUnknownWord));
  }

  void AddCompound(const Command& command) {
    using enum Command::Kind;
    for (const shell::Word& word : command.words) AddSubstitutions(word);
    if (command.kind == kFor || command.kind == kCoprocess)
      AddVariable(command.name);
    if (command.kind == kArithmetic || command.kind == kArithmeticFor)
      AddUnknown();
    for (const Command& child : command.children) Add(child);
    Finish(command, {});
  }

  void Finish(const Command& command, std::vector<std::string> pieces) {
    const bool bare = pieces.empty();
    for (const shell::Redirection& redirection : command.redirections) {
      using Kind = shell::Redirection::Kind;
      const shell::Word& target = *redirection.target;
      const bool copies =
          (redirection.kind == Kind::kCopyInput ||
           redirection.kind == Kind::kCopyOutput) &&
          (shell::IsDigits(target.source) || target.source == "-");
      AddVariable(redirection.variable);
      outline_.does_more |= !copies;
      if (redirection.kind == Kind::kText) {
        AddSubstitutions(target);
      } else if (!copies) {
        pieces.push_back((redirection.kind == Kind::kRead ? "< " : "> ") +
                         Spell(target));
      }
    }
    if (pieces.empty()) return;
    spelled_.push_back((bare ? "true " : "") + absl::StrJoin(pieces, " "));
  }

  // For a word that is not itself shown.
  void AddSubstitutions(const shell::Word& word) {
    for (const Part& part : word.parts) {
      if (part.command != nullptr) Add(*part.command);
      if (part.expression != nullptr) AddSubstitutions(*part.expression);
      if (part.expression != nullptr &&
          absl::StrContains(part.expression->source, '='))
        AddUnknown();
      if (part.parameter == nullptr) continue;
      if (part.parameter->operation == shell::Parameter::Operation::kAssign)
        AddVariable(part.text);
      AddSubstitutions(part.parameter->operand);
      if (const auto& subscript = part.parameter->subscript) {
        AddSubstitutions(*subscript);
      }
    }
  }

  std::string Spell(const shell::Assignment& assignment) {
    outline_.does_more = true;
    std::string value;
    for (const shell::Assignment::Element& element : assignment.elements) {
      if (element.subscript) AddSubstitutions(*element.subscript);
      value += Spell(element.value);
    }
    return absl::StrCat(ShellWord(assignment.name), "=", value);
  }

  std::string Spell(const shell::Word& word) {
    if (word.array != nullptr) return Spell(*word.array);
    if (IsInert(word.source)) return std::string(word.source);
    return absl::StrCat(SpellParts(word), HasPattern(word) ? kUnknownWord : "");
  }

  std::string SpellParts(const shell::Word& word) {
    std::string spelled;
    std::string text;
    for (const Part& part : word.parts) {
      if (part.kind == Part::Kind::kText) {
        absl::StrAppend(&text, part.text);
        continue;
      }
      if (!text.empty()) spelled += ShellWord(OnOneLine(text));
      text.clear();
      spelled += SpellExpansion(part);
    }
    if (!text.empty() || spelled.empty()) spelled += ShellWord(OnOneLine(text));
    return spelled;
  }

  std::string SpellExpansion(const Part& part) {
    if (part.command == nullptr) {
      AddSubstitutions({.parts = {part}});
      return std::string(kUnknownWord);
    }
    if (const shell::Word* document = DocumentOf(*part.command);
        document != nullptr && part.quoted) {
      return SpellParts(*document);
    }
    Add(*part.command);
    // Some agents ask about any substitution.
    return R"-("$(true)")-";
  }

  static std::string OnOneLine(absl::string_view text) {
    return absl::StrReplaceAll(text, {{"\n", " "}});
  }

  Outline& outline_;
  std::vector<std::string> spelled_;
};

}  // namespace

std::string ShellWord(absl::string_view word) {
  const bool plain = !word.empty() && std::ranges::all_of(word, [](char c) {
    return absl::ascii_isalnum(c) || absl::StrContains("+,-./:@_", c);
  });
  if (plain) return std::string(word);
  return absl::StrCat("'", absl::StrReplaceAll(word, {{"'", R"('"'"')"}}), "'");
}

std::string ShellLine(const std::vector<std::string>& words) {
  return absl::StrJoin(words, " ", [](std::string* out, const auto& word) {
    *out += ShellWord(word);
  });
}

Outline OutlineOf(absl::string_view text) {
  Outline outline;
  Outliner outliner(outline);
  const shell::Script script(text, shell::Dialect::kBash);
  if (script.error()) {
    outliner.AddGuesses(text);
  } else {
    for (const Command& line : script.lines()) outliner.Add(line);
  }
  // Not `false && ...`, out of which an alias with a semicolon would lead.
  outline.line = absl::StrCat("if false; then ", outliner.Joined(), "; fi");
  return outline;
}

}  // namespace bailiff::agents
