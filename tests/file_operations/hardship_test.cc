#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <random>
#include <thread>

#include "tests/file_operations/fixture.h"

namespace bailiff {
namespace {

using Hardship = FileOpsTest;

// The sanitizers look for other faults, and make each operation ten times
// slower.
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
constexpr int kSwappedOperations =
    __has_feature(address_sanitizer) ? 10'000 : 100'000;

// Performs one operation on what lies in `folder`, and returns its answer.
absl::StatusOr<std::string> Operate(Files& files, const std::string& folder,
                                    unsigned choice) {
  const auto answer = [](const auto& response) -> absl::StatusOr<std::string> {
    if (!response.ok()) return response.status();
    return response->SerializeAsString();
  };
  const auto about = [&](const char* name, const char* more = "") {
    return TextProto(absl::StrCat("path: '", folder, name, "' ", more));
  };
  const auto between = [&](const char* from, const char* to, const char* more) {
    return TextProto(absl::StrCat("overwrite: true source: '", folder, from,
                                  "' destination: '", folder, to, "' ", more));
  };
  // Most are reads, since each change waits for the disk.
  switch (choice % 512) {
    case 0:
      return answer(files.WriteFile(about("/f", "text: 'inside'")));
    case 1:
      return answer(files.WriteFile(about("/f", "text: '+' append: true")));
    case 2:
      return answer(
          files.EditFile(about("/f", "old_text: 'side' new_text: 'side!'")));
    case 3:
      return answer(
          files.MakeDirectory(about("/sub/new", "make_parents: true")));
    case 4:
      return answer(files.Copy(between("/f", "/g", "")));
    case 5:
      return answer(files.Copy(between("", "/../copy", "recursive: true")));
    case 6:
      return answer(files.Move(between("/g", "/sub/g", "")));
    case 7:
      return answer(files.Delete(about("/sub", "recursive: true")));
    default:
      break;
  }
  if (choice % 128 == 8)
    return answer(files.List(about("/..", "recursive: true")));
  if (choice % 32 == 9) return answer(files.Delete(about("/SECRET")));
  v1::ReadFileRequest read;
  read.set_path(folder + "/f");
  return answer(files.ReadFile(read));
}

TEST_F(Hardship, SwappingAFolderForASymlinkReachesNothingOutside) {
  // The search for hidden files, which would take most of the time, skips this.
  scratch_.Setup(
      "mkdir -p node_modules/d ../out/sub; echo inside > node_modules/d/f; "
      "ln -s ../../out node_modules/link; cd ../out; echo SECRET outside | tee "
      "f g SECRET sub/g");
  const std::string show = "cd ../out; find . -printf '%p %s %C@\\n' | sort";
  const std::string before = scratch_.Setup(show);
  Files& operations = files();
  const std::string folder = scratch_ / "ws/node_modules/d";
  const std::string link = scratch_ / "ws/node_modules/link";
  std::jthread swapper([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      renameat2(AT_FDCWD, folder.c_str(), AT_FDCWD, link.c_str(),
                RENAME_EXCHANGE);
      std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  });
  std::atomic<int> done = 0;
  std::atomic<int> refused = 0;
  const auto operate = [&](unsigned seed) {
    std::mt19937 random(seed);
    for (int i = 0; i < kSwappedOperations / 2; ++i) {
      const auto answer = Operate(operations, "node_modules/d", random());
      if (answer.ok()) ++done;
      if (absl::IsPermissionDenied(answer.status())) ++refused;
      ASSERT_FALSE(absl::StrContains(answer.value_or(""), "SECRET")) << i;
    }
  };
  std::thread other(operate, 1);
  operate(2);
  other.join();
  swapper = {};
  EXPECT_GT(done, 1000);
  EXPECT_GT(refused, 1000);
  EXPECT_EQ(scratch_.Setup(show), before);
  EXPECT_EQ(scratch_.Shell("grep -r SECRET .").out, "");
}

TEST_F(Hardship, AKillDuringAWriteLeavesTheOldContentOrTheNew) {
  const std::string contents[] = {std::string(1 << 20, 'a'),
                                  std::string(2 << 20, 'b')};
  const auto is_whole = [&] {
    const std::string found = scratch_.Read("ws/f");
    return found == contents[0] || found == contents[1];
  };
  for (int round = 0; round < 12; ++round) {
    scratch_.Write("ws/f", contents[0]);
    const pid_t writer = fork();
    ASSERT_GE(writer, 0);
    if (writer == 0) {
      v1::WriteFileRequest write;
      write.set_path("f");
      for (int i = 1; i < 1000; ++i) {
        write.set_data(contents[i % 2]);
        if (!files().WriteFile(write).ok()) break;
      }
      _exit(1);
    }
    // Whatever a reader can see, a kill could leave.
    EXPECT_TRUE(
        Eventually([&] { return scratch_.Read("ws/f") != contents[0]; }));
    for (int i = 0; i < round * 3; ++i) EXPECT_TRUE(is_whole());
    kill(writer, SIGKILL);
    int status = 0;
    waitpid(writer, &status, 0);
    EXPECT_TRUE(WIFSIGNALED(status));
    EXPECT_TRUE(is_whole());
  }
}

TEST_F(Hardship, AFullDiskLeavesTheOldContent) {
  if (!ThisMachine().Allows(v1::FULL))
    GTEST_SKIP() << "/tmp has no size of its own here";
  Open("limits { temp_bytes: 1048576 }");
  const std::string big(2 << 20, 'x');
  scratch_.Write("ws/big", big);
  ASSERT_OK(Write("path: '/tmp/f' text: 'old'"));
  const auto full =
      Fails(absl::StatusCode::kResourceExhausted, "No space left");
  for (const char* how : {"path: '/tmp/f'", "path: '/tmp/f' append: true",
                          "path: '/tmp/f' offset: 3", "path: '/tmp/new'"}) {
    v1::WriteFileRequest write = TextProto(how);
    write.set_text(big);
    EXPECT_THAT(files().WriteFile(write), full) << how;
  }
  v1::EditFileRequest edit = TextProto("path: '/tmp/f' old_text: 'old'");
  edit.set_new_text(big);
  EXPECT_THAT(files().EditFile(edit), full);
  EXPECT_THAT(Copy("source: 'big' destination: '/tmp/f' overwrite: true"),
              full);
  EXPECT_EQ(Cat("/tmp/f"), "old");
  EXPECT_EQ(List("path: '/tmp'")->total_entries(), 1);
}

TEST_F(Hardship, OfWritersThatExpectTheSameContentOneWins) {
  scratch_.Write("ws/f", "old");
  files();
  std::atomic<int> won = 0;
  {
    std::vector<std::jthread> writers;
    for (int i = 0; i < 8; ++i) {
      writers.emplace_back([&] {
        if (Write("path: 'f' text: 'new' expected { text: 'old' }").ok()) ++won;
      });
    }
  }
  EXPECT_EQ(won, 1);
}

}  // namespace
}  // namespace bailiff
