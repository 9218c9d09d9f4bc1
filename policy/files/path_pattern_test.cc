#include "policy/files/path_pattern.h"

#include <fnmatch.h>

#include <random>

#include "policy/glob/glob.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

TEST(NameMatches, AgreesWithFnmatch) {
  constexpr const char* kParts[] = {"a", "b",    ".",    "*",     "*",
                                    "?", "[ab]", "[!a]", "[a-c]", "\\*"};
  std::mt19937 random(1);
  for (int i = 0; i < 20'000; ++i) {
    std::string glob;
    std::string name;
    for (int n = random() % 5; n > 0; --n) glob += kParts[random() % 10];
    for (int n = random() % 5; n > 0; --n) name += "abc.*"[random() % 5];
    ASSERT_EQ(NameMatches(glob, name),
              fnmatch(glob.c_str(), name.c_str(), 0) == 0)
        << glob << " " << name;
  }
}

TEST(PathPattern, Matches) {
  constexpr struct {
    const char* pattern;
    const char* path;
    bool matches;
  } kCases[] = {
      {"**/*.pem", "/w[1]/k.pem", true},
      {"**/*.pem", "/w[1]/a/.b/K.PEM", true},
      {"**/*.pem", "/w[1]/.git/refs/k.pem", false},
      {"**/*.pem", "/w1/k.pem", false},
      {"*.pem", "/w[1]/a/k.pem", false},
      {"./a//b/", "/w[1]/a/b", true},
      {"a/**", "/w[1]/a", true},
      {"a/**/b/**/c", "/w[1]/a/b/x/b/c", true},
      {"../x", "/x", true},
      {"~/.c{a,{b,c}}", "/h/.cc", true},
      {"{a}", "/w[1]/{a}", true},
      {"app/\\[id]", "/w[1]/app/[id]", true},
      {"caf?", "/w[1]/café", true},
  };
  for (const auto& [text, path, matches] : kCases) {
    ASSERT_OK_AND_ASSIGN(const auto patterns,
                         PathPattern::Parse(text, "/w[1]", "/h"));
    bool any = false;
    for (const PathPattern& one : patterns) {
      any |= one.Matches(path, LetterCase::kAny);
    }
    EXPECT_EQ(any, matches) << text << " " << path;
  }
}

TEST(PathPattern, RefusesWhatItWouldMisread) {
  const auto parse = [](const std::string& text) {
    return PathPattern::Parse(text, "/w", "/h");
  };
  EXPECT_THAT(parse(""), FailsWith("empty"));
  EXPECT_THAT(parse("~other/x"), FailsWith("only \"~/\""));
  EXPECT_THAT(parse("$HOME/x"), FailsWith("only \"~/\""));
  EXPECT_THAT(parse("*/../x"), FailsWith("cannot follow a wildcard"));
  EXPECT_THAT(parse(std::string("a\0b", 3)), FailsWith("NUL"));
  std::string choices;
  for (int i = 0; i < 40; ++i) choices += "{a,b}";
  EXPECT_THAT(parse(choices), FailsWith("more than 256 choices"));
}

}  // namespace
}  // namespace bailiff
