#include "bailiff/policy.h"

#include <unistd.h>

#include <random>

#include "absl/strings/str_cat.h"
#include "base/handle.h"
#include "policy/rules/test_rules.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

std::vector<std::string> OriginsOf(const Policy& policy) {
  std::vector<std::string> origins;
  for (const CompiledRule& rule : policy.rules().all()) {
    origins.push_back(rule.origin);
  }
  return origins;
}

TEST(Policy, TheLeastPolicyHasEveryDefault) {
  ASSERT_OK_AND_ASSIGN(const Policy policy, Policy::Parse("version: 1"));
  const v1::Policy& settings = policy.settings();
  EXPECT_EQ(settings.default_verdict(), v1::DENY);
  EXPECT_EQ(settings.sandbox().minimum(), v1::FULL);
  EXPECT_EQ(settings.sandbox().maximum(), v1::FULL);
  EXPECT_EQ(settings.limits().timeout_ms(), 120'000);
  EXPECT_EQ(settings.limits().max_timeout_ms(), 600'000);
  for (const google::protobuf::Message* block :
       std::initializer_list<const google::protobuf::Message*>{
           &settings.limits(), &settings.jobs()}) {
    for (int i = 0; i < block->GetDescriptor()->field_count(); ++i) {
      const auto* field = block->GetDescriptor()->field(i);
      EXPECT_TRUE(block->GetReflection()->HasField(*block, field))
          << field->name();
    }
  }
  EXPECT_EQ(JudgeText(policy.rules(), "ls").verdict, v1::DENY);
}

TEST(Policy, DefaultsGiveWayToWhatIsSet) {
  ASSERT_OK_AND_ASSIGN(
      const Policy longer,
      Policy::Parse("version: 1 limits { timeout_ms: 900000 processes: 0 }"));
  EXPECT_EQ(longer.settings().limits().max_timeout_ms(), 900'000);
  EXPECT_EQ(longer.settings().limits().processes(), 0);
  ASSERT_OK_AND_ASSIGN(
      const Policy shorter,
      Policy::Parse("version: 1 limits { max_timeout_ms: 5000 }"));
  EXPECT_EQ(shorter.settings().limits().timeout_ms(), 5000);
}

TEST(Policy, ADiamondIsMergedOnce) {
  const Scratch scratch;
  const std::string base = scratch.Write("shared/base.txtpb", R"(version: 1
    rule { verdict: ALLOW program: "ls" }
    limits { grace_ms: 1 processes: 1 } files { read_only_workspace: true }
    env { pass: "A" set { key: "TZ" value: "UTC" } })");
  const std::string left = scratch.Write("shared/left.json", R"({"version": 1,
    "extends": ["base.txtpb"], "limits": {"graceMs": 2},
    "rule": [
      {"verdict": "ALLOW", "program": ["wc"]}]})");
  const std::string right = scratch.Write(
      "right", R"(version: 1 extends: "./shared/../shared/base.txtpb")");
  const std::string top = scratch.Write("top.txtpb", R"(version: 1
    extends: ["shared/left.json", "right"]
    rule { verdict: DENY program: "ls" }
    files { read_only_workspace: false }
    env { pass: "B" set { key: "TZ" value: "CET" } })");
  ASSERT_OK_AND_ASSIGN(const Policy policy, Policy::Load(top));
  const v1::Policy& settings = policy.settings();
  EXPECT_THAT(OriginsOf(policy),
              ElementsAre("base.txtpb:2", "left.json:4", "top.txtpb:3"));
  EXPECT_EQ(settings.rule_size(), 3);
  EXPECT_EQ(settings.limits().grace_ms(), 2);
  EXPECT_EQ(settings.limits().processes(), 1);
  EXPECT_FALSE(settings.files().read_only_workspace());
  EXPECT_THAT(settings.env().pass(), ElementsAre("A", "B"));
  EXPECT_EQ(settings.env().set().at("TZ"), "CET");
  EXPECT_THAT(policy.source_files(),
              UnorderedElementsAre(base, left, right, top));
  EXPECT_EQ(JudgeText(policy.rules(), "ls").verdict, v1::DENY);
}

TEST(Policy, ALinkExtendsFromItsTargetsFolder) {
  const Scratch scratch;
  scratch.Write("ws/real/base", "version: 1 default_verdict: ASK");
  scratch.Write("ws/base", "version: 1 default_verdict: ALLOW");
  scratch.Write("ws/real/policy", R"(version: 1 extends: "base")");
  scratch.Setup("ln -s real/policy link");
  ASSERT_OK_AND_ASSIGN(const Policy policy, Policy::Load(scratch / "ws/link"));
  EXPECT_EQ(policy.settings().default_verdict(), v1::ASK);
  EXPECT_THAT(
      policy.source_files(),
      UnorderedElementsAre(scratch / "ws/link", scratch / "ws/real/policy",
                           scratch / "ws/real/base"));
}

TEST(Policy, ExtendsIsBounded) {
  const Scratch scratch;
  const auto extending = [](absl::string_view name) {
    return absl::StrCat("version: 1\nextends: \"", name, "\"\n");
  };
  const std::string a = scratch.Write("a", extending("b"));
  const std::string b = scratch.Write("b", extending("./a"));
  EXPECT_THAT(Policy::Load(a),
              FailsWith(absl::StrCat(b,
                                     ":2:10: cannot extend \"./a\": extends "
                                     "makes a cycle: ",
                                     a, " -> ", b, " -> ", a)));

  // Each level doubles the paths to the last.
  for (int i = 0; i < 256; ++i) {
    scratch.Write(absl::StrCat(i), absl::StrCat(extending(absl::StrCat(i + 1)),
                                                "extends: \"", i + 1, "\""));
  }
  scratch.Write("256", "version: 1");
  EXPECT_OK(Policy::Load(scratch / "1"));
  EXPECT_THAT(Policy::Load(scratch / "0"), FailsWith("at most 256 files"));

  scratch.Setup("mkfifo ../fifo");
  EXPECT_THAT(Policy::Load(scratch.Write("c", extending("fifo"))),
              FailsWith("not a regular file"));
  EXPECT_THAT(Policy::Load(scratch.Write("d", extending("missing"))),
              FailsWith("d:2:10: cannot extend \"missing\""));
}

TEST(Policy, SizeIsBounded) {
  const Scratch scratch;
  std::string text = "version: 1 #";
  text.resize(4 << 20, 'x');
  EXPECT_OK(Policy::Load(scratch.Write("full", text)));
  EXPECT_THAT(Policy::Load(scratch.Write("over", text + "x")),
              FailsWith("limit of 4 MiB"));
  EXPECT_THAT(Policy::Load(scratch.Write("sum", "version: 1 extends: 'full'")),
              FailsWith("limit of 4 MiB"));
  EXPECT_THAT(Policy::Parse(text + "x"), FailsWith("limit of 4 MiB"));
  EXPECT_THAT(Policy::Load("/dev/zero"), FailsWith("limit of 4 MiB"));
}

TEST(Policy, NamesWhatIsWrongWithItsSource) {
  EXPECT_THAT(Policy::Load(""), FailsWith("path is empty"));
  EXPECT_THAT(Policy::Load("/"), FailsWith("is a folder"));
  EXPECT_THAT(Policy::Load("/no/such"), FailsWith("/no/such: No such file"));
  EXPECT_THAT(Policy::Load(std::string("a\0b", 3)), FailsWith("NUL"));
  EXPECT_THAT(Policy::Load("read-only"),
              FailsWith("did you mean builtin:read-only?"));
  EXPECT_THAT(Policy::Load("builtin:readonly"),
              FailsWith("there are builtin:dev, builtin:everyday, "
                        "builtin:installs, builtin:read-only"));
}

TEST(Policy, ComesFromAPipe) {
  ASSERT_OK_AND_ASSIGN(Pipe pipe, Pipe::Create());
  ASSERT_OK(WriteAll(pipe.write.get(), "version: 1 extends: 'builtin:dev'"));
  pipe.write.Close();
  ASSERT_OK_AND_ASSIGN(const Policy policy,
                       Policy::Load(absl::StrCat("/dev/fd/", pipe.read.get())));
  EXPECT_TRUE(policy.source_files().empty());
  EXPECT_EQ(JudgeText(policy.rules(), "ls").verdict, v1::ALLOW);
}

TEST(Policy, ComesFromStandardInput) {
  ASSERT_OK_AND_ASSIGN(Pipe pipe, Pipe::Create());
  ASSERT_OK(WriteAll(pipe.write.get(), "version: 1 default_verdict: ASK"));
  pipe.write.Close();
  ASSERT_OK_AND_ASSIGN(const Handle saved, Handle::Duplicate(STDIN_FILENO));
  ASSERT_EQ(dup2(pipe.read.get(), STDIN_FILENO), STDIN_FILENO);
  const absl::StatusOr<Policy> policy = Policy::Load("/dev/stdin");
  ASSERT_EQ(dup2(saved.get(), STDIN_FILENO), STDIN_FILENO);
  ASSERT_OK(policy);
  EXPECT_EQ(policy->settings().default_verdict(), v1::ASK);
}

TEST(Policy, AMessageIsCheckedLikeAFile) {
  v1::Policy settings =
      TextProto(R"(version: 1 rule { verdict: ALLOW program: "ls" })");
  ASSERT_OK(Policy::FromProto(settings));
  settings.set_default_verdict(static_cast<v1::Verdict>(7));
  EXPECT_THAT(Policy::FromProto(settings), FailsWith("cannot be \"7\""));
  settings.clear_default_verdict();
  v1::Rule::GetReflection()
      ->MutableUnknownFields(settings.mutable_rule(0))
      ->AddVarint(99, 1);
  EXPECT_THAT(Policy::FromProto(settings), FailsWith("unknown field 99"));
}

TEST(Policy, SurvivesSerialisingAndOutlivesItsOriginal) {
  const Scratch scratch;
  const std::string path = scratch.Write(
      "p.txtpb", "version: 1\n\nrule { verdict: ALLOW program: 'x' }");
  const Policy reduced = Policy::Load(path)->WithMinimumLevel(v1::REDUCED);
  ASSERT_OK_AND_ASSIGN(const Policy copy,
                       Policy::Deserialize(reduced.Serialize()));
  EXPECT_EQ(copy.settings().DebugString(), reduced.settings().DebugString());
  EXPECT_EQ(copy.settings().sandbox().minimum(), v1::REDUCED);
  EXPECT_THAT(copy.source_files(), ElementsAre(path));
  EXPECT_EQ(JudgeText(copy.rules(), "x").rule->origin, "p.txtpb:3");
  EXPECT_EQ(copy.WithMinimumLevel(v1::NONE).settings().sandbox().minimum(),
            v1::NONE);
  EXPECT_EQ(copy.settings().sandbox().minimum(), v1::REDUCED);
  EXPECT_THAT(Policy::Deserialize(""), FailsWith("damaged"));
  EXPECT_THAT(Policy::Deserialize("text"), FailsWith("damaged"));
}

TEST(Policy, NarrowingNeverMakesAVerdictMilder) {
  ASSERT_OK_AND_ASSIGN(const Policy base, Policy::Parse(R"(version: 1
    rule { verdict: ALLOW program: ["ls", "cat", "wc"] })"));
  const v1::Policy more = TextProto(R"(
    rule { verdict: ASK program: ["cat", "curl"] }
    rule { verdict: DENY program: "wc" }
    rule { verdict: ALLOW program: "rm" in_workspace: true }
    limits { max_timeout_ms: 1000 })");
  ASSERT_OK_AND_ASSIGN(const Policy once, base.Narrow(more, "client"));
  ASSERT_OK_AND_ASSIGN(const Policy policy, once.Narrow({}, "again"));
  const RuleSet& rules = policy.rules();
  EXPECT_EQ(JudgeText(rules, "ls").verdict, v1::ALLOW);
  EXPECT_EQ(JudgeText(rules, "cat").verdict, v1::ASK);
  EXPECT_EQ(JudgeText(rules, "wc").rule->origin, "client");
  EXPECT_EQ(JudgeText(rules, "rm").verdict, v1::DENY);
  EXPECT_EQ(JudgeText(rules, "curl").verdict, v1::DENY);
  EXPECT_EQ(JudgeText(rules, "curl").reason, v1::MATCHED_RULE);
  EXPECT_FALSE(rules.MayAllowWritablePrograms());
  EXPECT_EQ(policy.settings().limits().timeout_ms(), 1000);
}

TEST(Policy, ASuggestionAllowsWhatWasRefused) {
  const std::string text = R"(version: 1 extends: "builtin:read-only"
                              arguments { forbid_newlines: true } )";
  ASSERT_OK_AND_ASSIGN(const Policy policy, Policy::Parse(text));
  for (const absl::string_view command :
       {"curl x", "git -C sub push", "git log --output=x", "git --new log",
        "./ls", "'a \"b\" \\ *'", "caf\xC3\xA9", "x\xFF\x01", "npm i"}) {
    const Ruling ruling = JudgeText(policy.rules(), command);
    EXPECT_EQ(ruling.verdict, v1::DENY) << command;
    ASSERT_OK_AND_ASSIGN(const Policy wider,
                         Policy::Parse(text + ruling.suggestion));
    EXPECT_EQ(JudgeText(wider.rules(), command).verdict, v1::ALLOW)
        << ruling.suggestion;
  }
}

TEST(Policy, ASuggestionHoldsWhateverTheWordsAre) {
  const std::vector<std::string> programs = {"git",  "make",  "python3", "npm",
                                             "sort", "forge", "./x"};
  const std::vector<std::string> words = {"push",
                                          "stash",
                                          "run",
                                          "-m",
                                          "-C",
                                          "-o",
                                          "--",
                                          "a.py",
                                          "a b",
                                          "",
                                          "(",
                                          "\\E",
                                          "\"",
                                          "\n",
                                          "\xFF",
                                          "é",
                                          "*",
                                          "$X",
                                          std::string(500, 'a')};
  const std::string text = "version: 1 extends: 'builtin:read-only' ";
  ASSERT_OK_AND_ASSIGN(const Policy policy, Policy::Parse(text));
  std::mt19937 random(1);
  int refused = 0;
  for (int i = 0; i < 1000; ++i) {
    std::vector<std::string> command = {programs[random() % programs.size()]};
    for (size_t n = random() % 5; n > 0; --n) {
      command.push_back(words[random() % words.size()]);
    }
    const bool guarded = random() % 2 == 0;
    const Ruling ruling = JudgeWords(policy.rules(), command, guarded);
    if (ruling.reason != v1::NO_MATCHING_RULE) continue;
    ++refused;
    ASSERT_OK_AND_ASSIGN(const Policy wider,
                         Policy::Parse(text + ruling.suggestion));
    ASSERT_EQ(JudgeWords(wider.rules(), command, guarded).verdict, v1::ALLOW)
        << testing::PrintToString(command) << ruling.suggestion;
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace bailiff
