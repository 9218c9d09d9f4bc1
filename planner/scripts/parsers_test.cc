#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "planner/scripts/dependencies.h"
#include "planner/scripts/managers/settings_file.h"
#include "planner/scripts/manifest.h"
#include "planner/scripts/quoting.h"
#include "tests/support/matchers.h"

namespace bailiff::scripts {
namespace {

using Pairs = std::vector<std::pair<std::string, std::string>>;

TEST(Manifest, ReadsScriptsAsNpmDoes) {
  for (const auto& [text, expected] :
       Pairs{{R"({"scripts":{"b":"1","a":"2"}})", "b:1=1 a:1=2 "},
             {"\xef\xbb\xbf{\r\n\"scripts\":{\r\n\"a\":\"x\"}}\r\n", "a:3=x "},
             {"{\"scripts\":{\"a\":\"x\",\n\"a\":\"y\"}}", "a:2=y "},
             {R"({"scripts":{"a":"x","a":7}})", ""},
             {R"({"scripts":{"a":"x"},"scripts":{"b":"y"}})", "b:1=y "},
             {R"({"scr\u0069pts":{"\u0061":"\u00e9"}})", "a:1=é "},
             {R"({"scripts":[0,"x"]})", "1:1=x "},
             {R"({"x":{"scripts":{"a":"x"}},"scripts":{"b":{"c":"y"}}})", ""},
             {"{\"author\":\"Jos\xe9\",\"scripts\":{\"a\":\"x\"}}", "a:1=x "},
             {R"({"x":"\ud83d","scripts":{"a":"\\ud800\ud83d\ude00\udc00"}})",
              "a:1=\\ud800😀\ufffd "}}) {
    ASSERT_OK_AND_ASSIGN(const Manifest manifest, ParseManifest(text));
    std::string found;
    for (absl::string_view name : manifest.ScriptNames()) {
      absl::StrAppend(&found, name, ":", manifest.Find(name)->line, "=",
                      manifest.Find(name)->body, " ");
    }
    EXPECT_EQ(found, expected) << text;
  }
}

TEST(Manifest, NamesWhatIsWrong) {
  EXPECT_THAT(ParseManifest("{\n\"a\":1,\n}"), FailsWith("line 3"));
  EXPECT_THAT(ParseManifest(""), FailsWith("not valid JSON"));
  EXPECT_THAT(ParseManifest("[]"), FailsWith("not a JSON object"));
  EXPECT_THAT(ParseManifest(std::string(100'000, '[')), FailsWith("deep"));
  EXPECT_THAT(
      ParseManifest("[" + absl::StrJoin(std::vector<int>(250'000), ",") + "]"),
      FailsWith("more than 250000 values"));
}

std::string Listed(const std::vector<Setting>& settings) {
  return absl::StrJoin(settings, " ",
                       [](std::string* out, const Setting& setting) {
                         absl::StrAppend(out, setting.key, "=",
                                         absl::StrJoin(setting.values, ","));
                       });
}

TEST(SettingsFile, FindsEveryKey) {
  EXPECT_EQ(Listed(ParseNpmrc(
                "\xef\xbb\xbf a = 1 ; c\r\n#x\rb\n\"c\"='2'\n[s]\nd=3")),
            "a=1 b=true c=2 s.d=3");
  EXPECT_EQ(Listed(ParseYarnrc("# c\n\"a b\" \"1 2\"\nc: 3\nd \"4\" e 5")),
            "a b=1 2 c=3 d=\"4\" e 5 d \"4\" e 5=");
  EXPECT_EQ(Listed(ParseYamlSettings(
                "---\na:\n- 'x' # c\n- y\n\"b\": [\"{p,q}\",\n  r\n]\nc: 1")),
            "a=x,y b={p,q},r c=1");
  EXPECT_EQ(Listed(ParseYamlSettings("  a: 1\n  b: 2")), "a=1 b=2");
  EXPECT_EQ(Listed(ParseYamlSettings("{a: 1}")), "{a=1}");
}

TEST(Quoting, AgreesWithEachTool) {
  for (const auto& [word, both] : Pairs{{"", "'' ''"},
                                        {"a=b,c", "a=b,c a=b,c"},
                                        {"[a]", "[a] '[a]'"},
                                        {"a b", "'a b' 'a b'"},
                                        {"it's", R"('it'\''s' 'it'"'"'s')"},
                                        {"''x'", R"(\'\''x'\' "''"'x'"'")"}}) {
    EXPECT_EQ(QuoteAsNpm(word) + " " + QuoteAsPnpm(word), both);
  }
}

TEST(PackageSpec, HasANameOnlyIfItComesFromARegistry) {
  for (const auto& [spec, name] : Pairs{{"a", "a"},
                                        {"a@^1", "a"},
                                        {"@s/a@latest", "@s/a"},
                                        {"a@npm:b", ""},
                                        {"a@u/r", ""},
                                        {"u/r", ""},
                                        {"./a", ""},
                                        {"a@..", ""},
                                        {"a.tgz", ""},
                                        {"a@b.tar.gz", ""},
                                        {"@s/a/b", ""},
                                        {"@", ""},
                                        {"", ""}}) {
    EXPECT_EQ(ParsePackageSpec(spec).name, name) << spec;
  }
  EXPECT_EQ(InitializerOf("a@1"), "create-a@1");
  EXPECT_EQ(InitializerOf("@s@1"), "@s/create@1");
  EXPECT_EQ(InitializerOf("@s/a"), "@s/create-a");
}

}  // namespace
}  // namespace bailiff::scripts
