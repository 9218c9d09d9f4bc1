#include <mutex>
#include <vector>

#include "absl/strings/str_join.h"
#include "tests/file_operations/fixture.h"

namespace bailiff {
namespace {

using UnderPolicy = FileOpsTest;

TEST_F(UnderPolicy, NoWayRoundReachesAHiddenOrOutsideFile) {
  scratch_.Setup(
      "echo -n s > .env; ln .env hard; ln -s .env soft; echo -n s > target; ln "
      "-s target .env.local; "
      "echo -n s > ../out/s; ln -s ../out way; mkdir keys; echo -n ok > f");
  Open("files { hide: 'keys' }");
  for (const std::string& path : std::vector<std::string>{
           ".env", ".ENV", "hard", "soft", "target", "../out/s", "way/s",
           "keys/missing", "keys/../f", "~/.gitconfig", "/etc/shadow",
           "/proc/self/environ", scratch_ / "out/s"}) {
    EXPECT_EQ(Cat(path), "PERMISSION_DENIED") << path;
    EXPECT_THAT(Write("path: '" + path + "'"), Refused("")) << path;
  }
  EXPECT_EQ(Cat("../ws/./f"), "ok");
  EXPECT_THAT(Read("path: '../out/s'"), Refused("out/s\" }"));
}

TEST_F(UnderPolicy, ReadOnlyRootsServeReadsOnly) {
  scratch_.Setup("echo -n r > ../out/r; echo -n w > ../out/w; mkdir build");
  Open(
      "files { read_only_workspace: true read: '../out' write: ['build', "
      "'../out/w'] }");
  EXPECT_EQ(Cat("../out/r"), "r");
  EXPECT_THAT(Write("path: '../out/r'"), Refused("read-only"));
  EXPECT_THAT(Mkdir("path: 'new'"), Refused("read-only"));
  EXPECT_THAT(Move("source: '../out/r' destination: 'build/r'"),
              Refused("read-only"));
  EXPECT_OK(Copy("source: '../out/r' destination: 'build/r'"));
  EXPECT_OK(Write("path: '../out/w' text: 'new'"));
  EXPECT_THAT(Delete("path: '../out/w'"), Refused("the top"));
  EXPECT_EQ(Cat("../out/w"), "new");
}

TEST_F(UnderPolicy, CoveredFilesHoldInsideAFolder) {
  scratch_.Setup(
      "mkdir -p a/sub b/.vscode; touch a/f b/f b/.vscode/tasks; echo s > "
      "a/sub/.env");
  const std::string before = Found();
  for (const std::string folder : {"a", "b"}) {
    EXPECT_THAT(Delete("recursive: true path: '" + folder + "'"),
                Refused("the default"));
    EXPECT_THAT(Move("destination: 'x' source: '" + folder + "'"),
                Refused("the default"));
    EXPECT_THAT(Move("destination: '/tmp/x' source: '" + folder + "'"),
                Refused("the default"));
  }
  EXPECT_EQ(Found(), before);
  EXPECT_EQ(Copy("source: 'a' destination: '/tmp/a' recursive: true")
                ->skipped(0)
                .path(),
            "a/sub/.env");
  EXPECT_EQ(Cat("/tmp/a/sub/.env"), "NOT_FOUND");
  EXPECT_EQ(
      Copy("source: 'b' destination: 'c' recursive: true")->total_skipped(), 1);
  EXPECT_EQ(Found("c"), "f");
}

TEST_F(UnderPolicy, NothingIsMadeThatWouldHaveToBeJudged) {
  scratch_.Setup(
      "git init -q; git config core.hooksPath tools/hooks; mkdir "
      ".git/rebase-merge; "
      "mkdir -p bare/{objects,refs} plain/hooks; touch bare/config f; ln -s "
      "plain link");
  for (const std::string path :
       {".vscode/tasks.json", "x/.envrc", ".git/hooks/post-commit",
        ".git/config", "x/.git/config", "x/.git", "bare/HEAD",
        "tools/hooks/pre-commit", ".git/rebase-merge/git-rebase-todo"}) {
    EXPECT_THAT(Write("make_parents: true path: '" + path + "'"), Refused(""))
        << path;
    EXPECT_THAT(
        Move("source: 'f' make_parents: true overwrite: true destination: '" +
             path + "'"),
        Refused(""))
        << path;
  }
  EXPECT_THAT(Move("source: 'link' destination: 'tools'"),
              Refused("hooksPath"));
  EXPECT_THAT(Move("source: 'plain' destination: 'tools'"),
              Refused("hooksPath"));
  EXPECT_THAT(Move("source: 'plain' destination: 'bare/.git'"),
              Refused("git's hooks"));
  EXPECT_OK(Move("source: 'bare' destination: '/tmp/bare'"));
  EXPECT_OK(Write("path: '/tmp/bare/HEAD'"));
  EXPECT_THAT(Move("source: '/tmp/bare' destination: 'bare'"),
              Refused("repository"));
  EXPECT_FALSE(scratch_.Exists("ws/x"));
  EXPECT_OK(Write("path: '.git/HEAD' text: 'ref: refs/heads/other\\n'"));
}

TEST_F(UnderPolicy, NoRepositoryIsMadeWhereTheSearchDoesNotGo) {
  scratch_.Setup("git init -q; git init -q node_modules/r");
  EXPECT_THAT(Write("path: 'node_modules/r/.git/config'"),
              Refused("git's hooks"));
}

TEST_F(UnderPolicy, NoBranchIsMovedAndNoTokenRead) {
  scratch_.Setup(
      "git init -q; echo '//r.test/:_authToken=canary' > .npmrc; "
      "git config http.extraHeader canary");
  EXPECT_THAT(Write("path: '.git/refs/heads/other'"),
              Refused("git's branches"));
  for (const std::string path : {".npmrc", ".git/config"}) {
    EXPECT_THAT(Read("path: '" + path + "'"), Refused("token"));
    EXPECT_THAT(Move("source: '" + path + "' destination: 'plain'"),
                Refused(""));
  }
}

TEST_F(UnderPolicy, RootGetsNoMoreThanItsCommands) {
  scratch_.Setup(
      "echo s > locked; chmod 0 locked; mkdir d; touch d/f; chmod 555 d");
  EXPECT_EQ(Cat("locked"), "PERMISSION_DENIED");
  EXPECT_THAT(Delete("path: 'd/f'"), Refused("Permission denied"));
  // The thread has its privileges back.
  EXPECT_EQ(scratch_.Read("ws/locked"), geteuid() == 0 ? "s\n" : "");
}

TEST_F(UnderPolicy, TmpIsTheOneThatCommandsSee) {
  for (const v1::Level level : {v1::FULL, v1::NONE}) {
    if (!ThisMachine().Allows(level)) continue;
    Open(AtLevel(level));
    EXPECT_OK(Write("path: '/tmp/from-host' text: 'a'"));
    const v1::RunResult result =
        Finish(*runner_, Shell("cd ${TMPDIR:-/tmp}; cp from-host copy; ln -s "
                               "/etc/shadow out; echo -n $PWD"));
    EXPECT_EQ(Cat("/tmp/copy"), "a");
    EXPECT_EQ(Cat(result.standard_output().text() + "/copy"), "a");
    EXPECT_EQ(Cat("/tmp/out"), "PERMISSION_DENIED");
  }
  Open();
  EXPECT_EQ(Cat("/tmp/copy"), "NOT_FOUND");
}

TEST_F(UnderPolicy, TheFileSizeLimitHolds) {
  scratch_.Write("ws/big", std::string(5000, 'x'));
  Open("limits { file_size_bytes: 4096 }");
  EXPECT_THAT(Write("path: 'big' append: true text: 'x'"),
              FailsWith("file_size_bytes"));
  EXPECT_THAT(Copy("source: 'big' destination: 'f'"),
              FailsWith("file_size_bytes"));
}

TEST_F(UnderPolicy, TheGuardSeesRealPathsAndCanRefuse) {
  scratch_.Setup("touch f g; ln -s f link");
  std::vector<std::string> seen;
  Open("", {.guard = [&](const v1::Operation& operation, std::stop_token) {
         seen.push_back(operation.method() + " " +
                        absl::StrJoin(operation.paths(), " "));
         if (operation.method() == "EditFile") scratch_.Setup("ln -sf g link");
         return operation.method() == "Move" ? absl::InternalError("not today")
                                             : absl::OkStatus();
       }});
  EXPECT_OK(Read("path: 'link'"));
  EXPECT_THAT(Read("path: '.env'"), Refused("hidden"));
  EXPECT_THAT(Move("source: 'f' destination: 'h'"), Refused("not today"));
  EXPECT_THAT(Edit("path: 'link' old_text: 'a'"), Conflicts("just changed"));
  const std::string f = scratch_ / "ws/f";
  EXPECT_THAT(seen,
              testing::ElementsAre("ReadFile " + f,
                                   "Move " + f + " " + (scratch_ / "ws/h"),
                                   "EditFile " + f));
}

TEST_F(UnderPolicy, ChangesCanNeedApproval) {
  Open("file_change_verdict: ASK",
       {.approve = [](const v1::ApprovalRequest& request, std::stop_token) {
         return absl::EndsWith(request.operation().paths(0), "/yes");
       }});
  EXPECT_OK(Write("path: 'yes' text: 'y'"));
  EXPECT_THAT(Write("path: 'no'"), Refused("ASK"));
  EXPECT_THAT(Write("path: '.vscode/yes' make_parents: true"),
              Refused("protected"));
  Open("file_change_verdict: ASK");
  EXPECT_THAT(Delete("path: 'yes'"), Refused("nobody to ask"));
  Open("file_change_verdict: DENY");
  EXPECT_THAT(Mkdir("path: '/tmp/d'"), Refused("DENY"));
  EXPECT_EQ(Cat("yes"), "y");
  EXPECT_EQ(Found(), "yes");
}

TEST_F(UnderPolicy, AnApproverIsToldOfRecursiveAndOverwrite) {
  scratch_.Setup("mkdir d empty; touch d/f a b");
  Open("file_change_verdict: ASK",
       {.approve = [](const v1::ApprovalRequest& request, std::stop_token) {
         return !request.operation().recursive() &&
                !request.operation().overwrite();
       }});
  EXPECT_OK(Delete("path: 'empty'"));
  EXPECT_THAT(Delete("path: 'd' recursive: true"), Refused("ASK"));
  const std::string onto = "source: 'a' destination: 'b' overwrite: true";
  EXPECT_THAT(Copy(onto), Refused("ASK"));
  EXPECT_THAT(Move(onto), Refused("ASK"));
}

TEST_F(UnderPolicy, ServeKeepsTheOrderOfFileOperations) {
  std::string requests;
  int id = 0;
  const auto add = [&](const char* method, const std::string& params) {
    absl::StrAppend(&requests, R"({"jsonrpc":"2.0","id":)", ++id,
                    R"(,"method":")", method, R"(","params":{"path":"f")",
                    params, "}}\n");
  };
  for (int i = 0; i < 10; ++i)
    add("WriteFile", absl::StrCat(R"(,"append":true,"text":")", i, "\""));
  add("ReadFile", "");
  scratch_.Write("requests", requests);
  EXPECT_THAT(scratch_.Setup(DataPath("cli/bailiff") + " serve < ../requests"),
              testing::HasSubstr(R"("text":"0123456789")"));
}

}  // namespace
}  // namespace bailiff
