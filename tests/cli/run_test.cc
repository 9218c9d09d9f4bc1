#include <csignal>

#include "base/version.h"
#include "tests/cli/program.h"

namespace bailiff {
namespace {

using testing::HasSubstr;
using testing::Not;
using RunTest = ProgramTest;

struct Expected {
  const char* text;
  int status;
  const char* in_stderr;
};

TEST_F(RunTest, UsageErrorsNameTheCauseAndStartNothing) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "Usage: bailiff SUBCOMMAND"},
      {"job", "job start"},
      {"walk", "no subcommand 'walk'"},
      {"job walk", "no subcommand 'job walk'"},
      {"run $P", "give a command"},
      {"run $P touch canary", "a command goes after --"},
      {"run $P --bogus -- touch canary", "no option --bogus"},
      {"run $P -c 'touch canary' -- touch canary", "not both"},
      {"run $P --timeout soon -- touch canary",
       "--timeout: 'soon' is not a duration"},
      {"run $P --memory lots -- touch canary",
       "--memory: 'lots' is not a size"},
      {"run $P --timeout 1s --timeout 2s -- touch canary", "more than once"},
      {"run $P --timeout", "--timeout"},
      {"run $P --env NOT_SET -- touch canary", "NOT_SET is not set"},
      {"run --policy '' -- touch canary", "--policy: its value is empty"},
      {"run --policy missing.txtpb -- touch canary", "missing.txtpb"},
      {"run --workspace missing -- touch canary", "missing"},
      {"job get", "ID is required"},
      {"job wait x --port 70000", "from 1 to 65535"},
      {"job start $P --pty --size 80 -- touch canary", "such as 120x40"},
      {"serve --max-runs 0", "from 1 to 256"},
  };
  for (const auto& [words, cause] : cases) {
    const ShellResult result = Shell(absl::StrCat("bailiff ", words));
    EXPECT_EQ(result.status, 125) << words;
    EXPECT_THAT(result.err, HasSubstr(cause)) << words;
    EXPECT_EQ(result.out, "") << words;
  }
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

TEST_F(RunTest, EverySubcommandHasHelpThatFitsATerminal) {
  const std::vector<std::string> names =
      absl::StrSplit(Output("bailiff --help | sed -n '/^Subcommands/,/^$/p' | "
                            "grep '^  ' | cut -c3-18"),
                     '\n', absl::SkipEmpty());
  EXPECT_GE(names.size(), 13);
  for (const std::string& name : names) {
    const std::string help = Output("bailiff " + name + " --help");
    EXPECT_THAT(help,
                HasSubstr(absl::StrCat("Usage: bailiff ",
                                       absl::StripAsciiWhitespace(name))));
    for (const absl::string_view line : absl::StrSplit(help, '\n'))
      EXPECT_LE(line.size(), 80) << line;
  }
  EXPECT_EQ(Output("bailiff --version"),
            absl::StrCat("bailiff ", kVersion, "\n"));
}

TEST_F(RunTest, ExitsWithTheStatusOfTheOutcome) {
  SetPolicy(
      R"(default_verdict: ALLOW rule { verdict: DENY program: "touch" reason: "No new files" })");
  const Expected cases[] = {
      {"-c 'exit 7'", 7, ""},
      {"-- touch canary", 126, "No new files"},
      {"-- no-such-program", 127, "no-such-program"},
      {"--timeout 100ms -- sleep 60", 124, "bailiff: "},
      {"-c 'kill -USR1 $$'", 128 + SIGUSR1, "bailiff: "},
      {"--timeout 11m -- true", 126, "timeout_ms"},
      {"-- true > /dev/full", 0, ""},
      {"-- cat f > /dev/full", 125, "No space left"},
      {"-- cat <&- >&- 2>&-", 0, ""},
      {"-- cat f >&-", 125, "write to stdout"},
  };
  for (const Expected& expected : cases) {
    const ShellResult result =
        Shell(absl::StrCat("bailiff run $P ", expected.text));
    EXPECT_EQ(result.status, expected.status) << expected.text << result.err;
    EXPECT_THAT(result.err, HasSubstr(expected.in_stderr)) << expected.text;
  }
}

TEST_F(RunTest, PassesArgumentsAndStreamsThroughUnchanged) {
  EXPECT_EQ(
      Output(
          "bailiff run $P -- printf '<%s>' '' '[a,b]' ++ -- --help '{}' '$x'"),
      "<><[a,b]><++><--><--help><{}><$x>");
  EXPECT_EQ(Output("bailiff run $P -c '[ -f f ] && echo a,b'"), "a,b\n");
  Output(
      "head -c 3000000 /dev/urandom > ../bytes; cat ../bytes | bailiff run $P "
      "-- cat | cmp - ../bytes");
  const ShellResult result =
      Shell("bailiff run $P -c 'echo out; printf err >&2'");
  EXPECT_EQ(result.out, "out\n");
  EXPECT_EQ(result.err, "err");
}

