#include <random>

#include "runner/redact/redactor.h"
#include "tests/harness/runner_test_base.h"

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

class RedactedRunTest : public RunnerTestBase {
 protected:
  static constexpr char kSecret[] = "CANARY-4-REDACTION";

  std::unique_ptr<Runner> Open(
      const std::string& redact = "secret_variables: true known_shapes: true") {
    Host host = scratch_.MakeHost();
    host.environment["API_TOKEN"] = kSecret;
    return MakeRunner(
        absl::StrCat(kAllowAll, "env { pass: 'API_TOKEN' } redact { ", redact,
                     " } rule { verdict: DENY program: 'uname' }"),
        {.host = host});
  }
};

TEST_F(RedactedRunTest, IsOffUnlessThePolicyAsks) {
  EXPECT_THAT(Finish(*Open(""), Shell("echo -n $API_TOKEN")), Printed(kSecret));
}

TEST_F(RedactedRunTest, MasksOutputChunksAndProgress) {
  const auto heard = std::make_shared<std::string>();
  v1::RunRequest request = Shell(
      "for to in 1 2; do echo -n ${API_TOKEN:0:5} >&$to; sleep 0.05; "
      "echo ${API_TOKEN:5} $OWN_KEY >&$to; done; sleep 0.3; echo -n CAN");
  (*request.mutable_set_env())["OWN_KEY"] = "from-the-request";
  const v1::RunResult result =
      Finish(*Open(), request,
             {.listener =
                  [heard](const v1::OutputChunk& chunk) {
                    *heard += chunk.data();
                    return absl::OkStatus();
                  },
              .progress =
                  [heard](absl::string_view line) {
                    absl::StrAppend(&*heard, line);
                  }});
  EXPECT_THAT(result, Printed("[redacted] [redacted]\nCAN"));
  EXPECT_EQ(result.standard_error().text(), "[redacted] [redacted]\n");
  EXPECT_THAT(*heard,
              testing::AllOf(HasSubstr("[redacted]"),
                             Not(testing::ContainsRegex("CANA|from-"))));
}

TEST_F(RedactedRunTest, MasksPlansRefusalsViolationsAndErrors) {
  const auto runner = Open();
  const v1::RunRequest refused = Argv({"uname", kSecret, FakeToken()});
  v1::RunRequest malformed = Argv({"true"});
  malformed.set_working_directory(kSecret);
  for (const std::string& shown :
       {runner->Check(refused)->DebugString(),
        Finish(*runner, refused).DebugString(),
        Finish(*runner, Argv({"true", FakeToken()})).DebugString(),
        Finish(*runner, Shell("echo 'uname $API_TOKEN' > s; sh s"))
            .DebugString(),
        runner->Run(malformed).status().ToString()}) {
    EXPECT_THAT(shown, HasSubstr("[redacted]"));
    EXPECT_THAT(shown, Not(testing::ContainsRegex("CANARY|FFFF")));
  }
}

TEST_F(RedactedRunTest, AContractMasksARefusalUnasked) {
  v1::RunRequest request = Argv({"uname", kSecret});
  request.mutable_output_contract();
  EXPECT_THAT(Finish(*Open(""), request).DebugString(),
              testing::AllOf(HasSubstr("[redacted]"), Not(HasSubstr(kSecret))));
}

TEST_F(RedactedRunTest, AQuestionShowsInputAndVariablesButNoSecret) {
  v1::RunRequest request = Argv({"cat"});
  request.set_stdin_bytes("drop table");
  (*request.mutable_set_env())["MODE"] = "live";
  (*request.mutable_set_env())["OWN_KEY"] = kSecret;
  const auto runner = MakeRunner("rule { verdict: ASK program: 'cat' }");
  EXPECT_THAT(runner->Check(request)->DebugString(),
              testing::AllOf(HasSubstr("drop table"), HasSubstr("MODE=live"),
                             HasSubstr("OWN_KEY="), Not(HasSubstr(kSecret))));
}

TEST_F(RedactedRunTest, MasksWhatAJobStores) {
  v1::StartJobRequest start;
  *start.mutable_run() = Shell("echo $API_TOKEN " + FakeToken());
  start.set_request_id("lasting");
  start.set_wait_ms(60'000);
  ASSERT_OK_AND_ASSIGN(const auto started, Open()->jobs().StartJob(start));
  EXPECT_EQ(started.job().last_line(), "[redacted] ghp_[redacted]");
  EXPECT_THAT(started.DebugString(), Not(HasSubstr("FFFF")));
  EXPECT_EQ(scratch_.Shell("grep -rlaE 'CANARY|FFFFFFFF' ~").out, "");
  EXPECT_NE(scratch_.Shell("grep -rla redacted ~").out, "");
}

}  // namespace
}  // namespace bailiff
