#include "authoring/samples.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "policy/rules/example.h"

namespace bailiff::authoring {
namespace {

using Texts = std::vector<std::string>;

constexpr size_t kMostSamples = 24;
constexpr size_t kLongestSample = 4096;
constexpr size_t kMostExtraFlags = 64;
constexpr int kDeepestGroup = 32;

class Sampler {
 public:
  explicit Sampler(absl::string_view pattern) : rest_(pattern) {}

  Texts Alternatives(int depth) {
    Texts all = Sequence(depth);
    while (absl::ConsumePrefix(&rest_, "|")) {
      // The first of each alternative goes before the others' variants.
      const Texts more = Sequence(depth);
      all.insert(all.begin() + 1, more[0]);
      all.insert(all.end(), more.begin() + 1, more.end());
      all.resize(std::min(all.size(), kMostSamples));
    }
    return all;
  }

 private:
  // Varies one part at a time, so the count is a sum and not a product.
  Texts Sequence(int depth) {
    Texts all = {""};
    while (!rest_.empty() && rest_[0] != '|' && rest_[0] != ')') {
      const Texts parts = Repeated(Atom(depth));
      const std::string plain = all[0];
      if (plain.size() > kLongestSample) continue;
      for (std::string& text : all) text += parts[0];
      for (size_t i = 1; i < parts.size() && all.size() < kMostSamples; ++i) {
        all.push_back(plain + parts[i]);
      }
    }
    return all;
  }

  // Through the first `end`, which is dropped.
  absl::string_view TakeThrough(char end, size_t from = 0) {
    const absl::string_view taken = rest_.substr(0, rest_.find(end, from));
    rest_.remove_prefix(std::min(rest_.size(), taken.size() + 1));
    return taken;
  }

  char Take() {
    const char c = rest_.empty() ? '\\' : rest_[0];
    rest_.remove_prefix(rest_.empty() ? 0 : 1);
    return c;
  }

  Texts Atom(int depth) {
    const char c = Take();
    if (c == '(' && depth < kDeepestGroup) {
      if (absl::ConsumePrefix(&rest_, "?")) {
        const size_t end = std::min(rest_.find_first_of(":>)"), rest_.size());
        rest_.remove_prefix(end);
        if (Take() == ')') return {""};
      }
      Texts inside = Alternatives(depth + 1);
      absl::ConsumePrefix(&rest_, ")");
      return inside;
    }
    if (c == '[') {
      const absl::string_view set = TakeThrough(']', 1);
      if (set.empty() || set[0] == '^' || set[0] == '\\') return {"x", "1"};
      return {std::string(1, set[0]), std::string(1, set.back())};
    }
    if (c == '\\') return {Escaped()};
    if (c == '^' || c == '$') return {""};
    return {std::string(1, c == '.' ? 'x' : c)};
  }

  std::string Escaped() {
    const char c = Take();
    if (int code = 0;
        c == 'x' && absl::SimpleHexAtoi(rest_.substr(0, 2), &code)) {
      rest_.remove_prefix(std::min<size_t>(2, rest_.size()));
      return {static_cast<char>(code)};
    }
    if (c == 'd') return "1";
    if (c == 's') return " ";
    if (absl::StrContains("bBAz", c)) return "";
    return {absl::ascii_isalpha(c) ? 'x' : c};
  }

  Texts Repeated(Texts parts) {
    size_t least = 1;
    if (absl::ConsumePrefix(&rest_, "*") || absl::ConsumePrefix(&rest_, "?")) {
      least = 0;
    } else if (absl::ConsumePrefix(&rest_, "{")) {
      const absl::string_view counts = TakeThrough('}');
      if (!absl::SimpleAtoi(counts.substr(0, counts.find(',')), &least)) {
        least = 1;
      }
    } else if (!absl::ConsumePrefix(&rest_, "+")) {
      return parts;
    }
    absl::ConsumePrefix(&rest_, "?");
    for (std::string& text : parts) {
      const std::string once = text;
      for (size_t i = 1;
           i < std::min(least, kLongestSample / (once.size() + 1)); ++i) {
        text += once;
      }
    }
    if (least == 0) parts.insert(parts.begin(), "");
    return parts;
  }

  absl::string_view rest_;
};

// What may follow the subcommand.
std::vector<Texts> SampleTails(const v1::Rule& rule) {
  std::vector<Texts> tails;
  if (!rule.argv_match().empty()) {
    for (const std::string& text : SampleTexts(rule.argv_match())) {
      tails.emplace_back(absl::StrSplit(text, ' ', absl::SkipEmpty()));
      for (std::string& word : tails.back())
        std::ranges::replace(word, '\0', ' ');
    }
    return tails;
  }
  tails.emplace_back();
  for (std::string& word : rule.args_match().empty()
                               ? Texts{"x", "x;y", "/x", "--x"}
                               : SampleTexts(rule.args_match())) {
    tails.push_back({std::move(word)});
  }
  return tails;
}

void AddExamples(const v1::Rule& rule, std::vector<Command>& commands) {
  for (const auto* examples : {&rule.matches(), &rule.rejects()}) {
    for (const std::string& example : *examples) {
      const absl::StatusOr<Texts> words = matching::SplitExample(example);
      if (!words.ok() || commands.size() > 16 * kMostSamples) continue;
      const std::string& program = words->front();
      commands.push_back(
          {std::string(BaseName(program)),
           Texts(words->begin() + 1, words->end()),
           absl::StrContains(program, '/') && !IsAbsolute(program)});
    }
  }
}

}  // namespace

std::vector<std::string> SampleTexts(absl::string_view pattern) {
  return Sampler(pattern).Alternatives(0);
}

std::vector<Command> SampleCommands(
    const v1::Rule& rule, const std::vector<const v1::Rule*>& others) {
  Command base{absl::StrReplaceAll(rule.program(0), {{"*", "x"}, {"?", "x"}})};
  base.writable = rule.only_in_workspace();
  if (!rule.path().empty()) base.path = rule.path(0);
  if (!rule.subcommand().empty()) {
    base.arguments = absl::StrSplit(rule.subcommand(0), ' ');
  }
  std::vector<Command> commands;
  const auto add = [&](Command command, const Texts& more) {
    command.arguments.insert(command.arguments.end(), more.begin(), more.end());
    commands.push_back(std::move(command));
  };
  for (const Texts& tail : SampleTails(rule)) {
    if (rule.require_flag().empty() || !rule.argv_match().empty()) {
      add(base, tail);
      continue;
    }
    for (const std::string& flag : rule.require_flag()) {
      if (commands.size() >= 8 * kMostSamples) break;
      add(base, {flag});
      add(commands.back(), tail);
    }
  }
  const Command plain = commands[0];
  commands.emplace_back(plain).writable = true;
  for (const std::string& path : rule.path()) {
    if (commands.size() < 8 * kMostSamples)
      commands.emplace_back(plain).path = path;
  }
  const size_t most = commands.size() + kMostExtraFlags;
  for (const v1::Rule* other : others) {
    for (const auto* flags : {&other->forbid_flag(), &other->require_flag()}) {
      for (const std::string& flag : *flags) {
        if (commands.size() < most) add(plain, {flag});
      }
    }
    for (const std::string& flag : other->forbid_global_flag()) {
      for (const Texts& first : {Texts{flag}, Texts{flag, "x"}}) {
        if (commands.size() >= most) break;
        add({plain.name, first, plain.writable}, plain.arguments);
      }
    }
  }
  AddExamples(rule, commands);
  for (const v1::Rule* other : others) AddExamples(*other, commands);
  return commands;
}

}  // namespace bailiff::authoring
