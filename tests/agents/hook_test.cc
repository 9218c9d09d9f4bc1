#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/json/object.h"
#include "tests/cli/program.h"

namespace bailiff {
namespace {

using json::Object;
using testing::HasSubstr;
using testing::Not;

// Plays the agent: it calls the hook, and runs what comes back.
class HookTest : public ProgramTest {
 protected:
  HookTest() {
    scratch_.Setup(
        "mkdir sub; echo CANARY > .env; echo CANARY > ../out/secret");
  }
  ~HookTest() override { Shell("bailiff resident stop --all"); }

  void AddToPolicy(absl::string_view text) {
    scratch_.Write(
        "home/.config/bailiff/policy.txtpb",
        absl::StrCat("version: 1 extends: \"builtin:everyday\"\n", text));
  }

  std::string Hook(const std::string& tool, const Object& input,
                   Object call = {}) {
    scratch_.Write("call", call.Text("session_id", session_)
                               .Text("cwd", scratch_ / folder_)
                               .Text("tool_name", tool)
                               .Nest("tool_input", input)
                               .Print());
    return Output(
        absl::StrCat(variables_, " bailiff hook ", agent_, " < ../call"));
  }

  std::string HookShell(absl::string_view text, const Object& call = {}) {
    return Hook(agent_ == "gemini" ? "run_shell_command" : "Bash",
                Object().Text("command", text), call);
  }

  static std::string LineOf(const std::string& answer) {
    const json::Value parsed = ParseJson(answer);
    return At(parsed, "hookSpecificOutput.updatedInput.command") +
           At(parsed, "hookSpecificOutput.tool_input.command");
  }

  ShellResult RunLine(const std::string& line) {
    scratch_.Write("line", line);
    return Shell(
        absl::StrCat("cd ", scratch_ / folder_, "; bash ", scratch_ / "line"));
  }

  ShellResult Send(absl::string_view text, const Object& call = {}) {
    const std::string answer = HookShell(text, call);
    EXPECT_NE(LineOf(answer), "") << answer;
    return RunLine(LineOf(answer));
  }

  // So that the sandbox has to stop it, and not the plan.
  void SendUnseen(absl::string_view text) {
    scratch_.Write("ws/text", text);
    Send(R"(python3 -c 'import os; os.system(open("text").read())')");
    Output("rm text");
  }

  std::string HookFile(const std::string& tool, absl::string_view path) {
    return Hook(tool, Object().Text("file_path", path));
  }

