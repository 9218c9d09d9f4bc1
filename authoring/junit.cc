#include "authoring/junit.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/utf8.h"

namespace bailiff {
namespace {

// XML has no way to write most control characters, U+FFFE or U+FFFF.
std::string XmlLine(absl::string_view text) {
  return absl::StrReplaceAll(EscapeForDisplay(text),
                             {{"&", "&amp;"},
                              {"<", "&lt;"},
                              {">", "&gt;"},
                              {"\"", "&quot;"},
                              {"\xef\xbf\xbe", "\\ufffe"},
                              {"\xef\xbf\xbf", "\\uffff"}});
}

std::string XmlOfCase(const JUnitCase& one) {
  const std::string start =
      absl::StrCat("    <testcase classname=\"", XmlLine(one.group),
                   "\" name=\"", XmlLine(one.name), "\"");
  if (one.outcome == JUnitCase::Outcome::kPassed) return start + "/>\n";
  std::vector<std::string> lines = absl::StrSplit(one.message, '\n');
  for (std::string& line : lines) line = XmlLine(line);
  const absl::string_view tag =
      one.outcome == JUnitCase::Outcome::kFailed ? "failure" : "skipped";
  return absl::StrCat(start, ">\n      <", tag, " message=\"", lines[0], "\">",
                      absl::StrJoin(lines, "\n"), "</", tag,
                      ">\n    </testcase>\n");
}

}  // namespace

std::string JUnitXml(absl::string_view suite,
                     std::span<const JUnitCase> cases) {
  const auto count = [&](JUnitCase::Outcome outcome) {
    return std::ranges::count(cases, outcome, &JUnitCase::outcome);
  };
  std::string xml = absl::StrCat(
      "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
      "  <testsuite name=\"",
      XmlLine(suite), "\" tests=\"", cases.size(), "\" failures=\"",
      count(JUnitCase::Outcome::kFailed), "\" errors=\"0\" skipped=\"",
      count(JUnitCase::Outcome::kSkipped), "\">\n");
  for (const JUnitCase& one : cases) xml += XmlOfCase(one);
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace bailiff
