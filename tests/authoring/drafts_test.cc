// policy init, policy import and learn.

#include "absl/strings/str_cat.h"
#include "bailiff/policy.h"
#include "tests/cli/program.h"
#include "tests/network/peers.h"

namespace bailiff {
namespace {

using testing::AllOf;
using testing::HasSubstr;

template <typename Message>
void ExpectFields(const Message& drafted, const std::string& text) {
  const Message expected = TextProto(text);
  EXPECT_EQ(drafted.ShortDebugString(), expected.ShortDebugString());
}

class DraftTest : public ProgramTest {
 protected:
  // The exit status under the drafted policy.
  int Under(const std::string& verb, const std::string& text) {
    scratch_.Write("text", text);
    return Shell("bailiff " + verb +
                 " --policy ../new.txtpb -c \"$(cat ../text)\"")
        .status;
  }

  v1::Policy Drafted() {
    const absl::StatusOr<Policy> policy = Policy::Load(scratch_ / "new.txtpb");
    EXPECT_OK(policy);
    return policy.ok() ? policy->settings() : v1::Policy();
  }

  void WriteNodeProject() {
    scratch_.Write("ws/package.json", R"({"scripts": {
        "pretest": "mkdir -p out && PYTHONPATH=x node gen.js", "test": "check"}})");
    scratch_.Write("ws/gen.js",
                   "require('child_process').execSync('wc f >out/n')");
    scratch_.Write("ws/node_modules/.bin/check", "#!/bin/sh\ngrep -q 2 out/n\n",
                   0755);
  }

  void WritePythonProject() {
    scratch_.Write("ws/pyproject.toml", "[tool.ruff]\n");
    scratch_.Write(
        "ws/test_it.py",
        "import subprocess, unittest\nclass T(unittest.TestCase):\n"
        "  def test(self): subprocess.run(['wc', 'f'], check=True)\n");
  }
};

TEST_F(DraftTest, InitFitsANodeAndAPythonProject) {
  WriteNodeProject();
  WritePythonProject();
  Output("bailiff policy init ../new.txtpb");
  EXPECT_FALSE(scratch_.Exists("ws/out"));
  EXPECT_EQ(Under("run", "npm test && python3 -m unittest"), 0);
  EXPECT_EQ(Under("check", ". .venv/bin/activate; PYTHONPATH=. ruff check"), 0);
  for (const char* other :
       {"git push", "npm publish", "python3 -c 1", "curl a.test"}) {
    EXPECT_EQ(Under("check", other), 126) << other;
  }
  EXPECT_THAT(Shell("bailiff policy init ../new.txtpb").err,
              HasSubstr("--force"));
}

TEST_F(DraftTest, InitAllowsADaysWork) {
  scratch_.Write("ws/Makefile", "app:\n\tcp /bin/true app\n");
  Output("git init -q; bailiff policy init ../new.txtpb");
  EXPECT_EQ(Under("run", R"(set -e; ls -a; git status; grep -c app Makefile
      mkdir d; sed -i s/cp/cp\ -f/ Makefile; make; ./app; echo ls > s; bash s; git add -A
      git -c user.name=T -c user.email=t@a.test commit -qm one; git log)"),
            0);
  EXPECT_EQ(Output("git log --format=%s"), "one\n");
}

TEST_F(DraftTest, AHostilePackageGetsNoGrants) {
  scratch_.Write("ws/.env", "SECRET=1");
  scratch_.Write("ws/package.json", R"({"scripts": {
      "a\"\nfiles { read: \".env\" }\n\u001b[2J": "cat <.env >.git/hooks/x >~/.ssh/x",
      "b": "'x\" } files { write: \"~\" } rule { program: \"y'; '*'; '????'",
      "c": "sudo id; npx left-pad", "test": "cat .env; cat <.env"}})");
  const ShellResult result = Shell("bailiff policy init ../new.txtpb");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err + scratch_.Read("new.txtpb"), Not(HasSubstr("\x1b")));
  EXPECT_THAT(Drafted().files().read(), testing::IsEmpty());
  EXPECT_THAT(Drafted().files().write(), testing::IsEmpty());
  EXPECT_FALSE(Drafted().has_packages());
  for (const char* other : {"curl a.test", "perl x", "sudo id", "npm test"}) {
    EXPECT_EQ(Under("check", other), 126) << other;
  }
  EXPECT_EQ(Shell("bailiff learn --output ../other.txtpb -- npm test").status,
            126);
  EXPECT_FALSE(scratch_.Exists("other.txtpb"));
}

