#include "runner/redact/redactor.h"

#include <random>

#include "absl/strings/str_replace.h"
#include "runner/redact/named_secrets.h"
#include "tests/support/matchers.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using testing::Not;

// Put together here, so that no scanner takes this file for a leak.
std::string FakeToken() { return "ghp_" + std::string(36, 'F'); }
std::string KeyHeader() {
  return std::string("-----BEGIN EC ") + "PRIVATE KEY-----";
}
std::string FakeKey() {
  return KeyHeader() + "\nFAKE\nFAKE\n-----END EC PRIVATE KEY-----";
}

Redactor SampleRedactor() {
  return {TextProto("secret_variables: true known_shapes: true variable: 'N*'"),
          {{"API_TOKEN", "canary-canary-value"},
           {"DB", "postgres://me:hunter22@db/x"},
           {"PASSWORD", "two\n\"lines\""},
           {"NUMBER", "4711"},
           {"MY_SECRET", "mistaken-secret"},
           {"AUTH", "true"},
           {"EDITOR", "ordinary"}}};
}

TEST(RedactorTest, MasksValuesAndShapesAndNothingElse) {
  const std::pair<std::string, std::string> cases[] = {
      {"a canary-canary-value b", "a [redacted] b"},
      {"canary-canary-canary-value", "[redacted]"},
      {"\x1b[1;31m\x1b[Kcanary\x1b[m\x1b[K-canary-value\x1b[m",
       "\x1b[1;31m\x1b[K[redacted]\x1b[m"},
      {"cut canary-canary...", "cut [redacted]..."},
      {FakeToken().substr(0, 30) + "…", "ghp_[redacted]…"},
      {"login hunter22, pin 4711", "login [redacted], pin [redacted]"},
      {"two\r\n\"lines\" two\\n\\\"lines\\\"", "[redacted] [redacted]"},
      {"x=" + FakeToken() + "FF;", "x=ghp_[redacted];"},
      {"\x1b[1;31mAKIA" + std::string(16, 'F'), "\x1b[1;31mAKIA[redacted]"},
      {"id\x1b[1mAKIA" + std::string(16, 'F'), "id\x1b[1mAKIA[redacted]"},
      {"\x1b[3mistaken-secret", "\x1b[3m[redacted]"},
      {FakeKey() + "\nnext",
       KeyHeader() + "[redacted]-----END EC PRIVATE KEY-----\nnext"},
      {KeyHeader() + "\nFAKE", KeyHeader() + "[redacted]"}};
  const Redactor redactor = SampleRedactor();
  for (const auto& [text, masked] : cases)
    EXPECT_EQ(redactor.Mask(text), masked);
  for (const std::string& text :
       {std::string("true ordinary canary ghp_short npm_config_cache"),
        "disk-" + std::string(64, 'f'), "\"" + KeyHeader() + "\" and more"}) {
    EXPECT_EQ(redactor.Mask(text), text);
  }
  EXPECT_FALSE(Redactor({}, {{"API_TOKEN", "canary-value"}}).active());
}

TEST(RedactorTest, AColourAnywhereInAShapeDoesNotHideIt) {
  const Redactor redactor = SampleRedactor();
  for (const std::string& secret :
       {FakeToken(), "AKIA" + std::string(20, 'F'), FakeKey()}) {
    for (size_t at = 0; at <= secret.size(); ++at) {
      const std::string text =
          secret.substr(0, at) + "\x1b[01;31m\x1b[K" + secret.substr(at);
      EXPECT_THAT(redactor.Mask(text), Not(HasSubstr("F"))) << at;
    }
  }
  for (const std::string colour : {"\x1b[01;31m\x1b[K", "\x1b(B\x1b[m"}) {
    const std::string text = FakeToken() + " canary-canary-value " + FakeKey();
    std::string coloured;
    for (const char letter : text) coloured += colour + letter + colour;
    EXPECT_EQ(WithoutColours(redactor.Mask(coloured)), redactor.Mask(text));
  }
  EXPECT_EQ(redactor.Mask("\x1b[31mghp_\x1b[m" + FakeToken().substr(4) +
                          "\x1b[m, next"),
            "\x1b[31mghp_\x1b[m[redacted]\x1b[m, next");
}

