#include "policy/glob/glob.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace bailiff {
namespace {

using testing::ElementsAre;
using testing::Optional;

TEST(Glob, EachWayInHasItsOwnSigns) {
  EXPECT_TRUE(StarMatches("A*B*C", "AxBByC"));
  EXPECT_TRUE(StarMatches("A*", "A"));
  EXPECT_FALSE(StarMatches("AB*BC", "ABC"));
  EXPECT_FALSE(StarMatches("A", "AB"));
  EXPECT_FALSE(StarMatches("A?", "AB"));
  EXPECT_TRUE(GlobMatches("A?", "AB"));
  EXPECT_TRUE(GlobMatches("git*", "git\x80"));
  EXPECT_FALSE(GlobMatches("[a]", "a"));
  EXPECT_TRUE(NameMatches("[a]", "a"));
}

TEST(Glob, MatchesPartByPart) {
  EXPECT_TRUE(MatchesParts("a:*", "a:b", ':'));
  EXPECT_FALSE(MatchesParts("a:*", "a:b:c", ':'));
  EXPECT_TRUE(MatchesParts("**/t/**", "a/b/t", '/'));
}

TEST(Glob, ExpandsBraces) {
  EXPECT_THAT(ChoicesOf("a{b,c}{d}"), Optional(ElementsAre("ab{d}", "ac{d}")));
  EXPECT_FALSE(ChoicesOf("{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}{a,b}"));
  EXPECT_THAT(ChoicesOfForeign("a{b,c}"), Optional(ElementsAre("ab", "ac")));
  EXPECT_FALSE(ChoicesOfForeign("+(a|b)"));
  EXPECT_FALSE(ChoicesOfForeign("{1..3}"));
}

}  // namespace
}  // namespace bailiff
