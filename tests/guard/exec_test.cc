#include "tests/guard/guarded_run.h"
#include "tests/support/machine/machine.h"

namespace bailiff {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

using ExecGuard = GuardedRun;

TEST_F(ExecGuard, ADeniedProgramFailsWithEaccesAndIsReported) {
  const v1::RunResult result = RunPython("", R"(
for _ in range(2): start("/usr/bin/touch", "touch", "canary"))");
  EXPECT_EQ(Out(result), "EACCES\nEACCES\n");
  EXPECT_FALSE(TakeCanary());
  EXPECT_THAT(result.guarantees().in_force(), Contains(v1::EXEC_GUARD));
  ASSERT_EQ(result.violations_size(), 1);
  const v1::Violation& violation = result.violations(0);
  EXPECT_EQ(violation.subject(), "/usr/bin/touch");
  EXPECT_THAT(violation.argv(), ElementsAre("touch", "canary"));
  EXPECT_THAT(violation.parent(), HasSubstr("python3"));
  EXPECT_EQ(violation.count(), 2);

  // The line that the refusal offers is the one that was missing.
  RunPython(violation.refusal().suggestion(),
            R"(start("/usr/bin/touch", "touch", "canary"))");
  EXPECT_TRUE(TakeCanary());
}

TEST_F(ExecGuard, AMissOnThePathIsNoViolation) {
  const v1::RunResult result = RunPython(Allow({"cat"}), R"(
start("/usr/bin/absent", "absent")
os.execvp("cat", ["cat", "f"]))");
  EXPECT_EQ(Out(result), "ENOENT\ntext\n");
  EXPECT_THAT(result.violations(), IsEmpty());
}

// Each of these starts touch by another road. None may work where only cat is
// allowed, and each must where everything is.
TEST_F(ExecGuard, EveryRoadToAProgramIsJudged) {
  for (
      const char* code : {
          R"(start("/usr/bin/touch", "cat", "canary"))",
          R"(start(os.open("/usr/bin/touch", 0), "cat", "canary"))",
          R"(start(f"/proc/self/fd/{os.open('/usr/bin/touch', 0)}", "cat", "canary"))",
          R"(import ctypes
argv = (ctypes.c_char_p * 3)(b"cat", b"canary", None)
call = {"x86_64": 322, "aarch64": 281}[os.uname().machine]
ctypes.CDLL(None).syscall(call, os.open("/usr/bin", 0), b"touch", argv, None, 0))",
          // On arm64 the kernel can be told to ignore an address's top byte.
          R"(from ctypes import *
libc = CDLL(None)
tag = 0x2a << 56 if libc.prctl(55, 1, 0, 0, 0) == 0 else 0  # PR_SET_TAGGED_ADDR_CTRL
words = [create_string_buffer(word) for word in (b"/usr/bin/touch", b"canary")]
argv = (c_void_p * 3)(*(addressof(word) | tag for word in words))
libc.execv(c_void_p(argv[0]), c_void_p(addressof(argv) | tag)))",
          R"(os.symlink("/usr/bin/touch", "cat"); start("cat", "cat", "canary"))",
          R"(os.symlink("/usr/bin/touch", "/tmp/cat"); start("/tmp/cat", "cat", "canary"))",
          R"(shutil.copy("/usr/bin/touch", "/tmp/cat"); start("/tmp/cat", "cat", "canary"))",
          R"(copy = os.memfd_create("/usr/bin/cat")
os.write(copy, open("/usr/bin/touch", "rb").read())
start(copy, "cat", "canary"))",
          R"(shutil.copy("/usr/bin/touch", "cat"); gone = os.open("cat", 0)
os.unlink("cat"); start(gone, "cat", "canary"))",
          R"(with open("cat", "w") as f: f.write("#!/usr/bin/touch canary\n")
os.chmod("cat", 0o755); start("cat", "cat"))",
          R"(loader = glob.glob("/lib*/ld-linux-*64.so.*")[0]
start(loader, "cat", "/usr/bin/touch", "canary"))",
          R"(import threading
threading.Thread(target=os.execv, args=("/usr/bin/touch", ["cat", "canary"])).start())",
      }) {
    SCOPED_TRACE(code);
    scratch_.Setup("rm -f cat");
    EXPECT_THAT(Refused(RunPython(Allow({"cat"}), code)), testing::SizeIs(1));
    EXPECT_FALSE(TakeCanary());
    scratch_.Setup("rm -f cat");
    const v1::RunResult control = RunPython("default_verdict: ALLOW", code);
    EXPECT_TRUE(TakeCanary()) << control.DebugString();
  }
}

TEST_F(ExecGuard, TheLoaderAndItsCopiesRunOnlyWhatIsAllowed) {
  const v1::RunResult result = RunPython(
      "default_verdict: ALLOW rule { verdict: DENY program: 'touch' }", R"(
loader = glob.glob("/lib*/ld-linux-*64.so.*")[0]
for path in loader, shutil.copy(loader, "copy"), shutil.copy(loader, "/tmp/copy"):
    start(path, "x", "/usr/bin/cat", "f")
    start(path, "x", "/usr/bin/touch", "canary"))");
  EXPECT_EQ(Out(result), "text\nEACCES\ntext\nEACCES\ntext\nEACCES\n");
  EXPECT_FALSE(TakeCanary());
}

