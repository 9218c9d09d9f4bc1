// "out/canary" stands for a file of the user's that a planted symlink aims at.

#include <sys/resource.h>

#include <string>

#include "base/fs/copy.h"
#include "base/fs/directory.h"
#include "base/fs/lockable_folder.h"
#include "base/fs/new_file.h"
#include "base/fs/remove.h"
#include "base/fs/resolve.h"
#include "base/fs/unprivileged.h"
#include "base/path.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff::fs {
namespace {

class Files : public testing::Test {
 protected:
  Files() {
    scratch_.Setup(R"(echo safe > ../out/canary; chmod 640 ../out/canary
        ln -s ../out to_folder; ln -s ../out/canary to_file)");
  }
  ~Files() override {
    EXPECT_EQ(scratch_.Setup("cd ../out; stat -c '%n %a' *; cat canary"),
              "canary 640\nsafe\n");
  }

  std::string ModeOf(const std::string& name) const {
    return scratch_.Setup("stat --printf %a " + name);
  }

  const Scratch scratch_;
  const Directory ws_ = Directory::Open(scratch_ / "ws").value();
  // So that modes bind root too.
  const Unprivileged unprivileged_ = Unprivileged::Become().value();
};

TEST_F(Files, NoSymlinkIsFollowed) {
  scratch_.Setup("mkdir -p real/sub; ln -s real inside");
  EXPECT_OK(ws_.OpenBeneath("real/sub"));
  EXPECT_FALSE(ws_.OpenBeneath("inside/sub").ok());
  EXPECT_FALSE(Directory::Open(scratch_ / "ws/inside/sub").ok());
  EXPECT_FALSE(Directory::Make(scratch_ / "ws/to_folder/new").ok());
  EXPECT_FALSE(ws_.MakeBeneath("to_folder/new").ok());
  EXPECT_FALSE(ws_.OpenDirectory("to_folder").ok());
  EXPECT_FALSE(ws_.OpenFile("to_file", Access::kRead).ok());
  EXPECT_FALSE(WriteNewFile(ws_, "to_file", "changed", 0600).ok());
  EXPECT_FALSE(ListFolder(scratch_ / "ws/to_folder").ok());
  EXPECT_EQ(ws_.Inspect("to_file")->metadata.type, FileType::kSymlink);
  EXPECT_OK(ws_.ChangeMode("to_file", 0777));
}

TEST_F(Files, NoNameLeadsOutOfItsFolder) {
  scratch_.Setup("touch f");
  for (const std::string& name :
       {std::string(".."), std::string("../out/canary"),
        std::string("to_folder/canary"), std::string("f\0g", 3)}) {
    for (const absl::Status& status :
         {ws_.Inspect(name).status(), ws_.OpenDirectory(name).status(),
          ws_.OpenFile(name, Access::kRead).status(),
          ws_.MakeDirectory(name, 0700), ws_.MakeSymlink(name, "f"),
          ws_.ChangeMode(name, 0777), ws_.Remove(name, FileType::kRegular),
          ws_.Rename(name, ws_, "taken", Overwrite::kYes),
          ws_.Rename("f", ws_, name, Overwrite::kYes)}) {
      EXPECT_THAT(status, FailsWith("leads out")) << name;
    }
  }
  EXPECT_THAT(ws_.OpenBeneath("../out"), FailsWith("leads out"));
  EXPECT_THAT(ws_.MakeBeneath("../out/new"), FailsWith("leads out"));
}

TEST_F(Files, AFifoIsRefusedWithoutWaiting) {
  scratch_.Setup("mkfifo pipe");
  EXPECT_EQ(ws_.OpenFile("pipe", Access::kRead).status(), NotARegularFile());
}

TEST_F(Files, NewFoldersArePrivate) {
  ASSERT_OK(Directory::Make(scratch_ / "ws/a/b"));
  EXPECT_EQ(ModeOf("a a/b"), "700700");
}

TEST_F(Files, AnUnlockedFolderGetsItsModeBack) {
  scratch_.Setup("mkdir shut; chmod 050 shut");
  ASSERT_OK_AND_ASSIGN(const Directory shut, ws_.OpenDirectory("shut"));
  EXPECT_FALSE(shut.MakeFile("f", 0600).ok());
  {
    const Unlocked unlocked(shut);
    EXPECT_OK(shut.MakeFile("f", 0600));
  }
  EXPECT_EQ(ModeOf("shut"), "50");
}

TEST_F(Files, ALockEndsEvenIfItsDescriptorWasCopied) {
  ASSERT_OK_AND_ASSIGN(const auto other, LockableFolder::Open(scratch_ / "ws"));
  Handle inherited;
  {
    ASSERT_OK_AND_ASSIGN(const auto own, LockableFolder::Open(scratch_ / "ws"));
    ASSERT_OK(own.AwaitLock(Lock::kShared));
    ASSERT_OK_AND_ASSIGN(inherited, Handle::Duplicate(own.handle().get()));
    EXPECT_FALSE(other.TryLock(Lock::kExclusive));
  }
  EXPECT_TRUE(other.TryLock(Lock::kExclusive));
}

TEST_F(Files, ANewFileIsUnseenUntilItIsPublished) {
  scratch_.Write("ws/f", "old");
  {
    ASSERT_OK_AND_ASSIGN(NewFile made, NewFile::Create(ws_, 0600));
    ASSERT_OK(made.file().WriteAt(0, "new"));
    EXPECT_TRUE(absl::IsAlreadyExists(made.Publish("f", Overwrite::kNo)));
  }
  EXPECT_EQ(scratch_.Setup("ls -A; cat f"), "f\nto_file\nto_folder\nold");
  ASSERT_OK(StoreFile(ws_, "to_file", "new"));
  EXPECT_EQ(scratch_.Read("ws/to_file"), "new");
}

TEST_F(Files, ACopyHasNoSetIdBitAndReplacesALink) {
  scratch_.Setup("echo x > f; truncate -s 8M f; chmod 4751 f; touch -d @5 f");
  Metadata like;
  ASSERT_OK_AND_ASSIGN(const File f, ws_.OpenFile("f", Access::kRead, &like));
  EXPECT_FALSE(CopyRegular(f, like, {ws_, "to_file"}, Durable::kNo, {}).ok());
  ASSERT_OK(CopyRegular(f, like, {ws_, "to_file", Overwrite::kYes},
                        Durable::kYes, {}));
  EXPECT_EQ(scratch_.Setup("cmp f to_file; stat -c '%a %Y' to_file"),
            "751 5\n");
}

TEST_F(Files, ACancelledCopyLeavesNothing) {
  Metadata like;
  scratch_.Write("ws/f", "content");
  ASSERT_OK_AND_ASSIGN(const File f, ws_.OpenFile("f", Access::kRead, &like));
  std::stop_source stop;
  stop.request_stop();
  EXPECT_TRUE(absl::IsCancelled(
      CopyRegular(f, like, {ws_, "g"}, Durable::kNo, stop.get_token())));
  EXPECT_EQ(scratch_.Setup("ls -A"), "f\nto_file\nto_folder\n");
}

TEST_F(Files, ALinkIsCopiedAsALink) {
  const Metadata like = ws_.Inspect("to_folder")->metadata;
  ASSERT_OK(
      CopyLink(ws_, "to_folder", like, {ws_, "to_file", Overwrite::kYes}));
  EXPECT_THAT(ws_.ReadLink("to_file"), IsOkAndHolds("../out"));
}

TEST_F(Files, RemovalTakesLinksAndLockedFolders) {
  scratch_.Setup("mkdir -p a/b; touch a/b/f; chmod 0 a/b; chmod 500 a .");
  EXPECT_FALSE(RemoveTree(scratch_ / "ws/to_folder/canary").ok());
  EXPECT_FALSE(RemoveTree(ws_, ".").ok());
  EXPECT_TRUE(scratch_.Exists("ws/a"));
  EXPECT_OK(RemoveTree(scratch_ / "ws"));
  EXPECT_FALSE(scratch_.Exists("ws"));
  EXPECT_OK(RemoveTree(scratch_ / "ws/gone"));
  ASSERT_OK(Directory::Make(scratch_ / "ws"));
}

TEST_F(Files, RemovalNeedsFewDescriptorsAtAnyDepth) {
  std::string deep;
  for (int i = 0; i < 3000; ++i) deep += "dd/";
  ASSERT_OK(ws_.MakeBeneath(deep));
  rlimit before{};
  getrlimit(RLIMIT_NOFILE, &before);
  const rlimit few{100, before.rlim_max};
  setrlimit(RLIMIT_NOFILE, &few);
  EXPECT_OK(RemoveTree(ws_, "dd"));
  setrlimit(RLIMIT_NOFILE, &before);
  EXPECT_EQ(scratch_.Setup("ls -A"), "to_file\nto_folder\n");
}

TEST_F(Files, ACheckedRemovalStopsAtARefusal) {
  scratch_.Setup("mkdir -p d/b; touch d/a d/b/keep d/c");
  const Removal removal =
      RemoveChecked(ws_, "d", "top", [](const Candidate& next) {
        return next.name == "keep" ? absl::NotFoundError("no")
                                   : absl::OkStatus();
      });
  EXPECT_THAT(removal.status, FailsWith("no"));
  EXPECT_EQ(removal.failed_at, "top/b/keep");
  EXPECT_EQ(removal.entries, 1);
  EXPECT_EQ(scratch_.Setup("find d | sort"), "d\nd/b\nd/b/keep\nd/c\n");
}

TEST_F(Files, ACheckedRemovalRespectsModes) {
  scratch_.Setup("mkdir d; touch d/f; chmod 500 d");
  const Removal removal = RemoveChecked(
      ws_, "d", "d", [](const Candidate&) { return absl::OkStatus(); });
  EXPECT_TRUE(absl::IsPermissionDenied(removal.status));
  EXPECT_EQ(ModeOf("d"), "500");
}

TEST_F(Files, RemovalDoesNotEnterAFolderThatBecameALink) {
  scratch_.Setup("mkdir d");
  const Removal removal =
      RemoveChecked(ws_, "d", "d", [&](const Candidate& next) {
        if (next.depth == 0) scratch_.Setup("rmdir d; mv to_folder d");
        return absl::OkStatus();
      });
  EXPECT_FALSE(removal.status.ok());
}

// The host's own files, so that the kernel can say what is right.
class PlainCursor final : public Cursor {
 public:
  absl::StatusOr<std::string> ToStartOf(absl::string_view path) override {
    at = "/";
    return std::string(path);
  }
  absl::Status ToParent(PendingNames&) override {
    at = std::string(DirName(at));
    return absl::OkStatus();
  }
  Link ToChild(absl::string_view name, const PendingNames&) override {
    if (const auto text = ReadLink(JoinPath(at, name)); text.ok()) return *text;
    at = JoinPath(at, name);
    return std::nullopt;
  }

  std::string at;
};

TEST_F(Files, APathResolvesAsInTheKernel) {
  scratch_.Setup(R"(mkdir -p a/b; ln -s a/b down; ln -s "$PWD/down/.." whole
      ln -s cycle cycle; ln -s a 1; for n in {2..41}; do ln -s $((n-1)) $n; done)");
  for (const char* name : {"down/..", "whole/b/./", "to_folder/../ws//to_file",
                           "40", "41", "cycle"}) {
    const std::string path = absl::StrCat(scratch_.path(), "/ws/", name);
    PlainCursor cursor;
    const absl::Status status = Resolve(path, cursor);
    ASSERT_EQ(status.ok(), Stat(path).ok()) << name;
    if (status.ok()) {
      EXPECT_THAT(RealPath(path), IsOkAndHolds(cursor.at));
    }
  }
}

}  // namespace
}  // namespace bailiff::fs
