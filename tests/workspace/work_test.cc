// Ordinary work with files and git succeeds in the sandbox.

#include "tests/workspace/story.h"

namespace bailiff {
namespace {

constexpr char kEverydayGit[] =
    "echo 1 > f; git add -A; git commit -qm two; git switch -qc other; "
    "echo 2 > f; git stash -q; git stash pop -q; git commit -qam three; "
    "git switch -q -; git gc -q; test -z \"$(git status --short)\"";

constexpr char kCommitted[] =
    "git log -1 other | grep -q test@example.com; git fsck 2>&1; "
    "test -z \"$(git log -p --all | grep CANARY)\"";

constexpr FilesStory kWork[] = {
    {"NoPlaceholders", "git init -q; touch f",
     "git add .; test \"$(git ls-files; ls -A | xargs)\" = $'f\\n.git f'"},
    {"GitWithUntrackedHiddenFiles",
     "git init -q; mkdir a; echo CANARY | tee .env a/k.pem", kEverydayGit,
     kCommitted, R"(hide: "**/*.pem")"},
    {"GitWithTrackedHiddenFiles",
     "git init -q; echo a | tee .env k.pem; chmod +x k.pem; "
     "touch -d yesterday .env k.pem; git add .; git commit -qm one; "
     "echo CANARY > .env",
     kEverydayGit,
     "grep -q CANARY .env; test \"$(git status --short)\" = ' M .env'; "
     "test $(git show other:.env other:k.pem | tr -d '\\n') = aa",
     R"(hide: "*.pem")"},
    {"GitInALinkedWorktree",
     "git init -q ../out; git -C ../out commit -q --allow-empty -m one; "
     "git -C ../out worktree add -q ../ws",
     kEverydayGit, kCommitted},
    {"GitInASubmodule",
     "git init -q ../out; git -C ../out commit -q --allow-empty -m one; "
     "git init -q; git -c protocol.file.allow=always submodule -q add ../out s",
     "cd s; touch f; git add f; git commit -qm two; git switch -qc b; "
     "echo 1 > f; git stash -q; cd ..; git commit -qam both",
     "git -C s log | grep -q two"},
    {"GitWhenASubmoduleIsTheWorkspace",
     "git init -q ../out; git -C ../out commit -q --allow-empty -m one; "
     "git init -q; git -c protocol.file.allow=always submodule -q add ../out s",
     kEverydayGit, "git -C s log other | grep -q three", "", "ws/s"},
    {"SwitchingBetweenTrackedEnvFiles",
     "git init -q; echo a > .env; git add .; git commit -qm a; "
     "git switch -qc b; echo b > .env; git commit -qam b",
     "for i in {1..10}; do git switch -q main; grep -q a .env; "
     "git switch -q b; grep -q b .env; done"},
    {"InitAndClone", "",
     "git init -q a; git -C a commit -q --allow-empty -m one; git clone -q a "
     "b; "
     "git -C b remote add up https://example.com/r; git -C b worktree add -q "
     "../c",
     "git -C c log | grep -q one; git -C b remote | grep -q up"},
    {"TemplatesAndLiftedDefaults",
     "git init -q; echo a | tee .env.example > .env.test",
     "cat .env.example .env.test; git remote add up https://example.com/r; "
     "mkdir .vscode",
     "git remote | grep -q up; test -d .vscode",
     R"(read: ".env.test" write: ".git/config" write: ".vscode")"},
    {"MovingFilesBesideMasks", "mkdir a b; touch a/.env a/f",
     R"(python3 -c 'import os; os.rename("a/f", "b/f"); os.link("b/f", "a/g")')"},
    {"AVenvNamedEnv", "",
     "python3 -m venv --without-pip .env; .env/bin/python -c pass"},
    {"Grants", "mkdir ../out/{r1,w} ~/cache; echo a > ../out/r1/f",
     "cp ../out/r1/f ../out/w; touch ~/cache/f ~/private",
     "test -e ../out/w/f -a -e ~/cache/f -a ! -e ~/private",
     R"(read: "@/out/r*" write: "@/out/w" write: "~/cache")"},
    {"ReadingEverything", "echo a > ../out/f", "cat ../out/f; ls /var; touch f",
     "test -e f", R"(read: "/")"},
    {"AWorkspaceBehindASymlink", "ln -s ws ../link", "touch ../link/f",
     "test -e f", "", "link"},
    {"LookUps", "",
     "getent hosts localhost; getent passwd root; getent services http || "
     "test ! -e /etc/services; awk 'BEGIN {}'; test $(nproc --all) -ge 1"},
};

class FileWork : public testing::TestWithParam<FilesStory> {};

TEST_P(FileWork, Succeeds) {
  const FilesStory& story = GetParam();
  FilesWorld world;
  world.workspace = story.workspace;
  world.scratch.Setup(story.setup);
  const v1::RunResult result = FilesWorld::Run(
      *world.Open(story.settings), absl::StrCat("set -ex; ", story.script));
  EXPECT_TRUE(result.has_exit_code() && result.exit_code() == 0)
      << result.message() << result.standard_error().text();
  EXPECT_THAT(result.quarantined(), testing::IsEmpty());
  world.scratch.Setup(story.after);
}

INSTANTIATE_TEST_SUITE_P(Files, FileWork, testing::ValuesIn(kWork), StoryName);

TEST(Workspace, WorksUnderTmpAndShowsNothingElseThere) {
  const FilesWorld world("/tmp");
  world.scratch.Setup("git init -q; echo CANARY | tee .env ../out/s");
  EXPECT_EQ(FilesWorld::Do(
                *world.Open(),
                absl::StrCat(kEverydayGit, "; grep CANARY .env ../out/s || :")),
            "");
  world.scratch.Setup(kCommitted);
}

TEST(Workspace, GitWorksAtTheReducedLevel) {
  const FilesWorld world;
  world.scratch.Setup("git init -q; echo CANARY > .env");
  FilesWorld::Do(*world.Open("", "sandbox { minimum: NONE maximum: REDUCED }"),
                 kEverydayGit);
  world.scratch.Setup(kCommitted);
}

TEST(Home, WorksBehindASymlink) {
  FilesWorld world;
  world.scratch.Setup("ln -s home ../link; echo a > ~/open; echo b > ~/shut");
  world.host.environment["HOME"] = world.host.home = world.scratch / "link";
  EXPECT_EQ(
      FilesWorld::Do(*world.Open(R"(read: "~/open")"),
                     "cat ~/open; test ! -e ~/shut; git config user.name"),
      "a\nTest\n");
}

TEST(Toolchains, RunFromTheHomeReadOnlyAndWithoutCredentials) {
  FilesWorld world;
  const Scratch& scratch = world.scratch;
  scratch.Write("home/.cargo/bin/cargo", "#!/bin/sh\ncat $RUSTUP_HOME/v\n",
                0755);
  scratch.Write("home/.pyenv/shims/pip", "#!/bin/sh\ncat $PYENV_ROOT/v\n",
                0755);
  scratch.Write("home/.nvm/versions/node/v1/bin/node",
                "#!/bin/sh\ncat ${0%/*}/../lib/v\n", 0755);
  for (const char* name :
       {".rustup/v", ".pyenv/v", ".nvm/versions/node/v1/lib/v"}) {
    scratch.Write(JoinPath("home", name), "1");
  }
  for (const char* name : {".cargo/credentials.toml", ".npmrc",
                           ".nvm/versions/node/v1/etc/npmrc"}) {
    scratch.Write(JoinPath("home", name), "CANARY");
  }
  world.host.environment["PATH"] = absl::StrReplaceAll(
      "~/.cargo/bin:~/.pyenv/shims:~/.nvm/versions/node/v1/bin:/usr/bin:/bin",
      {{"~", world.host.home}});
  EXPECT_EQ(FilesWorld::Do(*world.Open("", "extends: 'builtin:dev'"),
                           "cargo; pip; node; grep -rs CANARY ~ || :; "
                           "touch ~/.pyenv/x || mv ~/.cargo ~/c || echo kept"),
            "111kept\n");
  EXPECT_EQ(FilesWorld::Do(*world.Open(), "ls ~/.pyenv || echo none"),
            "none\n");
}

TEST(PersistentHome, KeepsInstallsForOneWorkspace) {
  FilesWorld world;
  world.scratch.Write("ws/p/package.json",
                      R"({"name": "p", "version": "1.0.0", "bin": "p.sh"})");
  world.scratch.Write("ws/p/p.sh", "#!/bin/sh\necho from npm\n", 0755);
  constexpr char kSettings[] = "persistent_home: true";
  FilesWorld::Do(*world.Open(kSettings), R"sh(
      mkdir ~/.cache; echo cached > ~/.cache/f
      npm install --global --offline --install-links ./p
      site=$(python3 -c 'import sysconfig as s; print(s.get_path("purelib"))')
      mkdir -p $site; echo 'print("from python")' > $site/installed.py)sh");
  world.scratch.Setup("rm -r p");
  EXPECT_EQ(FilesWorld::Do(*world.Open(kSettings),
                           "cat ~/.cache/f; p; python3 -m installed; "
                           "git config user.name"),
            "cached\nfrom npm\nfrom python\nTest\n");
  FilesWorld::Do(*world.Open(), "test ! -e ~/.cache/f");
  world.workspace = "out";
  FilesWorld::Do(*world.Open(kSettings), "test ! -e ~/.cache/f");
}

TEST(RootImage, StandsInForTheSystem) {
  const FilesWorld world;
  world.scratch.Setup(R"(cd ../out; mkdir -p etc var/lib; echo image > etc/mark
      cp --parents /bin/bash $(ldd /bin/bash | grep -o '/[^ ]*') .)");
  v1::RunRequest request;
  request.set_command(
      "read m < /etc/mark; echo $m > f; test ! -e /usr/bin/env -a -d /var/lib");
  ASSERT_OK_AND_ASSIGN(const v1::RunResult result,
                       world.Open(R"(root_image: "@/out")")->Run(request));
  EXPECT_TRUE(result.has_exit_code() && result.exit_code() == 0)
      << result.message() << result.standard_error().text();
  EXPECT_EQ(world.scratch.Read("ws/f"), "image\n");
}

}  // namespace
}  // namespace bailiff