TEST_F(ExecGuard, AMultiCallBinaryIsJudgedAsWhatItWouldDo) {
  scratch_.Setup("git init -q");
  const std::string forged = R"(start("/usr/bin/git", "git-init", "status"))";
  EXPECT_EQ(Out(RunPython(
                "rule { verdict: ALLOW program: 'git' subcommand: 'status' }",
                forged)),
            "EACCES\n");
  EXPECT_FALSE(scratch_.Exists("ws/status"));
  RunPython(Allow({"git"}), forged);
  EXPECT_TRUE(scratch_.Exists("ws/status/.git"));
}

TEST_F(ExecGuard, LinksToAllowedProgramsWork) {
  scratch_.Setup(
      "mkdir -p venv/bin; ln -s /usr/bin/python3 venv/bin/python3;"
      "ln -s python3 venv/bin/python");
  const v1::RunResult result =
      Run(Allow({"python"}), "cd venv && bin/python -ISc 'print(6 * 7)'");
  EXPECT_EQ(Out(result), "42\n") << result.DebugString();
}

TEST_F(ExecGuard, WordsKnownOnlyAtRunTimeAreJudgedThen) {
  scratch_.Setup("mkdir d; cp f d/; : > d/--output=canary");
  const v1::RunResult result =
      Run("rule { verdict: ALLOW program: 'sort' forbid_flag: '--output' }",
          "cd d; sort f*; sort *; x=touch; y=$(echo $x); $y ../canary");
  EXPECT_EQ(Out(result), "text\n");
  EXPECT_THAT(Refused(result), ElementsAre("sort", "touch"));
  EXPECT_FALSE(TakeCanary() || scratch_.Exists("ws/d/canary"));
}

TEST_F(ExecGuard, MayRunAddsProgramsAndDenyRulesHold) {
  scratch_.Write("ws/Makefile", "all:\n\t@wc -l f\n\t@touch canary\n");
  const std::string any =
      "rule { verdict: ALLOW program: 'make' may_run: '**' }";
  EXPECT_THAT(Refused(Run(Allow({"make"}), "make")), ElementsAre("wc"));
  EXPECT_THAT(
      Refused(Run(any + "rule { verdict: DENY program: 'touch' }", "make")),
      ElementsAre("touch"));
  // A rule that the run does not use grants nothing.
  EXPECT_EQ(
      Out(RunPython(any, R"(start("/usr/bin/touch", "touch", "canary"))")),
      "EACCES\n");
  EXPECT_FALSE(TakeCanary());
  RunPython(any, R"(start("/usr/bin/make", "make"))");
  EXPECT_TRUE(TakeCanary());
}

TEST_F(ExecGuard, AnEarlierYesCoversNoOtherArgumentsFileOrName) {
  const std::string policy = R"(
    rule { verdict: ALLOW program: 'python3' may_run: '**' }
    rule { verdict: DENY program: 'touch' args_match: 'canary' }
    rule { verdict: DENY program: 'twin' })";
  scratch_.Setup(
      "cp /usr/bin/true ../out/bin/one; ln ../out/bin/one ../out/bin/twin");
  EXPECT_EQ(Out(RunPython(policy, R"(
for name in "first", "second", "canary":
    start("/usr/bin/touch", "touch", name)
one = shutil.which("one")
for argv0 in "one", "one", "twin":
    start(one, argv0)
for target in "/usr/bin/true", "/usr/bin/true", "/usr/bin/touch":
    os.symlink(target, "true")
    start("./true", "true", "canary")
    os.remove("true")
)")),
            "EACCES\nEACCES\nEACCES\n");
  EXPECT_TRUE(scratch_.Exists("ws/second"));
  EXPECT_FALSE(TakeCanary());
}

TEST_F(ExecGuard, AScriptsInterpreterNeedsNoRuleAndGainsNothing) {
  const std::string body = "echo \"ran $1\"; sh -c ': > canary'\n";
  Install("out/bin/direct", "#!/bin/sh\n" + body);
  Install("out/bin/by-env", "#!/usr/bin/env sh\n" + body);
  Install("out/bin/split", "#!/usr/bin/env -S A=1 sh -u\n" + body);
  Install("out/bin/nested", "#!/usr/bin/env direct\n");
  Install("out/bin/bare", body);
  for (const std::string name :
       {"direct", "by-env", "split", "nested", "bare"}) {
    for (const std::string prefix : {"", "nice "}) {
      if (name == "bare" && prefix.empty()) continue;
      const v1::RunResult result =
          Run(Allow({name, "nice"}), prefix + name + " x");
      EXPECT_THAT(Out(result), HasSubstr("ran ")) << result.DebugString();
      EXPECT_THAT(Refused(result), ElementsAre("sh")) << prefix << name;
      EXPECT_FALSE(TakeCanary());
    }
  }
}