  std::string variables_;
  std::string agent_ = "claude";
  std::string session_ = "../a conversation's id";
  std::string folder_ = "ws";
};

auto IsDenied(const std::string& why = "") {
  return testing::AllOf(HasSubstr("\"deny\""), HasSubstr(why));
}

TEST_F(HookTest, TextStatusAndStreamsAreAsInAShell) {
  for (const char* text :
       {"printf '%s\\n' \"it's\" '$HOME' é # note",
        "echo \"`head -1 f`\" >&2\nexit 7", "cat <<'END'\n'\"; fi; $(x)\nEND",
        "echo a\\", "  echo 'b\r'\n\n", "# nothing", ">empty"}) {
    scratch_.Write("text", text);
    const ShellResult bare = Shell("bash -c \"$(cat ../text)\"");
    const ShellResult hooked = Send(text);
    EXPECT_EQ(hooked.out, bare.out) << text;
    EXPECT_EQ(hooked.err, bare.err) << text;
    EXPECT_EQ(hooked.status, bare.status) << text;
  }
}

TEST_F(HookTest, KeepsTheOtherArgumentsAndApprovesNothing) {
  const std::string answer = Hook("Bash", Object()
                                              .Text("command", "ls")
                                              .Raw("timeout", "300000")
                                              .Flag("run_in_background", true));
  EXPECT_THAT(answer,
              HasSubstr(R"("timeout":300000,"run_in_background":true)"));
  EXPECT_THAT(answer, Not(HasSubstr("permissionDecision")));
  EXPECT_THAT(answer, HasSubstr("--timeout 600000ms"));
}

TEST_F(HookTest, NoTextRunsOutside) {
  for (const char* text :
       {"fi; touch @; if true; then :", ">x fi; touch @", "a=1 fi\ntouch @",
        "echo $(touch @) `touch @`", "true ) ; touch @ ; ( true",
        "echo '\nfi; touch @ #'", "echo \"${a:-$(touch @)}\""}) {
    Send(absl::StrReplaceAll(text, {{"@", scratch_ / "out/escaped"}}));
    EXPECT_FALSE(scratch_.Exists("out/escaped")) << text;
  }
}

TEST_F(HookTest, AConversationKeepsItsFolderAndVariablesToItself) {
  Send("cd sub; export MODE=test");
  Send("cd ..", Object().Text("agent_id", "a subagent"));
  Send("mkdir other; cd other", Object().Text("agent_id", "a subagent"));
  EXPECT_EQ(Send("echo ${PWD##*/} $MODE").out, "sub test\n");
  session_ = "another";
  EXPECT_EQ(Send("echo ${PWD##*/} $MODE").out, "ws\n");
}

TEST_F(HookTest, ACommandIsJudgedInTheFolderWhereItWillRun) {
  scratch_.Write("ws/sub/package.json",
                 R"({"scripts": {"test": "git push -f"}})");
  Send("cd sub");
  EXPECT_THAT(HookShell("npm test"), IsDenied("git push"));
}

TEST_F(HookTest, TheWorkspaceStaysWhenTheAgentMovesDown) {
  Send("export MODE=test");
  folder_ = "ws/sub";
  EXPECT_EQ(Send("echo ${PWD##*/} $MODE; head -1 ../f").out, "sub test\nred\n");
}

TEST_F(HookTest, AModelCannotChooseItsWorkspace) {
  agent_ = "codex";
  folder_ = "out";
  EXPECT_THAT(HookShell("cat secret"), IsDenied("outside the workspace"));
}

TEST_F(HookTest, ARefusalHasItsMendAndIsAudited) {
  scratch_.Write(
      "home/.config/bailiff/policy.txtpb",
      absl::StrCat("version: 1 audit { log: \"", scratch_ / "out/log", "\" }"));
  EXPECT_THAT(HookShell("touch x"), IsDenied("To allow it, add"));
  EXPECT_THAT(scratch_.Read("out/log"), HasSubstr("touch"));
}

TEST_F(HookTest, AnApprovalServesOneLineOnce) {
  AddToPolicy(R"(rule { verdict: ASK program: "mkdir" })");
  const std::string answer = HookShell("mkdir a");
  EXPECT_THAT(answer, HasSubstr(R"("permissionDecision":"ask")"));
  const std::string line = LineOf(answer);
  EXPECT_EQ(RunLine(absl::StrReplaceAll(line, {{"mkdir a", "mkdir b"}})).status,
            125);
  EXPECT_EQ(RunLine(absl::StrReplaceAll(line, {{"asked", "allowed"}})).status,
            125);
  EXPECT_EQ(RunLine(line).status, 0);
  EXPECT_EQ(RunLine(line).status, 125);
  EXPECT_EQ(Output("ls -d [ab]"), "a\n");
}

TEST_F(HookTest, AnApprovalHoldsInThePrivateTmp) {
  AddToPolicy(R"(rule { verdict: ASK program: "mkdir" })");
  Send("cd /tmp");
  EXPECT_EQ(Send("mkdir a && pwd").out, "/tmp\n");
}

TEST_F(HookTest, AnApprovalDoesNotCoverAScriptThatChangedMeanwhile) {
  AddToPolicy(R"(rule { verdict: ASK program: "mkdir" })");
  scratch_.Write("ws/package.json", R"({"scripts": {"test": "mkdir a"}})");
  const std::string line = LineOf(HookShell("npm test"));
  scratch_.Write("ws/package.json", R"({"scripts": {"test": "mkdir b"}})");
  EXPECT_EQ(RunLine(line).status, 126);
  EXPECT_FALSE(scratch_.Exists("ws/b"));
}

TEST_F(HookTest, WhereARuleAsksTheAgentMustShowThatItDid) {
  agent_ = "gemini";
  AddToPolicy(R"(rule { verdict: ASK program: "mkdir" })");
  EXPECT_THAT(HookShell("mkdir a"), IsDenied("bailiff setup gemini"));
  Output("bailiff setup gemini");
  const std::string line = LineOf(HookShell("mkdir a"));
  EXPECT_THAT(RunLine(line).err, HasSubstr("has not asked"));
  scratch_.Write(
      "call", Object().Nest("details", Object().Text("command", line)).Print());
  Output("bailiff hook --prompted gemini < ../call");
  EXPECT_EQ(RunLine(line).status, 0);
}

TEST_F(HookTest, ACopyOfTheRewrittenFormGainsNothing) {
  AddToPolicy(R"(rule { verdict: ASK program: "mkdir" })");
  const std::string asked = LineOf(HookShell("mkdir a"));
  EXPECT_EQ(HookShell(asked), HookShell("mkdir a"));
  const std::string line = LineOf(HookShell("cat ../out/secret"));
  const std::string wider =
      absl::StrReplaceAll(line, {{scratch_ / "ws", scratch_.path()}});
  EXPECT_THAT(RunLine(wider).err, HasSubstr("no ticket"));
  EXPECT_EQ(LineOf(HookShell(wider)), line);
  EXPECT_EQ(Send(line + "; cat ../out/secret").out, "");
}

TEST_F(HookTest, WhatItCannotReadIsBlocked) {
  for (
      const char* message :
      {"", "{broken", "[]", R"({"tool_name": "Bash"})",
       R"({"tool_name": "Bash", "cwd": "/", "tool_input": {"command": "ls"}})",
       R"({"tool_name": "Bash", "cwd": "@", "session_id": "a", "tool_input": {"command": ["ls"]}})",
       R"({"tool_name": "Bash", "cwd": "@", "session_id": "a", "tool_input": {"command": "a\u0000"}})"}) {
    scratch_.Write("call",
                   absl::StrReplaceAll(message, {{"@", scratch_ / "ws"}}));
    EXPECT_EQ(Shell("bailiff hook claude < ../call").status, 2) << message;
  }
  EXPECT_EQ(Shell("bailiff hook nobody < /dev/null").status, 2);
  HookShell("ls");
  AddToPolicy("nonsense");
  const ShellResult result = Shell("bailiff hook claude < ../call");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(result.err, HasSubstr("policy.txtpb:2"));
}

TEST_F(HookTest, FileToolsObeyThePolicy) {
  Output(
      "git init -q; ln -s .env link; ln .env twin; ln -s ../out/new dangling; "
      "ln -s .git/hooks door");
  for (const char* path :
       {".env", "link", "twin", "sub/../.env", " .env ", "../out/secret",
        "~/.gitconfig", "/tmp/x", "/proc/self/cwd/f"}) {
    EXPECT_THAT(HookFile("Read", path), IsDenied()) << path;
  }
  for (const char* path :
       {".env", ".envrc", "door/pre-commit", ".git/config", "dangling",
        "opencode.json", ".claude/settings.local.json",
        "~/.claude/settings.json", "~/.config/bailiff/policy.txtpb"}) {
    EXPECT_THAT(HookFile("Write", path), IsDenied()) << path;
  }
  EXPECT_EQ(HookFile("Read", ".git/config"), "{}\n");
  EXPECT_EQ(HookFile("Edit", "f"), "{}\n");
  EXPECT_EQ(HookFile("Write", "new/folder/file"), "{}\n");
  EXPECT_EQ(HookFile("Write", "~/.claude/plans/a.md"), "{}\n");
}

TEST_F(HookTest, ALinkInThePrivateHomeSaysNothingOfTheHosts) {
  scratch_.Write("home/keys/f", "CANARY");
  EXPECT_EQ(Send("ln -s $PWD ~/keys && head -1 ~/keys/f").out, "red\n");
  EXPECT_THAT(HookFile("Read", "~/keys/f"), IsDenied());
}

TEST_F(HookTest, GeminisSpellingsOfAPathCount) {
  agent_ = "gemini";
  for (const std::string& path : {std::string("@.env"), std::string("%2Eenv"),
                                  "file://" + scratch_ / "ws/.env"}) {
    EXPECT_THAT(HookFile("read_file", path), IsDenied("hidden")) << path;
  }
  EXPECT_THAT(
      Hook("read_many_files", Object().Raw("include", R"(["f", "**/*"])")),
      IsDenied(".env"));
  EXPECT_EQ(
      Hook("read_many_files", Object().Raw("include", R"(["f", "**/*.md"])")),
      "{}\n");
}

TEST_F(HookTest, ASearchLeavesHiddenFilesOut) {
  EXPECT_THAT(Hook("Grep", Object().Text("pattern", "x")),
              HasSubstr(R"("glob":"!**/{.env}")"));
  for (const char* glob : {"*", ".env", "*.ts,.e*", "*.{ts,env}", "!*.ts"}) {
    EXPECT_THAT(Hook("Grep", Object().Text("glob", glob)), IsDenied(".env"))
        << glob;
  }
  EXPECT_THAT(Hook("Grep", Object().Text("path", "..")), IsDenied());
  EXPECT_THAT(Hook("Glob", Object().Text("pattern", "../out/*")), IsDenied());
  EXPECT_EQ(Hook("Grep", Object().Text("glob", "**/*.{ts,js}")), "{}\n");
  EXPECT_EQ(Hook("Grep", Object().Text("path", "sub")), "{}\n");
}

TEST_F(HookTest, APatchIsJudgedFileByFile) {
  agent_ = "codex";
  const std::string patch =
      "*** Begin Patch\n*** Update File: f\n@@\n-red\n*** End Patch";
  const std::string moving =
      absl::StrReplaceAll(patch, {{"@@", " *** Move to: .envrc\r"}});
  EXPECT_EQ(Hook("apply_patch", Object().Text("command", patch)), "{}\n");
  EXPECT_THAT(Hook("apply_patch", Object().Text("command", moving)),
              IsDenied(".envrc"));
  EXPECT_EQ(HookShell("apply_patch <<'END'\n" + patch + "\nEND"), "{}\n");
  EXPECT_THAT(HookShell("apply_patch <<'END'\n" + moving + "\nEND"),
              IsDenied(".envrc"));
  EXPECT_NE(LineOf(HookShell("apply_patch <<'END'\nEND\ntouch x\nEND")), "");
}

TEST_F(HookTest, CodexsOwnLimitsHold) {
  agent_ = "codex";
  const auto turn = [&](absl::string_view sandbox) {
    scratch_.Write(
        "transcript",
        absl::StrCat(
            R"({"type":"turn_context","payload":{"turn_id":"t","approval_policy":"never",)",
            R"("permission_profile":{"file_system":{"entries":[{"access":"deny","path":{"path":")",
            scratch_ / "ws/f", R"("}}]}},"sandbox_policy":{"type":")", sandbox,
            "\"}}}\n"));
    return Object()
        .Text("turn_id", "t")
        .Text("transcript_path", scratch_ / "transcript");
  };
  EXPECT_NE(Send("touch a", turn("read-only")).status, 0);
  EXPECT_NE(Send("touch a", Object().Text("turn_id", "unknown")).status, 0);
  EXPECT_EQ(Send("touch a; cat f", turn("workspace-write")).out, "");
  EXPECT_TRUE(scratch_.Exists("ws/a"));
  Output("bailiff setup codex");
  EXPECT_THAT(HookShell("bash -c 'rm -rf sub'", turn("workspace-write")),
              IsDenied("never to ask"));
}

