#include "services/files/search/matcher.h"

#include <random>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/support/matchers.h"

namespace bailiff::file_ops {
namespace {

TEST(SearchMatcher, AgreesWithPlainRe2OnEachLine) {
  const char* const pieces[] = {
      "ab",  "ba",   "sk",  "K",   "\u00e9", "|",       "^",
      "$",   ".",    "a*",  "\\b", "\\s",    "(ab|sk)", "[^a]",
      "\\d", "(?i)", "\\A", "\\z", "(?-m)",  "(bak)?",  "abab"};
  const char* const words[] = {
      "a",  "b",  "ab",     "AB",     "sk",   "k",    "s",      " ",     "1",
      "\n", "\n", "\u00c9", "\u00e9", "\xFF", "\r\n", "\u212A", "\u017F"};
  std::mt19937 random(1);
  int matched = 0;
  for (int round = 0; round < 3000; ++round) {
    v1::StartSearchRequest request;
    request.set_regex(random() % 4 != 0);
    request.set_ignore_case(random() % 2 == 0);
    for (int i = random() % 3; i >= 0; --i)
      *request.mutable_pattern() += pieces[random() % std::size(pieces)];
    std::string text = "a";
    const size_t choices = std::size(words) - random() % 4;
    for (int i = random() % 120; i > 0; --i) text += words[random() % choices];

    RE2::Options options;
    options.set_literal(!request.regex());
    options.set_case_sensitive(!request.ignore_case());
    const RE2 plain(request.pattern(), options);
    std::vector<std::string> expected;
    for (const absl::string_view whole :
         absl::StrSplit(absl::StripSuffix(text, "\n"), '\n')) {
      const std::string line(absl::StripSuffix(whole, "\r"));
      const std::string valid = absl::StrReplaceAll(line, {{"\xFF", "?"}});
      if (RE2::PartialMatch(valid, plain)) expected.push_back(line);
    }
    ASSERT_OK_AND_ASSIGN(const auto matcher, Matcher::Create(request));
    std::vector<std::string> found;
    matcher.FindInLines(text, [&](absl::string_view line, size_t) {
      found.emplace_back(line);
      return true;
    });
    ASSERT_EQ(found, expected) << request.DebugString();
    matched += !found.empty();
  }
  EXPECT_GT(matched, 500);
}

}  // namespace
}  // namespace bailiff::file_ops
