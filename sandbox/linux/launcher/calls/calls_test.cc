#include <fcntl.h>
#include <linux/filter.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <future>
#include <thread>

#include "base/shebang.h"
#include "sandbox/linux/launcher/calls/exec_files.h"
#include "sandbox/linux/launcher/calls/listener.h"
#include "sandbox/linux/launcher/calls/process_memory.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

// For this thread alone.
Handle TrapGetppid() {
  sock_filter code[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
                        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_getppid, 0, 1),
                        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
                        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
  const sock_fprog program{std::size(code), code};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  return Handle(
      static_cast<int>(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER,
                               SECCOMP_FILTER_FLAG_NEW_LISTENER, &program)));
}

TEST(Listener, CountsACallThatIsReceivedUntilItIsAnswered) {
  std::promise<Handle> trapped;
  std::jthread caller([&] {
    trapped.set_value(TrapGetppid());
    getppid();
  });
  const Listener listener(trapped.get_future().get());
  if (listener.descriptor() < 0)
    GTEST_SKIP() << "an outer sandbox has the listener";
  seccomp_notif call{};
  ASSERT_EQ(listener.Receive(call), 0);
  EXPECT_TRUE(listener.HasUnanswered());
  listener.Continue(call.id);
  caller.join();
  EXPECT_FALSE(listener.HasUnanswered());
}

class ExecFiles : public testing::Test {
 protected:
  // The errno.
  int Find(const std::string& path) {
    found_.Clear();
    std::vector<Handle> contents;
    return FindExecFiles({getpid(), AT_FDCWD, path, 0}, found_, contents);
  }

  Scratch scratch_;
  wire::Exec found_;
};

TEST_F(ExecFiles, AreTheProgramAndEachInterpreterByRealPath) {
  const std::string program = scratch_.Write("ws/program", "binary", 0755);
  scratch_.Setup("ln -s program link");
  const std::string script =
      scratch_.Write("ws/script", "#!" + scratch_ / "ws/link -x\n", 0755);
  ASSERT_EQ(Find(script), 0);
  ASSERT_EQ(found_.files_size(), 2);
  EXPECT_EQ(found_.files(0).real_path(), script);
  EXPECT_EQ(found_.files(0).shebang_argument(), "-x");
  EXPECT_EQ(found_.files(1).path(), scratch_ / "ws/link");
  EXPECT_EQ(found_.files(1).real_path(), program);
}

TEST_F(ExecFiles, FailAsTheKernelWould) {
  EXPECT_EQ(Find(scratch_ / "absent"), ENOENT);
  EXPECT_EQ(Find(scratch_.Write("data", "x")), EACCES);
  EXPECT_EQ(Find(scratch_.Write("loop", "#!" + scratch_ / "loop\n", 0755)),
            ELOOP);
  EXPECT_EQ(found_.files_size(), kMaxInterpreterDepth + 1);
}

// Such a link would lead init to another file than it leads the caller.
TEST_F(ExecFiles, AreNotFoundThroughOtherLinksInProc) {
  EXPECT_EQ(Find("/proc/self/root" + scratch_.Write("program", "x", 0755)),
            ELOOP);
}

TEST_F(ExecFiles, ADeletedProgramCannotBorrowAnothersName) {
  const std::string path = scratch_.Write("program", "x", 0755);
  scratch_.Write("program (deleted)", "y", 0755);
  const Handle file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  unlink(path.c_str());
  ASSERT_EQ(Find(absl::StrCat("/dev/fd/", file.get())), 0);
  EXPECT_EQ(found_.files(0).real_path(), "");
}

uint64_t AddressOf(const void* data) {
  return reinterpret_cast<uint64_t>(data);
}

TEST(CallersMemory, GivesAnArgvThatSpansPages) {
  const std::string word(10'000, 'x');
  const char* const argv[] = {word.c_str(), nullptr};
  ProcessMemory memory(getpid());
  EXPECT_THAT(memory.ReadPointers(AddressOf(argv)),
              IsOkAndHolds(testing::ElementsAre(AddressOf(argv[0]))));
  EXPECT_THAT(memory.ReadString(AddressOf(argv[0])), IsOkAndHolds(word));
  EXPECT_TRUE(absl::IsInvalidArgument(memory.ReadString(1).status()));
}

TEST(CallersMemory, IsReadNoFurtherThanAnExecCouldNeed) {
  const std::string word(4 << 20, 'x');
  ProcessMemory memory(getpid());
  EXPECT_OK(memory.ReadString(AddressOf(word.c_str())));
  EXPECT_THAT(memory.ReadString(AddressOf(word.c_str())).status(),
              FailsWith("too long"));
}

}  // namespace
}  // namespace bailiff
