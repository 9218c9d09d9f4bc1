#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/shebang.h"
#include "planner/scripts/install_scripts.h"
#include "policy/glob/glob.h"
#include "policy/guard/exec_judge.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

using v1::ALLOW;
using v1::ASK;
using v1::DENY;

std::string Allowing(const std::string& program, const std::string& more = "") {
  return "rule { verdict: ALLOW program: '" + program + "' " + more + " }\n";
}

std::string Denying(const std::string& program, const std::string& more = "") {
  return "rule { verdict: DENY program: '" + program + "' " + more + " }\n";
}

// Judges execs of real files, without starting them. "out/bin" is the host's.
class Judge : public testing::Test {
 protected:
  void SetUp() override { scratch_.Setup("mkdir ../out/bin"); }

  void Start(const std::string& policy, const std::string& plan = "",
             const std::string& launch = "") {
    judge_.reset();
    Host host = scratch_.MakeHost();
    host.environment["PATH"] = bin_ + ":/usr/bin";
    scope_ = Scope::Create(Policy::Parse("version: 1 files { read: '" +
                                         scratch_ / "out" + "' }\n" + policy)
                               .value(),
                           host, ws_)
                 .value();
    plan_ = TextProto(plan);
    launch_ = TextProto(launch);
    judge_ =
        std::make_unique<ExecJudge>(*scope_, kPackageManagers, plan_, launch_);
  }

  // What the sandbox would report. `argv` is split at spaces.
  ExecAttempt Attempt(std::string path, const std::string& argv,
                      const std::string& caller = "/usr/bin/caller") const {
    ExecAttempt attempt{.argv = absl::StrSplit(argv, ' '),
                        .working_directory = ws_,
                        .pid = 2,
                        .caller = caller};
    while (!path.empty()) {
      ExecFile& file = attempt.files.emplace_back();
      file.path = JoinPath(ws_, path);
      file.real_path = RealPath(file.path).value();
      file.info = Stat(file.path).value();
      file.content = OpenRegularFile(file.path).value();
      const Shebang line =
          ParseShebang(scratch_.Read(file.path)).value_or(Shebang());
      file.shebang_argument = line.argument;
      path = line.interpreter;
    }
    return attempt;
  }

  v1::Verdict Exec(const std::string& path, const std::string& argv,
                   const std::string& caller = "/usr/bin/caller") {
    return judge_->Judge(Attempt(path, argv, caller)).verdict;
  }

  std::string Install(const std::string& name,
                      const std::string& content = "\177ELF") const {
    return scratch_.Write(name, content, 0755);
  }

  const Scratch scratch_;
  const std::string ws_ = scratch_ / "ws";
  const std::string bin_ = scratch_ / "out/bin";
  const std::string env_ = *RealPath("/usr/bin/env");
  std::shared_ptr<const Scope> scope_;
  v1::Plan plan_;
  internal::Launch launch_;
  std::unique_ptr<ExecJudge> judge_;
};

TEST_F(Judge, GoesByTheFileAndItsRealArguments) {
  scratch_.Setup("ln -s /usr/bin/touch sort");
  Start(Allowing("sort", "forbid_flag: '-o'"));
  EXPECT_EQ(Exec("/usr/bin/sort", "anything f"), ALLOW);
  EXPECT_EQ(Exec("/usr/bin/sort", "sort -ro f"), DENY);
  EXPECT_EQ(Exec("/usr/bin/touch", "sort f"), DENY);
  EXPECT_EQ(Exec("sort", "sort f"), DENY);
  EXPECT_EQ(judge_->Judge({}).verdict, DENY);
}

TEST_F(Judge, AFileWithNoNameMatchesNoName) {
  const auto unnamed = [&] {
    ExecAttempt attempt = Attempt("/usr/bin/cat", "cat");
    attempt.files[0].real_path.clear();
    return judge_->Judge(attempt).verdict;
  };
  Start(Allowing("cat", "in_workspace: true"), "grants { may_run: '/**' }");
  EXPECT_EQ(unnamed(), DENY);
  Start("", "grants { may_run: '**' }");
  EXPECT_EQ(unnamed(), ALLOW);
}

