// Checks the readers of git's files against git itself.

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "policy/files/git/git_config.h"
#include "policy/files/git/git_index.h"
#include "policy/files/git/git_repository.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

// As `git config --list -z` prints them.
std::string ListSettings(const GitConfig& config) {
  std::string text;
  for (const GitSetting& setting : config.settings) {
    text += setting.Key() + (setting.value ? "\n" + *setting.value : "") + '\0';
  }
  return text;
}

TEST(GitConfig, ReadsAndWritesAsGitDoes) {
  constexpr const char* kTexts[] = {
      "[core]\n\tbare = false\n",
      "\xEF\xBB\xBF[Core]\r\nHooksPath = a b \r\n\r\n",
      "[a]b=1\n[c \"D.e\"] f\n[G.H]\ni=\n[j.k \"l\"]m=2",
      "# c\n; c\n[a]\nb = \" x ; \" y # c\nc = one \\\n two\nd=\\t\\n\\\\\\\"",
      "[a \"q\\\"\\\\\\z\"]\nb=x\\\r\ny\n",
      "[user]\nname = x\r[core]\rpager = y\n",
      "[user]\nname = x # \\\n[core]\npager = y\n",
      "[user]\nname = Zoë",
      "[a]\nb = \"open\nc = 1",
      "[a]\nb = \\q",
      "[a]\n1b = 2",
      "[a\nb = 1",
      "[a \"b\" ]\nc = 1",
  };
  const Scratch scratch;
  for (const std::string text : kTexts) {
    scratch.Write("ws/config", text);
    const ShellResult git = scratch.Shell("git config -f config --list -z");
    const GitConfig config = ParseGitConfig(text);
    EXPECT_EQ(config.complete, git.status == 0) << text;
    if (!config.complete) continue;
    EXPECT_EQ(ListSettings(config), git.out) << text;
    scratch.Write("ws/config", FormatGitConfig(config.settings));
    EXPECT_EQ(scratch.Setup("git config -f config --list -z"), git.out) << text;
  }
}

TEST(GitIndex, ReadsEachVersionAsGitDoes) {
  for (const std::string format : {"sha1", "sha256"}) {
    const Scratch scratch;
    scratch.Setup("git init -q --object-format=" + format + R"(
        d=$(printf %0200d 0); mkdir -p a/$d; ln -s a link
        for f in .env a/b a/bb a/$d/c a/d abcdefgh; do echo $f > $f; done
        git add .)");
    for (const std::string change :
         {"--index-version 2", "--skip-worktree a/b", "--index-version 4"}) {
      const std::string expected =
          scratch.Setup("git update-index " + change + "; git ls-files -s");
      const auto repository =
          GitRepository::Open(scratch / "ws", {scratch / "ws"});
      std::string listed;
      ASSERT_OK(repository->VisitIndex([&](const GitIndexEntry& entry) {
        absl::StrAppendFormat(&listed, "%06o %s %d\t%s\n", entry.mode,
                              absl::BytesToHexString(entry.object), entry.stage,
                              entry.path);
      }));
      EXPECT_EQ(listed, expected) << format << change;
    }
    scratch.Setup("git update-index --split-index");
    const std::string path = scratch / "ws/.env";
    EXPECT_TRUE(IsAsGitRecords(path, scratch.Read(path), {scratch / "ws"}));
    EXPECT_FALSE(IsAsGitRecords(path, ".ENV\n", {scratch / "ws"}));
  }
}

TEST(GitIndex, RefusesOneThatIsCutShort) {
  const Scratch scratch;
  scratch.Setup("git init -q; touch a b; git add .");
  const std::string whole = scratch.Read("ws/.git/index");
  const auto ignore = [](const GitIndexEntry&) {};
  const auto parse = [&](size_t size) {
    return ParseGitIndex(
        [&](const std::string&) { return whole.substr(0, size); }, 20, ignore);
  };
  EXPECT_OK(parse(whole.size()));
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_FALSE(parse(size).ok()) << size;
  }
}

}  // namespace
}  // namespace bailiff
