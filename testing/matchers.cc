#include "testing/matchers.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "bailiff/plan.h"

namespace bailiff {
namespace {

std::string Explanation(const v1::Plan& plan) {
  return "\n" + RenderPlan(plan);
}

std::string Explanation(const v1::RunResult& result) {
  std::string text = absl::StrCat(
      v1::RunResult::Outcome_Name(result.outcome()), " ",
      result.has_exit_code() ? absl::StrCat(result.exit_code()) : "", " ",
      v1::Reason_Name(result.reason()), " ", result.message(), "\n",
      result.standard_output().text(), result.standard_error().text());
  for (const v1::Violation& violation : result.violations()) {
    absl::StrAppend(&text, "\nblocked: ", violation.refusal().message());
  }
  return text;
}

PlanMatcher HasVerdict(v1::Verdict verdict) {
  return {"has the verdict " + v1::Verdict_Name(verdict),
          [=](const v1::Plan& plan) { return plan.verdict() == verdict; }};
}

}  // namespace

v1::RunRequest ShellRequest(const std::string& text) {
  v1::RunRequest request;
  request.set_command(text);
  return request;
}

v1::RunRequest ArgvRequest(const std::vector<std::string>& words) {
  v1::RunRequest request;
  request.mutable_argv()->Add(words.begin(), words.end());
  return request;
}

template <typename Message>
bool MessageMatcher<Message>::MatchAndExplain(const Message& message,
                                              std::ostream* why) const {
  if (why != nullptr) *why << Explanation(message);
  return test_(message);
}

template <typename Message>
bool MessageMatcher<Message>::MatchAndExplain(
    const absl::StatusOr<Message>& message, std::ostream* why) const {
  if (message.ok()) return MatchAndExplain(*message, why);
  if (why != nullptr) *why << message.status();
  return false;
}

template class MessageMatcher<v1::Plan>;
template class MessageMatcher<v1::RunResult>;

PlanMatcher IsAllowed() { return HasVerdict(v1::ALLOW); }
PlanMatcher NeedsApproval() { return HasVerdict(v1::ASK); }
PlanMatcher IsDenied() { return HasVerdict(v1::DENY); }

PlanMatcher IsDeniedFor(v1::Reason reason) {
  return {
      "is denied for " + v1::Reason_Name(reason), [=](const v1::Plan& plan) {
        return plan.verdict() == v1::DENY && plan.refusal().reason() == reason;
      }};
}

PlanMatcher IsDecidedBy(const std::string& rule) {
  return {"is decided by the rule " + rule, [=](const v1::Plan& plan) {
            return std::ranges::any_of(plan.steps(), [&](const v1::Step& step) {
              return step.rule() == rule && step.verdict() == plan.verdict();
            });
          }};
}

ResultMatcher Printed(const testing::Matcher<const std::string&>& output) {
  return {"exits with 0, and its output " +
              testing::DescribeMatcher<const std::string&>(output),
          [=](const v1::RunResult& result) {
            return ExitedWith(0).MatchAndExplain(result, nullptr) &&
                   output.Matches(result.standard_output().data());
          }};
}

ResultMatcher ExitedWith(int exit_code) {
  return {absl::StrCat("exits with ", exit_code),
          [=](const v1::RunResult& result) {
            return result.outcome() == v1::RunResult::EXITED &&
                   result.exit_code() == exit_code;
          }};
}

ResultMatcher EndedAs(v1::RunResult::Outcome outcome, v1::Reason reason) {
  return {absl::StrCat("ends as ", v1::RunResult::Outcome_Name(outcome),
                       " for ", v1::Reason_Name(reason)),
          [=](const v1::RunResult& result) {
            return result.outcome() == outcome && result.reason() == reason;
          }};
}

ResultMatcher WasBlockedFrom(
    v1::Violation::Kind kind,
    const testing::Matcher<const std::string&>& subject) {
  return {absl::StrCat("has a ", v1::Violation::Kind_Name(kind),
                       " violation whose subject ",
                       testing::DescribeMatcher<const std::string&>(subject)),
          [=](const v1::RunResult& result) {
            return std::ranges::any_of(
                result.violations(), [&](const v1::Violation& violation) {
                  return violation.kind() == kind &&
                         subject.Matches(violation.subject());
                });
          }};
}

}  // namespace bailiff