TEST_F(Judge, MayRunCoversWhatItNames) {
  Install("out/lib/deep/helper");
  Install("ws/build/app");
  Install("ws/pkg/cli");
  scratch_.Setup("mkdir .bin; ln -s ../pkg/cli .bin/lint; cp /usr/bin/wc .");
  const std::string lib = scratch_ / "out/lib";
  const struct {
    std::string entry, path;
    v1::Verdict verdict;
  } kCases[] = {{"/usr/bin/w*", "/usr/bin/wc", ALLOW},
                {"/usr/bin/w*", "/usr/bin/cat", DENY},
                {"/bin/sh", "/usr/bin/sh", ALLOW},
                {"/usr/bin/sh", "/bin/sh", ALLOW},
                {"wc", "/usr/bin/wc", ALLOW},
                {"wc", "wc", DENY},
                {lib + "/*", lib + "/deep/helper", DENY},
                {lib, lib + "/deep/helper", DENY},
                {lib + "/**", lib + "/deep/helper", ALLOW},
                {lib + "/**", lib + "/../../ws/wc", DENY},
                {"build/*", "build/app", ALLOW},
                {".bin/*", ".bin/lint", ALLOW},
                {"build/*", "wc", DENY}};
  for (const auto& [entry, path, verdict] : kCases) {
    Start("", "grants { may_run: '" + entry + "' }");
    EXPECT_EQ(Exec(path, "x"), verdict) << entry << " " << path;
  }
}

TEST_F(Judge, RestrictionsHoldUnderMayRun) {
  Start(Denying("touch") + "rule { verdict: ASK program: 'rm' }" +
            "arguments { max_count: 2 }",
        "grants { may_run: '**' }");
  EXPECT_EQ(Exec("/usr/bin/wc", "wc f"), ALLOW);
  EXPECT_EQ(Exec("/usr/bin/touch", "touch f"), DENY);
  EXPECT_EQ(Exec("/usr/bin/rm", "rm f"), ASK);
  EXPECT_EQ(Exec("/usr/bin/wc", "wc a b c d"), DENY);
}

TEST_F(Judge, ARuleGrantsOnceItsProgramHasStarted) {
  Start(Allowing("cat", "may_run: 'wc'") +
        "rule { verdict: ASK program: 'rm' may_run: 'ls' }");
  EXPECT_EQ(Exec("/usr/bin/wc", "wc"), DENY);
  EXPECT_EQ(Exec("/usr/bin/cat", "cat"), ALLOW);
  EXPECT_EQ(Exec("/usr/bin/wc", "wc"), ALLOW);
  EXPECT_EQ(Exec("/usr/bin/rm", "rm"), ASK);
  EXPECT_EQ(Exec("/usr/bin/ls", "ls"), DENY);
  judge_->Approve(Attempt("/usr/bin/rm", "rm"));
  EXPECT_EQ(Exec("/usr/bin/ls", "ls"), ALLOW);
}

TEST_F(Judge, KnowsWhenWritableProgramsCouldStart) {
  for (const auto& [more, expected] : std::vector<std::pair<std::string, bool>>{
           {"", false},
           {"may_run: ['cc1', '/usr/lib/gcc/**']", false},
           {"in_workspace: true", true},
           {"may_run: '**'", true},
           {"may_run: '/**/x'", true},
           {"may_run: '/tmp/*'", true},
           {"may_run: 'build/*'", true}}) {
    Start(Allowing("cat", more));
    EXPECT_EQ(judge_->MayRunWritablePrograms(), expected) << more;
  }
}

TEST_F(Judge, AToolboxIsWhicheverToolItWouldActAs) {
  Install("out/bin/busybox");
  Install("out/bin/coreutils");
  scratch_.Setup("cd ../out/bin; ln -s busybox ls; ln -s busybox rm");
  Start(Allowing("ls"));
  EXPECT_EQ(Exec(bin_ + "/ls", "ls"), ALLOW);
  EXPECT_EQ(Exec(bin_ + "/busybox", "ls"), ALLOW);
  EXPECT_EQ(Exec(bin_ + "/busybox", "busybox ls"), DENY);
  for (const char* argv : {"rm f", "-rm f", "/x/wget f", "busybox.x rm f"}) {
    EXPECT_EQ(Exec(bin_ + "/ls", argv), DENY) << argv;
  }
  Start("default_verdict: ALLOW\n" + Denying("rm"));
  EXPECT_EQ(Exec(bin_ + "/busybox", "busybox ls rm"), ALLOW);
  EXPECT_EQ(Exec(bin_ + "/busybox", "busybox busybox rm f"), DENY);
  EXPECT_EQ(Exec(bin_ + "/coreutils", "coreutils --coreutils-prog=rm f"), DENY);
}

