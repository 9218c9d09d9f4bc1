#include "planner/wrappers/wrappers.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/words/words.h"
#include "planner/wrappers/wrapper_table.h"

namespace bailiff::planner {
namespace {

using shell::Value;

constexpr int kMaxWrapperOptions = 1000;
constexpr absl::string_view kCommonInertFlags = "--help --version";

class WrapperReader {
 public:
  WrapperReader(const WrapperSyntax& syntax, std::span<const Value> arguments,
                shell::TextPool& texts)
      : syntax_(syntax),
        rest_(arguments.begin(), arguments.end()),
        texts_(texts) {}

  Unwrapped Read() {
    if (ReadSubcommand() && ReadOptions()) {
      for (uint32_t i = 0; i < syntax_.operands && !rest_.empty(); ++i) Take();
      if (syntax_.assignments) ReadAssignments();
      ReadCommand();
    }
    return std::move(result_);
  }

 private:
  // Takes a word before the command, which must stay one word.
  Value Take() {
    const Value word = rest_.front();
    rest_.pop_front();
    if (word.splits) result_.uncertain = kUncertainArguments;
    return word;
  }

  bool GiveUp(std::string why) {
    result_.unreadable = std::move(why);
    return false;
  }

  bool ReadSubcommand() {
    if (syntax_.subcommands.empty()) return true;
    if (rest_.empty()) return false;
    // Options may come before the subcommand too.
    if (rest_[0].MayBeOption() && !ReadOptions()) return false;
    if (rest_.empty()) return false;
    const Value word = Take();
    if (word.dynamic) result_.uncertain = kUncertainArguments;
    return !word.dynamic && HasWord(syntax_.subcommands, word.text);
  }

  // Each of these three is false if no command follows.
  bool ReadOptions() {
    while (!rest_.empty() && rest_[0].MayBeOption()) {
      if (rest_[0].dynamic) {
        result_.uncertain = kUncertainArguments;
        if (rest_[0].prefix.empty()) break;
        Take();
        continue;
      }
      const absl::string_view word = rest_[0].text;
      if (word == "-") break;
      Take();
      if (word == "--") break;
      if (!(word[1] == '-' ? ReadLongOption(word) : ReadShortOptions(word))) {
        return false;
      }
    }
    if (!rest_.empty() && rest_[0].Is("-") &&
        HasWord(syntax_.clear_flags, "-")) {
      return UseOption(Take().text, std::nullopt);
    }
    return true;
  }

  bool ReadLongOption(absl::string_view word) {
    const size_t equals = word.find('=');
    const absl::string_view name = word.substr(0, equals);
    const absl::string_view full = CompleteOption(name);
    if (full.empty()) return GiveUp(UnknownOption(name));
    if (equals == absl::string_view::npos) return UseOption(full, std::nullopt);
    return UseOption(full, Value{word.substr(equals + 1)});
  }

  bool ReadShortOptions(absl::string_view word) {
    for (size_t i = 1; i < word.size(); ++i) {
      const std::string name = {'-', word[i]};
      if (CompleteOption(name) != name) return GiveUp(UnknownOption(name));
      if (i + 1 < word.size() &&
          (NeedsValue(name) || HasWord(syntax_.optional_flags, name))) {
        return UseOption(name, Value{word.substr(i + 1)});
      }
      if (!UseOption(name, std::nullopt)) return false;
    }
    return true;
  }

  static std::string UnknownOption(absl::string_view name) {
    return absl::StrCat("the wrapper table does not list the option ", name,
                        ", so the command's place is not known");
  }

  // The option that `name` is, or alone begins. Empty if there is none.
  absl::string_view CompleteOption(absl::string_view name) const {
    Abbreviation abbreviation(name);
    for (const absl::string_view list :
         {syntax_.flags, syntax_.inert_flags, syntax_.clear_flags,
          syntax_.optional_flags, syntax_.value_flags, syntax_.directory_flags,
          syntax_.unset_flags, syntax_.split_flags, kCommonInertFlags}) {
      abbreviation.Offer(list);
    }
    return abbreviation.word();
  }

  bool NeedsValue(absl::string_view name) const {
    return HasWord(syntax_.value_flags, name) ||
           HasWord(syntax_.directory_flags, name) ||
           HasWord(syntax_.unset_flags, name) ||
           HasWord(syntax_.split_flags, name);
  }

