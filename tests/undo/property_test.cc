// After any sequence of file calls, an undo gives back the identical tree and a
// redo the changed one. BAILIFF_SEEDS=FIRST:COUNT tries others.

#include <sys/stat.h>
#include <sys/xattr.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>

#include "absl/strings/escaping.h"
#include "absl/strings/str_replace.h"
#include "base/fs/remove.h"
#include "base/fs/unprivileged.h"
#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

// By path: the type, mode, time, content, attributes and first other name.
using Tree = std::map<std::string, std::string>;

class TreeReader {
 public:
  static Tree Read(const std::string& top, bool with_links) {
    TreeReader reader;
    reader.Visit(top);
    if (with_links) {
      for (const auto& [inode, names] : reader.names_) {
        for (const std::string& name : names) {
          reader.tree_[name] += " is " + *std::ranges::min_element(names);
        }
      }
    }
    return reader.tree_;
  }

 private:
  void Visit(const std::string& path) {
    struct stat info{};
    ASSERT_EQ(lstat(path.c_str(), &info), 0) << path;
    const bool shut = !S_ISLNK(info.st_mode) && (info.st_mode & 0500) != 0500;
    if (shut) chmod(path.c_str(), info.st_mode | 0500);
    std::ostringstream text;
    text << std::oct << info.st_mode << std::dec;
    if (!S_ISDIR(info.st_mode)) names_[info.st_ino].push_back(path);
    // A FIFO's time moves with what goes through it.
    if (S_ISREG(info.st_mode) || S_ISLNK(info.st_mode)) {
      text << " at " << info.st_mtim.tv_sec << "." << info.st_mtim.tv_nsec;
    }
    for (const char* name : {"user.a", "user.b"}) {
      char value[64];
      const ssize_t size = lgetxattr(path.c_str(), name, value, sizeof value);
      if (size >= 0) text << " " << name << "=" << std::string(value, size);
    }
    if (S_ISLNK(info.st_mode)) text << std::filesystem::read_symlink(path);
    if (S_ISREG(info.st_mode)) text << " " << std::ifstream(path).rdbuf();
    tree_[path] = absl::CEscape(text.str());
    if (S_ISDIR(info.st_mode)) {
      for (const auto& entry : std::filesystem::directory_iterator(path)) {
        Visit(entry.path());
      }
    }
    if (shut) chmod(path.c_str(), info.st_mode);
  }

  Tree tree_;
  std::map<ino_t, std::vector<std::string>> names_;
};

class UndoProperty : public RunnerTestBase,
                     public testing::WithParamInterface<v1::Level> {
 protected:
  static constexpr int kRounds = 5;

  void SetUp() override {
    SKIP_UNLESS_MACHINE(Allows(GetParam()));
    SKIP_UNLESS_MACHINE(GuaranteesAt(GetParam()).contains(v1::CHANGES_JUDGED));
    scratch_.Setup("mkdir top; cp " + DataPath("tests/broker/caller/caller") +
                   " .");
  }

  // Each round works on what the rounds before it have left.
  void ExpectBothWays(const std::string& names, Host host, bool with_links) {
    const auto runner =
        MakeRunner(kAllowAll + AtLevel(GetParam()) + "undo { enabled: true }",
                   {.host = std::move(host)});
    Finish(*runner, Shell("true"));
    // Or root would pass through every folder that a command has shut.
    const auto as_owner = fs::Unprivileged::Become();
    const auto look = [&] {
      return TreeReader::Read(scratch_ / "ws/top", with_links);
    };
    const char* seeds = std::getenv("BAILIFF_SEEDS");
    std::vector<Tree> trees = {look()};
    std::vector<std::string> ids;
    for (int round = 0; round < kRounds; ++round) {
      const v1::RunResult result = Finish(
          *runner, Shell(absl::StrCat("cd top; ../caller round ", round, " ",
                                      absl::StrReplaceAll(
                                          seeds ? seeds : "1:60", {{":", " "}}),
                                      " ", names, " > /dev/null")));
      ASSERT_EQ(result.exit_code(), 0) << result.standard_error().text();
      ASSERT_EQ(result.undo().not_kept_count(), 0)
          << result.undo().DebugString();
      ids.push_back(result.undo().checkpoint_id());
      trees.push_back(look());
      ASSERT_NE(trees[round + 1], trees[round]);
    }
    const auto expect = [&](bool redo, const std::string& to, int round) {
      if (HasFailure()) return;
      SCOPED_TRACE(
          absl::StrCat(redo ? "redo" : "undo", " to ", round, " ", to));
      v1::UndoRequest request;
      request.set_to(to);
      History& history = runner->history();
      ASSERT_OK_AND_ASSIGN(
          const v1::UndoResponse response,
          redo ? history.Redo(request) : history.Undo(request));
      ASSERT_TRUE(response.done()) << response.DebugString();
      EXPECT_EQ(response.conflict_count(), 0) << response.DebugString();
      ExpectSameTree(trees[round], look());
    };
    for (int round = kRounds - 1; round >= 0; --round) expect(false, "", round);
    for (int round = 1; round <= kRounds; ++round) expect(true, "", round);
    expect(false, ids[1], 1);
    expect(true, ids.back(), kRounds);
    expect(false, ids[0], 0);
  }

 private:
  static void ExpectSameTree(Tree wanted, Tree got) {
    for (const auto& [path, text] : got) wanted.try_emplace(path, "nothing");
    for (const auto& [path, text] : wanted) {
      EXPECT_EQ(got.try_emplace(path, "nothing").first->second, text) << path;
    }
  }
};
INSTANTIATE_TEST_SUITE_P(, UndoProperty, testing::Values(v1::FULL, v1::REDUCED),
                         [](auto& test) { return v1::Level_Name(test.param); });

TEST_P(UndoProperty, OnOrdinaryNames) {
  ExpectBothWays("ordinary", scratch_.MakeHost(), true);
}

TEST_P(UndoProperty, OnNamesThatTheHostIsAskedAbout) {
  ExpectBothWays("watched", scratch_.MakeHost(), true);
}

// There, two names of one file come back as two files.
TEST_P(UndoProperty, WithTheStateOnAnotherFileSystem) {
  std::string state = "/dev/shm/bailiff-test-XXXXXX";
  if (mkdtemp(state.data()) == nullptr) GTEST_SKIP() << "there is no /dev/shm";
  Host host = scratch_.MakeHost();
  host.environment["XDG_STATE_HOME"] = state;
  ExpectBothWays("unlinked", std::move(host), false);
  fs::RemoveTree(state).IgnoreError();
}

}  // namespace
}  // namespace bailiff