TEST_F(Judge, AFileWithTwoNamesCannotPoseAsTheOther) {
  Install("out/bin/list");
  scratch_.Setup("ln ../out/bin/list ../out/bin/extract");
  Start(Allowing("list"));
  EXPECT_EQ(Exec(bin_ + "/list", "cat"), ALLOW);
  EXPECT_EQ(Exec(bin_ + "/list", "extract"), DENY);
}

TEST_F(Judge, GitsDashedNamesAreSubcommands) {
  Install("out/git-core/git");
  Install("out/bin/git");
  scratch_.Setup(
      "cd ../out; ln -s git git-core/git-push; ln git-core/git "
      "git-core/git-log;"
      "ln bin/git bin/git-push");
  const std::string core = scratch_ / "out/git-core";
  Start(Denying("git", "subcommand: 'push'"),
        "grants { may_run: '" + scratch_ / "out/**' }");
  EXPECT_EQ(Exec(core + "/git-log", "git-log push"), ALLOW);
  EXPECT_EQ(Exec(core + "/git-push", "git-push"), DENY);
  EXPECT_EQ(Exec(bin_ + "/git-push", "git-push"), DENY);
  EXPECT_EQ(Exec(core + "/git-log", "git push"), DENY);
  Start(Allowing("git", "subcommand: 'status'"));
  EXPECT_EQ(Exec(bin_ + "/git", "git status"), ALLOW);
  EXPECT_EQ(Exec(bin_ + "/git", "git-rm status"), DENY);
}

TEST_F(Judge, TheLoaderIsJudgedAsWhatItLoads) {
  const std::string loader =
      scratch_.Setup("printf %s /lib*/ld-linux-*64.so.*");
  scratch_.Setup("cp " + loader + " copy; cp /usr/bin/touch cat");
  Start(Allowing("cat") + Allowing("copy", "in_workspace: true"));
  for (const std::string& path : {loader, std::string("copy")}) {
    EXPECT_EQ(Exec(path, "x /usr/bin/cat f"), ALLOW) << path;
    for (const char* argv :
         {"cat /usr/bin/touch f", "x ./cat", "x cat", "x /tmp/cat",
          "x --argv0 /usr/bin/cat /usr/bin/touch", "x -- /usr/bin/touch"}) {
      EXPECT_EQ(Exec(path, argv), DENY) << path << " " << argv;
    }
  }
  EXPECT_EQ(Exec(loader, "x --inhibit-cache /usr/bin/cat"), ALLOW);
  EXPECT_EQ(Exec(loader, "x --preload ./x.so /usr/bin/cat"), DENY);
}

TEST_F(Judge, AnInterpreterStartsForItsScriptAlone) {
  const std::string tool =
      Install("out/bin/tool", "#!/usr/bin/env -S lang -x\n");
  const std::string lang = Install("out/bin/lang");
  Install("ws/lang");
  Start(Allowing("tool"));
  const std::string argv = "lang -x " + tool + " a";
  EXPECT_EQ(Exec(lang, argv, env_), DENY);
  EXPECT_EQ(Exec(tool, "tool a"), ALLOW);
  EXPECT_EQ(Exec(lang, "lang -x evil a", env_), DENY);
  EXPECT_EQ(Exec(lang, argv + " b", env_), DENY);
  EXPECT_EQ(Exec(lang, argv), DENY);
  EXPECT_EQ(Exec("lang", argv, env_), DENY);
  EXPECT_EQ(Exec("/usr/bin/touch", argv, env_), DENY);
  EXPECT_EQ(Exec(lang, argv, env_), ALLOW);
  EXPECT_EQ(Exec(lang, argv, env_), DENY);
}

TEST_F(Judge, AWritableScriptCannotNameADeniedInterpreter) {
  Start(Allowing("run", "in_workspace: true") + Denying("touch"));
  Install("ws/run", "#!/bin/sh\n");
  EXPECT_EQ(Exec("run", "run"), ALLOW);
  Install("ws/run", "#!/usr/bin/touch canary\n");
  EXPECT_EQ(Exec("run", "run"), DENY);
  Install("ws/run", "#!/usr/bin/env touch\n");
  EXPECT_EQ(Exec("run", "run"), ALLOW);
  EXPECT_EQ(Exec("/usr/bin/touch", "touch ./run", env_), DENY);
}

