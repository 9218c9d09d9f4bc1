// Expansions, assignments and redirections.

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "base/words/words.h"
#include "planner/shell/arithmetic.h"
#include "planner/walk/shell_walker.h"

namespace bailiff::planner {
namespace {

using shell::Part;
using shell::Value;

bool NamesDescriptor(absl::string_view target) {
  absl::ConsumeSuffix(&target, "-");
  return target.empty() || shell::IsDigits(target);
}

bool IsProcessSubstitution(const shell::Word& word) {
  return word.parts.size() == 1 && word.parts[0].kind == Part::Kind::kProcess;
}

}  // namespace

shell::Surroundings ShellWalker::surroundings() {
  return {dialect_, variables_.home(), &planner_.texts()};
}

void ShellWalker::Expand(const shell::Word& word, const Context& at,
                         std::vector<Value>& values) {
  if (plan_.stopped()) return;
  WalkWord(word, at);
  if (word.array != nullptr) WalkAssignment(*word.array, at);
  const size_t before = values.size();
  if (!ExpandArgument(word, surroundings(), values)) {
    plan_.Unreadable(SiteOf(at, word.source), word.source,
                     "its braces may put an expansion together");
  }
  plan_.Spend(at.site,
              (values.size() - before) * (word.source.size() + sizeof(Value)));
}

void ShellWalker::WalkWord(const shell::Word& word, const Context& at) {
  if (!plan_.Spend(at.site, word.parts.size())) return;
  for (const Part& part : word.parts) {
    if (part.command == nullptr && part.expression == nullptr &&
        part.parameter == nullptr) {
      continue;
    }
    Context inside = at;
    if (!plan_.Descend(inside.site, word.source)) return;
    if (part.command != nullptr) WalkSubshell(*part.command, inside);
    if (part.expression != nullptr) WalkArithmetic(*part.expression, inside);
    if (part.parameter != nullptr) WalkParameter(part, inside);
  }
}

void ShellWalker::WalkParameter(const Part& part, const Context& at) {
  using enum shell::Parameter::Operation;
  const shell::Parameter& parameter = *part.parameter;
  const Site site = SiteOf(at, parameter.source);
  if (parameter.subscript) WalkArithmetic(*parameter.subscript, at);
  WalkWord(parameter.operand, at);
  if (parameter.operation == kSlice) JudgeArithmetic(parameter.operand, site);
  if (parameter.indirect || parameter.operation == kPrompt) {
    Origin origin = Origin::OfVariable(part.text);
    if (parameter.indirect &&
        (parameter.operation == kPrompt || parameter.operation == kAssign)) {
      origin.Add(Content::kUnknown);
    }
    variables_.Evaluate(
        {site, Excerpt(parameter.source), std::move(origin), Content::kPlain});
  }
  if (parameter.operation == kAssign && !parameter.indirect) {
    if (parameter.subscript) variables_.MarkArray(part.text);
    variables_.Assign(site, parameter.source, part.text, std::nullopt,
                      Origin::OfWord(parameter.operand));
  }
}

void ShellWalker::WalkArithmetic(const shell::Word& expression,
                                 const Context& at) {
  WalkWord(expression, at);
  JudgeArithmetic(expression, SiteOf(at, expression.source));
}

void ShellWalker::JudgeArithmetic(const shell::Word& expression,
                                  const Site& site) {
  if (!plan_.Spend(site, expression.source.size())) return;
  shell::ArithmeticUse use = ScanArithmetic(expression);
  Origin origin;
  // Only bash takes a variable's value for a further expression.
  if (bash()) origin.variables = std::move(use.read);
  for (const Part& part : expression.parts) {
    if (part.kind != Part::Kind::kText) origin.Add(part);
  }
  if (use.computed_name) origin.Add(Content::kUnknown);
  if (use.quoted_expansion) {
    return plan_.Unreadable(site, expression.source,
                            "arithmetic would expand this quoted text");
  }
  for (const std::string& name : use.assigned) {
    if (use.has_subscript) variables_.MarkArray(name);
    variables_.Assign(site, expression.source, name, std::nullopt, {});
  }
  variables_.Evaluate({site, Excerpt(expression.source), std::move(origin)});
}

// For a word that is taken as a variable's name, whose subscript bash
// evaluates.
void ShellWalker::JudgeReference(const Value& name, const Site& site) {
  if (name.dynamic) {
    return variables_.Evaluate(
        {site, Excerpt(name.text), Origin::OfValue(name), Content::kPlain});
  }
  const size_t bracket = name.text.find('[');
  if (bracket == absl::string_view::npos) return;
  JudgeArithmetic(
      {.source = name.text, .parts = {{.text = name.text.substr(bracket)}}},
      site);
}

void ShellWalker::WalkTest(const shell::Command& command, const Context& at) {
  if (!plan_.Spend(at.site, command.source.size())) return;
  const std::vector<shell::Word>& words = command.words;
  for (const shell::Word& word : words) WalkWord(word, at);
  for (size_t i = 0; i + 1 < words.size(); ++i) {
    const Site site = SiteOf(at, words[i].source);
    const Value test = ExpandScalar(words[i], surroundings());
    if (test.Is("-v")) {
      JudgeReference(ExpandScalar(words[i + 1], surroundings()), site);
    }
    if (i == 0 || test.dynamic ||
        !HasWord("-eq -ne -lt -le -gt -ge", test.text)) {
      continue;
    }
    for (const shell::Word* operand : {&words[i - 1], &words[i + 1]}) {
      JudgeArithmetic(*operand, site);
      if (absl::StartsWith(operand->source, "~")) {
        variables_.Evaluate(
            {site, Excerpt(operand->source), {Content::kUnknown}});
      }
    }
  }
}

void ShellWalker::WalkAssignment(const shell::Assignment& assignment,
                                 const Context& at) {
  if (!plan_.Spend(at.site, assignment.source.size())) return;
  Origin origin;
  std::vector<Value> values;
  for (const shell::Assignment::Element& element : assignment.elements) {
    if (element.subscript) WalkArithmetic(*element.subscript, at);
    if (assignment.array) {
      Expand(element.value, at, values);
    } else {
      WalkWord(element.value, at);
      values.push_back(ExpandScalar(element.value, surroundings()));
    }
  }
  for (const Value& value : values) origin.Add(Origin::OfValue(value));
  std::optional<absl::string_view> known;
  if (assignment.array) {
    variables_.MarkArray(assignment.name);
  } else if (!assignment.append && !values[0].dynamic) {
    known = values[0].text;
  }
  variables_.Assign(SiteOf(at, assignment.source), assignment.source,
                    assignment.name, known, origin);
}

// The target's own expansions have been walked.
void ShellWalker::JudgeRedirection(const shell::Redirection& redirection,
                                   const Context& outside) {
  const shell::Word& word = *redirection.target;
  if (!plan_.Spend(outside.site, redirection.source.size())) return;
  Context at = outside;
  at.site = SiteOf(outside, redirection.source);
  if (!redirection.variable.empty()) {
    variables_.Assign(at.site, redirection.source, redirection.variable, {},
                      {});
  }
  if (redirection.kind == shell::Redirection::Kind::kText ||
      IsProcessSubstitution(word)) {
    return;
  }
  std::vector<Value> targets;
  if (!ExpandArgument(word, surroundings(), targets)) {
    plan_.Unreadable(at.site, word.source,
                     "its braces may put an expansion together");
  }
  for (const Value& target : targets) JudgeTarget(redirection, target, at);
}

void ShellWalker::JudgeTarget(const shell::Redirection& redirection,
                              const Value& target, const Context& at) {
  using enum shell::Redirection::Kind;
  if (redirection.kind == kCopyInput) return;
  if (redirection.kind == kCopyOutput) {
    if (!bash() || (!target.dynamic && NamesDescriptor(target.text))) return;
    // Bash expands anything but a number again, and writes to that file.
    if (target.dynamic ||
        target.text.find_first_of("$`'\"\\~*?[{(") != absl::string_view::npos) {
      Origin origin = Origin::OfValue(target);
      if (!target.dynamic) origin.Add(Content::kUnknown);
      return variables_.Evaluate(
          {at.site, Excerpt(redirection.source), std::move(origin)});
    }
  }
  const StepId id = plan_.Add(v1::Step::REDIRECTION, at.site,
                              redirection.source, {&target, 1});
  if (plan_.stopped()) return;
  // A host that is written out is judged, whatever the port may be.
  if (bash() &&
      (!target.dynamic || std::ranges::count(target.prefix, '/') > 3) &&
      planner_.redirections().JudgeSocket(id, target.Start())) {
    return;
  }
  RedirectionJudge::Opening opening{
      .step = id,
      .reads = redirection.kind == kRead || redirection.kind == kReadWrite,
      .writes = redirection.kind != kRead};
  if (!target.dynamic && plan_.scope().platform().has_msys_bash) {
    return planner_.JudgeWindowsFile(at, target.text, std::move(opening));
  }
  if (!target.dynamic && IsAbsolute(target.text)) {
    opening.paths.emplace_back(target.text);
  } else if (!target.dynamic) {
    for (const std::string& directory : planner_.UseDirectories(at)) {
      opening.paths.push_back(JoinPath(directory, target.text));
    }
  }
  if (!opening.paths.empty()) {
    planner_.redirections().JudgeFile(std::move(opening));
  } else if (plan_.guarded()) {
    plan_.Remark(id, "the file is known only at run time; left to the sandbox");
  } else {
    plan_.Unreadable(id, at.site, "the file is known only at run time");
  }
}

}  // namespace bailiff::planner