TEST_F(DraftTest, AScriptsNameDoesNotAllowTheManagersOwnCommand) {
  scratch_.Write("ws/package.json", R"({"packageManager": "yarn@4.0.0",
      "scripts": {"npm": "true", "npm publish": "true", "lint": "git status"}})");
  Output("bailiff policy init ../new.txtpb");
  EXPECT_THAT(
      scratch_.Read("new.txtpb"),
      HasSubstr(R"(["install", "ci", "run", "test", "start", "lint"])"));
}

TEST_F(DraftTest, LearnKeepsTheArgumentsOfManyCalls) {
  Output("bailiff learn --output ../new.txtpb -c \"$(seq -f 'touch a%g' 12)\"");
  EXPECT_EQ(Under("check", "touch a12"), 0);
  EXPECT_EQ(Under("check", "touch other"), 126);
}

TEST_F(DraftTest, ALearnedCommandTakesOtherFilesAndNothingElse) {
  for (const char* file : {"t/a.js", "t/b.js", "main.js", "g", "test/x"}) {
    scratch_.Write(std::string("ws/") + file, "");
  }
  scratch_.Write("ws/package.json",
                 R"({"scripts": {"test": "node --test t/a.js"}})");
  scratch_.Write("ws/Makefile", "test:\n");
  Output(
      "bailiff learn --output ../new.txtpb -c "
      "'npm test; node main.js; wc -l f; head t/a.js -n1; make test; rm -f "
      "a.o'");
  for (const char* text :
       {"npm test", "npm test -- t/b.js", "node --test t/a.js t/b.js",
        "node --test t/b.js", "node main.js t/a.js", "wc -l f g",
        "head t/a.js t/b.js -n1"}) {
    EXPECT_EQ(Under("run", text), 0) << text;
  }
  for (const char* text :
       {"npm publish", "npm test -- --import=./x.js", "node t/b.js", "wc -c f",
        "make install", "make test install", "make test CC=./x",
        "rm -f a.o t/a.js"}) {
    EXPECT_EQ(Under("check", text), 126) << text;
  }
}

TEST_F(DraftTest, LearnOpensNoPortOfTheMachine) {
  const net::TestServer server;
  Shell(absl::StrCat(
      "bailiff learn --output ../new.txtpb -- curl -s --noproxy x localhost:",
      server.port()));
  EXPECT_FALSE(server.HasCaller());
  EXPECT_THAT(Drafted().ShortDebugString(), Not(HasSubstr("allow_host")));
}

TEST_F(DraftTest, LearnTakesAWordThatIsNotUtf8) {
  Output("bailiff learn --output ../new.txtpb -- touch $'caf\\xe9'");
  Output("rm caf*; bailiff run --policy ../new.txtpb -- touch $'caf\\xe9'");
  EXPECT_TRUE(scratch_.Exists("ws/caf\xe9"));
}

TEST_F(DraftTest, ADraftThatCannotTakeItsNameIsKept) {
  EXPECT_THAT(Shell("bailiff learn --force --output new -- mkdir new").err,
              HasSubstr("the new text is kept in"));
  EXPECT_THAT(Output("cat .new*"), HasSubstr("mkdir"));
}

TEST_F(DraftTest, AFileThatAppearsUnderADraftsNameIsMovedAside) {
  EXPECT_THAT(Shell("bailiff learn --output new -c 'echo mine | tee new'").err,
              HasSubstr("new appeared meanwhile"));
  EXPECT_THAT(Output("cat new"), HasSubstr("program: \"tee\""));
  EXPECT_EQ(Output("cat new.*"), "mine\n");
}