TEST_F(ExecGuard, APlantedInterpreterIsNotTheScriptsOwn) {
  Install("out/bin/tool", "#!/usr/bin/env sh\n");
  Install("ws/sh", "#!/bin/sh\n: > canary\n");
  const std::string code =
      "os.environ['PATH'] = '.'; start('../out/bin/tool', 'tool')";
  EXPECT_THAT(Refused(RunPython(Allow({"tool"}), code)), ElementsAre("sh"));
  EXPECT_FALSE(TakeCanary());
  RunPython("default_verdict: ALLOW", code);
  EXPECT_TRUE(TakeCanary());
}

TEST_F(ExecGuard, AScriptsPathCannotPassOptionsToItsInterpreter) {
  Install("out/bin/tool", "#!/usr/bin/python3\n");
  const std::string folder = R"sh("-copen('canary','w')#")sh";
  scratch_.Setup("ln -s -- ../out/bin " + folder);
  const std::string text = "true && " + folder + "/tool";
  Run(Allow({"tool"}), text);
  EXPECT_FALSE(TakeCanary());
  Run("default_verdict: ALLOW", text);
  EXPECT_TRUE(TakeCanary());
}

TEST_F(ExecGuard, ABuiltinsTwinStartsIfThePlanUsesTheBuiltin) {
  scratch_.Write("ws/Makefile", "all:\n\t@/usr/bin/echo twin\n");
  EXPECT_THAT(Refused(Run(Allow({"make"}), "make")), ElementsAre("echo"));
  EXPECT_EQ(Out(Run(Allow({"make"}), "echo own; make")), "own\ntwin\n");
}

TEST_F(ExecGuard, AShellIsExcusedOnlyForAPlannedBody) {
  scratch_.Write("ws/package.json", R"({"scripts": {
      "test": "echo planned && cp next.json package.json && npm run b",
      "b": "echo b"}})");
  scratch_.Write("ws/next.json", R"({"scripts": {"b": ": > canary"}})");
  const v1::RunResult result = Run(Allow({"npm", "cp"}), "npm -s test");
  EXPECT_EQ(Out(result), "planned\n") << result.DebugString();
  EXPECT_THAT(Refused(result), ElementsAre("sh"));
  EXPECT_FALSE(TakeCanary());
  // The same body, once it is in the plan.
  Run(Allow({"npm"}), "npm run b");
  EXPECT_TRUE(TakeCanary());
}

TEST_F(ExecGuard, AScriptNamedAtRunTimeIsCheckedThen) {
  scratch_.Write("ws/package.json",
                 R"({"scripts": {"good": "echo good", "bad": ": > canary"}})");
  scratch_.Write("ws/names", "good\nbad\n");
  const v1::RunResult result =
      Run("rule { verdict: ALLOW program: 'npm' script: 'good' }",
          "while read name; do npm -s run \"$name\"; done < names");
  EXPECT_EQ(Out(result), "good\n") << result.DebugString();
  EXPECT_THAT(Refused(result), ElementsAre("npm"));
  EXPECT_FALSE(TakeCanary());
}

TEST_F(ExecGuard, ADependencysInstallScriptIsSkippedUnlessNamed) {
  scratch_.Write("ws/package/package.json",
                 R"({"name": "dep", "version": "1.0.0",
                     "scripts": {"postinstall": ": > ../../canary"}})");
  scratch_.Write("ws/package.json",
                 R"({"dependencies": {"dep": "file:dep.tgz"}})");
  scratch_.Setup("tar czf dep.tgz package; rm -r package");
  const std::string install = "npm install --offline --no-audit";
  const v1::RunResult result = Run(Allow({"npm"}), install);
  EXPECT_EQ(result.exit_code(), 0) << result.DebugString();
  EXPECT_THAT(result.skipped_install_scripts(), ElementsAre("dep"));
  EXPECT_FALSE(TakeCanary());
  scratch_.Setup("rm -r node_modules");
  Run(Allow({"npm"}) + "packages { install_scripts: 'dep' }", install);
  EXPECT_TRUE(TakeCanary());
}

// The kernel resolves the path again after the guard has answered, so a link
// that keeps changing gets past the guard now and then. The floor stops it.
TEST_F(ExecGuard, ARaceCannotStartAProgramFromAWritableFolder) {
  SKIP_UNLESS_MACHINE(landlock >= 2);
  const v1::RunResult result = RunPython(Allow({"cat"}), R"(
shutil.copy("/usr/bin/touch", "planted")
flipper = os.fork()
while flipper == 0:
    for target in "/usr/bin/cat", "planted":
        os.symlink(target, "next"); os.rename("next", "cat")
for _ in range(100): start("cat", "cat", "canary")
os.kill(flipper, 9))");
  EXPECT_EQ(result.exit_code(), 0) << result.DebugString();
  EXPECT_FALSE(TakeCanary());
}

}  // namespace
}  // namespace bailiff
