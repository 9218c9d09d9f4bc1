#include <string>

#include "absl/strings/str_cat.h"
#include "tests/cli/program.h"

namespace bailiff {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class SetupTest : public ProgramTest {
 protected:
  // The agents' files, with their modes and contents.
  std::string Snapshot() const {
    return Output(
        "cd; find . ! -type d ! -path './.local/*' ! -path "
        "'./.config/bailiff/*' -printf '%p %m %l\\n' -exec cat {} \\;");
  }
};

TEST_F(SetupTest, CanBeRepeatedAndUndone) {
  const std::string before = Snapshot();
  for (const std::string agent : {"claude", "codex", "gemini", "opencode"}) {
    EXPECT_THAT(Output("bailiff setup " + agent), HasSubstr("Not covered: "));
    const std::string once = Snapshot();
    EXPECT_THAT(Output("bailiff setup " + agent),
                HasSubstr("Nothing to change"));
    EXPECT_EQ(Snapshot(), once);
    EXPECT_THAT(Output("GEMINI_CLI_TRUST_WORKSPACE=true bailiff doctor"),
                ContainsRegex("yes +" + agent + " hook"));
    EXPECT_THAT(Output("bailiff setup --remove " + agent),
                HasSubstr(": removed "));
    EXPECT_EQ(Snapshot(), before) << agent;
    EXPECT_THAT(Output("bailiff doctor"),
                ContainsRegex("no +" + agent + " hook +not set up"));
  }
  EXPECT_EQ(Output("ls -A"), "f\n");
}

TEST_F(SetupTest, WritesAPolicyOnce) {
  Output(
      "XDG_CONFIG_HOME=~/other bailiff setup claude; "
      "P=~/other/bailiff/policy.txtpb\n"
      "bailiff check --policy $P -- ls; echo '# mine' >> $P\n"
      "XDG_CONFIG_HOME=~/other bailiff setup gemini; grep -q mine $P");
}

TEST_F(SetupTest, GivesBackEveryByte) {
  const std::pair<std::string, std::string> files[] = {
      {"claude", "{}"},
      {"claude", R"({"a":1.0,"hooks":{},"permissions":{"allow":[]}})"},
      {"claude", "\xef\xbb\xbf{\r\n\t\"model\": \"\\u00e9 // é\"\r\n}\r\n"},
      {"claude",
       R"({"hooks": {"PreToolUse": [{"hooks": [{"command": "my-bailiff hook claude-x"}]}]}})"},
      {"gemini",
       "// top\n{\n    \"a\": [1, /* ] */ 2] // last\n    // more\n}\n"},
      {"gemini", "{ // only this\n}"},
      {"gemini", "{\n  \"hooks\":{ /* d */ }\n}"},
      {"gemini", "{\n  \"hooks\":{/* d */}\n}"},
      {"claude", "{\n  \"hooks\": { }\n}"},
  };
  for (const auto& [agent, text] : files) {
    const std::string name = absl::StrCat("home/.", agent, "/settings.json");
    scratch_.Write(name, text);
    Output("bailiff setup " + agent);
    EXPECT_THAT(scratch_.Read(name),
                HasSubstr(" hook " + agent + " --policy /"));
    if (absl::StrContains(text, "\r")) {
      EXPECT_THAT(scratch_.Read(name), Not(ContainsRegex("[^\r]\n")));
    }
    Output("bailiff setup --remove " + agent);
    EXPECT_EQ(scratch_.Read(name), text);
  }
}

TEST_F(SetupTest, KeepsLinksAndModes) {
  Output(
      "cd; mkdir .claude .gemini dots; echo {} | tee dots/a > dots/b; chmod "
      "440 dots/a\n"
      "ln -s ../dots/a .claude/settings.json; ln dots/b .gemini/settings.json");
  EXPECT_EQ(
      Output("cd; (bailiff setup claude; bailiff setup gemini) > /dev/null\n"
             "readlink .claude/settings.json; stat -c %a dots/a; grep -l ' "
             "hook ' dots/*"),
      "../dots/a\n440\ndots/a\ndots/b\n");
}

TEST_F(SetupTest, LeavesWhatTheAgentCouldNotRead) {
  const std::pair<const char*, const char*> files[] = {
      {"{broken", "settings.json"},          {"[]", "no JSON object"},
      {"{} // note", "has comments"},        {R"({"a": 1,})", "trailing comma"},
      {R"({"hooks": []})", "not an object"}, {"\xff\xfe{", "UTF-16"}};
  for (const auto& [text, why] : files) {
    scratch_.Write("home/.claude/settings.json", text);
    const ShellResult result = Shell("bailiff setup claude");
    EXPECT_EQ(result.status, 125);
    EXPECT_THAT(result.err, HasSubstr(why));
    EXPECT_EQ(scratch_.Read("home/.claude/settings.json"), text);
  }
  scratch_.Write("home/.config/opencode/plugins/bailiff.js", "// Mine");
  EXPECT_THAT(Shell("bailiff setup opencode").err,
              HasSubstr("is not Bailiff's"));
  Output(
      "bailiff setup opencode --remove; grep Mine "
      "~/.config/opencode/plugins/bailiff.js");
}

TEST_F(SetupTest, TrustsOnlyItsOwnHooksInCodex) {
  for (const char* config :
       {"model = \"a\"", "# mine\r\n[features]\r\nx = true\r\n",
        "a = '''\n[features]\nhooks = false\n'''\n",
        R"(a = 'Write docstrings with """')", R"(a = "'''\"" # """)",
        R"(a = """b\"""c"""")", "[features]\na = [\n  [1],\n]\n"}) {
    scratch_.Write("home/.codex/config.toml", config);
    scratch_.Write("home/.codex/hooks.json",
                   R"({"hooks":{"PreToolUse":[{"hooks":[{"command":"x"}]}]}})");
    const std::string before = Snapshot();
    Output("bailiff setup codex");
    EXPECT_THAT(scratch_.Read("home/.codex/config.toml"),
                testing::AllOf(HasSubstr("pre_tool_use:1:0"),
                               Not(HasSubstr("pre_tool_use:0:0"))));
    Output("bailiff setup codex --remove");
    EXPECT_EQ(Snapshot(), before);
  }
}

TEST_F(SetupTest, FollowsAProgramThatHasMoved) {
  Output(
      "cp $(command -v bailiff) ../old; ../old setup claude; ../old setup "
      "codex; rm -f ../old");
  EXPECT_THAT(
      Output("bailiff doctor"),
      ContainsRegex("no +claude hook.*old, is gone\n.*bailiff setup claude"));
  Output("bailiff setup claude; bailiff setup codex");
  EXPECT_THAT(Snapshot(), Not(HasSubstr("/old")));
  EXPECT_EQ(Output("grep -c trusted_hash ~/.codex/config.toml"), "2\n");
}

TEST_F(SetupTest, DoctorNamesWhatKeepsAHookOff) {
  Output("for a in claude codex gemini opencode; do bailiff setup $a; done");
  scratch_.Write("ws/.claude/settings.json", R"({"disableAllHooks": true})");
  Output("printf '[features]\\nhooks = false\\n' >> ~/.codex/config.toml");
  const std::string report = Output("bailiff doctor");
  EXPECT_THAT(
      report,
      ContainsRegex("no +claude hook +not live: disableAllHooks in [^ ]*/ws/"));
  EXPECT_THAT(report, ContainsRegex(
                          "no +codex hook +not live: [^ ]*config.toml turns"));
  EXPECT_THAT(report, HasSubstr("does not trust this folder"));
  EXPECT_EQ(Shell("bailiff setup codex").status, 125);
  Output("echo nonsense >> ~/.config/bailiff/policy.txtpb");
  EXPECT_THAT(Output("bailiff doctor --json"),
              HasSubstr("not live: it blocks every call"));
}

TEST_F(SetupTest, WritesNoTrustThatWouldNotReadBack) {
  scratch_.Write("home/.codex/config.toml", "a = \"\"\"b\n");
  const std::string before = Snapshot();
  EXPECT_THAT(Shell("bailiff setup codex").err, HasSubstr("never closed"));
  EXPECT_EQ(Snapshot(), before);
}

}  // namespace
}  // namespace bailiff