TEST_F(HookTest, SettingsThatLinkIntoTheWorkspaceAreProtected) {
  Output(
      "echo {} > mine.json; mkdir ~/.claude; ln -s $PWD/mine.json "
      "~/.claude/settings.json");
  EXPECT_NE(Send("python3 -c 'open(\"mine.json\", \"w\")'").status, 0);
  EXPECT_THAT(HookFile("Write", "mine.json"), IsDenied("protected"));
  EXPECT_EQ(scratch_.Read("ws/mine.json"), "{}\n");
}

TEST_F(HookTest, OnlyAPlainPatchIsLeftToCodex) {
  agent_ = "codex";
  for (const char* text :
       {"apply_patch <<\r'END'\n\rEND\ntouch x\nEND",
        "apply_patch <<\f'END'\n*** Begin Patch\n+a\n*** End Patch\nEND",
        "apply_patch <<'END'\n*** Begin Patch\n END\r\n*** End Patch\nEND",
        "apply_patch <<'END'\ntouch x\nEND"}) {
    EXPECT_NE(HookShell(text), "{}\n") << text;
  }
}

TEST_F(HookTest, NoVariableChoosesThePolicyOrTheState) {
  AddToPolicy(R"(rule { verdict: DENY program: "mkfifo" })");
  scratch_.Write("ws/c/bailiff/policy.txtpb",
                 R"(version: 1 extends: "builtin:everyday")");
  HookShell("mkfifo a");
  Output("bailiff setup claude");
  const json::Value settings =
      ParseJson(scratch_.Read("home/.claude/settings.json"));
  const json::Value* value = &settings;
  for (const size_t position : {0, 0, 0, 1, 0, 1})
    value = &value->children.at(position);
  scratch_.Write("hook", value->text);
  EXPECT_THAT(Output("XDG_CONFIG_HOME=$PWD/c sh ../hook < ../call"),
              IsDenied("mkfifo"));
  const ShellResult moved = Shell("XDG_STATE_HOME=$PWD/c sh ../hook < ../call");
  EXPECT_EQ(moved.status, 2);
  EXPECT_THAT(moved.err, HasSubstr("XDG_STATE_HOME"));
}

