// Tools find what they need.

#include <unistd.h>

#include "tests/home/day.h"

namespace bailiff {
namespace {

using UsersTools = Day;

TEST_F(UsersTools, InAnNpmPrefixStart) {
  scratch_.Write("home/.npm-global/lib/node_modules/eslint/cli.js",
                 "#!/usr/bin/env node\nconsole.log(require('./v.json'))", 0755);
  EXPECT_EQ(Do(R"(cd ~/.npm-global; mkdir bin etc; echo CANARY > etc/npmrc
      echo 7 > lib/node_modules/eslint/v.json; ln -s ../lib/node_modules/eslint/cli.js bin/eslint
      cd $OUT; PATH=~/.npm-global/bin:$PATH b 'eslint .; grep -rs ANARY ~ || :')"),
            "7\n");
}

TEST_F(UsersTools, NpmHasTheirSettingsAndNoToken) {
  scratch_.Write(
      "home/.npmrc",
      "\xEF\xBB\xBFignore-scripts = true\r\n//a.test/:_authToken=CANARY\r\n");
  EXPECT_EQ(Do("b 'cat ~/.npmrc'"),
            "update-notifier=false\nignore-scripts = true\n");
}

constexpr char kMakeEnvironment[] = R"(
    environment() {
      rm -rf .venv; mkdir -p $1/bin .venv/bin; cp /usr/bin/python3 $1/bin
      ln -s $1/bin/python3 .venv/bin/python; echo 'home = /usr/bin' > .venv/pyvenv.cfg
    }
    )";

TEST_F(UsersTools, APythonEnvironmentFindsItsInterpreter) {
  scratch_.Write("home/.conda/environments.txt", scratch_ / "home/tools\n");
  for (const char* prefix :
       {".local/share/uv/python/cpython-3", ".pyenv/versions/3",
        "miniconda3/envs/app", "tools"}) {
    EXPECT_THAT(Do(absl::StrCat(kMakeEnvironment, "environment ~/", prefix,
                                "; mkdir ~/", prefix,
                                "/conda-meta; b '.venv/bin/python -V'")),
                Says("Python 3"));
  }
}

TEST_F(UsersTools, AnEnvironmentWhosePythonIsOutOfSightCannotBeDeleted) {
  scratch_.Write("ws/uv.sh", "rm -r .venv");
  EXPECT_THAT(Do(absl::StrCat(kMakeEnvironment, R"(environment ~/private
      mkdir ~/private/conda-meta; echo CANARY > ~/private/key
      no b 'cat ~/private/key'; no b 'sh uv.sh'; test -e .venv/bin/python)")),
              Says("read: \"" + scratch_ / "home/private"));
}

TEST_F(UsersTools, DownloadsAreSeenNeverChangedAndWithoutCredentials) {
  scratch_.Write("ws/use.sh", R"(cd; cat $FOLDERS_FILES | wc -l
      for file in $FOLDERS_FILES; do rm $file; touch $file.new; done 2> /dev/null
      grep -rs ANARY . ; true)");
  EXPECT_EQ(Do(R"(cd; files=
      for folder in .npm/_cacache .local/share/pnpm/store .cache/yarn .yarn/berry/cache .cache/pip \
          .cache/uv .m2/repository .gradle/caches/modules-2 .cache/pre-commit/repoabc \
          .cache/ms-playwright/chromium-1; do
        mkdir -p $folder; echo got > $folder/a; files="$files $folder/a"
      done
      mkdir -p .npm/_logs .cache/pre-commit/repoprivate/.git
      echo 'url = https://me:CANARY@a.test/' > .cache/pre-commit/repoprivate/.git/config
      echo CANARY | tee .npmrc .npm/_logs/a .m2/settings.xml .gradle/gradle.properties \
          .cache/pre-commit/patch1 > /dev/null
      cd $OUT/../ws; sed -i "s|.FOLDERS_FILES|$files|" use.sh; COREPACK_HOME=~/.cache b 'sh use.sh'
      cd; cat $files | wc -l; find . -path ./.local/state -prune -o -name a.new -print)"),
            "10\n10\n");
}

TEST_F(UsersTools, DownloadsServeRunsThatOverlapOrFollow) {
  EXPECT_EQ(Do(R"(mkdir -p ~/.npm/_cacache; echo got > ~/.npm/_cacache/a
      use='cat ~/.npm/_cacache/a && touch ~/.npm/_cacache/b'
      id=$(bailiff job start -c "until test -e go; do sleep 0.01; done; $use")
      for round in 1 2 3; do b "$use"; done
      touch go; bailiff job wait $id > /dev/null 2>&1; bailiff job logs $id)"),
            "got\ngot\ngot\ngot\n");
}

TEST_F(UsersTools, DownloadsStayOutOfSightWhereTheyCouldBeSent) {
  ExtendDev("network { allow_host: 'a.test' }");
  Do("mkdir -p ~/.m2/repository; echo CANARY > ~/.m2/repository/a; no bp 'cat "
     "~/.m2/repository/a'");
}

TEST_F(UsersTools, SeeTheMachinesOrdinaryFacts) {
  const std::string facts =
      "cat /etc/timezone /etc/hostname /etc/shells /var/lib/dpkg/arch "
      "/sys/kernel/mm/transparent_hugepage/enabled 2> /dev/null; "
      "test -s /var/lib/dpkg/status; echo $?; ls -L /etc/mtab 2>&1; true";
  EXPECT_EQ(Do("b '" + facts + "'"), Do("set +e; " + facts));
  const std::string id = Do("b 'cat /etc/machine-id'");
  EXPECT_THAT(id, testing::MatchesRegex("[0-9a-f]{32}\n"));
  EXPECT_EQ(id, Do("b 'cat /etc/machine-id'"));
  EXPECT_NE(id, Do("cat /etc/machine-id || :"));
}

constexpr char kOwnCgroup[] =
    "own=/sys/fs/cgroup/memory$(sed -n 's/^[0-9]*:memory://p' "
    "/proc/self/cgroup)\n";

TEST_F(UsersTools, SeeTheirOwnLimitOnMemory) {
  if (Shell(absl::StrCat(kOwnCgroup, "test -w $own")).status != 0) {
    GTEST_SKIP() << "this user has no memory cgroup of version 1 to write in";
  }
  scratch_.Write("ws/look.sh",
                 absl::StrCat(kOwnCgroup,
                              "cat $own/memory.limit_in_bytes; ! echo 1G > "
                              "$own/memory.limit_in_bytes"));
  EXPECT_THAT(Do("bailiff run --memory 256M -- sh look.sh"),
              Says("268435456\n"));
}

TEST_F(UsersTools, WithoutACgroupAllTheirMemoryCountsOnce) {
  scratch_.Write("ws/take.py", R"(import os, sys, time
shared = b"x" * (400 << 20)
for _ in range(3):
  if os.fork() == 0:
    own = b"y" * (int(sys.argv[1]) << 20); time.sleep(float(sys.argv[2])); os._exit(0)
sys.exit(os.wait()[1] != 0))");
  const std::string run =
      "BAILIFF_CGROUP=/none bailiff run --memory 1G -- python3 take.py ";
  EXPECT_EQ(Shell(run + "0 0.3").status, 0);
  scratch_.Write("ws/spawn.py", R"(import os, time
own = b"x" * (600 << 20); end = time.time() + 1
while time.time() < end: assert os.waitpid(os.posix_spawn("/bin/true", ["true"], {}), 0)[1] == 0)");
  Do("BAILIFF_CGROUP=/none bailiff run --memory 1G -- python3 spawn.py");
  const ShellResult greedy = Shell(run + "250 20");
  EXPECT_EQ(greedy.status, 1);
  EXPECT_THAT(greedy.err, Says("memory"));
}

TEST_F(UsersTools, HaveCiOnlyIfTheHostHasIt) {
  EXPECT_EQ(Do("b 'echo \"<$CI>\"'; CI=true b 'echo \"<$CI>\"'"),
            "<>\n<true>\n");
}

TEST_F(UsersTools, AddressSanitizerFindsLeaksAndNoProgramTracesAnother) {
  scratch_.Write("ws/m.c", R"(#include <stdlib.h>
      int main(int count, char** words) {
        for (int i = 1; i < 9 * (count - 1); ++i) words[1] = malloc(64);
        return 0;
      })");
  scratch_.Write("ws/trace.py", R"(import ctypes, subprocess
other = subprocess.Popen(["sleep", "30"])
print(ctypes.CDLL(None).ptrace(16, other.pid, 0, 0)); other.kill())");
  EXPECT_EQ(
      Do("cc -fsanitize=address m.c -o m; b ./m; BAILIFF_CGROUP=/none b ./m"),
      "");
  EXPECT_THAT(Do("no b './m leak'"), Says("detected memory leaks"));
  EXPECT_THAT(Do("b 'python3 trace.py'"), Says("-1\n", "ptrace"));
}

TEST_F(UsersTools, AChildsExitNeverInterruptsAShellsExec) {
  scratch_.Write(
      "ws/loop.sh",
      "for i in $(seq 500); do dash -c ': & exec /bin/true' || exit; done");
  Do("b 'sh loop.sh'");
}

TEST_F(UsersTools, AShellStillWakesForItsChildrenAndTraps) {
  scratch_.Write("ws/wait.sh", R"(sleep 0.05 & wait $!; echo waited
      trap 'echo trapped' USR1; sleep 30 & long=$!
      (sleep 0.1; kill -USR1 $$) & wait $long; kill $long; wait)");
  EXPECT_EQ(Do("b 'sh wait.sh; bash wait.sh' 2> /dev/null"),
            "waited\ntrapped\nwaited\ntrapped\n");
}

TEST_F(UsersTools, AnotherUsersPrivateFolderStopsNoRun) {
  if (geteuid() != 0) GTEST_SKIP() << "only root can give a folder away";
  Do(R"(mkdir -m 700 theirs; echo CANARY > theirs/.env; chown -R 4711 theirs
      b 'echo began'; no b 'cat theirs/.env')");
}

TEST_F(UsersTools, ACgroupThatCannotBeJoinedStopsNoRun) {
  // Its children can be made, and have no list of members to write to.
  ExtendDev("limits { memory_bytes: 0 processes: 0 }");
  EXPECT_EQ(Do("touch $OUT/cgroup.subtree_control; BAILIFF_CGROUP=$OUT bp "
               "'echo ran'"),
            "ran\n");
}

}  // namespace
}  // namespace bailiff
