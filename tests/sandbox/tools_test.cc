// Ordinary work behaves as it does outside.

#include <unistd.h>

#include "base/file.h"
#include "tests/harness/runner_test_base.h"

namespace bailiff {
namespace {

class Tools : public RunnerTestBase {};

TEST_F(Tools, Work) {
  const std::pair<const char*, const char*> cases[] = {
      {"python3 -c 'import multiprocessing as m; print(m.Pool(2).map(abs, "
       "[-1]))'",
       "[1]\n"},
      {"python3 -c 'import asyncio as a; print(a.run(a.to_thread(int)))'",
       "0\n"},
      {R"(node -p 'require("child_process").execSync("echo 42") + ""')",
       "42\n\n"},
      {R"(python3 -c 'import socket as s; l = s.create_server(("127.0.0.1", 80)); s.create_connection(("localhost", 80))')",
       ""},
      {R"(python3 -c 'import socket as s; l = s.create_server("s", family=s.AF_UNIX); s.socket(s.AF_UNIX).connect("s")')",
       ""},
      {"python3 -c 'import os; print(os.ttyname(os.openpty()[1]))'",
       "/dev/pts/0\n"},
      {"rm $(mktemp) && echo ok > /dev/stdout", "ok\n"},
      {"cat <(echo a) /dev/stdin <<< b", "a\nb\n"},
      {"head -c 3 /dev/urandom | wc -c", "3\n"},
      {"yes | head -1", "y\n"},
      {"echo 'int main(void) { return 7; }' > m.c; cc m.c -o m; ./m; echo $?",
       "7\n"},
      {"echo echo bare > bare; chmod +x bare", ""},
      {"./bare", "bare\n"},
      {"flock . nice timeout 9 true", ""}};
  const auto runner = MakeRunner(kAllowAll);
  for (const auto& [text, output] : cases) {
    const v1::RunResult result = Finish(*runner, Shell(text));
    EXPECT_THAT(result, Printed(output)) << text;
    for (const v1::Violation& violation : result.violations()) {
      EXPECT_TRUE(violation.routine()) << text << ": " << violation.subject();
    }
  }
}

TEST_F(Tools, KeepTheirIdentityAndPaths) {
  const std::string text = "id -u; id -g; id -un; pwd; echo ~; umask; hostname";
  EXPECT_THAT(RunText(text), Printed(scratch_.Setup(text)));
}

TEST_F(Tools, MayUseEveryProcessorThatTheHostMay) {
  const std::string text = "grep Cpus_allowed_list /proc/self/status";
  EXPECT_THAT(RunText(text), Printed(scratch_.Setup(text)));
}

TEST_F(Tools, WorkUnderTmpBehindASymlinkAndUnderTheHome) {
  const Scratch under_tmp("/tmp");
  scratch_.Setup("ln -s ws ../link; mkdir -p ../home/src/app");
  for (const std::string& workspace :
       {under_tmp / "ws", scratch_ / "link", scratch_ / "home/src/app"}) {
    const auto runner = MakeRunner(kAllowAll, {.workspace = workspace});
    // Moving a parent would put another folder at the workspace's path.
    EXPECT_THAT(
        Finish(*runner, Shell("! mv $(dirname $PWD) $(dirname $PWD)2 && "
                              "touch made /tmp/other && ls ..")),
        Printed(testing::Not(testing::HasSubstr("out"))));
    EXPECT_OK(Stat(workspace + "/made"));
  }
}

}  // namespace
}  // namespace bailiff