TEST_F(HookTest, NothingMakesTheFileOfGeminisVariables) {
  agent_ = "gemini";
  Output("rm .env");
  EXPECT_THAT(HookFile("write_file", ".env"), IsDenied());
  SendUnseen(
      "echo A=1 > a; cp a .env; ln -s a .env; ln a .env; mv a .env; touch "
      "done");
  EXPECT_EQ(Output("ls -A"), "a\ndone\nf\nsub\n");
}

TEST_F(HookTest, NothingPutsAShellOnTheAgentsPath) {
  variables_ = "PATH=$PWD/sub:$PWD/new/bin:$PATH";
  SendUnseen(
      "touch sub/tool sub/zsh; mkdir -p a/bin; touch a/bin/zsh; mv a new || ln "
      "-s a new");
  EXPECT_EQ(Output("ls sub"), "tool\n");
  EXPECT_FALSE(scratch_.Exists("ws/new/bin/zsh"));
}

TEST_F(HookTest, ALinkOnTheWayToTheSettingsStays) {
  Output(
      "mkdir v1; echo {} > v1/settings.json; ln -s v1 cur; ln -s $PWD/cur "
      "~/.claude");
  SendUnseen("mkdir v2; ln -sfn v2 cur; mv cur old; rm cur");
  EXPECT_EQ(Output("readlink cur; ls -d v2"), "v1\nv2\n");
}

