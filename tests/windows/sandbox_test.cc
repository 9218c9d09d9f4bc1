// What the back end does at every level.

#include "base/file.h"
#include "sandbox/windows/process.h"
#include "sandbox/windows/report.h"
#include "tests/windows/sandbox_site.h"

namespace bailiff::win32 {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

using Streams = BackEndTest;

TEST_F(Streams, AreKeptApartAndTheExitCodeIsWhole) {
  const v1::RunResult result = Try("exit 0xC0000005");
  EXPECT_EQ(result.standard_output().data(), "out");
  EXPECT_EQ(result.standard_error().data(), "err");
  EXPECT_EQ(result.exit_code(), static_cast<int32_t>(0xC0000005));
}

TEST_F(Streams, CarryEveryByteAndCountWhatWasNotRead) {
  std::string bytes;
  for (int i = 0; i < 300'000; ++i) bytes += static_cast<char>(i);
  EXPECT_TRUE(Try("cat", InputBytes{bytes}).standard_output().data() == bytes);
  EXPECT_EQ(Try("cat 10", InputBytes{bytes}).unread_stdin_bytes(), 299'990);
  EXPECT_THAT(Try("cat"), Printed(""));
}

TEST_F(Streams, LeaveTheHostsFileAtTheFirstUnreadByte) {
  ASSERT_OK_AND_ASSIGN(const Handle file, OpenRegularFile(Put("in", "abcdef")));
  EXPECT_THAT(Try("cat 2", InputHandle{file.get()}), Printed("ab"));
  EXPECT_THAT(ReadToEnd(file, 10), IsOkAndHolds("cdef"));
}

TEST_F(Streams, LetGoOfAHostsPipeThatStaysOpen) {
  ASSERT_OK_AND_ASSIGN(Pipe pipe, Pipe::Create());
  ASSERT_OK(WriteAll(pipe.write.get(), "ab"));
  EXPECT_THAT(Try("cat 2", InputHandle{pipe.read.get()}), Printed("ab"));
  ASSERT_OK(WriteAll(pipe.write.get(), "later"));
  pipe.write.Close();
  EXPECT_THAT(ReadToEnd(pipe.read, 10), IsOkAndHolds("later"));
}

TEST_F(Streams, AreTheOnlyHandlesInherited) {
  SECURITY_ATTRIBUTES inherited{sizeof inherited, nullptr, TRUE};
  const Handle event = Own(CreateEventW(&inherited, TRUE, FALSE, nullptr));
  EXPECT_THAT(Try(absl::StrCat("signal ", event.get())), Printed(""));
  EXPECT_EQ(WaitForSingleObject(Raw(event), 0), WAIT_TIMEOUT);
}

TEST_F(Streams, CanBeATerminal) {
  Sandbox::Started started;
  const auto type = [&](Sandbox::Event& event, const v1::RunResult&) {
    if (auto* now = std::get_if<Sandbox::Started>(&event)) {
      started = std::move(*now);
      EXPECT_OK(WriteAll(started.input.get(), "typed\r\r"));
    }
  };
  EXPECT_THAT(
      Finish(*Prepare(), Probe("converse"),
             InputTerminal{TextProto("columns: 90 rows: 30")}, type),
      Printed(testing::AllOf(HasSubstr("size=90x30."), HasSubstr("typed"))));
  EXPECT_THAT(started.terminal->Resize({}), FailsWith("has closed"));
}

using Trees = BackEndTest;

TEST_F(Trees, EndWithTheCommandThoughAChildTriesToBreakAway) {
  const std::unique_ptr<Sandbox> sandbox = Prepare();
  EXPECT_FALSE(IsAlive(
      NumberIn(Finish(*sandbox, Probe("abandon")).standard_output().data())));
}

TEST_F(Trees, DieWhenKilled) {
  const std::unique_ptr<Sandbox> sandbox = Prepare();
  const v1::RunResult result =
      Finish(*sandbox, Probe("tree"), NoInput{},
             [&](Sandbox::Event& event, const v1::RunResult& so_far) {
               if (!std::holds_alternative<Sandbox::Output>(event)) return;
               EXPECT_TRUE(IsAlive(NumberIn(so_far.standard_output().data())));
               sandbox->Kill();
             });
  EXPECT_EQ(result.signal(), 9);
  EXPECT_FALSE(IsAlive(NumberIn(result.standard_output().data())));
}

TEST_F(Trees, AreAskedToEndByTheirConsoleClosing) {
  SKIP_UNDER_WINE("Wine tells no process that its pseudoconsole has closed");
  const std::unique_ptr<Sandbox> sandbox = Prepare();
  const auto ask = [&](Sandbox::Event& event, const v1::RunResult&) {
    if (std::holds_alternative<Sandbox::Output>(event)) sandbox->Terminate();
  };
  EXPECT_EQ(Finish(*sandbox, Probe("tree"), NoInput{}, ask).exit_code(),
            static_cast<int32_t>(STATUS_CONTROL_C_EXIT));
}

// As Node, cargo and Python's launcher do.
TEST_F(Trees, CanMakeJobObjectsOfTheirOwn) {
  EXPECT_THAT(Try("nest"), Printed("done"));
}

TEST_F(Trees, HaveADesktopOfTheirOwn) {
  EXPECT_THAT(Try("desktop"), Printed(StartsWith("bailiff-")));
}

TEST_F(Trees, HaveMitigationsAndNoUserInterfaceOrSaySo) {
  const v1::RunResult result = Try("confinement");
  const absl::Status& limits = CheckInterfaceLimits();
  // Every step of the trial but the last has passed.
  if (UnderWine()) {
    EXPECT_THAT(limits, FailsWith("keeps none"));
  }
  SKIP_UNDER_WINE("Wine keeps neither mitigations nor a job's UI restrictions");
  EXPECT_THAT(result,
              Printed(limits.ok() ? "mitigated=1 ui=ff" : "mitigated=1 ui=0"));
  EXPECT_EQ(result.notes().empty(), limits.ok());
}

TEST_F(Trees, NameWhatIsOpenWithoutLimitsOnTheUserInterface) {
  v1::RunResult result;
  const absl::Status failed = absl::InternalError("why");
  NoteOpenInterface({.interface_open = false}, failed, result);
  NoteOpenInterface({.interface_open = true}, failed, result);
  NoteOpenInterface({.interface_open = true}, absl::OkStatus(), result);
  EXPECT_THAT(
      result.notes(),
      testing::ElementsAre(HasSubstr("your windows"),
                           HasSubstr("the clipboard and what you type: why"),
                           HasSubstr("your windows")));
}

TEST_F(Trees, SayTrulyWhichLimitsAreHeld) {
  spec_.mutable_limits()->set_memory_bytes(128 << 20);
  spec_.mutable_limits()->set_open_files(10);
  const v1::RunResult result = Try("allocate");
  ASSERT_EQ(result.limits_size(), 2);
  EXPECT_EQ(result.limits(0).mechanism() == v1::LimitReport::JOB_OBJECT,
            result.standard_output().data() != "done");
  EXPECT_EQ(result.limits(1).mechanism(), v1::LimitReport::NOT_ENFORCED);
}

TEST_F(Trees, AreHeldToTheirLimits) {
  EXPECT_THAT(Try("start"), Printed("done"));
  SKIP_UNDER_WINE("Wine does not enforce a job object's limits");
  spec_.mutable_limits()->set_memory_bytes(128 << 20);
  spec_.mutable_limits()->set_processes(1);
  spec_.mutable_limits()->set_cpu_time_ms(500);
  for (const int limit : {0, 1}) {
    const v1::RunResult result = Try(limit == 0 ? "allocate" : "start");
    EXPECT_THAT(result, Printed(StartsWith("error")));
    EXPECT_TRUE(result.limits(limit).reached());
  }
  EXPECT_EQ(Try("spin").reason(), v1::CPU_TIME_LIMIT);
}

using Starting = BackEndTest;

TEST_F(Starting, RefusesAPinnedFileThatChanged) {
  ASSERT_OK_AND_ASSIGN(const FileInfo info, Stat(Put("ws/pinned", "old")));
  internal::CommandSpec command = Probe("args ran");
  internal::FilePin& pin = *command.add_pins();
  pin.set_path(At("ws/pinned"));
  pin.set_device(info.id.device);
  pin.set_inode(info.id.inode);
  pin.set_changed_ns(info.changed_ns);
  EXPECT_THAT(Finish(*Prepare(), command), Printed("[ran]"));
  EXPECT_THAT(Try("write pinned"), Printed("done"));
  const v1::RunResult result = Finish(*Prepare(), command);
  EXPECT_EQ(result.reason(), v1::PIN_MISMATCH);
  EXPECT_EQ(result.standard_output().data(), "");
}

TEST_F(Starting, SaysWhyItCannot) {
  const auto why = [&](const internal::CommandSpec& command) {
    const v1::RunResult result = Finish(*Prepare(), command);
    EXPECT_EQ(result.reason(), v1::EXEC_FAILED);
    return result.message();
  };
  internal::CommandSpec command = Probe("args");
  command.set_program(Put("x.cmd", "echo ran"));
  EXPECT_THAT(why(command), HasSubstr("x.cmd: it is no .exe"));
  command.set_program(At("gone.exe"));
  EXPECT_THAT(why(command), HasSubstr("gone.exe: make its process"));
  EXPECT_THAT(why(command), testing::Not(HasSubstr("MSIX")));
  command.set_program(Put("WindowsApps/pwsh.exe", ""));
  EXPECT_THAT(why(command), HasSubstr("packaged (MSIX) program"));
  EXPECT_THAT(why(Probe(std::string(40'000, 'x'))), HasSubstr("allows 32766"));
}

TEST_F(Starting, SortsVariablesAndKeepsTheLastOfEachName) {
  using std::string_literals::operator""s;
  internal::CommandSpec command;
  EXPECT_EQ(Narrow(EnvironmentBlock(command)), "\0\0"s);
  for (const std::string& entry :
       {"b=1"s, "Path=x"s, "A=2\0C=3"s, "PATH=y=z"s}) {
    command.add_environment(entry);
  }
  EXPECT_EQ(Narrow(EnvironmentBlock(command)), "A=2\0b=1\0PATH=y=z\0\0"s);
}

using Folders = BackEndTest;

TEST_F(Folders, AHomeLastsOneRunAndTempLastsWithItsLastRunner) {
  internal::SeedFile& seed = *spec_.add_seeds();
  seed.set_name(".config/git/ignore");
  EXPECT_THAT(Try(R"(read %USERPROFILE%\.config\git\ignore)"), Printed("done"));
  const auto folder = [&](const char* name) {
    return FromWindowsPath(
               Try(absl::StrCat("expand ", name)).standard_output().data())
        .value();
  };
  EXPECT_FALSE(Stat(folder("%USERPROFILE%")).ok());
  const std::string temp = folder("%TEMP%");
  EXPECT_THAT(Try(R"(write %TMP%\note)"), Printed("done"));

  ASSERT_OK_AND_ASSIGN(Handle shared, factory_->ShareTemp());
  ASSERT_OK_AND_ASSIGN(
      auto second,
      SandboxFactory::Create({.level = v1::NONE, .shared_temp = shared.get()}));
  shared.Close();
  ASSERT_OK(second->Prepare(spec_, false));
  factory_ = std::move(second);
  EXPECT_THAT(Try(R"(read %TEMP%\note)"), Printed("done"));
  factory_ = nullptr;
  EXPECT_FALSE(Stat(std::string(DirName(temp))).ok());
}

TEST_F(Folders, ThoseThatACrashLeftAreRemoved) {
  Put("tmp/bailiff-box-dead/tmp/.bailiff-in-use", "");
  const std::string stubborn = Put("tmp/bailiff-box-dead/home-1/a/b", "");
  SetFileAttributesW(SystemPath(stubborn)->c_str(), FILE_ATTRIBUTE_READONLY);
  Put("tmp/bailiff-box-mine/notes", "kept");
  Prepare();
  EXPECT_FALSE(Stat(At("tmp/bailiff-box-dead")).ok());
  EXPECT_EQ(Content("tmp/bailiff-box-mine/notes"), "kept");
}

}  // namespace
}  // namespace bailiff::win32