TEST_F(Judge, OnlyATextFileEarnsTheFallbackShell) {
  const std::string bare = Install("out/bin/bare", "echo hi\n");
  Start(Allowing("bare") + Allowing("cat"));
  EXPECT_EQ(Exec(bare, "bare a"), ALLOW);
  EXPECT_EQ(Exec("/usr/bin/touch", "touch " + bare + " a"), DENY);
  EXPECT_EQ(Exec("/bin/sh", "/bin/sh " + bare + " a", "/became/other"), DENY);
  EXPECT_EQ(Exec("/bin/sh", "/bin/sh " + bare + " a"), ALLOW);
  EXPECT_EQ(Exec("/usr/bin/cat", "cat"), ALLOW);
  EXPECT_EQ(Exec("/bin/sh", "/bin/sh /usr/bin/cat"), DENY);
}

TEST_F(Judge, APlannedShellStartsForItsTextAlone) {
  Install("ws/sh");
  Start("", "", "shells { text: 'body' }");
  EXPECT_EQ(Exec("/bin/sh", "sh -c body"), ALLOW);
  EXPECT_EQ(Exec("/bin/sh", "sh -c other"), DENY);
  EXPECT_EQ(Exec("/bin/sh", "sh -c body more"), DENY);
  EXPECT_EQ(Exec("/bin/sh", "sh -ic body"), DENY);
  EXPECT_EQ(Exec("sh", "sh -c body"), DENY);
  EXPECT_EQ(Exec("/usr/bin/touch", "sh -c body"), DENY);
}

TEST_F(Judge, ABuiltinsTwinNeedsThePlanToUseIt) {
  Install("ws/echo");
  Start("", "steps { kind: BUILTIN verdict: ALLOW words { text: 'echo' } }");
  EXPECT_EQ(Exec("/usr/bin/echo", "echo x"), ALLOW);
  EXPECT_EQ(Exec("/usr/bin/printf", "printf x"), DENY);
  EXPECT_EQ(Exec("echo", "echo x"), DENY);
}

TEST_F(Judge, AnApprovalCoversWhatTheHostSawAndNoMore) {
  Install("ws/rm");
  Start(
      "default_verdict: ASK\n"
      "rule { verdict: ASK program: 'git' subcommand: 'push' }",
      R"(steps { kind: PROGRAM verdict: ASK program: "/bin/rm"
                   words { text: "rm" } words { text: "a" } }
           steps { kind: PROGRAM verdict: ASK program: "/usr/bin/git"
                   words { text: "git" } words { text: "$x" dynamic: true }
                   words { text: "-q" } })");
  EXPECT_EQ(Exec("/usr/bin/rm", "rm a"), ALLOW);
  EXPECT_EQ(Exec("/usr/bin/rm", "rm a b"), ASK);
  EXPECT_EQ(Exec("rm", "rm a"), ASK);
  EXPECT_EQ(Exec("/usr/bin/git", "git log -q -1 -q"), ALLOW);
  EXPECT_EQ(Exec("/usr/bin/git", "git log"), ASK);
  EXPECT_EQ(Exec("/usr/bin/git", "git push -q"), ASK);

  judge_->Approve(Attempt("rm", "rm b"));
  EXPECT_EQ(Exec("rm", "./rm b"), ALLOW);
  EXPECT_EQ(Exec("rm", "rm c"), ASK);
  ExecAttempt elsewhere = Attempt("rm", "rm b");
  elsewhere.working_directory = "/tmp";
  EXPECT_EQ(judge_->Judge(elsewhere).verdict, ASK);
  scratch_.Setup("cp rm new; mv new rm");
  EXPECT_EQ(Exec("rm", "rm b"), ASK);
}

TEST_F(Judge, PinsGoByTheContentThatWouldRun) {
  const std::string lang = Install("out/bin/lang", "good");
  const std::string tool = Install("out/bin/tool", "#!" + lang + "\n");
  Start("default_verdict: ALLOW pin { program: 'lang' sha256: '" +
        Sha256("good") + "' }");
  EXPECT_TRUE(judge_->NeedsContent());
  EXPECT_EQ(Exec(tool, "tool"), ALLOW);
  Install("out/bin/lang", "evil");
  EXPECT_EQ(judge_->Judge(Attempt(tool, "tool")).refusal.reason(),
            v1::PIN_MISMATCH);
}

}  // namespace
}  // namespace bailiff