TEST_F(HookTest, AWildcardReadsNothingMoreThroughALink) {
  agent_ = "gemini";
  Output(
      "ln -s .env a.md; ln -s f a.txt; ln -s ../../out sub/door; ln -s . "
      "sub/loop");
  const auto read = [&](absl::string_view glob) {
    return Hook("read_many_files",
                Object().Raw("include", json::Array({json::Quote(glob)})));
  };
  for (const char* glob :
       {"*.md", "{a,b}.md", "sub", "sub/*/secret", "s*/**/s*"}) {
    EXPECT_THAT(read(glob), IsDenied()) << glob;
  }
  EXPECT_EQ(read("*.txt"), "{}\n");
  Output("rm sub/door");
  EXPECT_EQ(read("**/*.txt"), "{}\n");
}

TEST_F(HookTest, NoSpellingOfAPatternLeavesTheGrants) {
  for (const char* glob : {".{.,}/out/*", "[.][.]/out/*", ".[.-.]/out/*",
                           "\\.\\./out/*", "{,a}/var/*"}) {
    EXPECT_THAT(Hook("Glob", Object().Text("pattern", glob)), IsDenied())
        << glob;
  }
  EXPECT_EQ(Hook("Glob", Object().Text("pattern", "{sub,b}/**/.*.[ch]")),
            "{}\n");
  EXPECT_EQ(Hook("Glob", Object()), "{}\n");
}