TEST_F(RunTest, CutsTheOutputAtItsLimit) {
  const ShellResult result = Shell("bailiff run $P --max-output 1K -- yes");
  EXPECT_EQ(result.out.size(), 1024);
  EXPECT_GT(result.status, 128);
  EXPECT_THAT(result.err, HasSubstr("output"));
}

TEST_F(RunTest, StartsInTheCurrentFolderIfThatIsInTheWorkspace) {
  Output("mkdir -p a/b");
  const std::string ws = scratch_ / "ws";
  EXPECT_EQ(Output("cd a; bailiff run $P -- pwd"), ws + "/a\n");
  EXPECT_EQ(Output("cd a; bailiff run $P --cwd b -- pwd"), ws + "/a/b\n");
  EXPECT_EQ(Output("cd /; bailiff run $P -- pwd"), ws + "\n");
  EXPECT_EQ(Output("cd /; bailiff run $P --cwd a -- pwd"), ws + "/a\n");
  EXPECT_EQ(Shell("bailiff run $P --cwd ../out -- pwd").status, 126);
  EXPECT_EQ(Output("bailiff run -- cat f"), "red\nblue\n");
}

TEST_F(RunTest, SetsTheEnvironmentAndTheShell) {
  EXPECT_EQ(
      Output(
          R"(B=own bailiff run $P -e A=x=y --env B -e C= --unset CI -c 'echo "$A $B ${C-unset}. ${CI-unset}"')"),
      "x=y own . unset\n");
  EXPECT_EQ(Output("bailiff run $P --shell sh -c 'echo \"${0##*/}\"; :'"),
            "sh\n");
}

TEST_F(RunTest, JsonHoldsTheOutput) {
  const ShellResult result = Shell("bailiff run $P --json -c 'cat f; exit 3'");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(At(ParseJson(result.out), "stdout.text"), "red\nblue\n");
  EXPECT_EQ(At(ParseJson(result.out), "exitCode"), "3");
}

TEST_F(RunTest, AClosedStdoutEndsTheRunQuietly) {
  const ShellResult result =
      Shell("bailiff run $P -- yes | head -1; exit ${PIPESTATUS[0]}");
  EXPECT_EQ(result.status, 141);
  EXPECT_EQ(result.out, "y\n");
  EXPECT_EQ(result.err, "");
}

TEST_F(RunTest, ASlowReaderIsNotAStalledListener) {
  SetPolicy("default_verdict: ALLOW limits { listener_timeout_ms: 20 }");
  EXPECT_EQ(Output("set -o pipefail; bailiff run $P -- head -c 1000000 "
                   "/dev/zero | { sleep 0.5; wc -c; }"),
            "1000000\n");
}

TEST_F(RunTest, SignalsCancelEvenWhenNobodyReads) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    Conversation run(
        scratch_,
        WithSettings(absl::StrCat("exec bailiff run $P --grace 100ms -- yes 2>",
                                  signal == SIGTERM ? "&1" : "/dev/null")));
    run.ReadThrough("y\n");
    run.Signal(signal);
    EXPECT_EQ(run.Wait(), 130) << signal;
  }
}

TEST_F(RunTest, TheTimeLimitEndsTheCommandWhileNobodyReads) {
  Conversation run(scratch_,
                   WithSettings("exec bailiff run $P --timeout 1s -c \"trap "
                                "'touch ended' TERM; yes\" 2> /dev/null"));
  AwaitFile("ws/ended");
  // What it printed in time still waits for the reader.
  EXPECT_GT(run.ReadBytes(SIZE_MAX).size(), 1 << 16);
  EXPECT_EQ(run.Wait(), 124);
}

TEST_F(RunTest, AnIgnoredHangupStaysIgnored) {
  Conversation run(scratch_,
                   WithSettings("trap '' HUP; exec bailiff run $P -- cat"));
  run.Send("one\n");
  run.ReadThrough("one\n");
  run.Signal(SIGHUP);
  run.Send("two\n");
  run.ReadThrough("two\n");
  run.CloseInput();
  EXPECT_EQ(run.Wait(), 0);
}

