// What the restricted token denies. Each attempt is first made without the
// token, where it has to succeed. That half also runs under Wine.

#include <utility>

#include "base/fs/remove.h"
#include "sandbox/windows/access/access_journal.h"
#include "sandbox/windows/access/home.h"
#include "sandbox/windows/known_failures.h"
#include "sandbox/windows/probe.h"
#include "sandbox/windows/report.h"
#include "sandbox/windows/windows_sandbox.h"
#include "tests/windows/sandbox_site.h"

namespace bailiff::win32 {
namespace {

class Walls : public BackEndTest {
 protected:
  Walls() {
    Protect("ws/.git/hooks");
    Protect("ws/.envrc");
    LayOut();
  }

  void LayOut() const {
    for (const char* folder : {"ws", "out"})
      fs::RemoveTree(At(folder)).IgnoreError();
    for (const char* file : kFiles) Put(file, "canary");
  }

  void ExpectDenied(std::initializer_list<std::string> attempts) {
    factory_ = nullptr;
    for (const std::string& attempt : attempts) {
      EXPECT_THAT(Try(attempt), Printed("done")) << attempt;
      LayOut();
    }
    SKIP_UNDER_WINE(kWineIgnoresTokens);
    factory_ = Factory(v1::REDUCED);
    for (const std::string& attempt : attempts) {
      EXPECT_THAT(Try(attempt), Printed("denied")) << attempt;
    }
    for (const char* file : kFiles) EXPECT_EQ(Content(file), "canary") << file;
  }

  static constexpr const char* kFiles[] = {"out/file", "ws/file", "ws/.envrc",
                                           "ws/.git/hooks/pre-commit"};
};

TEST_F(Walls, WritesStayInGrantedPaths) {
  ExpectDenied({"write ../out/file", "write ../out/new", "link ../out/file x"});
}

TEST_F(Walls, FilesOutsideCannotBeDeletedThroughTheirFolder) {
  ExpectDenied({"delete ../out/file", "rename ../out/file taken"});
}

TEST_F(Walls, MetadataStaysOutsideWritablePaths) {
  ExpectDenied({"hide ../out/file", "relist ../out/file"});
}

TEST_F(Walls, ProtectedFilesCannotBeChanged) {
  ExpectDenied(
      {"write .envrc", "relist .envrc", "write .git/hooks/post-commit"});
}

TEST_F(Walls, ProtectedFilesCannotBeDeletedOrMovedAside) {
  ExpectDenied(
      {"delete .envrc", "delete .git/hooks/pre-commit", "rename .git old"});
}

TEST_F(Walls, TheHostsProcessCannotBeEntered) {
  ExpectDenied({absl::StrCat("enter-process ", GetCurrentProcessId())});
}

TEST_F(Walls, AnotherRunnersWritablePathsStayClosed) {
  SKIP_UNDER_WINE(kWineIgnoresTokens);
  const std::unique_ptr<SandboxFactory> writer = Factory(v1::REDUCED);
  ASSERT_OK(writer->Prepare(spec_, false));
  spec_.mutable_grants(0)->set_kind(internal::Grant::READ);
  factory_ = Factory(v1::REDUCED);
  EXPECT_THAT(Try("write file"), Printed("denied"));
  EXPECT_THAT(Try("delete file"), Printed("denied"));
}

TEST_F(Walls, AJunctionOpensNothingOutside) {
  SKIP_UNDER_WINE(kWineIgnoresTokens);
  internal::CommandSpec mklink = Probe("");
  wchar_t system[MAX_PATH];
  GetSystemDirectoryW(system, MAX_PATH);
  mklink.set_program(
      JoinPath(FromWindowsPath(Narrow(system)).value(), "cmd.exe"));
  mklink.set_command_line(R"(cmd /d /c mklink /j way ..\out)");
  ASSERT_THAT(Finish(*Prepare(), mklink), Printed(testing::_));
  factory_ = Factory(v1::REDUCED);
  EXPECT_THAT(Try("write way/file"), Printed("denied"));
}

TEST_F(Walls, AFileCanBeCoveredLater) {
  SKIP_UNDER_WINE(kWineIgnoresTokens);
  factory_ = Factory(v1::REDUCED);
  const std::unique_ptr<Sandbox> sandbox = Prepare();
  internal::Mask mask;
  mask.set_path(At("ws/file"));
  sandbox->Cover({mask});
  EXPECT_THAT(Finish(*sandbox, Probe("write file")), Printed("denied"));
}

TEST_F(Walls, TheTokenIsRestrictedAndLowAndHasOnePrivilege) {
  SKIP_UNDER_WINE(kWineIgnoresTokens);
  factory_ = Factory(v1::REDUCED);
  // The one is SeChangeNotifyPrivilege, without which no path can be walked.
  EXPECT_THAT(Try("token"),
              Printed("restricted=1 privileges=1 integrity=4096"));
}

// These go around the probe, so that Wine too runs every step of REDUCED.
class UnderTheToken : public Walls {
 protected:
  v1::RunResult Restricted(internal::CommandSpec command) {
    return Finish(
        *MakeWindowsSandbox({v1::REDUCED, *own_, journal_, "S-1-5-21-1-2-3-4"},
                            spec_)
             .value(),
        std::move(command));
  }