  bool UseOption(absl::string_view name, std::optional<Value> value) {
    if (++options_ > kMaxWrapperOptions)
      return GiveUp("it has too many options");
    if (!value && NeedsValue(name)) {
      if (rest_.empty()) return false;
      value = Take();
    }
    if (HasWord(syntax_.split_flags, name)) return Split(*value);
    if (HasWord(syntax_.clear_flags, name)) result_.clears_environment = true;
    if (HasWord(syntax_.batch_flags, name)) batches_ = true;
    if (HasWord(syntax_.directory_flags, name)) command_.directory = value;
    if (HasWord(syntax_.placeholder_flags, name)) {
      placeholder_ = value.value_or(Value{"{}"});
      if (placeholder_->dynamic) result_.uncertain = kUncertainArguments;
    }
    if (HasWord(syntax_.unset_flags, name)) {
      if (value->dynamic) return GiveUp("the variable to remove is not known");
      result_.removals.push_back(value->text);
    }
    return !HasWord(syntax_.inert_flags, name) &&
           (!HasWord(kCommonInertFlags, name) || value ||
            HasWord(syntax_.flags, name));
  }

  bool Split(const Value& value) {
    if (value.dynamic || std::exchange(split_, true) ||
        value.text.find_first_of("\\'\"$#") != absl::string_view::npos) {
      return GiveUp("the text to split is more than plain words");
    }
    std::vector<Value> words;
    for (const absl::string_view word : absl::StrSplit(
             value.text, absl::ByAnyChar(" \t\n\v\f\r"), absl::SkipEmpty())) {
      words.push_back({word});
    }
    rest_.insert(rest_.begin(), words.begin(), words.end());
    return true;
  }

  void ReadAssignments() {
    while (!rest_.empty() && absl::StrContains(rest_[0].Start(), '=')) {
      result_.assignments.push_back(Take());
    }
  }

  // The words from here on, as the text of `sh -c`.
  std::vector<Value> JoinForShell() {
    std::string text;
    for (const Value& word : rest_) {
      absl::StrAppend(&text, text.empty() ? "" : " ", word.text);
    }
    Value joined{texts_.Keep(std::move(text))};
    joined.dynamic = std::ranges::any_of(rest_, &Value::dynamic);
    return {{"sh"}, {"-c"}, {"--"}, joined};
  }

  void ReadCommand() {
    const bool text = rest_.size() == 2 && !rest_[0].dynamic &&
                      HasWord(syntax_.text_flags, rest_[0].text);
    if (text) Take();
    if (rest_.empty() && syntax_.default_command.empty()) return;
    if (rest_.empty()) rest_.push_back({syntax_.default_command});
    std::vector<Value>& words = command_.words;
    words = text || syntax_.joins ? JoinForShell()
                                  : std::vector(rest_.begin(), rest_.end());
    if (placeholder_) {
      for (Value& word : words) ApplyPlaceholder(placeholder_->text, word);
    }
    if (syntax_.appends_arguments && (!placeholder_ || batches_)) {
      words.push_back(Value::Unknown("..."));
    }
    result_.commands.push_back(std::move(command_));
  }

  const WrapperSyntax& syntax_;
  std::deque<Value> rest_;
  shell::TextPool& texts_;
  Unwrapped result_;
  WrappedCommand command_;
  std::optional<Value> placeholder_;
  int options_ = 0;
  bool batches_ = false;
  bool split_ = false;
};

}  // namespace

void ApplyPlaceholder(absl::string_view placeholder, Value& word) {
  // A longer one is not searched for, which could take quadratic time.
  constexpr size_t kMaxPlaceholderBytes = 64;
  const absl::string_view start = word.Start();
  const size_t at = start.find(placeholder.substr(0, kMaxPlaceholderBytes));
  if (at == absl::string_view::npos) return;
  word.has_placeholder |= !word.dynamic;
  word.dynamic = true;
  word.prefix = start.substr(0, at);
  word.word = nullptr;
}

std::optional<Unwrapped> Unwrap(absl::string_view program,
                                std::span<const Value> arguments,
                                const v1::Policy& policy,
                                shell::TextPool& texts,
                                const Platform& platform) {
  if (const auto syntax = FindWrapperSyntax(program, policy, texts, platform)) {
    return WrapperReader(*syntax, arguments, texts).Read();
  }
  if (program == "find") return UnwrapFind(arguments);
  if (HasWord("sh bash dash ash rbash zsh ksh mksh fish csh tcsh", program)) {
    return UnwrapShell(arguments);
  }
  return std::nullopt;
}

}  // namespace bailiff::planner
