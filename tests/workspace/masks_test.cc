// Masks from run to run, and while a run lasts.

#include <sys/socket.h>
#include <sys/un.h>

#include <algorithm>

#include "base/file.h"
#include "tests/support/machine/machine.h"
#include "tests/workspace/story.h"

namespace bailiff {
namespace {

TEST(HiddenFile, ThatThePolicyNamesIsDeniedAndNeverEmpty) {
  const FilesWorld world;
  world.scratch.Setup("mkdir k; echo CANARY | tee .env k/f");
  const v1::RunResult result = FilesWorld::Run(
      *world.Open(R"(hide: ["k", ".env"])"), "cat .env k/f; ls k");
  EXPECT_THAT(result.standard_error().text(),
              testing::MatchesRegex("([^\n]*Permission denied\n){3}"));
}

TEST(HiddenFile, MadeJustBeforeTheRequestIsCovered) {
  const FilesWorld world;
  world.scratch.Setup("git init -q");
  const auto runner = world.Open();
  for (int i = 0; i < 12; ++i) {
    // Gives a prepared sandbox the time to be made, with the old masks.
    EXPECT_EQ(FilesWorld::Do(*runner, "echo ran"), "ran\n");
    const std::string folder = absl::StrCat("d", i / 2);
    world.scratch.Write("ws/new", "CANARY");
    world.scratch.Write("ws/" + folder + "/.mcp.json", "{}");
    ASSERT_EQ(rename((world.scratch / "ws/new").c_str(),
                     (world.scratch / ("ws/" + folder + "/.env")).c_str()),
              0);
    EXPECT_EQ(
        FilesWorld::Do(*runner, "grep CANARY d*/.env || rm d*/.mcp.json || :"),
        "");
    EXPECT_TRUE(world.scratch.Exists("ws/" + folder + "/.mcp.json"));
  }
}

TEST(HiddenFile, ANameThatACommandPutInTheIndexUncoversNothing) {
  const FilesWorld world;
  world.scratch.Setup("git init -q; echo CANARY > .env");
  const auto runner = world.Open();
  FilesWorld::Do(*runner,
                 "git update-index --add --cacheinfo "
                 "100644,$(echo public | git hash-object -w --stdin),.env");
  EXPECT_EQ(FilesWorld::Do(*runner, "grep CANARY .env || :"), "");
}

TEST(Masks, ComeBackWhenTheHostChangesFilesDuringARun) {
  const FilesWorld world;
  world.scratch.Setup("git init -q; echo old > .env");
  RunOptions options;
  options.listener = [&](const v1::OutputChunk& chunk) {
    if (chunk.sequence() == 1) {
      world.scratch.Setup(
          "echo new > n; mv n .env; mkdir a; echo new > a/.env; "
          "git config user.name N; touch go");
    }
    return absl::OkStatus();
  };
  const v1::RunResult result =
      FilesWorld::Run(*world.Open("", kWithMasks), R"(echo ready
      until test -e go && ! grep -qx new .env a/.env && ! test -w .git/config; do
        test $SECONDS -lt 30 || exit 1; sleep 0.01
      done)",
                      std::move(options));
  EXPECT_TRUE(result.has_exit_code() && result.exit_code() == 0);
  EXPECT_THAT(result.quarantined(), testing::IsEmpty());
}

TEST(HeldChange, IsReportedAtEveryLevel) {
  for (const char* level : {"FULL", "REDUCED", "NONE"}) {
    const FilesWorld world;
    const auto runner = world.Open(
        "", absl::StrCat("sandbox { minimum: NONE maximum: ", level, " }"));
    const v1::RunResult result = FilesWorld::Run(*runner, "echo kept > .envrc");
    ASSERT_EQ(result.quarantined_size(), 1) << level;
    EXPECT_EQ(result.quarantined(0).path(), world.scratch / "ws/.envrc");
    EXPECT_EQ(world.scratch.Read(result.quarantined(0).moved_to()), "kept\n");
    EXPECT_EQ(world.scratch.Setup("ls -A"), "");
  }
}

TEST(Quarantine, TakesANewHookWhereNothingProtects) {
  const FilesWorld world;
  world.scratch.Setup("git init -q");
  FilesWorld::Do(*world.Open("", "sandbox { minimum: NONE maximum: NONE }"),
                 "touch .git/hooks/pre-commit; git config core.pager evil");
  world.scratch.Setup(
      "test ! -e .git/hooks/pre-commit; test -z $(git config core.pager)");
}

TEST(PolicyFiles, CannotBeChanged) {
  const FilesWorld world;
  world.scratch.Write("ws/p/base.txtpb", "version: 1 default_verdict: ALLOW");
  const std::string path = world.scratch.Write(
      "ws/main.txtpb", "version: 1 extends: 'p/base.txtpb'");
  EXPECT_EQ(FilesWorld::Do(*world.Open(Policy::Load(path).value()),
                           "echo >> main.txtpb || rm p/base.txtpb || mv p q || "
                           "echo kept"),
            "kept\n");
}

TEST(RuleGrants, AreMaskedToo) {
  const FilesWorld world;
  world.scratch.Setup("echo open > ../out/a; echo CANARY > ../out/b");
  const auto runner = world.Open(R"(hide: "@/out/b")", R"(
      rule { verdict: ALLOW program: "cat" files { read: "@/out" } })");
  v1::RunRequest request;
  request.set_command("cat ../out/a ../out/b");
  EXPECT_EQ(runner->Run(request)->standard_output().text(), "open\n");
  request.set_command("head ../out/a");
  EXPECT_EQ(runner->Run(request)->standard_output().text(), "");
}

TEST(HostSockets, AreReachedOnlyWhenGranted) {
  const FilesWorld world;
  const Handle listener(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  (world.scratch / "out/s").copy(address.sun_path, sizeof address.sun_path - 1);
  ASSERT_EQ(bind(listener.get(), reinterpret_cast<sockaddr*>(&address),
                 sizeof address),
            0);
  ASSERT_EQ(listen(listener.get(), 8), 0);
  constexpr char kConnect[] =
      R"(python3 -c 'import socket as s; s.socket(s.AF_UNIX).connect("../out/s")')";
  FilesWorld::Do(*world.Open(R"(socket: "@/out/s")"), kConnect);
  EXPECT_EQ(FilesWorld::Run(*world.Open(), kConnect).exit_code(), 1);
  const v1::RunResult result =
      FilesWorld::Run(*world.Open(R"(read: "@/out")"), kConnect);
  EXPECT_EQ(result.exit_code(), ThisMachine().landlock >= 9 ? 1 : 0);
}

TEST(CheckPath, AgreesWithTheSandbox) {
  const FilesWorld world;
  world.scratch.Setup(R"(git init -q; mkdir h .vscode ../out/{r,w}
      touch f real h/x .vscode/x .env.example ../out/{f,r/f,w/f} ../out/r/k
      echo a | tee .env.a > .env.b; git add .env.a; ln -s real .env
      ln -s ../out/f l; ln -s ../out/w/f m; git config core.hooksPath h)");
  const auto runner =
      world.Open(R"(read: "@/out/r" write: "@/out/w" hide: "@/out/r/k")");
  for (const std::string path : {"f",
                                 "real",
                                 "h/x",
                                 ".vscode/x",
                                 ".env",
                                 ".env.a",
                                 ".env.b",
                                 ".env.example",
                                 "l",
                                 "m",
                                 ".git/config",
                                 ".git/HEAD",
                                 "../out/f",
                                 "../out/r/f",
                                 "../out/r/k",
                                 "/etc/passwd",
                                 "/etc/shadow",
                                 "/bin/sh",
                                 "/etc/resolv.conf",
                                 "/dev/null"}) {
    if (IsAbsolute(path) && !Stat(path).ok()) continue;
    v1::CheckPathRequest request;
    request.set_path(path);
    ASSERT_OK_AND_ASSIGN(const v1::PathAccess said, runner->CheckPath(request));
    EXPECT_EQ(
        FilesWorld::Do(
            *runner, "p=" + path +
                         "; true < $p && ! head -c 19 $p | grep -qa "
                         "'^# Hidden by Bailiff' && printf r; "
                         "test -w $p && { test ! -f $p || { echo '[a]b' >> $p; "
                         "tail -1 $p | grep -q b$; }; } && printf w; true"),
        absl::StrCat(said.readable() ? "r" : "", said.writable() ? "w" : ""))
        << path << ": " << said.explanation();
  }
}

}  // namespace
}  // namespace bailiff
