// Every subcommand of bailiff.exe works, or says that it needs Linux.

#include <set>

#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "tests/windows/program_site.h"

namespace bailiff::win32 {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Step {
  // After "bailiff". POLICY is a flag for one, and JOB the latest job's id.
  const char* line;
  DWORD status;
  // In either stream.
  const char* says;
  const char* input = "";
};

constexpr Step kLinuxOnly[] = {
    {"undo POLICY", 125, "need Linux"},
    {"redo POLICY", 125, "need Linux"},
    {"history list POLICY", 125, "need Linux"},
    {"history show POLICY 1", 125, "need Linux"},
    {"history mark POLICY x", 125, "need Linux"},
    {"resident list POLICY", 125, "need Linux"},
    {"resident stop POLICY x", 125, "need Linux"},
    {"resident publish POLICY x 8000", 125, "need Linux"},
    {"resident allow POLICY x --read .", 125, "need Linux"},
    {"run POLICY --resident x -- probe args", 125, "need Linux"},
    {"job start POLICY --resident x -- probe args", 125, "need Linux"},
    {"stage list POLICY", 125, "needs Linux"},
    {"stage show POLICY 1", 125, "needs Linux"},
    {"stage apply POLICY 1", 125, "needs Linux"},
    {"stage discard POLICY 1", 125, "needs Linux"},
    {"run POLICY --dry-run -- probe args", 125, "needs Linux"},
    {"setup claude", 125, "only Linux"},
    {"hook claude", 2, "only Linux", "{}"},
    {"run POLICY --hooked x -- probe args", 125, "only Linux"},
    {"run --policy=../sign.txtpb -- probe args", 125, "needs Linux"},
    {"run --policy=../token.txtpb -- probe args", 125,
     "network.credential and network.allow_request need Linux"},
    {"run POLICY --allow-installs -- npm install", 0,
     "none of your registries"},
    {"doctor POLICY", 0, "only on Linux"},
};

constexpr Step kHeldAndState[] = {
    {"run POLICY -- probe write .envrc", 0, "held the change"},
    {"held list POLICY", 0, ".envrc"},
    {"held show POLICY .envrc", 0, "+written"},
    {"held accept POLICY .envrc", 0, "accepted"},
    {"run POLICY -- probe write .mcp.json", 0, "held the change"},
    {"held discard POLICY .mcp.json", 0, "discarded"},
    {"run POLICY -- probe write opencode.json", 0, "held the change"},
    {"state show", 0, "held changes of"},
    {"state clean --also held", 0, "removed"},
};

constexpr Step kJobs[] = {
    {"job start POLICY --pty -- probe converse", 0, ""},
    {"job type JOB hello --key Enter --wait-for size", 0, "hello"},
    {"job get JOB", 0, "RUNNING"},
    {"job write JOB", 0, "", "again\r"},
    {"job attach JOB", 0, "hello", "\r"},
    {"job wait JOB", 0, ""},
    {"job logs JOB --grep size", 0, "size=80x24"},
    {"job stop JOB", 0, ""},
    {"job list", 0, "probe"},
    {"job remove JOB", 0, ""},
};

constexpr Step kAuthoring[] = {
    {"check POLICY -- probe args", 0, "allow"},
    {"learn POLICY --output ../new.txtpb -- probe args", 0, "wrote"},
    {"policy init", 0, "version: 1"},
    {"policy show ../new.txtpb", 0, "probe"},
    {"policy test ../new.txtpb", 0, ""},
    {"policy lint ../new.txtpb", 1, "[broad]"},
    {"policy diff ../base.txtpb ../new.txtpb", 0, ""},
    {"policy import ../settings.json", 0, "git"},
    {"policy replay POLICY ../empty.log", 0, ""},
    {"check --policy=../wrong.txtpb -- probe", 125, "wrong.txtpb:1:"},
    {"manual", 0, ".TH BAILIFF"},
    {"serve POLICY", 0, R"("outcome":"EXITED")",
     R"({"jsonrpc":"2.0","id":1,"method":"Run","params":{"argv":["probe","args"]}})"},
};

class Commands : public ProgramTest {
 protected:
  // The level's probe would only slow each step.
  Commands() {
    Put("base.txtpb", ProbeAllowed() + R"(
        rule { verdict: ALLOW program: "npm" }
        files { read: "../tools" }
        sandbox { minimum: NONE maximum: NONE })");
  }

  void Extend(absl::string_view name, absl::string_view settings) {
    Put(name, absl::StrCat("version: 1 extends: 'base.txtpb' ", settings));
  }

  Ending Take(const Step& step) {
    const Ending ending = Bailiff(
        absl::StrSplit(absl::StrReplaceAll(
                           step.line, {{"POLICY", "--policy=../base.txtpb"},
                                       {"JOB", job_}}),
                       ' '),
        step.input);
    const std::string said = ending.out + ending.err;
    EXPECT_EQ(ending.status, step.status) << step.line << ": " << said;
    EXPECT_THAT(said, HasSubstr(step.says)) << step.line;
    // Bailiff's own form of a path is not for users.
    EXPECT_THAT(ending.err, Not(HasSubstr(At("")))) << step.line;
    if (absl::StartsWith(step.line, "job start")) {
      job_ = std::string(absl::StripAsciiWhitespace(ending.out));
    }
    return ending;
  }

