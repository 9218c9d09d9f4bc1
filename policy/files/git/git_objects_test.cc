// Checks the reader of objects against what git itself stores and prints.

#include "policy/files/git/git_objects.h"

#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "policy/files/git/git_refs.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

// The parameter is the size of a hash.
class GitObjectsTest : public testing::TestWithParam<size_t> {
 protected:
  // Versions of a file that differ little, and so are packed as deltas.
  void SetUp() override {
    scratch_.Setup(absl::StrCat("git init -q -b main --object-format=",
                                GetParam() == 20 ? "sha1" : "sha256", R"(
        mkdir d; : > empty
        for i in 1 2 3 4; do
          seq $i $((20000 + i)) | sed "$((i * 3000))s/$/ changed/" > d/long
          git add .; git commit -qm $i
        done
        git tag -am tag tag)"));
  }

  std::string IdOf(const std::string& name) const {
    return absl::HexStringToBytes(
        absl::StripSuffix(scratch_.Setup("git rev-parse " + name), "\n"));
  }
  GitObjects Objects() const { return {scratch_ / "ws/.git", GetParam()}; }

  void ExpectAllAsGitHasThem() const {
    const std::string all =
        scratch_.Setup("git cat-file --batch --batch-all-objects");
    GitObjects objects = Objects();
    int count = 0;
    for (absl::string_view rest = all; !rest.empty(); ++count) {
      const absl::string_view head = rest.substr(0, rest.find('\n'));
      const std::vector<std::string> words = absl::StrSplit(head, ' ');
      const auto content = rest.substr(head.size() + 1, std::stoul(words[2]));
      const auto object = objects.Read(absl::HexStringToBytes(words[0]));
      EXPECT_TRUE(object && object->type == words[1] &&
                  object->content == content)
          << head;
      rest.remove_prefix(head.size() + content.size() + 2);
    }
    EXPECT_EQ(count, 18);
    EXPECT_FALSE(objects.Read(std::string(GetParam(), 'x')));
  }

  // By the type in each entry's first byte.
  int CountPacked(int type) const {
    return std::stoi(scratch_.Setup(absl::StrCat(
        R"(cd .git/objects/pack
           git verify-pack -v *.idx | awk 'length($1) >= 40 && NF >= 5 { print $5 }' |
             while read at; do od -An -tu1 -j $at -N1 *.pack; done |
             awk '{ n += int($1 / 16) % 8 == )",
        type, " } END { print n }'")));
  }

  Scratch scratch_;
};
INSTANTIATE_TEST_SUITE_P(, GitObjectsTest, testing::Values(20, 32));

TEST_P(GitObjectsTest, ReadsLooseObjects) { ExpectAllAsGitHasThem(); }

TEST_P(GitObjectsTest, ReadsDeltasByOffset) {
  scratch_.Setup("git repack -adfq");
  ASSERT_GE(CountPacked(6), 3);
  ExpectAllAsGitHasThem();
}

TEST_P(GitObjectsTest, ReadsDeltasByHash) {
  scratch_.Setup("git -c repack.useDeltaBaseOffset=false repack -adfq");
  ASSERT_GE(CountPacked(7), 3);
  ExpectAllAsGitHasThem();
}

TEST_P(GitObjectsTest, ReadsOffsetsOf64Bits) {
  scratch_.Setup(R"(git repack -adq; rm -f .git/objects/pack/*.{idx,rev}
                    git index-pack --index-version=2,100 .git/objects/pack/*.pack)");
  ExpectAllAsGitHasThem();
}

TEST_P(GitObjectsTest, RefusesAForgedObjectThatGitWouldUse) {
  const std::string id = IdOf("HEAD:d/long");
  ASSERT_TRUE(Objects().Read(id));
  scratch_.Setup(R"sh(
      at() { echo .git/objects/${1:0:2}/${1:2}; }
      cp -f $(at $(echo forged | git hash-object -w --stdin)) \
            $(at $(git rev-parse HEAD:d/long)))sh");
  EXPECT_EQ(scratch_.Setup("git cat-file blob HEAD:d/long"), "forged\n");
  EXPECT_FALSE(Objects().Read(id));
}

TEST_P(GitObjectsTest, RefusesAPackThatIsNotItsIndexs) {
  const std::string id = IdOf(":empty");
  scratch_.Setup(R"(
      pack() { git hash-object -w --stdin | git pack-objects -q $1; }
      pack real < empty; echo forged | pack forged; rm -r .git/objects/??
      mv real-*.idx .git/objects/pack/p.idx; mv real-*.pack .git/objects/pack/p.pack)");
  ASSERT_TRUE(Objects().Read(id));
  scratch_.Setup("mv -f forged-*.pack .git/objects/pack/p.pack");
  EXPECT_FALSE(Objects().Read(id));
}

TEST_P(GitObjectsTest, IgnoresReplacements) {
  const std::string id = IdOf(":empty");
  scratch_.Setup("git replace :empty :d/long");
  EXPECT_EQ(Objects().Read(id).value_or(GitObjects::Object{"", "?"}).content,
            "");
}

TEST_P(GitObjectsTest, FindsBranchesLooseOrPacked) {
  const std::string expected = scratch_.Setup(R"(
      git branch a/b HEAD~; git update-ref refs/remotes/o/c HEAD~2
      git pack-refs --all; git branch -f a/b HEAD~3; git branch d
      git for-each-ref --format='%(refname) %(objectname)' refs/heads refs/remotes)");
  std::string listed;
  for (const auto& [name, hash] : ReadGitRefs(scratch_ / "ws/.git")) {
    absl::StrAppend(&listed, name, " ", hash, "\n");
  }
  EXPECT_EQ(listed, expected);
}

}  // namespace
}  // namespace bailiff
