// Machines that give less, imitated inside a user namespace of the test's own.

#include "base/file.h"
#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

using testing::AllOf;
using testing::HasSubstr;

class Machines : public RunnerTestBase {
 protected:
  void SetUp() override {
    SKIP_UNLESS_MACHINE(Allows(v1::FULL));
    SKIP_UNLESS_MACHINE(Allows(v1::REDUCED));
    scratch_.Write("full.txtpb", "version: 1 default_verdict: ALLOW");
  }

  ShellResult WithoutUserNamespaces(const std::string& arguments) const {
    return scratch_.Shell(
        "unshare -Ur sh -c 'echo 0 > /proc/sys/user/max_user_namespaces && "
        "exec "
        "setpriv --bounding-set=-all --inh-caps=-all \"$@\"' sh " +
        DataPath("cli/bailiff") + " " + arguments);
  }
};

TEST_F(Machines, WithoutNamespacesRefuseAPolicyThatNeedsThem) {
  const ShellResult result =
      WithoutUserNamespaces("run --policy ../full.txtpb -- touch canary");
  EXPECT_EQ(result.status, 125);
  EXPECT_THAT(result.err, AllOf(HasSubstr("make a user namespace"),
                                HasSubstr("max_user_namespaces"),
                                HasSubstr("minimum: REDUCED")));
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

TEST_F(Machines, WithoutNamespacesStillConfineAndSayWhatIsMissing) {
  const ShellResult result =
      WithoutUserNamespaces("run -- touch made ../out/canary");
  EXPECT_THAT(result.err, HasSubstr("REDUCED"));
  EXPECT_TRUE(scratch_.Exists("ws/made"));
  EXPECT_FALSE(scratch_.Exists("out/canary"));
  EXPECT_THAT(WithoutUserNamespaces("doctor --json").out,
              AllOf(HasSubstr("REDUCED"), HasSubstr("max_user_namespaces")));
}

TEST_F(Machines, WithoutNamespacesStillHideButPromiseNoProxy) {
  scratch_.Write("ws/.env", "canary");
  EXPECT_THAT(WithoutUserNamespaces("check --path .env").out,
              HasSubstr(": not readable, not writable"));
  EXPECT_THAT(WithoutUserNamespaces("check --path /tmp/x").out,
              HasSubstr("not writable"));
  scratch_.Write("ws/p",
                 "version: 1 sandbox { minimum: REDUCED } "
                 "network { publish { inside: 80 } }");
  EXPECT_EQ(WithoutUserNamespaces("doctor --policy p").status, 125);
}

// In a network that the test makes, with an address that is not the loopback's.
TEST_F(Machines, AsAnUnprivilegedPodReachAHostOnlyThroughTheProxy) {
  SKIP_UNLESS_MACHINE(GuaranteesAt(v1::REDUCED).contains(v1::CHANGES_JUDGED));
  scratch_.Write(
      "pod.txtpb",
      "version: 1 default_verdict: ALLOW sandbox { minimum: REDUCED "
      "require: NETWORK_CONFINED } network { allow_host: '10.9.8.7:8000' }");
  scratch_.Write("ws/f", "served\n");
  scratch_.Write("ws/try.py", R"py(import errno, socket, urllib.request
print(urllib.request.urlopen('http://10.9.8.7:8000/f').read().decode(), end='')
for call in socket.socket().connect, socket.socket().bind:
  try: call(('10.9.8.7', 8000))
  except OSError as error: print(errno.errorcode[error.errno]))py");
  scratch_.Write(
      "pod.py",
      R"py(import fcntl, http.server, socket, socketserver, struct, subprocess, sys, threading
link = socket.socket()
fcntl.ioctl(link, 0x8914, struct.pack('16sH22x', b'lo', 1))  # SIOCSIFFLAGS
fcntl.ioctl(link, 0x8916, struct.pack('16sH2x4B16x', b'lo:1', 2, 10, 9, 8, 7))  # SIOCSIFADDR
server = socketserver.TCPServer(('10.9.8.7', 8000), http.server.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
open('/proc/sys/user/max_user_namespaces', 'wb', 0).write(b'0')
subprocess.run(['setpriv', '--bounding-set=-all', '--inh-caps=-all', *sys.argv[1:]]))py");
  const ShellResult result = scratch_.Shell(
      "unshare -Urn python3 ../pod.py " + DataPath("cli/bailiff") +
      " run --policy ../pod.txtpb -- python3 try.py");
  EXPECT_EQ(result.out, "served\nENETUNREACH\nEADDRNOTAVAIL\n") << result.err;
}

// Bailiff inside Bailiff: the outer one has the tree's only seccomp listener.
TEST_F(Machines, WithAnOuterListenerHaveTheLevelAndNoGuard) {
  scratch_.Setup("cp " + DataPath("cli/bailiff") + " " +
                 DataPath("tests/sandbox/probe/probe") + " . ; mkdir inner");
  scratch_.Write("ws/inner.txtpb",
                 "version: 1 default_verdict: ALLOW files { read: '" +
                     scratch_ / "ws/probe" + "' } " + AtLevel(v1::REDUCED));
  // No limit on memory: a sanitizer reserves terabytes.
  const v1::RunResult result = RunText(
      "ASAN_OPTIONS=detect_leaks=0 ./bailiff run --json --workspace inner "
      "--policy inner.txtpb -- ../probe ptrace",
      "sandbox { allow_debuggers: true allow_syscall: 'openat2' } limits { "
      "memory_bytes: 0 }");
  const std::string& json = result.standard_output().text();
  EXPECT_THAT(result, Printed(HasSubstr("ENOSYS")));
  EXPECT_GT(json.find("EXEC_GUARD"), json.find("\"missing\""));
}

TEST_F(Machines, WithANixStoreAndALinkedResolvConfShowBoth) {
  scratch_.Write("machine.sh", R"(set -e
    mount -t tmpfs root ../out; cd ../out
    mkdir -p etc nix/store/abc-hello/bin run/resolve old
    for name in usr bin sbin lib lib64 proc dev var tmp; do
      if test -L /$name; then cp -P /$name .
      elif test -d /$name; then mkdir -p $name; mount --rbind /$name $name; fi
    done
    cp /usr/bin/cat nix/store/abc-hello/bin/show
    echo nameserver 192.0.2.1 > run/resolve/stub.conf
    echo canary > run/resolve/other
    ln -s ../run/resolve/stub.conf etc/resolv.conf
    PATH=$PATH:/usr/sbin pivot_root . old
    cd "$1"; PATH=/nix/store/abc-hello/bin:$PATH ../bailiff run --policy ../full.txtpb \
      -c 'show /etc/resolv.conf; ls /run/resolve')");
  EXPECT_EQ(scratch_.Setup("cp " + DataPath("cli/bailiff") +
                           " ..; unshare -Urm bash ../machine.sh $PWD"),
            "nameserver 192.0.2.1\nstub.conf\n");
}

TEST_F(Machines, RefuseToRunWithoutARequiredGuarantee) {
  const auto runner =
      MakeRunner(absl::StrCat(kAllowAll,
                              "sandbox { minimum: REDUCED maximum: REDUCED "
                              "require: PRIVATE_TMP }"));
  EXPECT_THAT(runner->Run(Shell("touch canary")), FailsWith("PRIVATE_TMP"));
  EXPECT_FALSE(scratch_.Exists("ws/canary"));
}

TEST_F(Machines, KeepNoTemporaryFolderAfterTheRunner) {
  Host host = scratch_.MakeHost();
  host.environment["TMPDIR"] = scratch_ / "out";
  auto runner = MakeRunner(kAllowAll + AtLevel(v1::REDUCED), {.host = host});
  EXPECT_THAT(
      Finish(*runner, Shell("mkdir -p $TMPDIR/a/b ~/c; chmod 0 $TMPDIR/a;"
                            "ln -s $PWD $TMPDIR/link; touch kept")),
      Printed(""));
  EXPECT_THAT(ListDirectory(scratch_ / "out"),
              IsOkAndHolds(testing::SizeIs(1)));
  runner = nullptr;
  EXPECT_THAT(ListDirectory(scratch_ / "out"),
              IsOkAndHolds(testing::IsEmpty()));
  EXPECT_TRUE(scratch_.Exists("ws/kept"));
}

}  // namespace
}  // namespace bailiff