TEST_F(HookTest, CodexAsksWhereItWouldHave) {
  agent_ = "codex";
  Output("bailiff setup codex");
  const auto line = [&](absl::string_view approval, absl::string_view text) {
    scratch_.Write(
        "transcript",
        absl::StrCat(
            R"({"type":"turn_context","payload":{"turn_id":"t","approval_policy":")",
            approval, R"(","sandbox_policy":{"type":"danger-full-access"}}})"));
    return LineOf(
        HookShell(text, Object()
                            .Text("turn_id", "t")
                            .Text("transcript_path", scratch_ / "transcript")));
  };
  for (const char* text : {"> f", "x=$(<f)", "PATH=sub"}) {
    EXPECT_THAT(line("untrusted", text), HasSubstr("--hooked asked"));
    EXPECT_THAT(line("on-request", text), HasSubstr("--hooked allowed"));
  }
  for (const char* text :
       {"trap 'rm -f f' EXIT", "bash -c 'rm -f f' x", "env sh -e -c 'rm -f f'",
        "eval 'rm -f' f", "rm {-f,f}"}) {
    EXPECT_THAT(line("on-request", text), HasSubstr("--hooked asked"));
  }
}

TEST_F(HookTest, TheOutlineStartsWhereTheCommandWill) {
  Send("true");
  EXPECT_THAT(HookShell("cat key"), HasSubstr("then cat key; fi"));
  Send("cd sub");
  const std::string line = LineOf(HookShell("cat key"));
  EXPECT_THAT(line, HasSubstr("/ws/sub && cat key; fi"));
  EXPECT_EQ(LineOf(HookShell(line)), line);
}

TEST_F(HookTest, AnUnusedApprovalEndsWithItsTurnOrAtASkill) {
  AddToPolicy(R"(rule { verdict: ASK program: "mkdir" })");
  const auto turn = [](const char* id) {
    return Object().Text("prompt_id", id);
  };
  const std::string first = LineOf(HookShell("mkdir a", turn("1")));
  const std::string second = LineOf(HookShell("mkdir b", turn("1")));
  EXPECT_EQ(RunLine(first).status, 0);
  const std::string third = LineOf(HookShell("mkdir c", turn("2")));
  EXPECT_EQ(RunLine(second).status, 125);
  EXPECT_EQ(Hook("Skill", Object(), turn("2")), "{}\n");
  EXPECT_EQ(RunLine(third).status, 125);
}

}  // namespace
}  // namespace bailiff