  std::string job_;
};

TEST_F(Commands, AreAllTriedHere) {
  std::vector<Step> steps = {{"mcp"}, {"verify"}};
  for (const std::span<const Step> table :
       std::initializer_list<std::span<const Step>>{kLinuxOnly, kHeldAndState,
                                                    kJobs, kAuthoring}) {
    steps.insert(steps.end(), table.begin(), table.end());
  }
  const std::string help = Bailiff({"--help"}).out;
  re2::StringPiece rest = help;
  int count = 0;
  for (std::string name;
       RE2::FindAndConsume(&rest, R"(\n  (\w+(?: [a-z]+)?) +[A-Z])", &name);
       ++count) {
    EXPECT_TRUE(std::ranges::any_of(steps, [&](const Step& step) {
      return absl::StartsWith(step.line, name);
    })) << name;
  }
  EXPECT_GE(count, 46);
}

TEST_F(Commands, ThatNeedLinuxSaySo) {
  Extend("sign.txtpb", "git { sign_commits: true }");
  Extend("token.txtpb", R"(network {
      allow_host: "api.invalid:443"
      credential { variable: "TOKEN" host: "api.invalid:443" } })");
  Put("ws/package.json", "{}");
  Put("tools/npm.cmd", "@echo installed\r\n");
  for (const Step& step : kLinuxOnly) Take(step);
  EXPECT_THAT(ListDirectory(At("home")), IsOkAndHolds(testing::IsEmpty()));
}

TEST_F(Commands, HoldChangesAndCleanThem) {
  for (const Step& step : kHeldAndState) Take(step);
  EXPECT_EQ(Content("ws/.envrc"), "written");
  EXPECT_EQ(Content("ws/.mcp.json"), "(missing)");
  EXPECT_EQ(Take({"held list POLICY", 0, ""}).out, "");
}

TEST_F(Commands, DriveATerminalJob) {
  for (const Step& step : kJobs) Take(step);
}

TEST_F(Commands, WriteAndReviewPolicies) {
  Put("settings.json",
      R"json({"permissions": {"allow": ["Bash(git log:*)"]}})json");
  Put("empty.log", "");
  Extend("wrong.txtpb", "nonsense: 1");
  for (const Step& step : kAuthoring) Take(step);
}

TEST_F(Commands, AnswerAsMcpTools) {
  const struct {
    const char* tool;
    const char* arguments;
    const char* says;
  } calls[] = {
      {"run", R"({"command":"probe args ran"})", "[ran]"},
      {"run", R"({"argv":["probe"],"resident":"x"})", "need Linux"},
      {"list_residents", "{}", "need Linux"},
      {"stop_resident", R"({"name":"x"})", "need Linux"},
      {"ask_for_grant", R"({"name":"x","grant":{"read":["a"]}})", "need Linux"},
      {"undo", "{}", "no such tool"},
      {"list_held", "{}", R"("isError":false)"},
      {"read_file", R"({"path":"read"})", R"(1\tneedle)"},
      {"search", R"({"pattern":"needle","path":"read"})", "needle"},
      {"edit_file",
       R"({"path":"edited","edits":[{"oldText":"a","newText":"b"}]})", "+b"},
      {"apply_patch",
       R"({"patch":"--- /dev/null\n+++ b/patched\n@@ -0,0 +1 @@\n+c\n"})",
       "patched"},
  };
  Put("ws/read", "needle\r\n");
  Put("ws/edited", "a\r\n");
  std::string input =
      R"({"jsonrpc":"2.0","id":0,"method":"initialize","params":{)"
      R"("protocolVersion":"2025-06-18","capabilities":{}}})"
      "\n";
  int id = 0;
  for (const auto& [tool, arguments, says] : calls) {
    absl::StrAppend(&input, R"({"jsonrpc":"2.0","id":)", ++id,
                    R"(,"method":"tools/call","params":{"name":")", tool,
                    R"(","arguments":)", arguments, "}}\n");
  }
  const Words answers =
      absl::StrSplit(Take({"mcp POLICY", 0, "", input.c_str()}).out, '\n');
  id = 0;
  for (const auto& [tool, arguments, says] : calls) {
    EXPECT_THAT(answers, testing::Contains(testing::AllOf(
                             HasSubstr(absl::StrCat(R"("id":)", ++id, ",")),
                             HasSubstr(says))))
        << tool;
  }
  EXPECT_EQ(Content("ws/edited"), "b\r\n");
  EXPECT_EQ(Content("ws/patched"), "c\n");
}

// Under Wine this shows that each attempt is sound, and no more.
TEST_F(Commands, VerifyTriesOrdinaryWorkAndPackagedPrograms) {
  // An ordinary program stands in for the alias of a packaged one.
  Put("state/Microsoft/WindowsApps/winget.exe",
      ReadFile(Bundled("probe.exe"), 64 << 20).value());
  const std::string report =
      Bailiff({"verify", PolicyNeeding("REDUCED"),
               "--only=work,desktop,privileges.packaged,survivors.packaged"})
          .out;
  for (const char* name :
       {"work.window", "work.nested-job", "work.write", "work.child",
        "work.child-detached", "work.python-pipe", "work.packaged"}) {
    EXPECT_THAT(report, HasSubstr(absl::StrCat("pass  ", name, " ")));
  }
  // It skips if this test is in a job object itself.
  EXPECT_THAT(report, HasSubstr("  survivors.packaged "));
  EXPECT_THAT(report, Not(HasSubstr("FAIL  survivors.packaged")));
  EXPECT_EQ(absl::StrContains(report, "REDUCED (cannot confine"), UnderWine());
  EXPECT_THAT(report, Not(HasSubstr("FAIL  work.write-elevated")));
  for (const char* name : {"desktop.clipboard", "desktop.settings",
                           "desktop.permissions", "privileges.packaged"}) {
    EXPECT_THAT(report, HasSubstr(absl::StrCat(
                            UnderWine() ? "FAIL  " : "pass  ", name, " ")));
  }
}

}  // namespace
}  // namespace bailiff::win32
