#include "runner/workspace/mask_index.h"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <thread>

#include "base/clock.h"
#include "runner/workspace/index_fixture.h"

namespace bailiff {
namespace {

using testing::HasSubstr;

struct MaskCase {
  const char* name;
  const char* setup;
  const char* settings;
  // "@git" stands for the masks of a plain repository.
  const char* masks;
};

constexpr MaskCase kMaskCases[] = {
    {"EnvFiles",
     "mkdir -p a/b; touch .env a/b/.env.local a/.ENV .env.example "
     ".env.local.sample .environment env",
     "", "hide:.env hide:a/.ENV hide:a/b/.env.local"},
    {"ToolSettings", "mkdir -p .vscode a/.Idea; touch .envrc a/.mcp.json", "",
     "protect:.envrc protect:.vscode protect:a/.Idea protect:a/.mcp.json"},
    {"HiddenInsideProtected", "mkdir .vscode; touch .vscode/{.env,.envrc}", "",
     "protect:.vscode hide:.vscode/.env"},
    {"EnvFolderButNotAVenv",
     "mkdir -p a/.env .env; touch a/.env/prod .env/pyvenv.cfg", "",
     "hide:a/.env"},
    {"Globs", "mkdir -p a deploy; touch k.pem a/K.PEM a/x.key deploy/run",
     R"(hide: "**/*.{pem,key}" protect: "deploy/**")",
     "hide:a/K.PEM hide:a/x.key protect:deploy hide:k.pem"},
    {"SkipsNodeModulesOnlyForDefaults",
     "mkdir -p node_modules/p; touch node_modules/p/{.env,k.pem}",
     R"(hide: "**/*.pem")", "hide:node_modules/p/k.pem"},
    {"NamingLiftsADefault", "mkdir .vscode; touch .env .env.prod .envrc",
     R"(read: ".env" write: ".vscode" write: "*")",
     "hide:.env.prod protect:.envrc"},
    {"HideInAnotherGrant", "touch ../out/{a,b}",
     R"(read: "../out" hide: "../out/a")", "hide:out/a"},
    {"ReadOnlyNeedsNoProtection", "git init -q; touch .env .envrc",
     "read_only_workspace: true", "hide:.env"},
    {"NestedAndBareRepositories", "git init -q a/b; git init -q --bare c", "",
     "protect:a/b/.git/config protect:a/b/.git/hooks protect:c/config "
     "protect:c/hooks"},
    {"OrdinaryHooksAndConfig", "mkdir hooks; touch config HEAD", "", ""},
    {"ADisguiseHidesNothingFromTheSearch",
     "mkdir -p a/{objects,refs}; touch a/{HEAD,objects/.env,refs/.env}", "",
     "hide:a/objects/.env hide:a/refs/.env"},
    {"SymlinkedHooks",
     "git init -q; rm -r .git/hooks; mkdir h; ln -s ../h .git/hooks", "",
     "@git protect:h"},
    {"SymlinkedHook",
     "git init -q; touch s; ln -s s t; ln -s ../../t .git/hooks/pre-commit", "",
     "@git protect:s protect:t"},
    {"SymlinkedEnv",
     "touch real .env.example; ln -s real .env; ln -s .env.example .env.dev",
     "", "protect:.env hide:real"},
    {"SymlinkOutOfReach", "touch ../out/x; ln -s ../out/x .env; ln -s . .idea",
     "", "protect:.env protect:.idea"},
    {"PolicyPathThroughASymlink", "mkdir real; touch real/k; ln -s real a",
     R"(hide: "a/k")", "protect:a hide:real/k"},
    {"HooksPathAndIncludes",
     "git init -q; mkdir -p node_modules/h; git config include.path ../one; "
     "printf '[includeIf \"onbranch:x\"]\\npath=two\\n' > one; "
     "printf '[core]\\nhooksPath=node_modules/h\\n' > two",
     "", "@git protect:node_modules/h protect:one protect:two"},
    {"TheUsersHooksPath",
     "git init -q; mkdir h; git config --global core.hooksPath h", "",
     "@git protect:h"},
    {"HardLinks",
     "git init -q; mkdir a node_modules; touch .env s; ln .env a/x; "
     "ln s .git/hooks/pre-push; ln .git/config node_modules/c",
     "", "hide:.env @git hide:a/x protect:node_modules/c protect:s"},
    {"TrackedAndUnchanged",
     "git init -q; echo a | tee .env .env.b > k.pem; git add .; "
     "echo b > .env.b",
     R"(hide: "*.pem")", "hide:.env.b @git hide:k.pem"},
    {"TrackedWithSha256",
     "git init -q --object-format=sha256; echo a > .env; git add .", "",
     "@git"},
    {"ANameInTheIndexProvesNothing",
     "git init -q; echo secret > .env; git update-index --add --cacheinfo "
     "100644,$(echo public | git hash-object -w --stdin),.env",
     "", "hide:.env @git"},
    {"AnotherRepositorysIndexProvesNothing",
     "git init -q ../out; echo s | tee .env > ../out/.env; git -C ../out add .;"
     "git init -q; ln -s ../../out/.git/index .git/index",
     "", "hide:.env @git"},
    {"Submodule",
     "git init -q ../out; git -C ../out commit -q --allow-empty -m one; "
     "git init -q; git -c protocol.file.allow=always submodule -q add ../out "
     "v/logs; mkdir .git/modules/v/{objects,refs}; touch .git/modules/v/HEAD",
     "",
     "@git protect:.git/modules/v/logs/config "
     "protect:.git/modules/v/logs/hooks protect:v/logs/.git"},
    {"SubmoduleInASkippedFolder",
     "git init -q; git init -q node_modules/p; git init -q node_modules/q; "
     "git -C node_modules/p commit -q --allow-empty -m one; "
     "git add node_modules/p 2> /dev/null",
     "",
     "@git protect:node_modules/p/.git/config "
     "protect:node_modules/p/.git/hooks"},
    {"LinkedWorktree",
     "git init -q ../out; git -C ../out commit -q --allow-empty -m one; "
     "git -C ../out worktree add -q ../ws",
     "",
     "protect:out/.git/config protect:out/.git/hooks "
     "protect:out/.git/worktrees/ws/commondir protect:.git"},
    {"TheHomeByName", "mkdir ../home/{.ssh,.aws}; touch ../home/.bashrc",
     R"(write: "~" read: "~/.aws")",
     "protect:home/.bashrc protect:home/.gitconfig "
     "hide:home/.local/state/bailiff hide:home/.ssh"},
};

class MasksOf : public testing::TestWithParam<MaskCase> {};

// Once by a first walk, and once by an index that saw it all happen.
TEST_P(MasksOf, AreFoundColdAndWarm) {
  const MaskCase& test = GetParam();
  std::string expected = test.masks;
  if (const size_t at = expected.find("@git"); at != std::string::npos) {
    expected.replace(at, 4, "protect:.git/config protect:.git/hooks");
  }
  IndexFixture f;
  const auto warm = f.Open(test.settings);
  ASSERT_OK(warm->Current());
  f.scratch.Setup(test.setup);
  EXPECT_EQ(f.Masks(*f.Open(test.settings)), expected);
  EXPECT_EQ(f.Masks(*f.Open(test.settings, 0)), expected);
  // These two are read when a runner is made.
  const std::string name = test.name;
  if (name != "LinkedWorktree" && name != "TheUsersHooksPath") {
    EXPECT_EQ(f.Masks(*warm), expected);
  }
}

INSTANTIATE_TEST_SUITE_P(Cases, MasksOf, testing::ValuesIn(kMaskCases),
                         [](const auto& info) { return info.param.name; });

TEST(MaskIndex, GivesANewSetOnlyWhenAMaskedFileChanges) {
  IndexFixture f("git init -q; echo a > .env");
  const auto index = f.Open();
  const auto first = index->Current().value();
  f.scratch.Setup("mkdir a; touch a/f; git add a; git commit -qm one");
  EXPECT_EQ(index->Current().value(), first);
  f.scratch.Setup("echo b > new; mv new .env");
  const auto second = index->Current().value();
  EXPECT_NE(second, first);
  EXPECT_EQ(second->masks, first->masks);
}

TEST(MaskIndex, SearchesAgainUnlessItHasSinceTheGivenTime) {
  IndexFixture f;
  const auto index = f.Open();
  const absl::Time before = SteadyNow() - absl::Nanoseconds(1);
  const auto first = index->Current(before).value();
  f.scratch.Setup("echo a > .env");
  EXPECT_EQ(index->Current(before).value(), first);
  EXPECT_EQ(index->Current(SteadyNow()).value()->masks.size(),
            first->masks.size() + 1);
}

TEST(MaskIndex, HidesATrackedFileOnceItIsEditedInPlace) {
  IndexFixture f("git init -q; echo a > .env; touch -d @1000 .env; git add .");
  const auto index = f.Open();
  EXPECT_THAT(f.Masks(*index), Not(HasSubstr("hide")));
  f.scratch.Setup("mkdir node_modules; ln .env node_modules/x");
  EXPECT_THAT(f.Masks(*index), Not(HasSubstr("hide")));
  f.scratch.Setup("echo secret >> .env");
  EXPECT_THAT(f.Masks(*index), HasSubstr("hide:node_modules/x"));
  const internal::Mask mask = index->Current().value()->masks[0];
  EXPECT_TRUE(mask.hide());
  EXPECT_EQ(mask.likeness().size(), 2);
  EXPECT_EQ(mask.likeness().modified_seconds(), 1000);
}

TEST(MaskIndex, SurvivesAnOverflowOfTheQueue) {
  int capacity = 0;
  std::ifstream("/proc/sys/fs/inotify/max_queued_events") >> capacity;
  if (capacity == 0 || capacity > 100'000) {
    GTEST_SKIP() << "the kernel's queue is too long to fill";
  }
  IndexFixture f("touch a; mkdir sub");
  const auto index = f.Open();
  EXPECT_EQ(f.Masks(*index), "");
  const std::string names[] = {f.workspace + "/a", f.workspace + "/b"};
  for (int i = 0; i <= capacity / 2; ++i) {
    ASSERT_EQ(rename(names[i % 2].c_str(), names[1 - i % 2].c_str()), 0);
  }
  f.scratch.Write("ws/sub/.env", "secret");
  EXPECT_EQ(f.Masks(*index), "hide:sub/.env");
}

TEST(MaskIndex, HidesAFolderThatItCannotSearch) {
  IndexFixture f("mkdir a b; touch {a,b}/.env; chmod 300 a; chmod 600 b");
  const AsOrdinaryOwner owner(f.scratch);
  const auto index = f.Open();
  EXPECT_EQ(f.Masks(*index), "hide:a hide:b");
  ASSERT_EQ(chmod((f.workspace + "/a").c_str(), 0700), 0);
  EXPECT_EQ(f.Masks(*index), "hide:a/.env hide:b");
  ASSERT_EQ(chmod(f.workspace.c_str(), 0300), 0);
  EXPECT_THAT(index->Current(), FailsWith("cannot be searched"));
}

TEST(MaskIndex, HidesWhatLiesTooDeepForAPath) {
  IndexFixture f(
      "n=$(printf %0200d 0); for i in {1..22}; do mkdir $n; cd $n; done; "
      ": > .env");
  EXPECT_THAT(f.Masks(*f.Open()), testing::MatchesRegex("hide:[0/]+"));
}

TEST(MaskIndex, RefusesTooManyMasksUnlessABrokerStandsIn) {
  IndexFixture f("touch .env.{0..10000}");
  const auto index = f.Open("", 8);
  const auto masks = index->Current().value();
  EXPECT_THAT(index->Watch(masks), FailsWith("more than 10000 files"));
  EXPECT_TRUE(index->Watch(masks, MaskIndex::Guard::kBroker).ok());
}

TEST(MaskIndex, AgreesWithAFreshWalkAfterAnyChanges) {
  namespace fs = std::filesystem;
  constexpr const char* kNames[] = {
      "a",     "b",      ".env", ".vscode",   ".git",        "hooks",
      "k.pem", "config", "HEAD", "commondir", "node_modules"};
  constexpr char kSettings[] = R"(hide: "a/*.pem" protect: "b/a")";
  for (const size_t watches : {IndexFixture::kAllWatches, size_t{3}}) {
    IndexFixture f;
    std::mt19937 random(watches);
    const auto any_path = [&] {
      fs::path path = f.workspace;
      for (int depth = 1 + random() % 3; depth > 0; --depth) {
        if (fs::is_symlink(path)) break;
        path /= kNames[random() % std::size(kNames)];
      }
      return path;
    };
    const auto index = f.Open(kSettings, watches);
    for (int step = 0; step < 1000; ++step) {
      const fs::path path = any_path();
      const fs::path other = any_path();
      std::error_code ignored;
      switch (random() % 8) {
        case 0:
        case 1:
          fs::create_directories(path, ignored);
          break;
        case 2:
        case 3:
          std::ofstream(path) << step;
          break;
        case 4:
          fs::rename(path, other, ignored);
          break;
        case 5:
          fs::create_symlink(other, path, ignored);
          break;
        case 6:
          fs::create_hard_link(other, path, ignored);
          break;
        default:
          fs::remove_all(path, ignored);
      }
      if (random() % 10 != 0) continue;
      ASSERT_EQ(f.Masks(*index), f.Masks(*f.Open(kSettings, 0)))
          << "step " << step << " with " << watches << " watches";
    }
  }
}

TEST(MaskIndex, CoversAFileMadeJustBeforeOnEveryThread) {
  IndexFixture f;
  const auto index = f.Open();
  std::vector<std::jthread> threads;
  for (int t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      for (int i = 0; i < 25; ++i) {
        const std::string name = absl::StrCat(t, "/", i, "/.env");
        f.scratch.Write("ws/" + name, "secret");
        EXPECT_THAT(f.Masks(*index), HasSubstr("hide:" + name));
      }
    });
  }
}

TEST(MaskIndex, GivesGitOnlyTheUsersIdentityAndAnIgnoreList) {
  IndexFixture f(R"(git init -q; git init -q n; touch 'n/a [1].pem' f .env.dist
      git config --global http.extraHeader canary
      git config --global init.defaultBranch trunk
      git config --global "includeIf.gitdir:$PWD/.path" work
      git config --global "includeIf.gitdir:/elsewhere/.path" other
      git config -f ~/work user.name 'A "B" \C'
      git config -f ~/other user.email other@example.com)");
  const auto masks = f.Open(R"(hide: "**/*.pem")")->Current().value();
  for (const internal::SeedFile& file : masks->home_files) {
    EXPECT_THAT(file.content(), Not(HasSubstr("canary")));
    f.scratch.Write("out/" + file.name(), file.content());
  }
  EXPECT_EQ(f.scratch.Setup(R"(export HOME=$PWD/../out; touch .env.late
      git config user.name; git config user.email; git config init.defaultBranch
      git -C n status --short; git ls-files -o --exclude-standard)"),
            "A \"B\" \\C\ntest@example.com\ntrunk\n.env.dist\nf\nn/\n");
}

TEST(MaskIndex, GivesGitTheUsersExcludesUnlessACommandCouldChooseThem) {
  const std::pair<const char*, bool> cases[] = {
      {"mkdir -p ~/.config/git; cp ../out/ignore ~/.config/git/ignore", true},
      {"git config --global core.excludesFile $PWD/../out/ignore", true},
      {"mv ../out/ignore ../out/key; ln -s key ../out/ignore; "
       "git config --global core.excludesFile $PWD/../out/ignore",
       false},
      {"ln -s ../out/ignore l; git config --global core.excludesFile $PWD/l",
       false},
      {"git config -f c core.excludesFile $PWD/../out/ignore; "
       "git config --global include.path $PWD/c",
       false}};
  for (const auto& [setup, given] : cases) {
    IndexFixture f(std::string("echo '*.canary' > ../out/ignore; ") + setup);
    const auto masks = f.Open()->Current().value();
    EXPECT_EQ(std::ranges::any_of(masks->home_files,
                                  [](const internal::SeedFile& file) {
                                    return file.content().find("*.canary") !=
                                           std::string::npos;
                                  }),
              given)
        << setup;
  }
}

TEST(MaskIndex, ExplainsWhatNamesLeadTo) {
  IndexFixture f(
      "git init -q; git config core.hooksPath h; touch real f; ln real .env");
  const auto index = f.Open();
  EXPECT_THAT(index->Explain("h/pre-commit")->explanation(),
              HasSubstr("core.hooksPath"));
  EXPECT_FALSE(index->Explain("h/pre-commit")->writable());
  EXPECT_FALSE(index->Explain("real")->readable());
  EXPECT_TRUE(index->Explain("f")->writable());
}

}  // namespace
}  // namespace bailiff
