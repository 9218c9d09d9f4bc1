#ifndef BAILIFF_TESTS_SUPPORT_MATCHERS_H_
#define BAILIFF_TESTS_SUPPORT_MATCHERS_H_

#include <string>

#include "base/status_macros.h"
#include "gmock/gmock.h"
#include "google/protobuf/text_format.h"
#include "gtest/gtest.h"

namespace bailiff {

inline absl::Status StatusOf(const absl::Status& status) { return status; }
template <typename T>
absl::Status StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

MATCHER_P(IsOkAndHolds, expected, "") {
  *result_listener << arg.status().ToString();
  return arg.ok() &&
         testing::ExplainMatchResult(expected, *arg, result_listener);
}

MATCHER_P(FailsWith, words, "") {
  const absl::Status status = StatusOf(arg);
  *result_listener << status.ToString();
  return !status.ok() &&
         status.message().find(words) != absl::string_view::npos;
}

// Becomes whichever message it is assigned to, read from text format.
class TextProto {
 public:
  explicit TextProto(std::string text) : text_(std::move(text)) {}

  template <std::derived_from<google::protobuf::Message> Message>
  operator Message() const {  // NOLINT(google-explicit-constructor)
    Message message;
    EXPECT_TRUE(google::protobuf::TextFormat::ParseFromString(text_, &message))
        << text_;
    return message;
  }

 private:
  std::string text_;
};

}  // namespace bailiff

#define EXPECT_OK(...) \
  EXPECT_EQ(::bailiff::StatusOf(__VA_ARGS__), absl::OkStatus())
#define ASSERT_OK(...) \
  ASSERT_EQ(::bailiff::StatusOf(__VA_ARGS__), absl::OkStatus())
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define ASSERT_OK_AND_ASSIGN(target, ...)               \
  auto BAILIFF_JOIN(result_, __LINE__) = (__VA_ARGS__); \
  ASSERT_OK(BAILIFF_JOIN(result_, __LINE__));           \
  target = *std::move(BAILIFF_JOIN(result_, __LINE__))
// NOLINTEND(bugprone-macro-parentheses)

#endif  // BAILIFF_TESTS_SUPPORT_MATCHERS_H_
