// What a release stored opens whole.

#include "base/file.h"
#include "base/sha256.h"
#include "services/stages/layer_folder.h"
#include "tests/home/day.h"

namespace bailiff {
namespace {

constexpr char kReleasedStage[] = "20261231T152259.504432Z-12f98219";

class Released : public Day {
 protected:
  // The state was written for /srv/app, and is filed under its path.
  void SetUp() override {
    Day::SetUp();
    if (IsSkipped()) return;
    Do(absl::StrCat("from=", DataPath("testdata/released/8bd98f0"), R"(
        rm f; cp -L $from/policies/* $OUT; tar -xpf $from/stored.tar.gz --no-same-owner -C ..
        mv ../app/* .; mv ~/.local/state/bailiff/workspaces/* )",
                    records_));
  }

  // A manifest also knows the workspace's files by their inodes.
  void RebindStage() const {
    const std::string path =
        absl::StrCat(records_, "/stages/", Sha256("").substr(0, 32), "/",
                     kReleasedStage, "/manifest");
    stage::Manifest manifest;
    ASSERT_TRUE(manifest.ParseFromString(ReadFile(path, 1 << 20).value()));
    const auto workspace = stage::LayerFolder::Open(scratch_ / "ws").value();
    stage::Layer& layer = *manifest.mutable_layers(0);
    layer.set_path(scratch_ / "ws");
    layer.set_source(scratch_ / "ws");
    layer.set_inode(workspace.Inspect(".")->inode());
    for (stage::Change& change : *manifest.mutable_changes()) {
      if (!stage::Exists(change.before())) continue;
      *change.mutable_before() = workspace.Inspect(change.path()).value();
    }
    scratch_.Write(path, manifest.SerializeAsString());
  }

  const std::string records_ =
      scratch_ / "home/.local/state/bailiff/workspaces/" +
      Sha256(scratch_ / "ws").substr(0, 32);
};

TEST_F(Released, PoliciesAndCasesMeanWhatTheyDid) {
  EXPECT_THAT(
      Do("cd $OUT; bailiff policy test project.txtpb project.cases.txtpb"),
      Says("6 passed, 0 failed"));
  Do(R"(for policy in base.txtpb home.txtpb worker.json; do bailiff policy show $OUT/$policy; done
      bailiff check --policy $OUT/project.txtpb --ceiling $OUT/ceiling.txtpb -- ls)");
}

TEST_F(Released, JobsKeepTheirRecordsOutputAndRequestIds) {
  EXPECT_THAT(Do("bailiff job list"),
              Says("80e588fbeb1f", "good", "ca57f442040a", "bad"));
  EXPECT_EQ(Do("bailiff job logs 80e588fbeb1f"), "out\nerr\n");
  EXPECT_EQ(Shell("bailiff job wait ca57f442040a").status, 3);
  EXPECT_THAT(Do("no bailiff job start --request-id first -- true"),
              Says("first"));
}

TEST_F(Released, TheAuditLogReplaysAndGrows) {
  Do("cp ~/audit.jsonl before; bailiff run --policy $OUT/home.txtpb -- true; "
     "cmp -n $(stat -c %s before) before ~/audit.jsonl");
  SetPolicy("default_verdict: ALLOW");
  EXPECT_THAT(Shell("bailiff policy replay before $P").out, Says("ssh"));
}

TEST_F(Released, AStageCanBeReadAndApplied) {
  RebindStage();
  EXPECT_THAT(Do(absl::StrCat("bailiff stage show ", kReleasedStage)),
              Says("-old\n", "+new\n"));
  EXPECT_THAT(Do(absl::StrCat("bailiff stage apply ", kReleasedStage,
                              "; cat edited added/file; test ! -e removed")),
              Says("new\nnew\n"));
}

TEST_F(Released, ThePersistentHomeAndTheQuarantineKeepTheirFiles) {
  EXPECT_EQ(Do("bailiff run --policy $OUT/home.txtpb -c 'cat ~/.cache/note "
               "~/.npmrc'"),
            "kept\nfund=false\n");
  EXPECT_THAT(Do("bailiff state"),
              Says("held changes of", "persistent home of"));
  EXPECT_EQ(Do("bailiff state clean > /dev/null; cat " + records_ +
               "/quarantine/*/workspace/.envrc"),
            "use nix\n");
}

}  // namespace
}  // namespace bailiff
