// The profiles as wholes. Each rule's own examples are checked by the build.

#include <random>

#include "absl/strings/str_cat.h"
#include "bailiff/policy.h"
#include "policy/rules/test_rules.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

class BuiltinProfiles : public testing::Test {
 protected:
  void Expect(v1::Verdict when_reading, v1::Verdict in_dev,
              std::initializer_list<absl::string_view> commands) const {
    for (const absl::string_view command : commands) {
      EXPECT_EQ(JudgeText(read_only_.rules(), command).verdict, when_reading)
          << command;
      EXPECT_EQ(JudgeText(dev_.rules(), command).verdict, in_dev) << command;
    }
  }

  bool MayRunAnything(absl::string_view command) const {
    return std::ranges::any_of(
        JudgeText(dev_.rules(), command).granting,
        [](const CompiledRule* rule) {
          return std::ranges::count(rule->settings->may_run(), "**") != 0;
        });
  }

  const Policy read_only_ = Policy::Load("builtin:read-only").value();
  const Policy everyday_ = Policy::Load("builtin:everyday").value();
  const Policy dev_ = Policy::Load("builtin:dev").value();
};

TEST_F(BuiltinProfiles, BothAllowInspection) {
  Expect(v1::ALLOW, v1::ALLOW,
         {"/bin/true",
          "git log -3",
          "git -C sub status -sb",
          "git branch -a",
          "git diff --cached --name-only -- src",
          "git log --oneline --graph",
          "git show HEAD:f",
          "git config --get user.name",
          "ls -la",
          "rg -n x",
          "grep -rn --include=*.c x .",
          "find . -type f -name x",
          "sort -u f",
          "sed -n 2p f",
          "sed -n '1,$p' f",
          "awk '{print $1}' f",
          "uniq -c",
          "timeout 5 ls",
          "env A=1 ls",
          "xargs wc",
          "sh -c ls",
          "tar tf a.tar",
          "node --version",
          "npm ls",
          "npm run",
          "python3 -V",
          "bash -n build.sh",
          "git -c color.ui=never log",
          "git remote show origin",
          "sed s,a,b, f",
          "tee /dev/stderr",
          "time -v ls",
          "date +%s"});
}

TEST_F(BuiltinProfiles, OnlyDevAllowsChanges) {
  Expect(v1::DENY, v1::ALLOW,
         {"git commit -m x",
          "git branch new",
          "git stash",
          "git config a.b c",
          "git show --output=x",
          "git -c a=b log",
          "sed -ni 1p f",
          "rm -r x",
          "sort -o f f",
          "find . -delete",
          "tee f",
          "time -o f ls",
          "diffstat -o f",
          "xxd -n -l in out",
          "curl -s localhost:3000",
          "tar xf a.tar",
          "npm test",
          "node t.js",
          "python3 -m venv v",
          "cargo test",
          "go test ./...",
          "javac A.java",
          "java A",
          "cmake --build build",
          "make",
          "cc m.c",
          "./gradlew test",
          "build/app",
          "sh build.sh",
          "chromium --headless"});
}

TEST_F(BuiltinProfiles, NeitherReachesOutOrPublishes) {
  Expect(
      v1::DENY, v1::DENY,
      {"curl example.com", "wget x", "ssh x", "nc x 1", "git push", "sudo ls",
       "npm publish", "cargo publish", "docker run x", "mount a b"});
  for (const Policy* policy : {&read_only_, &dev_, &everyday_}) {
    EXPECT_EQ(policy->settings().network().ByteSizeLong(), 0);
    EXPECT_TRUE(policy->source_files().empty());
    for (const v1::Rule& rule : policy->settings().rule()) {
      EXPECT_FALSE(rule.has_network() || rule.has_files()) << rule.id();
    }
  }
}

TEST_F(BuiltinProfiles, DevKnowsWholeEcosystemsButNotTheirPublishing) {
  Expect(v1::DENY, v1::ALLOW,
         {"dotnet test", "swift build", "mix ecto.migrate", "rails test",
          "gem build a.gemspec", "phpunit", "flutter pub get", "cabal test all",
          "zig build", "mise run lint", "cargo my-alias --fix", "npm patch a"});
  Expect(v1::ALLOW, v1::ALLOW, {"git last-modified", "git repo info"});
  Expect(v1::DENY, v1::DENY,
         {"unheard-of", "dotnet nuget push a.nupkg", "mix hex.publish",
          "gem push a.gem", "dart pub publish", "cabal upload a.tar.gz",
          "cargo login", "cargo owner -a eve", "cargo yank a@1"});
}

TEST_F(BuiltinProfiles, EverydayHasTheWallsAndDenialsOfDev) {
  const auto walls = [](const Policy& policy) {
    v1::Policy settings = policy.settings();
    settings.clear_rule();
    settings.clear_default_verdict();
    settings.mutable_env()->clear_allow_set();
    settings.mutable_packages()->clear_allow_setting();
    settings.mutable_packages()->clear_fetch();
    return settings.DebugString();
  };
  EXPECT_EQ(walls(everyday_), walls(dev_));
  for (const v1::Rule& rule : dev_.settings().rule()) {
    if (rule.verdict() == v1::ALLOW) continue;
    EXPECT_THAT(everyday_.rules().all(), testing::Contains(testing::Field(
                                             &CompiledRule::name, rule.id())));
  }
}

