#include "base/fragments/fragments.h"

#include <random>
#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "gtest/gtest.h"

namespace bailiff {
namespace {

TEST(Fragments, AgreeWithAPlainSearch) {
  std::mt19937 random(1);
  const auto text = [&](size_t longest, size_t letters) {
    std::string made(random() % longest + 1, ' ');
    for (char& c : made) c = "aAb./"[random() % letters];
    return made;
  };
  int found = 0;
  for (int round = 0; round < 2000; ++round) {
    const std::string path = text(10, 5);
    const std::string read = absl::AsciiStrToLower(path) + '/' + '\0';
    Fragments fragments;
    bool expected = false;
    for (int i = 0; i < 3; ++i) {
      const std::string fragment = text(4, 6);
      fragments.Add(fragment);
      expected |= absl::StrContains(read, absl::AsciiStrToLower(fragment));
    }
    ASSERT_EQ(fragments.FoundIn(path), expected) << path;
    found += expected ? 1 : 0;
  }
  EXPECT_GT(found, 200);
  EXPECT_LT(found, 1800);
}

TEST(Fragments, NoneIsFoundNowhereAndAnEmptyOneEverywhere) {
  Fragments fragments;
  EXPECT_FALSE(fragments.FoundIn("/a"));
  fragments.Add("");
  EXPECT_TRUE(fragments.FoundIn("/a"));
}

}  // namespace
}  // namespace bailiff
