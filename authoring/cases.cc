#include "authoring/cases.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "authoring/policy_text.h"
#include "bailiff/plan.h"
#include "base/status_macros.h"
#include "base/temporary/temporary_folder.h"
#include "policy/load/loader.h"
#include "policy/load/settings.h"
#include "policy/load/text/parser.h"
#include "policy/scope/scope.h"

namespace bailiff::authoring {
namespace {

std::string NameOfCase(const v1::PolicyCase& one) {
  if (!one.name().empty()) return one.name();
  const auto& argv = one.request().argv();
  return argv.empty() ? one.request().command()
                      : CommandLine(std::vector(argv.begin(), argv.end()));
}

// A rule on scripts is named only in the step's message.
bool RefusesScriptBy(const v1::Step& step, absl::string_view rule) {
  const std::string mention = absl::StrCat(" by rule ", rule);
  return step.reason() == v1::MATCHED_RULE && step.rule().empty() &&
         (absl::EndsWith(step.message(), mention) ||
          absl::StrContains(step.message(), mention + ": "));
}

// Empty if the plan is as the case expects.
std::string Mismatch(const v1::PolicyCase& one, const v1::Plan& plan) {
  if (plan.verdict() != one.verdict()) {
    return absl::StrCat("expected ", v1::Verdict_Name(one.verdict()), ", got ",
                        v1::Verdict_Name(plan.verdict()));
  }
  if (one.reason() != v1::REASON_UNSPECIFIED &&
      plan.refusal().reason() != one.reason()) {
    return absl::StrCat("expected the reason ", v1::Reason_Name(one.reason()),
                        ", got ", v1::Reason_Name(plan.refusal().reason()));
  }
  const auto decided = [&](const v1::Step& step) {
    return step.verdict() == one.verdict() &&
           (step.rule() == one.rule() || RefusesScriptBy(step, one.rule()));
  };
  if (one.rule().empty() || std::ranges::any_of(plan.steps(), decided)) {
    return "";
  }
  return absl::StrCat("expected the rule ", one.rule(), " to decide");
}

}  // namespace

absl::StatusOr<v1::PolicyCases> ParseCases(absl::string_view bytes,
                                           const std::string& name) {
  loading::Document positions(name);
  v1::PolicyCases cases;
  RETURN_IF_ERROR(loading::ParseMessage(bytes, positions, cases));
  if (cases.version() != 1) {
    return positions.Error({&cases}, "a file of cases needs version: 1");
  }
  if (cases.case_().empty()) {
    return positions.Error({&cases}, "the file has no case");
  }
  for (const v1::PolicyCase& one : cases.case_()) {
    if (one.request().argv().empty() == one.request().command().empty()) {
      return positions.Error(
          {&one}, "this case needs a request with either argv or command");
    }
    if (one.verdict() == v1::VERDICT_UNSPECIFIED) {
      return positions.Error({&one},
                             "this case needs a verdict: ALLOW, ASK or DENY");
    }
  }
  return cases;
}

PolicyTester::PolicyTester(Policy policy, Host host)
    : policy_(std::move(policy)), host_(std::move(host)) {
  for (const CompiledRule& rule : policy_.rules().all()) {
    const std::string group = absl::StrCat(rule.origin, " rule ", rule.name);
    for (const std::string& example : rule.settings->matches()) {
      results_.push_back({group, "matches " + example});
    }
    for (const std::string& example : rule.settings->rejects()) {
      results_.push_back({group, "rejects " + example});
    }
  }
}

absl::StatusOr<v1::Plan> PolicyTester::PlanCase(
    const v1::PolicyCase& one) const {
  ASSIGN_OR_RETURN(const TemporaryFolder workspace,
                   TemporaryFolder::Create(host_, "bailiff-case-"));
  for (const auto& [path, content] : one.file()) {
    RETURN_IF_ERROR(workspace.Write(path, content,
                                    content.starts_with("#!") ? 0755 : 0644));
  }
  ASSIGN_OR_RETURN(const auto scope,
                   Scope::Create(policy_, host_, workspace.path()));
  ASSIGN_OR_RETURN(PlannedRun run,
                   PlanRequest(*scope, one.request(), {.guarded = true}));
  return std::move(run.plan);
}

absl::Status PolicyTester::RunFile(absl::string_view bytes,
                                   const std::string& name) {
  ASSIGN_OR_RETURN(const v1::PolicyCases cases, ParseCases(bytes, name));
  for (const v1::PolicyCase& one : cases.case_()) {
    JUnitCase result{name, NameOfCase(one)};
    const absl::StatusOr<v1::Plan> plan = PlanCase(one);
    if (!plan.ok()) {
      return {plan.status().code(),
              absl::StrCat(name, ": case ", loading::Literal(result.name), ": ",
                           plan.status().message())};
    }
    for (const v1::Step& step : plan->steps()) {
      deciders_.emplace(step.rule(), step.rule_origin());
      if (step.reason() != v1::MATCHED_RULE || !step.rule().empty()) continue;
      for (const CompiledRule& rule : policy_.rules().all()) {
        if (rule.settings->verdict() == step.verdict() &&
            RefusesScriptBy(step, rule.name)) {
          deciders_.emplace(rule.name, rule.origin);
        }
      }
    }
    if (const std::string wrong = Mismatch(one, *plan); !wrong.empty()) {
      result.outcome = JUnitCase::Outcome::kFailed;
      result.message = absl::StrCat(wrong, "\n", RenderPlan(*plan));
    }
    results_.push_back(std::move(result));
  }
  return absl::OkStatus();
}

std::vector<const CompiledRule*> PolicyTester::Uncovered() const {
  std::vector<const CompiledRule*> rules;
  for (const CompiledRule& rule : policy_.rules().all()) {
    if (!loading::NamesProfile(rule.origin) &&
        !deciders_.contains({rule.name, rule.origin})) {
      rules.push_back(&rule);
    }
  }
  return rules;
}

}  // namespace bailiff::authoring