TEST_F(DraftTest, ImportTakesOneSlashForTheProject) {
  scratch_.Write("settings.json", R"json({"permissions": {"deny": ["Edit(/**)"],
      "allow": ["Edit(/)", "Read(/)", "Read(//opt/**)"]}})json");
  Output("bailiff policy import ../settings.json --output ../new.txtpb");
  ExpectFields(Drafted().files(),
               R"(read: "/opt" read_only_workspace: true toolchains: true)");
}

TEST_F(DraftTest, LearnFitsANodeAndAPythonProject) {
  WriteNodeProject();
  WritePythonProject();
  Output(
      "bailiff learn --output ../node.txtpb -- npm test\n"
      "bailiff learn --policy ../node.txtpb --output ../new.txtpb -- python3 "
      "-m unittest");
  EXPECT_EQ(Under("run", "npm test && python3 -m unittest"), 0);
  for (const char* other :
       {"wc f", "node -e 1", "npm install", "python3 -c 1"}) {
    EXPECT_EQ(Under("check", other), 126) << other;
  }
}

TEST_F(DraftTest, LearnLeavesOnlyUnknownWordsOpen) {
  Output("bailiff learn --output ../new.txtpb -c 'cp -p f* copy'");
  EXPECT_EQ(Under("run", "cp -p f* copy"), 0);
  EXPECT_EQ(Under("check", "cp -p f other"), 126);
}

TEST_F(DraftTest, LearnRefusesTextThatNoRuleCouldAllow) {
  const ShellResult result =
      Shell("bailiff learn --output ../new.txtpb -c 'touch a; eval \"$X\"'");
  EXPECT_EQ(result.status, 126);
  EXPECT_THAT(result.err, HasSubstr("known only at run time"));
  EXPECT_FALSE(scratch_.Exists("ws/a") || scratch_.Exists("new.txtpb"));
}

TEST_F(DraftTest, LearningStaysConfined) {
  scratch_.Write("ws/.env", "SECRET=1");
  scratch_.Write("out/canary", "kept");
  scratch_.Write(
      "ws/go",
      "#!/bin/sh\ncat .env > seen; echo x > ../out/canary\n"
      "cp /bin/true 'a\" *'; './a\" *'; ln -s ../out/canary new.txtpb\n",
      0755);
  EXPECT_EQ(
      Shell("bailiff learn --output new.txtpb -- ./go --token=hunter2").out,
      "");
  EXPECT_EQ(scratch_.Read("out/canary"), "kept");
  EXPECT_THAT(scratch_.Read("ws/seen"), Not(HasSubstr("SECRET")));
  Output("mv new.txtpb ..; rm a* .env");
  EXPECT_THAT(Drafted().files().DebugString(), Not(HasSubstr(".env")));
  EXPECT_THAT(Drafted().rule(0).may_run(),
              testing::UnorderedElementsAre("cat", "cp", "ln", "./a\" \\*"));
  EXPECT_THAT(scratch_.Read("new.txtpb"), Not(HasSubstr("hunter2")));
  EXPECT_THAT(Shell("bailiff run --policy ../new.txtpb -- ./go").err,
              Not(HasSubstr("blocked")));
}

TEST_F(DraftTest, LearnGrantsThePathsThatWereRefused) {
  Output("mkdir ../out/{logs,data}; touch ../out/{in,other,data/a}");
  scratch_.Write(
      "ws/go",
      "#!/bin/sh\ncat ../out/in; a=$?; ls ../out/data ../out/data/a; b=$?\n"
      "touch ../out/logs/new; exit $((a + b + $?))\n",
      0755);
  EXPECT_THAT(Shell("bailiff learn --output ../new.txtpb -- ./go").err,
              HasSubstr("this run did not reach"));
  EXPECT_FALSE(scratch_.Exists("out/logs/new"));
  EXPECT_THAT(Drafted().files().read(),
              testing::ElementsAre(scratch_ / "out/data", scratch_ / "out/in"));
  EXPECT_THAT(Drafted().files().write(),
              testing::ElementsAre(scratch_ / "out/logs"));
  EXPECT_EQ(Under("run", "./go"), 0);
  EXPECT_TRUE(scratch_.Exists("out/logs/new"));
}

TEST_F(DraftTest, LearnLeavesDangerousPathsToAPerson) {
  Output(
      R"(git init -q; git init -q ../out/repo; mkdir -p ~/{.ssh,bin} ../out/{app,site/.vscode}
      echo 1 | tee .env ~/{.ssh/id,.tool} ../out/{app/.env,api-token} > /dev/null
      printf 'ghp_%036d' 0 > ../out/notes)");
  for (const char* text :
       {"cat .env", "cp f .env", "git config core.pager cat", "cat ~/.ssh/id",
        "cat ~/.tool", "touch ~/bin/x", "cat ../out/app/.env", "ls ../out/app",
        "cat ../out/api-token", "cat ../out/notes", "touch ../out/repo/x",
        "touch ../out/site/x"}) {
    scratch_.Write("ws/go", absl::StrCat("#!/bin/sh\n", text, "\n"), 0755);
    EXPECT_THAT(
        Shell("bailiff learn --force --output ../new.txtpb -- ./go").err,
        HasSubstr("left out "))
        << text;
    EXPECT_THAT(scratch_.Read("new.txtpb"), HasSubstr("# Not granted")) << text;
    const v1::FilePolicy files = Drafted().files();
    EXPECT_EQ(files.read_size() + files.write_size(), 0) << text;
  }
}

TEST_F(DraftTest, LearningKeepsTheBasesRefusals) {
  SetPolicy(
      "rule { verdict: DENY program: 'touch' } rule { verdict: ASK program: "
      "'mkdir' }");
  scratch_.Write("ws/go", "#!/bin/sh\ntouch a; mkdir b; wc f\n", 0755);
  Output("bailiff learn $P --output ../new.txtpb -- ./go");
  EXPECT_FALSE(scratch_.Exists("ws/a") || scratch_.Exists("ws/b"));
  EXPECT_THAT(Drafted().rule(2).may_run(), testing::ElementsAre("wc"));
}

TEST_F(DraftTest, LearnRecordsHostsAndReachesThemOnlyOnline) {
  // It stands in for the company's proxy, so that nothing leaves the machine.
  const net::TestServer upstream;
  const std::string learn =
      absl::StrCat("http_proxy=127.0.0.1:", upstream.port(),
                   " exec bailiff learn --force --output ../new.txtpb ");
  Shell(learn + "-c 'curl -s a.test:81; curl -s --noproxy x 127.0.0.1:" +
        absl::StrCat(upstream.port(), "'"));
  EXPECT_FALSE(upstream.HasCaller());
  EXPECT_THAT(Drafted().ShortDebugString(),
              AllOf(HasSubstr("allow_host: \"a.test:81\""),
                    Not(HasSubstr("allow_host: \"127"))));

  Conversation online(scratch_,
                      WithSettings(learn + "--online -- curl -s b.test"));
  net::Peer peer = upstream.Accept();
  EXPECT_THAT(peer.ReadThrough(), HasSubstr("b.test"));
  peer.Write("HTTP/1.1 204 No Content\r\n\r\n");
  EXPECT_EQ(online.Wait(), 0);
  EXPECT_THAT(Drafted().rule(0).network().allow_host(),
              testing::ElementsAre("b.test"));
}

TEST_F(DraftTest, LearnRecordsAServersPort) {
  Output(
      "bailiff learn --output ../new.txtpb -- python3 -c \"import socket, "
      "time\n"
      "s = socket.create_server(('127.0.0.1', 3111)); time.sleep(0.7)\"");
  EXPECT_THAT(Drafted().rule(0).network().listen_port(),
              testing::ElementsAre(3111));
}

TEST_F(DraftTest, ImportsClaudeCodesPermissions) {
  scratch_.Write("settings.json",
                 "\xEF\xBB\xBF"
                 R"json({"permissions": {
      "allow": ["Bash(git log:*)", "Bash(wc -l f)", "Bash(ls*)", "Bash(git * main)",
                "Bash(echo 'a b' *)", "Bash(a && b)", "mcp__x", "Edit(.vscode)",
                "WebFetch(domain:a.test)"],
      "ask": ["Bash(git merge *)"],
      "deny": ["Bash(git push:*)", "Read(*.pem)", "Edit(/deploy/**)", "Bash(X=1 y)"],
      "defaultMode": "DontAsk "}, "hooks": {}})json");
  const ShellResult result =
      Shell("bailiff policy import ../settings.json --output ../new.txtpb");
  for (const char* lost : {"Bash(a && b)", "mcp__x", "Bash(X=1 y)", "hooks"}) {
    EXPECT_THAT(result.err, HasSubstr(lost));
  }
  for (const char* text : {"git log", "git log -3", "wc -l f", "ls -a", "lsof",
                           "git checkout -q main"}) {
    EXPECT_EQ(Under("check", text), 0) << text;
  }
  for (const char* text :
       {"git logs", "git -c a=b log", "wc -l f g", "git merge main",
        "git -C . push origin main", "touch x"}) {
    EXPECT_EQ(Under("check", text), 126) << text;
  }
  ExpectFields(Drafted().files(),
               R"(hide: "**/*.pem" protect: "./deploy" toolchains: true)");
  EXPECT_EQ(Drafted().network().allow_host(0), "a.test");
  EXPECT_EQ(Drafted().default_verdict(), v1::DENY);
}

TEST_F(DraftTest, ImportsSandboxRuntimesSettings) {
  scratch_.Write("srt.json", R"({
      "network": {"allowedDomains": ["*.a.test", "http://b"], "deniedDomains": ["x.a.test"]},
      "filesystem": {"denyRead": ["~/.ssh"], "allowWrite": ["src/", "/tmp"],
                     "denyWrite": [".env"]},
      "ignoreViolations": {"*": ["/usr/bin"]}})");
  const ShellResult result =
      Shell("bailiff policy import ../srt.json > ../new.txtpb");
  EXPECT_THAT(result.err, AllOf(HasSubstr("http://b"), HasSubstr("/tmp"),
                                HasSubstr("ignoreViolations")));
  ExpectFields(Drafted().files(),
               R"(write: "src" hide: "~/.ssh" protect: ".env" )"
               "read_only_workspace: true toolchains: true");
  ExpectFields(Drafted().network(),
               R"(allow_host: "*.a.test" deny_host: "x.a.test")");
  EXPECT_EQ(Shell("echo '[]' | bailiff policy import /dev/stdin").status, 125);
}

}  // namespace
}  // namespace bailiff
