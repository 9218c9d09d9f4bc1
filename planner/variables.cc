#include "planner/variables.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "base/words/words.h"
#include "policy/environment/code_variables.h"

namespace bailiff::planner {
namespace {

constexpr absl::string_view kShellNumbers =
    "BASHPID BASH_SUBSHELL EPOCHSECONDS EUID LINENO OPTIND PIPESTATUS PPID "
    "RANDOM SECONDS SRANDOM UID";
constexpr absl::string_view kShellArrays =
    "COPROC DIRSTACK FUNCNAME GROUPS MAPFILE PIPESTATUS";
constexpr absl::string_view kSetByOthers =
    "_ HOSTNAME INIT_CWD OLDPWD OPTARG PATH PROJECT_CWD PWD REPLY";

// Whether a shell or a package manager may give it any value.
bool IsSetByOthers(absl::string_view name) {
  return HasWord(kSetByOthers, name) || HasWord(kShellArrays, name) ||
         absl::StartsWith(name, "BASH") || absl::StartsWith(name, "PNPM_") ||
         absl::StartsWith(name, "npm_") || absl::EndsWith(name, "_proxy");
}

Content ContentOfText(absl::string_view text) {
  constexpr size_t kNone = absl::string_view::npos;
  if (text.find_first_not_of("0123456789+-. ") == kNone)
    return Content::kNumber;
  if (text.find_first_of("[$`\\*?(~{") == kNone) return Content::kPlain;
  return absl::StrContains(text, "$(") || absl::StrContains(text, '`')
             ? Content::kCode
             : Content::kUnknown;
}

}  // namespace

Origin Origin::OfText(absl::string_view text) { return {ContentOfText(text)}; }

Origin Origin::OfWord(const shell::Word& word, size_t skip) {
  Origin origin;
  for (const shell::Part& part : word.parts) {
    if (part.kind != shell::Part::Kind::kText) {
      origin.Add(part);
      continue;
    }
    const size_t skipped = std::min(skip, part.text.size());
    origin.Add(ContentOfText(part.text.substr(skipped)));
    skip -= skipped;
  }
  return origin;
}

Origin Origin::OfValue(const shell::Value& value) {
  if (!value.dynamic) return OfText(value.text);
  return value.word == nullptr ? Origin{Content::kUnknown}
                               : OfWord(*value.word);
}

Origin Origin::OfVariable(absl::string_view name) {
  if (shell::IsName(name)) return {.variables = {std::string(name)}};
  return {HasWord("# ? $ !", name) ? Content::kNumber : Content::kUnknown};
}

void Origin::Add(Content more) { content = std::max(content, more); }

void Origin::Add(Origin more) {
  Add(more.content);
  for (std::string& name : more.variables) variables.push_back(std::move(name));
}

void Origin::Add(const shell::Part& expansion) {
  using enum shell::Parameter::Operation;
  if (expansion.kind == shell::Part::Kind::kArithmetic) return;
  if (expansion.kind != shell::Part::Kind::kParameter) {
    return Add(Content::kUnknown);
  }
  if (const shell::Parameter* parameter = expansion.parameter) {
    const auto operation = parameter->operation;
    if (operation == kLength) return;
    if (operation != kSlice) Add(OfWord(parameter->operand));
    if (parameter->indirect || operation == kEdit || operation == kPrompt ||
        operation == kNames) {
      Add(Content::kUnknown);
    }
  }
  Add(OfVariable(expansion.text));
}

VariableJudge::VariableJudge(PlanBuilder& plan, const Variables& environment)
    : plan_(plan), environment_(environment) {
  // Without mounts only the sandbox knows the home.
  if (const auto it = environment.find("HOME");
      it != environment.end() && plan.scope().platform().has_mounts) {
    home_ = it->second;
  }
  const auto path = environment.find("CDPATH");
  cd_steered_ = path != environment.end() && !path->second.empty();
}

VariableJudge::Facts& VariableJudge::FactsOf(absl::string_view name) {
  return facts_[std::string(name)];
}

void VariableJudge::NoteChange(absl::string_view written) {
  const std::string name = plan_.scope().environment.Key(written);
  path_changed_ |=
      name == "PATHEXT" && plan_.scope().platform().has_program_extensions;
  if (name == "HOME") home_ = {};
  path_changed_ |= HasWord("PATH BASH_CMDS EXECIGNORE", name);
  cd_steered_ |= HasWord("CDPATH OLDPWD PWD", name);
  npm_prefix_changed_ |= HasWord("PREFIX DESTDIR", name);
}

void VariableJudge::Assign(const Site& site, absl::string_view text,
                           absl::string_view name,
                           std::optional<absl::string_view> value,
                           const Origin& origin) {
  const shell::Value word{name};
  const StepId id = plan_.Add(v1::Step::ASSIGNMENT, site, text, {&word, 1});
  if (plan_.stopped()) return;
  if (auto refusal = plan_.scope().environment.JudgeAssignment(name, value)) {
    if (StaysInShell(name)) {
      unexported_.push_back({id, &FactsOf(name), *std::move(refusal)});
    } else {
      plan_.Refuse(id, plan_.default_verdict(), *std::move(refusal));
    }
  }
  if (name != "CDPATH" || value != "") NoteChange(name);
  Facts& facts = FactsOf(name);
  facts.assigned = true;
  facts.content = std::max(facts.content, origin.content);
  for (const std::string& source : origin.variables) {
    FactsOf(source).copies.push_back(&facts);
  }
}

bool VariableJudge::Assign(const Site& site, const shell::Value& assignment,
                           bool exported) {
  const absl::string_view start = assignment.Start();
  const size_t equals = start.find('=');
  if (equals == absl::string_view::npos) return false;
  std::optional<absl::string_view> value;
  Origin origin{Content::kUnknown};
  if (!assignment.dynamic) {
    value = start.substr(equals + 1);
    origin = Origin::OfText(*value);
  } else if (assignment.word != nullptr) {
    origin = Origin::OfWord(*assignment.word, equals + 1);
  }
  if (exported) Export(start.substr(0, equals));
  Assign(site, assignment.text, start.substr(0, equals), value, origin);
  return true;
}

void VariableJudge::Remove(const Site& site, absl::string_view text,
                           absl::string_view name) {
  if (name != "CDPATH") NoteChange(name);
  if (auto refusal = plan_.scope().environment.JudgeRemoval(name)) {
    plan_.Refuse(plan_.Add(v1::Step::ASSIGNMENT, site, text),
                 plan_.default_verdict(), *std::move(refusal));
  }
}

void VariableJudge::RemoveAll(const Site& site, absl::string_view text) {
  NoteChange("PATH");
  NoteChange("HOME");
  for (const auto& [name, value] :
       plan_.scope().policy.settings().env().set()) {
    Remove(site, text, name);
  }
}

void VariableJudge::Export(absl::string_view name) {
  FactsOf(name).exported = true;
}

// The guard sees to an export that the text does not show.
bool VariableJudge::StaysInShell(absl::string_view name) {
  return plan_.guarded() && IsOnlyForPrograms(name) &&
         !FactsOf(name).exported && !environment_.contains(std::string(name));
}

void VariableJudge::MarkArray(absl::string_view name) {
  FactsOf(name).array = true;
}

void VariableJudge::Evaluate(Evaluation evaluation) {
  const Origin& origin = evaluation.origin;
  if (origin.variables.empty() && origin.content <= evaluation.harmless) return;
  if (!plan_.Spend(evaluation.site,
                   sizeof(Evaluation) + evaluation.text.size())) {
    return;
  }
  for (const std::string& name : origin.variables) FactsOf(name);
  evaluations_.push_back(std::move(evaluation));
}

Content VariableJudge::InitialContent(const std::string& name,
                                      const Facts& facts) const {
  Content content = Content::kNumber;
  const auto given = environment_.find(name);
  if (given != environment_.end()) content = ContentOfText(given->second);
  if (HasWord(kShellNumbers, name)) return content;
  // Shells and tools set many more in capitals than could be listed.
  const bool foreign = !facts.assigned && given == environment_.end() &&
                       std::ranges::none_of(name, absl::ascii_islower);
  return foreign || IsSetByOthers(name) ? std::max(content, Content::kUnknown)
                                        : content;
}

// A variable's content rises at most three times, so this is linear.
void VariableJudge::Propagate() {
  std::vector<Facts*> risen;
  for (auto& [name, facts] : facts_) {
    facts.content = std::max(facts.content, InitialContent(name, facts));
    risen.push_back(&facts);
  }
  while (!risen.empty()) {
    const Facts& source = *risen.back();
    risen.pop_back();
    for (Facts* copy : source.copies) {
      if (copy->content >= source.content) continue;
      copy->content = source.content;
      risen.push_back(copy);
    }
  }
}

void VariableJudge::Finish() {
  for (Unexported& assignment : std::exchange(unexported_, {})) {
    if (all_exported_ || assignment.facts->exported) {
      plan_.Refuse(assignment.step, plan_.default_verdict(),
                   std::move(assignment.refusal));
    }
  }
  if (evaluations_.empty()) return;
  Propagate();
  for (const Evaluation& evaluation : evaluations_) {
    const std::string& array = evaluation.array;
    if (!array.empty() && !FactsOf(array).array &&
        !HasWord(kShellArrays, array) && !absl::StartsWith(array, "BASH_")) {
      continue;
    }
    Content content = evaluation.origin.content;
    for (const std::string& name : evaluation.origin.variables) {
      content = std::max(content, FactsOf(name).content);
    }
    if (content == Content::kCode) {
      plan_.Unreadable(evaluation.site, evaluation.text,
                       "the shell would evaluate a value that holds a command");
    } else if (content > evaluation.harmless) {
      plan_.LeaveToGuard(evaluation.site, evaluation.text,
                         "the shell evaluates a value known only at run time");
    }
  }
}

}  // namespace bailiff::planner
