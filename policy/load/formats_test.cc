// However a policy is written or saved, it is the same policy.

#include "absl/strings/str_replace.h"
#include "bailiff/policy.h"
#include "google/protobuf/util/json_util.h"
#include "google/protobuf/util/message_differencer.h"
#include "policy/rules/rule_set.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

constexpr char kSample[] = R"(# A comment, with “quotes” in it.
version: 1
default_verdict: ASK
rule {
  id: "git"
  verdict: ALLOW
  program: ["git", 'npm']
  subcommand: "log"; subcommand: "stash list",
  args_match: "[^;]*" "|\\d"
  reason: "Café \360\237\223\234 \u00e9 \x41 \"x\" a/b\n"
  script_body { key: "test" value: "node t.js" }
  network: < allow_host: ["*.example.com:443", "[::1]:80", "10.1.0.0/16"] >
  in_workspace: true
}
rule: [{ verdict: DENY program: "rm" }]
network { listen_port: [3000, 0x50] publish { inside: 8080 host: 0 } }
env { pass: [] set { key: "TZ" value: "" } }
limits { max_output_bytes: 9007199254740993 processes: 0 }
sandbox { minimum: REDUCED require: [EXEC_GUARD, 2] }
)";

void ExpectSamePolicy(absl::string_view text, const v1::Policy& expected) {
  ASSERT_OK_AND_ASSIGN(const Policy parsed, Policy::Parse(text));
  ASSERT_OK_AND_ASSIGN(const Policy wanted, Policy::FromProto(expected));
  EXPECT_TRUE(google::protobuf::util::MessageDifferencer::Equals(
      parsed.settings(), wanted.settings()))
      << text << "\nwas read as\n"
      << parsed.settings().DebugString();
}

std::string AsUtf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8 : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8);
  }
  return bytes;
}

TEST(PolicyFormats, AgreeWithProtobufsOwn) {
  const v1::Policy sample = TextProto(kSample);
  ExpectSamePolicy(kSample, sample);
  ASSERT_OK_AND_ASSIGN(const Policy dev, Policy::Load("builtin:dev"));
  ASSERT_OK_AND_ASSIGN(const Policy reading, Policy::Load("builtin:read-only"));
  for (const v1::Policy& policy :
       {sample, dev.settings(), reading.settings()}) {
    std::string text;
    ASSERT_TRUE(google::protobuf::TextFormat::PrintToString(policy, &text));
    ExpectSamePolicy(text, policy);
    for (const bool other_style : {false, true}) {
      google::protobuf::util::JsonPrintOptions options;
      options.add_whitespace = other_style;
      options.preserve_proto_field_names = other_style;
      options.always_print_enums_as_ints = other_style;
      std::string json;
      ASSERT_TRUE(
          google::protobuf::util::MessageToJsonString(policy, &json, options)
              .ok());
      ExpectSamePolicy(json, policy);
    }
  }
}

TEST(PolicyFormats, AsEditorsSaveThem) {
  const v1::Policy sample = TextProto(kSample);
  const std::string text = kSample;
  for (const std::string& saved : {
           "\xEF\xBB\xBF" + text,
           absl::StrReplaceAll(text, {{"\n", "\r\n"}}),
           absl::StrReplaceAll(text, {{"\n", "\r"}}),
           absl::StrReplaceAll(text, {{"  ", "\t"}}),
           absl::StrReplaceAll(text, {{"  ", "\u00A0\u00A0"}}),
           absl::StrReplaceAll(text, {{"ALLOW", "allow"},
                                      {"DENY", "\"Deny\""},
                                      {"EXEC_GUARD", "exec-guard"},
                                      {"true", "TRUE"}}),
           text + "# Latin-1 in a comment: caf\xE9",
       }) {
    ExpectSamePolicy(saved, sample);
    EXPECT_EQ(Policy::Parse(saved, "p")->rules().all()[0].origin, "p:4");
  }
}

TEST(PolicyFormats, Utf16) {
  const std::u16string text =
      u"version: 1\r\nenv { set { key: 'A' value: 'é€📜' } }\r\n";
  const v1::Policy expected =
      TextProto("version: 1 env { set { key: 'A' value: 'é€📜' } }");
  for (const bool big_endian : {false, true}) {
    ExpectSamePolicy(AsUtf16(u"\uFEFF" + text, big_endian), expected);
    EXPECT_THAT(Policy::Parse(AsUtf16(text, big_endian)),
                FailsWith("without a byte order mark; save it as UTF-8"));
    EXPECT_THAT(
        Policy::Parse(AsUtf16(u"\uFEFF" + text + u'\xD800', big_endian)),
        FailsWith("not valid UTF-16"));
  }
}

TEST(PolicyFormats, JsonAsPeopleWriteIt) {
  ExpectSamePolicy(R"(// A comment.
    { "$schema": "policy.schema.json", "version": 1.0, /* Another. */
      "rule": {"verdict": "allow", "program": "ls", "reason": "\ud83d\udcdc\/"},
      "files": null, "limits": {"timeoutMs": 1e4,}, })",
                   TextProto(R"(version: 1 limits { timeout_ms: 10000 }
    rule { verdict: ALLOW program: "ls" reason: "📜/" })"));
}

TEST(PolicyFormats, ABlockCanBeWrittenTwice) {
  ExpectSamePolicy("version: 1 env { pass: 'A' } env { pass: 'B' }",
                   TextProto("version: 1 env { pass: ['A', 'B'] }"));
}

TEST(PolicyFormats, TheContentDecidesAndNotTheExtension) {
  const Scratch scratch;
  for (const absl::string_view name : {"P.JSON", "P.TXTPB", "p.json.txt"}) {
    EXPECT_OK(Policy::Load(scratch.Write(name, R"({"version": 1})")));
    EXPECT_OK(Policy::Load(scratch.Write(name, "version: 1")));
  }
}

TEST(PolicyFormats, DigestsAreKeptInLowerCase) {
  ASSERT_OK_AND_ASSIGN(const Policy policy,
                       Policy::Parse("version: 1 pin { program: 'x' sha256: '" +
                                     std::string(64, 'A') + "' }"));
  EXPECT_EQ(policy.settings().pin(0).sha256(0), std::string(64, 'a'));
}

}  // namespace
}  // namespace bailiff