TEST(RedactorTest, EndlessColoursAreNotHeldBack) {
  StreamRedactor stream(SampleRedactor());
  size_t given = stream.Add("canary").size();
  for (int i = 0; i < 1000; ++i) given += stream.Add("\x1b[0m").size();
  EXPECT_GT(given, 3500);
}

TEST(RedactorTest, ChunksChangeNothing) {
  const std::string pieces[] = {
      FakeToken(),         FakeKey(), "canary-", "value",     "4711", "47",
      "\x1b[0m",           "11",      " ",       "-----",     "…",    "..",
      "ghp_ABCDEFGHIJKLM", "sk-",     "ghp_",    "two\n\"li", "nes\""};
  const Redactor redactor = SampleRedactor();
  std::mt19937 random(5);
  for (int round = 0; round < 500; ++round) {
    std::string text;
    for (int i = 0; i < 12; ++i) text += pieces[random() % std::size(pieces)];
    StreamRedactor stream(redactor);
    std::string masked;
    for (size_t at = 0, size = 0; at < text.size(); at += size) {
      size = 1 + random() % (1 + round % 20);
      masked += std::string(stream.Add(text.substr(at, size)));
    }
    masked += std::string(stream.Finish());
    ASSERT_EQ(masked, redactor.Mask(text)) << text;
    ASSERT_THAT(masked, Not(testing::ContainsRegex("FF|FAKE|4711|y-canary-v")));
  }
}

TEST(RedactorTest, MasksALongValueWhereverItIsCut) {
  std::mt19937 random(7);
  std::string value;
  while (value.size() < 400) absl::StrAppend(&value, random(), "é");
  const Redactor redactor(Redactor::Strictest({}), {{"API_TOKEN", value}});
  for (size_t size = 12; size <= value.size(); ++size) {
    ASSERT_EQ(redactor.Mask(value.substr(0, size) + "!"), "[redacted]!");
  }
}

// Looking ahead is what takes the time, so that is bounded too.
TEST(RedactorTest, LooksOnlyALittleAheadHoweverLongAValueIs) {
  StreamRedactor stream(Redactor(Redactor::Strictest({}),
                                 {{"API_TOKEN", std::string(100'000, 'a')}}));
  EXPECT_EQ(stream.Add(std::string(1000, 'a')), "[redacted]");
  EXPECT_EQ(stream.Add("!"), "!");
}

TEST(RedactorTest, HoldsBackOnlyWhatMayBeASecret) {
  StreamRedactor stream(SampleRedactor());
  EXPECT_EQ(stream.Add("$ gh"), "$ g");
  EXPECT_EQ(stream.Add("!"), "h!");
  EXPECT_EQ(stream.Add(FakeToken() + std::string(1 << 16, 'F')),
            "ghp_[redacted]");
  EXPECT_EQ(stream.Finish(), "");
}

TEST(NamedSecrets, AreMaskedAndNothingElse) {
  for (const std::string text :
       {"TOKEN=% make", "a --api-key=% b", "x --token % y", "PASSWORD='%' x",
        "curl -H 'Authorization: Bearer %' x", R"({"password": "%"})",
        "git clone https://%@example.com/a@b", "--env=DB_PASS=%;ls"}) {
    EXPECT_EQ(MaskNamedSecrets(absl::StrReplaceAll(text, {{"%", "a:b"}})),
              absl::StrReplaceAll(text, {{"%", "[redacted]"}}));
  }
  for (const char* text :
       {"git log --author=me", "TOKEN=$OTHER x", "cat token file",
        "a --token --b", "http://a/b@c", "TOKEN=", "--token"}) {
    EXPECT_EQ(MaskNamedSecrets(text), text);
  }
}

}  // namespace
}  // namespace bailiff