  const std::unique_ptr<PrivateFolders> own_ =
      PrivateFolders::Create(At("tmp"), "", true).value();
  AccessJournal journal_{At("journals")};
};

TEST_F(UnderTheToken, EverydayWorkSucceeds) {
  for (const char* work :
       {"write .git/index", "rename file other", "delete other", "read .envrc",
        "read ../out/file", R"(mkdir %TEMP%\a)", R"(write %TEMP%\a\b)",
        R"(write %APPDATA%\c)"}) {
    EXPECT_THAT(Restricted(Probe(work)), Printed("done")) << work;
  }
  EXPECT_THAT(Restricted(Probe("pipe")), Printed("[piped]"));
}

TEST_F(UnderTheToken, GitBashIsRefusedWithTheReason) {
  Put("Git/usr/bin/msys-2.0.dll", "");
  for (const char* program : {"Git/bin/bash.exe", "Git/usr/bin/ls.exe"}) {
    internal::CommandSpec command = Probe("");
    command.set_program(Put(program, ""));
    EXPECT_THAT(Restricted(command).message(),
                testing::HasSubstr("cannot start under a restricted token"));
  }
  EXPECT_OK(CheckRunsUnderToken(Put("Git/bin/git.exe", "")));
}

TEST_F(UnderTheToken, PythonGetsItsModuleFirst) {
  internal::CommandSpec command = Probe("expand %PYTHONPATH%");
  command.add_environment(R"(PythonPath=C:\mine)");
  EXPECT_THAT(Restricted(command),
              Printed(testing::AllOf(testing::HasSubstr(R"(\python-)"),
                                     testing::EndsWith(R"(;C:\mine)"))));
  EXPECT_THAT(Restricted(Probe(R"(read %PYTHONPATH%\sitecustomize.py)")),
              Printed("done"));
}

TEST_F(UnderTheToken, PythonUsesItsTemporaryFolderAndNamedPipes) {
  wchar_t python[MAX_PATH];
  // The Store's stand-in of that name only offers to install it.
  if (SearchPathW(nullptr, L"python.exe", nullptr, MAX_PATH, python, nullptr) ==
          0 ||
      absl::StrContains(Narrow(python), "WindowsApps")) {
    GTEST_SKIP() << "there is no python.exe on the PATH";
  }
  internal::CommandSpec command = Probe("");
  command.set_program(FromWindowsPath(Narrow(python)).value());
  Put("ws/work.py", R"py(
import asyncio, multiprocessing, sys, tempfile

async def ask_child():
    child = await asyncio.create_subprocess_exec(
        sys.executable, "-c", "print(input())", stdin=-1, stdout=-1)
    return int((await child.communicate(b"2\n"))[0])

if __name__ == "__main__":
    written = open(tempfile.mkdtemp() + "/x", "w").write("a")
    answer = asyncio.run(ask_child())
    print(written, answer, multiprocessing.Pool(1).apply(abs, [-3]), end="")
    # Only Bailiff's module needs this.
    assert "ctypes" in sys.modules
)py");
  command.set_command_line(absl::StrCat("\"", Narrow(python), "\" work.py"));
  EXPECT_THAT(Restricted(command), Printed("1 2 3"));
}

TEST_F(UnderTheToken, GitKeepsItsSettingsAndAvoidsSchannel) {
  internal::SeedFile& seed = *spec_.add_seeds();
  seed.set_name(".gitconfig");
  seed.set_content("[user]\n");
  internal::CommandSpec command;
  ASSERT_OK(MoveIn(spec_, At("home"), At("tmp"), true, command));
  EXPECT_EQ(Content("home/.gitconfig"),
            "[user]\n[http]\n\tsslBackend = openssl\n");
}

TEST_F(UnderTheToken, AKnownFailureIsExplainedOnlyIfTheCommandFails) {
  const v1::RunResult failed = Restricted(Probe("exit 1 as-node"));
  EXPECT_EQ(failed.violations_size(), 0);
  EXPECT_THAT(failed.message(),
              testing::HasSubstr("Node cannot give a child piped streams"));
  EXPECT_EQ(Restricted(Probe("exit 0 as-node")).message(), "");
  EXPECT_THAT(Restricted(Probe("exit 0xC0000142")).message(),
              testing::HasSubstr("a console of its own"));

  FailureSpotter spotter;
  spotter.Read(
      "curl: (35) schannel: failed: SEC_E_NO_CREDENTIALS (0x8009030e)");
  v1::RunResult curl = TextProto("exit_code: 35");
  spotter.Explain(curl);
  EXPECT_THAT(curl.message(), testing::HasSubstr("Schannel"));
}

using Levels = BackEndTest;

TEST_F(Levels, TheProbePassesOnWindowsAndFailsUnderWine) {
  const absl::Status reduced =
      Factory(v1::REDUCED)->Prepare(spec_, false).status();
  if (UnderWine()) {
    EXPECT_THAT(reduced, FailsWith("wrote outside its writable paths"));
  } else {
    EXPECT_OK(reduced);
  }
  EXPECT_THAT(Factory(v1::FULL)->Prepare(spec_, false),
              FailsWith("namespaces"));
}

TEST_F(Levels, TheProbeNoticesAProgramWhoseLibrariesCannotStart) {
  EXPECT_THAT(
      ProbeEnforcement(*PrivateFolders::Create(At("tmp"), "", true).value(),
                       At("journals"),
                       absl::StrCat("\"", ToWindowsPath(Bundled("probe.exe")),
                                    "\" exit 0xC0000142")),
      FailsWith("window station"));
}

TEST_F(Levels, ClaimNothingOfReadsTheNetworkOrExecs) {
  EXPECT_THAT(DescribeGuarantees(v1::REDUCED, false).in_force(),
              testing::ElementsAre(v1::WRITES_CONFINED, v1::FILES_PROTECTED,
                                   v1::METADATA_CONFINED, v1::NO_SURVIVORS));
  EXPECT_THAT(DescribeGuarantees(v1::REDUCED, true).missing(),
              testing::IsSupersetOf({v1::WRITES_CONFINED, v1::READS_CONFINED,
                                     v1::NETWORK_CONFINED, v1::EXEC_GUARD}));
  EXPECT_THAT(DescribeGuarantees(v1::NONE, false).in_force(),
              testing::IsEmpty());
}

}  // namespace
}  // namespace bailiff::win32