TEST_F(RunTest, SaysWhatWasBlockedWithoutItsEscapes) {
  SetPolicy(
      R"(rule { verdict: ALLOW program: "awk" } rule { verdict: ALLOW program: "sh" })");
  scratch_.Write("ws/go.awk",
                 "BEGIN { system(\"touch 'canary\\033[2J' 2>/dev/null; printf "
                 "half >&2\") }");
  const ShellResult result = Shell("bailiff run $P -- awk -f go.awk");
  EXPECT_THAT(result.err, HasSubstr("half\nbailiff: blocked: touch"));
  EXPECT_THAT(result.err, HasSubstr("canary\\x1b[2J"));
  EXPECT_THAT(
      result.err,
      HasSubstr(
          R"(To allow it, add: rule { verdict: ALLOW program: "touch" })"));
  EXPECT_THAT(result.err, Not(HasSubstr("\x1b")));
}

TEST_F(RunTest, SaysWhatWasHeld) {
  EXPECT_THAT(Shell("bailiff run $P -c 'echo x > made; mv made .envrc'").err,
              HasSubstr("bailiff: held the change to"));
}

TEST_F(RunTest, WithoutNamespacesTheDefaultPolicySaysWhatIsUnprotected) {
  const auto weakly = [&](absl::string_view words) {
    return Shell(absl::StrCat(
        "unshare -Ur sh -c 'echo 0 > /proc/sys/user/max_user_namespaces && "
        "exec "
        "setpriv --bounding-set -all --inh-caps -all \"$@\"' sh bailiff ",
        words));
  };
  const ShellResult relaxed = weakly("run -- cat f");
  EXPECT_EQ(relaxed.out, "red\nblue\n");
  EXPECT_THAT(
      relaxed.err,
      testing::MatchesRegex(
          "bailiff: [^\n]*REDUCED[^\n]*unprotected: [^\n]*/tmp[^\n]*\n"));
  const ShellResult strict = weakly("run --policy builtin:dev -- cat f");
  EXPECT_EQ(strict.status, 125);
  EXPECT_THAT(strict.err, HasSubstr("FULL"));
  const ShellResult doctor = weakly("doctor --policy builtin:dev");
  EXPECT_EQ(doctor.status, 125);
  EXPECT_THAT(doctor.out, HasSubstr("Sandbox level: REDUCED"));
}

TEST_F(RunTest, CheckShowsThePlanAndStartsNothing) {
  SetPolicy(R"(rule { verdict: ALLOW program: "touch" })");
  EXPECT_THAT(Output("bailiff check $P -- touch canary"),
              HasSubstr("touch canary"));
  const ShellResult denied =
      Shell("bailiff check $P -c 'touch canary | wc -l'");
  EXPECT_EQ(denied.status, 126);
  EXPECT_THAT(denied.out, HasSubstr("wc -l"));
  EXPECT_EQ(At(ParseJson(Shell("bailiff check $P --json -- wc").out),
               "refusal.reason"),
            "NO_MATCHING_RULE");
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

TEST_F(RunTest, CheckExplainsAPath) {
  scratch_.Write("ws/a/.env", "KEY=1\n");
  EXPECT_THAT(Output("bailiff check $P --path f"),
              HasSubstr("/ws/f: readable, writable\n"));
  const ShellResult hidden = Shell("cd a; bailiff check $P --path .env");
  EXPECT_EQ(hidden.status, 126);
  EXPECT_THAT(hidden.out,
              HasSubstr("/ws/a/.env: not readable, not writable\n"));
  EXPECT_EQ(At(ParseJson(Output("bailiff check $P --json --path /usr/bin")),
               "readable"),
            "true");
}

TEST_F(RunTest, DoctorWorksFromAnyFolder) {
  EXPECT_THAT(Output("cd /; bailiff doctor"), HasSubstr("Sandbox level: FULL"));
  EXPECT_EQ(
      At(ParseJson(Output("cd; bailiff doctor --json")), "guarantees.level"),
      "FULL");
}

TEST_F(RunTest, TheExampleRunsOneCommandAndIsRefusedAnother) {
  EXPECT_THAT(
      Output(DataPath("examples/run_command")),
      testing::MatchesRegex(
          "ls \\| wc -l: 1\ncurl https://example.com: .*curl.*not allowed.*"));
}

TEST_F(RunTest, GitDoesNotPruneAWorktreeThatItCannotSee) {
  scratch_.Setup(
      "git init -q; git commit -q --allow-empty -m one; "
      "git worktree add -q ../away; "
      "touch -d '4 months ago' .git/worktrees/away/{index,gitdir}");
  Shell("bailiff run -- git worktree prune");
  scratch_.Write("out/masks.txtpb", R"(version: 1 extends: "builtin:everyday"
      sandbox { allow_syscall: "openat2" })");
  Shell("bailiff run --policy ../out/masks.txtpb -- git worktree prune");
  Output("bailiff run -- git gc -q");
  EXPECT_THAT(scratch_.Setup("git worktree list; git -C ../away status"),
              testing::HasSubstr("away"));
}

}  // namespace
}  // namespace bailiff