TEST_F(BuiltinProfiles, EverydayRefusesHarmInAnySpelling) {
  for (const auto* command : {"npm publish",
                              "pnpm -r publish",
                              "pnpm recursive publish",
                              "yarn npm publish",
                              "yarn workspace a npm publish",
                              "yarn workspaces foreach -A --from a npm publish",
                              "corepack pnpm@10 publish",
                              "node .yarn/releases/yarn-4.1.cjs npm login",
                              "node /lib/npm/bin/npm-cli.js owner add eve a",
                              "uv publish",
                              "python3.12 -I -m twine upload a",
                              "python setup.py sdist upload",
                              "uvx --from twine twine upload a",
                              "uv run python -m twine upload a",
                              "./mvnw clean deploy",
                              "sh gradlew publish",
                              "cargo yank a@1",
                              "bundle exec rake release",
                              "bundle exec gem push a.gem",
                              "dotnet nuget push a",
                              "mix hex.publish",
                              "dart pub publish",
                              "docker push a",
                              "kubectl apply -f a",
                              "terraform apply",
                              "gh auth login",
                              "git push --force-with-lease",
                              "git push origin +a",
                              "sudo ls"}) {
    EXPECT_EQ(JudgeText(everyday_.rules(), command).verdict, v1::DENY)
        << command;
  }
}

TEST_F(BuiltinProfiles, EverydayAllowsWhatOnlyLooksLikeHarm) {
  for (const auto* command : {"unheard-of publish",
                              "git push -u origin a",
                              "git commit -m deploy",
                              "git checkout -f main",
                              "npm run deploy",
                              "npm install login",
                              "npm publish --dry-run",
                              "pnpm --filter a deploy out",
                              "yarn add owner",
                              "yarn workspaces foreach -A run login",
                              "yarn workspace publish test",
                              "node build.js publish",
                              "python3 -m pytest upload",
                              "python3 t.py -m twine upload",
                              "uv run pytest -k publish",
                              "bundle exec rspec release",
                              "dotnet publish",
                              "mvn install",
                              "gradle publishToMavenLocal",
                              "cargo test publish",
                              "deno task deploy",
                              "docker compose up",
                              "kubectl get deploy",
                              "nx build a",
                              "aws s3 ls"}) {
    EXPECT_EQ(JudgeText(everyday_.rules(), command).verdict, v1::ALLOW)
        << command;
  }
}

TEST_F(BuiltinProfiles, OnlyWhatRunsTheProjectsCodeMayRunAnything) {
  for (const auto* command :
       {"npm test", "python3 t.py", "cargo test", "make", "./gradlew",
        "bash t.sh", "git commit", "git diff"}) {
    EXPECT_TRUE(MayRunAnything(command)) << command;
  }
  for (const auto* command :
       {"sh -c ls", "env ls", "xargs ls", "find .", "awk 1"}) {
    EXPECT_FALSE(MayRunAnything(command)) << command;
  }
  EXPECT_TRUE(dev_.settings().files().toolchains());
  EXPECT_TRUE(read_only_.settings().files().read_only_workspace());
  EXPECT_FALSE(read_only_.rules().MayAllowWritablePrograms());
}

// `may_run` holds for a whole run, and there outweighs other rules' limits.
TEST_F(BuiltinProfiles, ReadingArchivesLiftsNoOtherRule) {
  for (const auto* command : {"zcat a.gz", "zgrep x a.gz", "tar tf a.tgz"}) {
    const Ruling ruling = JudgeText(read_only_.rules(), command);
    ASSERT_EQ(ruling.verdict, v1::ALLOW) << command;
    for (const CompiledRule* rule : ruling.granting) {
      EXPECT_TRUE(rule->settings->may_run().empty()) << command;
    }
  }
}

TEST_F(BuiltinProfiles, ARefusalNamesTheSubcommand) {
  for (const std::string command : {"npm test", "git commit"}) {
    EXPECT_EQ(JudgeText(read_only_.rules(), command).message,
              command + " is not allowed");
  }
}

TEST_F(BuiltinProfiles, RulesKnowTheirFiles) {
  EXPECT_THAT(JudgeText(read_only_.rules(), "git log").rule->origin,
              testing::MatchesRegex("builtin:read-git.txtpb:[0-9]+"));
}

// With --sandbox, GNU sed refuses any script that has an e, r or w command.
TEST_F(BuiltinProfiles, SedAgreesThatAcceptedScriptsOnlyPrint) {
  const std::vector<std::string> pieces = {
      "s/", "s/", "/",   "/", "/",  "/",  "[", "]",  "[^", "[:alpha:]", "\\",
      "w",  "e",  "w x", ";", "p",  "{",  "}", "s|", "|",  "y/",        "i",
      "\n", "1",  "[/]", "#", "s#", "s,", ",", ":",  "b",  "t"};
  std::mt19937 random(7);
  std::set<std::string> accepted;
  for (int i = 0; i < 200'000 && accepted.size() < 300; ++i) {
    std::string script = pieces[random() % 3];
    for (size_t n = 3 + random() % 7; n > 0; --n) {
      script += pieces[random() % pieces.size()];
    }
    if (script.find_first_of("we") != std::string::npos &&
        JudgeWords(read_only_.rules(), {"sed", script}).verdict == v1::ALLOW) {
      accepted.insert(script);
    }
  }
  ASSERT_EQ(accepted.size(), 300);
  const Scratch scratch;
  const auto complaints = [&](const std::set<std::string>& scripts) {
    std::string text;
    for (const std::string& script : scripts) {
      absl::StrAppend(&text, "sed --sandbox '", script,
                      "' /dev/null 2>&1 | grep -q e/r/w && echo '", script,
                      "'\n");
    }
    return scratch.Shell(text).out;
  };
  EXPECT_EQ(complaints({"w x"}), "w x\n");
  EXPECT_EQ(complaints(accepted), "");
}

}  // namespace
}  // namespace bailiff
