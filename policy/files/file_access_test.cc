#include "policy/files/file_access.h"

#include "absl/strings/str_replace.h"
#include "base/path.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

absl::StatusOr<FileAccess> AccessFor(const Scratch& scratch,
                                     const std::string& settings,
                                     const std::string& workspace = "ws",
                                     const std::string& path = "/usr/bin") {
  ASSIGN_OR_RETURN(const Policy policy,
                   Policy::Parse("version: 1 files { " + settings + " }"));
  Host host = scratch.MakeHost();
  host.environment["PATH"] = absl::StrReplaceAll(path, {{"@", scratch.path()}});
  return FileAccess::Create(policy, host, scratch / workspace);
}

struct AccessCase {
  const char* name;
  const char* setup;
  const char* settings;
  // Words such as "rw:ws/f", "r:/usr" and ":out", from the scratch folder.
  const char* answers;
  const char* workspace = "ws";
  const char* path = "/usr/bin";
};

constexpr char kWorktree[] =
    "git init -q ../out; git -C ../out commit -q --allow-empty -m one; "
    "git -C ../out worktree add -q ../ws; mkdir ../other; cp .git ../other; "
    "mkdir ../linked; ln -s ../out/.git ../linked/.git";

constexpr AccessCase kAccessCases[] = {
    {"Defaults", "git init -q; touch ../out/f ../home/key; ln -s ../out o", "",
     "rw:ws/new/f :out/f :ws/o/f :ws/../out/f w:home/key rw:home/new "
     "rw:/tmp/x rw:/dev/null rw:/dev/stdout :/dev/sda r:/bin/sh r:/etc/passwd "
     ":/etc/shadow :/etc/ssl/private :/etc/gitconfig r:/proc/cpuinfo :/var/log "
     ":ws/a/.env.local rw:ws/.env.example r:ws/.git/config r:ws/.git/hooks/x "
     "rw:ws/.git/index r:ws/.vscode/x r:ws/.envrc rw:ws/hooks/x rw:ws/config"},
    {"LinksLeadAsInside",
     "ln -s .env e; ln -s /tmp/x t; ln -s loop loop; ln -s ../ws/f ../out/back",
     "", ":ws/e rw:ws/t :ws/loop :out/back"},
    {"Grants", "mkdir -p ../out/{r/w,x1,x2,y} ../home/c",
     R"(read: "../out/r" write: "../out/r/w" read: "../out/x*" write: "~/c"
        read: "../out/missing" read: ".")",
     "r:out/r/f rw:out/r/w/f r:out/x1 r:out/x2 :out/y :out/missing rw:ws/f"},
    {"HideAndProtectWinOverGrants", "mkdir -p ../out/{a/b,c}",
     R"(write: "../out/a/b" hide: "../out/a" write: "../out/c"
        protect: "../out/c")",
     ":out/a/b r:out/c/f"},
    {"ReadOnlyWorkspace", "mkdir build",
     R"(read_only_workspace: true write: "build" write: "..")",
     "r:ws/f rw:ws/build/f rw:out/f"},
    {"PlantedLinksWidenNothing",
     "mkdir -p ../out/{a,b,c,w}; ln -s ../out/a data; ln -s ../b ../out/w/sub; "
     "mkdir g; ln -s ../../out/c g/x",
     R"(read: "data" write: "../out/w" write: "../out/w/sub" write: "g/*")",
     ":out/a :ws/data :out/b :out/c rw:out/w"},
    {"TheUsersOwnLinksWork", "mkdir ../out/a; ln -s out/a ../l; ln -s ws ../w",
     R"(read: "../l")", "r:l/f r:out/a/f rw:w/f rw:ws/f", "w"},
    {"EverythingButTheHome", "touch ../home/key", R"(read: "/")",
     "r:out/f r:/var w:home/key rw:/tmp/x"},
    {"TheHomeAsWorkspace", "", "",
     "rw:home/notes :home/.ssh/key :home/.aws :home/.config/gh/hosts.yml "
     ":home/.bashrc :home/.local/state/bailiff/x :home/.unknown rw:home/.nvmrc",
     "home"},
    {"AWorkspaceAroundTheHome", "mkdir ~/.ssh", "",
     "rw:out/f rw:home w:home/.ssh", "."},
    {"TrackedEnv", "git init -q; echo a | tee .env > .env.b; git add .env", "",
     "rw:ws/.env :ws/.env.b"},
    {"LinkedWorktree", kWorktree, "",
     "rw:out/.git/objects r:out/.git/config r:out/.git/hooks/x r:ws/.git "
     "r:out/.git/worktrees/ws/commondir :out/f"},
    {"ReadOnlyWorktree", kWorktree, "read_only_workspace: true",
     "r:out/.git/objects"},
    {"ACopiedGitFile", kWorktree, "", ":out/.git/objects", "other"},
    {"AGitSymlink", kWorktree, "", ":out/.git/objects", "linked"},
    {"AForgedWorktree",
     "git init -q ../out; mkdir -p ../w/worktrees/x; cd ../w/worktrees/x; "
     "touch HEAD; echo ../../../out/.git > commondir; "
     "echo ../../../ws/.git > gitdir; echo gitdir: $PWD > ../../../ws/.git",
     "", ":out/.git/objects :w/worktrees/x"},
    {"APointerToAPlainRepository",
     "git init -q ../out; echo gitdir: ../out/.git > .git", "",
     ":out/.git/objects"},
    {"ASubmodule",
     "git init -q ../out; git -C ../out commit -q --allow-empty -m one; "
     "git init -q; git -c protocol.file.allow=always submodule -q add ../out s",
     "", "rw:ws/.git/modules/s/index r:ws/.git/modules/s/config :ws/.git/HEAD",
     "ws/s"},
    {"Toolchains",
     "cd ../home; mkdir -p .cargo/bin .rustup .nvm/versions/node/v1/{bin,etc} "
     ".local/{bin,share/keyrings} jdk/{bin,lib,etc} app/{bin,src}; "
     "touch .cargo/credentials.toml .nvm/versions/node/v1/{bin/node,etc/npmrc} "
     ".local/share/keyrings/k jdk/{bin/java,etc/k} app/src/k .npmrc",
     "toolchains: true",
     "r:home/.cargo/bin/cargo r:home/.rustup/x w:home/.cargo/credentials.toml "
     "r:home/.nvm/versions/node/v1/lib :home/.nvm/versions/node/v1/etc/npmrc "
     "r:home/.local/bin/x w:home/.local/share/keyrings/k r:home/jdk/lib/x "
     "w:home/jdk/etc/k r:home/app/bin/x w:home/app/src/k w:home/.npmrc :out/f",
     "ws",
     "@/home/.cargo/bin:@/home/.nvm/versions/node/v1/bin:@/home/.local/bin:"
     "@/home/jdk/bin:@/home/app/bin:@/home:@:/:@/out"},
    {"ALinkToAToolchain",
     "cd ../home; mkdir -p bin {go,jdk}/{bin,src,etc}; touch go/bin/go "
     "go/etc/k jdk/bin/java; ln -s ../go/bin/go bin/go; "
     "mkdir -p app/{bin,src,.git}; touch app/{bin/node,src/k}; "
     "ln -s ../app/bin/node bin/node; "
     "ln -s ../home/jdk/bin/java ../ws/java; ln -s ../../ws/java bin/java",
     "toolchains: true",
     "r:home/go/bin/go r:home/go/src/x w:home/go/etc/k w:home/jdk/bin/java "
     "w:home/app/src/k",
     "ws", "@/home/bin"},
    {"APathEntryInTheWorkspace", "mkdir ../out/bin; ln -s ../out/bin bin",
     "toolchains: true", ":out/bin", "ws", "@/ws/bin"},
};

class AccessUnder : public testing::TestWithParam<AccessCase> {};

TEST_P(AccessUnder, IsAsExplained) {
  const AccessCase& test = GetParam();
  const Scratch scratch;
  scratch.Setup(test.setup);
  ASSERT_OK_AND_ASSIGN(
      const FileAccess files,
      AccessFor(scratch, test.settings, test.workspace, test.path));
  for (const absl::string_view word : absl::StrSplit(test.answers, ' ')) {
    const absl::string_view path = word.substr(word.find(':') + 1);
    const v1::PathAccess access = files.Explain(scratch / path);
    EXPECT_EQ(absl::StrCat(access.readable() ? "r" : "",
                           access.writable() ? "w" : "", ":", path),
              word)
        << access.explanation();
  }
  EXPECT_TRUE(std::ranges::is_sorted(files.grants(), {}, &PathGrant::path));
}

INSTANTIATE_TEST_SUITE_P(Cases, AccessUnder, testing::ValuesIn(kAccessCases),
                         [](const auto& info) { return info.param.name; });

TEST(FileAccess, SaysWhyAndWhatWouldAllowIt) {
  const Scratch scratch;
  ASSERT_OK_AND_ASSIGN(const auto files,
                       AccessFor(scratch, R"(hide: "*.pem")"));
  EXPECT_EQ(files.Explain(scratch / "ws/k.pem").explanation(),
            R"(hidden by files { hide: "*.pem" })");
  EXPECT_THAT(files.Explain(scratch / "ws/.env").explanation(),
              HasSubstr(R"(add: files { read: ".env" })"));
  EXPECT_THAT(files.Explain("/usr/x").explanation(),
              HasSubstr(R"(add: files { write: "/usr/x" })"));
}

TEST(FileAccess, SuggestsAGrantThatWorks) {
  const Scratch scratch;
  scratch.Setup("mkdir -p .vscode d; touch .vscode/old");
  for (const std::string settings : {"", "read_only_workspace: true "}) {
    for (const char* name : {"new", "d/e/new", ".vscode/old", ".vscode/new"}) {
      const std::string path = scratch / "ws/" + name;
      const std::string grant =
          AccessFor(scratch, settings)->GrantToWrite(path);
      EXPECT_TRUE(AccessFor(scratch, settings + "write: '" + grant + "'")
                      ->Explain(path)
                      .writable())
          << settings << name;
    }
  }
}

TEST(FileAccess, LocatesOnlyWhatCommandsSee) {
  const Scratch scratch("/tmp");
  scratch.Setup("touch f .env ../out/f; ln -s f l; ln -s ../out/f o");
  ASSERT_OK_AND_ASSIGN(const auto files, AccessFor(scratch, ""));
  EXPECT_EQ(files.Locate("/bin/sh")->real_path, *RealPath("/bin/sh"));
  EXPECT_EQ(files.Locate(scratch / "ws/l")->host_path, scratch / "ws/f");
  EXPECT_EQ(files.Locate(scratch / "ws/")->info.id, files.workspace_id());
  EXPECT_TRUE(absl::IsNotFound(files.Locate(scratch / "ws/o").status()));
  EXPECT_THAT(files.Locate(scratch / "ws/.env"), FailsWith("hidden by"));
}

TEST(FileAccess, DistrustsWhatAnyRunCouldWrite) {
  const Scratch scratch;
  ASSERT_OK_AND_ASSIGN(const Policy policy, Policy::Parse(R"(version: 1
      files { read_only_workspace: true }
      rule { verdict: ALLOW program: "x" files { write: "../out" } })"));
  ASSERT_OK_AND_ASSIGN(
      const auto files,
      FileAccess::Create(policy, scratch.MakeHost(), scratch / "ws"));
  for (const char* path : {"ws/x", "out/x", "home/x", "/tmp/x", "/dev/shm/x"}) {
    EXPECT_TRUE(files.InWritableArea(scratch / path)) << path;
  }
  EXPECT_FALSE(files.InWritableArea("/usr/bin/env"));
  EXPECT_FALSE(files.Explain(scratch / "out/x").writable());
  ASSERT_OK_AND_ASSIGN(const auto wider,
                       files.With(policy.settings().rule(0).files()));
  EXPECT_TRUE(wider.Explain(scratch / "out/x").writable());
}

TEST(FileAccess, AnImageStandsInForTheSystem) {
  const Scratch scratch;
  scratch.Setup(
      "cd ../out; mkdir -p usr/bin var/lib proc; touch usr/bin/tool; "
      "ln -s /usr/bin bin; ln -s /etc/passwd usr/out");
  ASSERT_OK_AND_ASSIGN(const auto files,
                       AccessFor(scratch, R"(root_image: "../out")"));
  ASSERT_OK_AND_ASSIGN(const auto tool, files.Locate("/bin/tool"));
  EXPECT_EQ(tool.real_path, "/usr/bin/tool");
  EXPECT_EQ(tool.host_path, scratch / "out/usr/bin/tool");
  EXPECT_OK(files.Locate("/var/lib"));
  EXPECT_FALSE(files.Locate("/usr/bin/env").ok());
  EXPECT_FALSE(files.Locate("/usr/out").ok());
}

TEST(FileAccess, RefusesWhatCannotBeKept) {
  const Scratch scratch;
  scratch.Setup("touch f; mkdir -p image ~/.local/state/bailiff/w");
  EXPECT_THAT(AccessFor(scratch, "", "none"), FailsWith("does not exist"));
  EXPECT_THAT(AccessFor(scratch, "", "ws/f"), FailsWith("not a folder"));
  EXPECT_THAT(AccessFor(scratch, "", "/"), FailsWith("whole system"));
  EXPECT_THAT(AccessFor(scratch, "", "home/.local/state/bailiff/w"),
              FailsWith("state folder"));
  EXPECT_THAT(AccessFor(scratch, R"(hide: "**")"),
              FailsWith("whole workspace"));
  EXPECT_THAT(AccessFor(scratch, R"(root_image: "image")"),
              FailsWith("commands could change it"));
  EXPECT_THAT(AccessFor(scratch, R"(root_image: "../none")"),
              FailsWith("one folder"));
}

}  // namespace
}  // namespace bailiff
