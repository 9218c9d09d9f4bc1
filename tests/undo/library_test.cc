#include <string>
#include <vector>

#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

class UndoLibrary : public RunnerTestBase {
 protected:
  std::unique_ptr<Runner> Keeping(RunnerOptions options = {},
                                  const std::string& more = "") const {
    return MakeRunner(absl::StrCat(kAllowAll, "undo { enabled: true } ", more),
                      std::move(options));
  }

  std::string Described() const {
    return scratch_.Setup(R"(find . -mindepth 1 -printf '%p %y %m %l\n' | sort
                             find . -type f -exec cksum {} + | sort)");
  }
};

TEST_F(UndoLibrary, EachFileOperationLeavesACheckpoint) {
  SKIP_UNLESS_MACHINE(Allows(v1::FULL));
  scratch_.Setup("mkdir -p d/e; echo 1 | tee a d/b > d/e/c; ln -s b d/l");
  const auto runner = Keeping();
  Files& files = runner->files();
  std::vector<std::string> trees = {Described()};
  const auto note = [&](const auto& response) {
    ASSERT_TRUE(response.ok()) << response.status();
    EXPECT_NE(response->undo().checkpoint_id(), "");
    trees.push_back(Described());
  };
  note(
      files.WriteFile(TextProto("path: 'x/y/z' text: '2' make_parents: true")));
  note(files.WriteFile(TextProto("path: 'a' text: '2'")));
  note(files.WriteFile(TextProto("path: 'a' text: '3' append: true")));
  note(files.EditFile(TextProto("path: 'a' old_text: '3' new_text: '4'")));
  note(files.MakeDirectory(TextProto("path: 'm/n' make_parents: true")));
  note(files.Copy(TextProto(
      "source: 'd' destination: 'x' recursive: true overwrite: true")));
  note(files.Move(TextProto("source: 'a' destination: 'd/b' overwrite: true")));
  note(files.Move(TextProto("source: 'd' destination: '/tmp/d'")));
  note(files.Move(TextProto("source: '/tmp/d' destination: 'back'")));
  note(files.Delete(TextProto("path: 'x' recursive: true")));
  EXPECT_EQ(runner->history().List({}).value().checkpoints(0).label(),
            "Delete x");
  for (trees.pop_back(); !trees.empty(); trees.pop_back()) {
    ASSERT_TRUE(runner->history().Undo({}).value().done());
    EXPECT_EQ(Described(), trees.back());
  }
}

TEST_F(UndoLibrary, AFileThatIsGrantedAloneKeepsItsInode) {
  SKIP_UNLESS_MACHINE(GuaranteesAt(v1::FULL).contains(v1::CHANGES_JUDGED));
  scratch_.Write("out/log", "old\n");
  const std::string log = scratch_ / "out/log";
  const auto runner = Keeping({}, "files { write: '" + log + "' }");
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(Finish(*runner, Shell("echo new > " + log)).exit_code(), 0);
    const v1::UndoResponse response = runner->history().Undo({}).value();
    EXPECT_TRUE(response.done()) << response.DebugString();
    EXPECT_EQ(scratch_.Read("out/log"), "old\n");
  }
}

TEST_F(UndoLibrary, TheGuardAndTheApprovalSeeThePaths) {
  bool permits = false;
  bool approves = false;
  v1::Operation guarded;
  v1::Operation asked;
  const auto runner = Keeping(
      {.approve =
           [&](const v1::ApprovalRequest& request, const std::stop_token&) {
             asked = request.operation();
             return approves;
           },
       .guard =
           [&](const v1::Operation& operation, const std::stop_token&) {
             guarded = operation;
             return permits || operation.method() == "WriteFile"
                        ? absl::OkStatus()
                        : absl::PermissionDeniedError("no");
           }});
  ASSERT_TRUE(runner->files().WriteFile(TextProto("path: 'a'")).ok());
  History& history = runner->history();
  EXPECT_FALSE(history.List({}).ok());
  EXPECT_FALSE(history.Undo(TextProto("dry_run: true")).ok());
  EXPECT_FALSE(history.Undo({}).ok());
  EXPECT_THAT(guarded.paths(), testing::ElementsAre(scratch_ / "ws/a"));
  permits = true;
  EXPECT_FALSE(history.Undo(TextProto("ask: true")).ok());
  EXPECT_THAT(asked.checkpoints(),
              testing::ElementsAre(testing::EndsWith(" WriteFile a")));
  EXPECT_TRUE(scratch_.Exists("ws/a"));
  approves = true;
  EXPECT_TRUE(history.Undo(TextProto("ask: true")).value().done());
  EXPECT_FALSE(scratch_.Exists("ws/a"));
}

TEST_F(UndoLibrary, SecretsAreMaskedInLabelsAndDiffs) {
  SKIP_UNLESS_MACHINE(GuaranteesAt(v1::FULL).contains(v1::CHANGES_JUDGED));
  const auto runner = Keeping({},
                              "env { set { key: 'PLAIN' value: 'canary-12345' "
                              "} } redact { variable: 'PLAIN' }");
  v1::GetCheckpointRequest request = TextProto("diff: true");
  request.set_checkpoint_id(
      Finish(*runner, Shell("echo canary-12345 > a")).undo().checkpoint_id());
  const std::string shown =
      runner->history().Get(request).value().DebugString();
  EXPECT_THAT(shown, testing::HasSubstr("echo "));
  EXPECT_THAT(shown, testing::Not(testing::HasSubstr("canary")));
}

}  // namespace
}  // namespace bailiff
