#ifndef BAILIFF_TESTING_MATCHERS_H_
#define BAILIFF_TESTING_MATCHERS_H_

// Matchers for what a runner returns. Each takes the message or the StatusOr
// that holds it, and a mismatch shows the plan or the command's output.
//
//   EXPECT_THAT(runner->Check(ShellRequest("git log")), IsAllowed());
//   EXPECT_THAT(runner->Run(ShellRequest("echo hi")), Printed("hi\n"));

#include <functional>
#include <ostream>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "bailiff/v1/plan.pb.h"
#include "bailiff/v1/request.pb.h"
#include "bailiff/v1/result.pb.h"
#include "gmock/gmock.h"

namespace bailiff {

v1::RunRequest ShellRequest(const std::string& text);
v1::RunRequest ArgvRequest(const std::vector<std::string>& words);

template <typename Message>
class MessageMatcher {
 public:
  using is_gtest_matcher = void;
  using Test = std::function<bool(const Message&)>;

  MessageMatcher(std::string description, Test test)
      : description_(std::move(description)), test_(std::move(test)) {}

  bool MatchAndExplain(const Message& message, std::ostream* why) const;
  bool MatchAndExplain(const absl::StatusOr<Message>& message,
                       std::ostream* why) const;
  void DescribeTo(std::ostream* out) const { *out << description_; }
  void DescribeNegationTo(std::ostream* out) const {
    *out << "never " << description_;
  }

 private:
  std::string description_;
  Test test_;
};

using PlanMatcher = MessageMatcher<v1::Plan>;
using ResultMatcher = MessageMatcher<v1::RunResult>;

PlanMatcher IsAllowed();
PlanMatcher NeedsApproval();
PlanMatcher IsDenied();
PlanMatcher IsDeniedFor(v1::Reason reason);
// The rule with this id gave a step the verdict that the whole plan has.
PlanMatcher IsDecidedBy(const std::string& rule);

// The command exited with 0, and `output` matches its stdout.
ResultMatcher Printed(const testing::Matcher<const std::string&>& output);
ResultMatcher ExitedWith(int exit_code);
ResultMatcher EndedAs(v1::RunResult::Outcome outcome, v1::Reason reason);
// Something was refused while it ran, and `subject` matches the program's path,
// the call's name or "host:port".
ResultMatcher WasBlockedFrom(
    v1::Violation::Kind kind,
    const testing::Matcher<const std::string&>& subject);

}  // namespace bailiff

#endif  // BAILIFF_TESTING_MATCHERS_H_
