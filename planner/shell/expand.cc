#include "planner/shell/expand.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "planner/shell/braces.h"

namespace bailiff::shell {
namespace {

bool IsActiveCharacter(char c) {
  return c == '*' || c == '?' || c == '[' || c == '(' || c == '~' || c == '{';
}

// Whether the part may give no word or several, though it is in quotes.
bool IsList(const Part& part) {
  if (part.kind != Part::Kind::kParameter) return false;
  const Parameter* parameter = part.parameter;
  if (parameter == nullptr) return part.text == "@";
  if (parameter->operation == Parameter::Operation::kLength) return false;
  return part.text == "@" || parameter->all || parameter->indirect ||
         std::ranges::any_of(parameter->operand.parts, IsList);
}

// Builds a value from left to right, and stops knowing it at the first piece
// that only the run can tell.
class ValueBuilder {
 public:
  ValueBuilder(const Word& word, const Surroundings& surroundings, bool scalar)
      : word_(word), surroundings_(surroundings), scalar_(scalar) {}

  Value Build() {
    for (size_t i = 0; i < word_.parts.size(); ++i) {
      const Part& part = word_.parts[i];
      if (part.kind != Part::Kind::kText) {
        Lose(/*splits=*/!part.quoted || IsList(part));
      } else if (part.quoted) {
        if (!value_.dynamic) absl::StrAppend(&known_, part.text);
        closed_ |= bracket_ != kNone && absl::StrContains(part.text, ']');
      } else {
        AddBareText(part.text, i == 0, i + 1 == word_.parts.size());
      }
    }
    if (closed_) {
      known_.resize(std::min(known_.size(), bracket_));
      Lose(/*splits=*/true);
    }
    const absl::string_view kept = surroundings_.texts->Keep(std::move(known_));
    value_.text = value_.dynamic ? word_.source : kept;
    if (value_.dynamic) value_.prefix = kept;
    return value_;
  }

 private:
  static constexpr size_t kNone = std::string::npos;

  void Lose(bool splits) {
    value_.dynamic = true;
    value_.splits |= splits && !scalar_;
  }

  void AddBareText(absl::string_view text, bool first, bool last) {
    for (size_t i = 0; i < text.size(); ++i) {
      const char c = text[i];
      if (c == '~' && first && i == 0) {
        const bool alone = text.size() == 1 ? last : text[1] == '/';
        if (!alone || surroundings_.home.empty()) Lose(/*splits=*/false);
        if (!value_.dynamic) absl::StrAppend(&known_, surroundings_.home);
        continue;
      }
      if (c == '~' && TildeMayExpand()) Lose(/*splits=*/false);
      if (!scalar_) NoteWildcard(c);
      if (!value_.dynamic) known_ += c;
    }
  }

  // In an assignment, and in an argument that looks like one, a tilde is also
  // expanded after the equals sign and after each colon.
  bool TildeMayExpand() {
    if (value_.dynamic) return false;
    if (known_.empty()) return true;
    if (known_.back() != '=' && known_.back() != ':') return false;
    return scalar_ ||
           (IsNameStart(known_[0]) && absl::StrContains(known_, '='));
  }

  void NoteWildcard(char c) {
    if (c == '(' && !value_.dynamic && !known_.empty()) known_.pop_back();
    if (c == '*' || c == '?' || c == '(') Lose(/*splits=*/true);
    if (c == '[' && bracket_ == kNone) bracket_ = known_.size();
    closed_ |= c == ']' && bracket_ != kNone;
  }

  const Word& word_;
  const Surroundings& surroundings_;
  const bool scalar_;
  Value value_;
  std::string known_;
  // Where the first `[` is in `known_`, and whether a `]` makes it a pattern.
  size_t bracket_ = kNone;
  bool closed_ = false;
};

Value ExpandOne(const Word& word, const Surroundings& surroundings,
                bool scalar) {
  if (word.parts.size() == 1 && word.parts[0].kind == Part::Kind::kText &&
      !HasActiveText(word)) {
    return {.text = word.parts[0].text, .word = &word};
  }
  Value value = ValueBuilder(word, surroundings, scalar).Build();
  value.word = &word;
  return value;
}

}  // namespace

bool HasActiveText(const Word& word) {
  return std::ranges::any_of(word.parts, [](const Part& part) {
    return part.kind == Part::Kind::kText && !part.quoted &&
           std::ranges::any_of(part.text, IsActiveCharacter);
  });
}

Value ExpandScalar(const Word& word, const Surroundings& surroundings) {
  return ExpandOne(word, surroundings, /*scalar=*/true);
}

bool ExpandArgument(const Word& word, const Surroundings& surroundings,
                    std::vector<Value>& values) {
  Value unknown = Value::Unknown(word.source);
  unknown.word = &word;
  if (word.array != nullptr) {
    values.push_back(unknown);
    return true;
  }
  if (surroundings.dialect != Dialect::kBash || !MayExpandBraces(word)) {
    values.push_back(ExpandOne(word, surroundings, /*scalar=*/false));
    return true;
  }
  const bool safe = !BracesMayMakeCode(word);
  std::optional<std::vector<Word>> words;
  if (safe) words = ExpandBraces(word, *surroundings.texts);
  if (!words) {
    values.push_back(unknown);
    return safe;
  }
  for (Word& each : *words) {
    if (each.parts.empty()) continue;
    each.source = word.source;
    values.push_back(ExpandOne(each, surroundings, /*scalar=*/false));
    values.back().word = &word;
  }
  return true;
}

}  // namespace bailiff::shell
