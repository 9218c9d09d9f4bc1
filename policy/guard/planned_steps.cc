#include "policy/guard/planned_steps.h"

#include <algorithm>
#include <optional>
#include <span>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/utf8.h"
#include "base/words/words.h"

namespace bailiff {
namespace {

constexpr absl::string_view kTwinnedBuiltins =
    "echo printf test [ true false pwd";

bool HasDynamicWord(const v1::Step& step) {
  return std::ranges::any_of(step.words(), &v1::Word::dynamic);
}

// A plan has U+FFFD for each invalid byte, and that is what the host approved.
bool IsShownAs(absl::string_view argument, absl::string_view word) {
  return argument == word ||
         (!IsValidUtf8(argument) && ToValidUtf8(argument) == word);
}

// Matches as a glob does, with each dynamic word for a star. Rather than take
// quadratic time it says no, and the host is asked.
bool WordsMatch(const v1::Step& step, std::span<const Argument> arguments) {
  const int count = step.words_size();
  size_t budget = 16 * (count + arguments.size());
  int word = 1;
  size_t argument = 0;
  int star = 0;
  size_t star_end = 0;
  while (argument < arguments.size()) {
    if (budget-- == 0) return false;
    if (word < count && step.words(word).dynamic()) {
      star = word++;
      star_end = argument;
    } else if (word < count &&
               IsShownAs(arguments[argument].text, step.words(word).text())) {
      ++word;
      ++argument;
    } else if (star != 0) {
      word = star + 1;
      argument = ++star_end;
    } else {
      return false;
    }
  }
  while (word < count && step.words(word).dynamic()) ++word;
  return word == count;
}

}  // namespace

PlannedSteps::PlannedSteps(const v1::Plan& plan, const ProgramFinder& programs)
    : programs_(programs) {
  for (const v1::Step& step : plan.steps()) {
    const bool asked = step.verdict() == v1::ASK;
    if (asked) asked_messages_.insert(step.message());
    if (step.words().empty() || step.words(0).dynamic()) continue;
    const absl::string_view name = BaseName(step.words(0).text());
    const bool program = step.kind() == v1::Step::PROGRAM;
    if ((program || step.kind() == v1::Step::BUILTIN) &&
        step.verdict() == v1::ALLOW && step.rule().empty() &&
        HasWord(kTwinnedBuiltins, name)) {
      twins_.insert(name);
    }
    if (program && asked) asked_[name].push_back(&step);
    if (program && HasDynamicWord(step)) deferred_[name].push_back(&step);
  }
}

bool PlannedSteps::Approved(const Role& role, const CompiledRule* rule) const {
  const auto steps = asked_.find(BaseName(role.file.path));
  if (steps == asked_.end()) return false;
  return std::ranges::any_of(steps->second, [&](const v1::Step* step) {
    const bool same_rule =
        rule == nullptr
            ? step->rule().empty()
            : step->rule() == rule->name && step->rule_origin() == rule->origin;
    return (same_rule || !HasDynamicWord(*step)) && Describes(*step, role);
  });
}

bool PlannedSteps::Approved(const v1::Refusal& refusal) const {
  return asked_messages_.contains(refusal.message());
}

bool PlannedSteps::Deferred(const Role& role) const {
  const auto steps = deferred_.find(BaseName(role.file.path));
  return steps != deferred_.end() &&
         std::ranges::any_of(steps->second, [&](const v1::Step* step) {
           return Describes(*step, role);
         });
}

bool PlannedSteps::IsBuiltinTwin(const Role& role) const {
  return !role.file.writable && twins_.contains(BaseName(role.file.path));
}

bool PlannedSteps::Describes(const v1::Step& step, const Role& role) const {
  if (!WordsMatch(step, role.arguments)) return false;
  const ProgramFile& file = role.file;
  if (step.program().empty()) {
    // It was not there yet, so the plan shows only how it was spelled.
    const std::string spelled = CleanPath(step.words(0).text());
    absl::string_view tail = spelled;
    while (absl::ConsumePrefix(&tail, "../")) continue;
    return IsAbsolute(tail)
               ? CleanPath(file.path) == tail
               : absl::EndsWith(CleanPath(file.path), absl::StrCat("/", tail));
  }
  if (step.program() == file.path || step.program() == file.real_path) {
    return true;
  }
  const std::optional<Program> planned = programs_.Find(step.program(), "/");
  return planned && planned->file.real_path == file.real_path;
}

}  // namespace bailiff
