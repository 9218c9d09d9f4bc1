#include <atomic>
#include <chrono>
#include <thread>

#include "base/path.h"
#include "base/sha256.h"
#include "policy/programs/env_shebang.h"
#include "policy/programs/program_finder.h"
#include "policy/programs/trust.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

// "out/early" and "out/bin" are the host's own folders, in that order.
class Finder : public testing::Test {
 protected:
  void SetUp() override {
    scratch_.Setup("mkdir ../out/early ../out/bin");
    host_.environment["PATH"] =
        scratch_ / "out/early:" + scratch_ / "out/bin:/usr/bin";
  }

  ProgramFinder Make(const std::string& settings = "") const {
    const Policy policy = Policy::Parse("version: 1 files { read: '" +
                                        scratch_ / "out" + "' }\n" + settings)
                              .value();
    const FileAccess files = FileAccess::Create(policy, host_, ws_).value();
    return ProgramFinder::Create(policy, host_, files).value();
  }

  std::string Install(const std::string& name,
                      const std::string& content = "binary") const {
    return scratch_.Write(name, content, 0755);
  }

  static std::vector<std::string> InterpretersOf(const Program& program) {
    std::vector<std::string> paths;
    paths.reserve(program.interpreters.size());
    for (const ProgramFile& file : program.interpreters) {
      paths.push_back(file.path);
    }
    return paths;
  }

  const Scratch scratch_;
  const std::string ws_ = scratch_ / "ws";
  Host host_ = scratch_.MakeHost();
};

TEST_F(Finder, TrustsOnlyFoldersThatCommandsSeeAndCannotChange) {
  scratch_.Setup(
      "mkdir bin ../unseen; ln -s /usr/sbin link; ln -s $PWD/bin ../out/back;"
      "ln -s bin ../out/again");
  std::string path = ":.:bin:/nowhere:/tmp";
  for (const char* folder : {"ws/bin", "ws/link", "out/back", "unseen",
                             "out/early", "out/bin/", "out/again"}) {
    path += ":" + scratch_ / folder;
  }
  host_.environment["PATH"] = path + ":/usr/bin";
  EXPECT_THAT(Make("rule { verdict: ALLOW program: 'x' files { write: '" +
                   scratch_ / "out/early" + "' } }")
                  .trusted_path(),
              ElementsAre(scratch_ / "out/bin", "/usr/bin"));
}

TEST_F(Finder, NeverLeavesThePathEmpty) {
  host_.environment["PATH"] = ".";
  EXPECT_THAT(Make().trusted_path(), testing::Contains("/usr/bin"));
}

TEST_F(Finder, SearchesThePolicysOwnPathWithoutTrustingIt) {
  const ProgramFinder finder =
      Make("env { set { key: 'PATH' value: 'tools:/usr/bin' } }");
  EXPECT_FALSE(finder.Find("cat", ws_)->file.writable);
  Install("ws/tools/cat");
  EXPECT_TRUE(finder.Find("cat", ws_)->file.writable);
}

TEST_F(Finder, SearchesAsAShellDoes) {
  Install("out/bin/tool");
  Install("ws/first/tool");
  scratch_.Write("out/early/tool", "not executable");
  scratch_.Setup("mkdir ../out/early/cat; mkfifo -m 755 fifo");
  const ProgramFinder finder = Make();
  EXPECT_EQ(finder.Find("tool", ws_)->file.path, scratch_ / "out/bin/tool");
  EXPECT_EQ(finder.Find("cat", ws_)->file.path, "/usr/bin/cat");
  EXPECT_EQ(finder.Find("tool", ws_, {{ws_ + "/first"}})->file.real_path,
            ws_ + "/first/tool");
  EXPECT_TRUE(finder.Find("first/tool", ws_)->file.writable);
  for (const char* word : {"", ".", "..", "absent", "./fifo", "./first"}) {
    EXPECT_FALSE(finder.Find(word, ws_)) << word;
  }
  EXPECT_FALSE(finder.Find(absl::string_view("cat\0x", 5), ws_));
}

TEST_F(Finder, ALinkLendsNoName) {
  Install("out/bin/snake3.11");
  Install("out/lib/cli.js");
  Install("out/lib/other");
  scratch_.Setup(R"(
    ln -s ../lib/cli.js ../out/bin/manager; ln -s cli.js ../out/lib/offpath
    ln -s /usr/bin/touch ls; ln -s /usr/bin/cat cat; ln -s /usr/bin dir
    ln -s ../out/bin/snake3.11 snake3; ln -s snake3 snake
    ln -s ../out/bin/manager manager; ln -s ../out/lib/other hop
    ln -s $PWD/hop ../out/bin/through; cp /usr/bin/wc wc)");
  const ProgramFinder finder = Make();
  const std::pair<std::string, bool> kCases[] = {
      {"./ls", false},     {"./wc", false},
      {"through", false},  {"/usr/bin/../.." + ws_ + "/ls", false},
      {"./cat", true},     {"dir/cat", true},
      {"./snake", true},   {"./snake3", true},
      {"./manager", true}, {"../out/lib/offpath", true},
      {"manager", true},   {"sh", true}};
  for (const auto& [word, trusted] : kCases) {
    const std::optional<Program> found = finder.Find(word, ws_);
    ASSERT_TRUE(found) << word;
    EXPECT_EQ(!found->file.writable, trusted) << word;
    EXPECT_EQ(finder.Trusts(found->file.path, found->file.real_path, false),
              trusted)
        << word;
  }
  // The host cannot see the private /tmp, and needs no sight of it.
  EXPECT_FALSE(finder.Trusts("/tmp/ls", "/usr/bin/touch", false));
  EXPECT_FALSE(finder.Trusts("/tmp/ls", "/tmp/ls", false));
  EXPECT_FALSE(finder.Trusts("/ungranted/ls", "/ungranted/ls", false));
  EXPECT_TRUE(
      finder.Trusts("/tmp/manager", scratch_ / "out/lib/cli.js", false));
}

TEST_F(Finder, AScriptIsTrustedOnlyByAPathOfTheHosts) {
  const std::string tool = Install("out/bin/tool", "#!/bin/sh\n");
  scratch_.Setup("ln -s ../out/bin/tool tool; ln -s ../out/bin dir; mkdir sub");
  const ProgramFinder finder = Make();
  for (const auto& [word, trusted] : std::vector<std::pair<std::string, bool>>{
           {"tool", true},
           {"../out/early/../bin/tool", true},
           {"./tool", false},
           {"dir/tool", false},
           {"sub/../../out/bin/tool", false}}) {
    const ProgramFile file = finder.Find(word, ws_)->file;
    EXPECT_EQ(!file.writable, trusted) << word;
    EXPECT_EQ(finder.Trusts(file.path, tool, true), trusted) << word;
  }
}

TEST(OwnName, DropsOnlyADottedVersion) {
  EXPECT_TRUE(IsOwnName("python", "python3.11"));
  EXPECT_TRUE(IsOwnName("python3", "python3.11"));
  EXPECT_FALSE(IsOwnName("python3.1", "python3.11"));
  EXPECT_FALSE(IsOwnName("diff", "diff3"));
  EXPECT_FALSE(IsOwnName("py", "python3.11"));
}

TEST_F(Finder, NoticesAChangedProgramAtOnce) {
  const ProgramFinder finder = Make();
  Install("out/bin/tool");
  EXPECT_THAT(finder.Find("tool", ws_)->interpreters, IsEmpty());
  Install("out/new", "#!/bin/sh\n");
  scratch_.Setup("mv ../out/new ../out/bin/tool");
  EXPECT_THAT(InterpretersOf(*finder.Find("tool", ws_)),
              ElementsAre("/bin/sh"));
  scratch_.Setup("rm ../out/bin/tool");
  EXPECT_FALSE(finder.Find("tool", ws_));

  scratch_.Setup("ln -s /usr/bin/cat cat");
  EXPECT_FALSE(finder.Find("./cat", ws_)->file.writable);
  scratch_.Setup("ln -sf /usr/bin/touch cat");
  EXPECT_TRUE(finder.Find("./cat", ws_)->file.writable);
}

TEST_F(Finder, NoticesANewProgramEarlierOnThePath) {
  const ProgramFinder finder = Make();
  EXPECT_EQ(finder.Find("cat", ws_)->file.path, "/usr/bin/cat");
  const std::string newer = Install("out/early/cat");
  const auto deadline =
      std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (finder.Find("cat", ws_)->file.path != newer) {
    ASSERT_LT(std::chrono::steady_clock::now(), deadline);
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

TEST_F(Finder, ServesManyThreads) {
  const ProgramFinder finder = Make();
  std::atomic<int> wrong = 0;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        // More spellings than the cache holds.
        for (size_t i = 1; i < 1200; ++i) {
          const auto found =
              finder.Find("/usr" + std::string(i, '/') + "bin/cat", ws_);
          wrong += !found || found->file.real_path != "/usr/bin/cat";
          wrong += !finder.Find("wc", ws_);
        }
      });
    }
  }
  EXPECT_EQ(wrong, 0);
}

TEST_F(Finder, FollowsInterpreters) {
  const std::string lang = Install("out/bin/lang", "#!/bin/sh\n");
  Install("out/bin/tool", "#!/usr/bin/env -S A=1 lang -x\n");
  const std::string local = Install("ws/first/lang");
  Install("ws/loop", "#!./loop\n");
  const ProgramFinder finder = Make();
  EXPECT_THAT(InterpretersOf(*finder.Find("tool", ws_)),
              ElementsAre("/usr/bin/env", lang, "/bin/sh"));
  EXPECT_THAT(InterpretersOf(*finder.Find("tool", ws_, {{ws_ + "/first"}})),
              ElementsAre("/usr/bin/env", local));
  EXPECT_EQ(finder.Find("./loop", ws_)->interpreters.size(), 5);
}

TEST_F(Finder, ReadsEnvsLineAsEnvDoes) {
  Install("out/bin/words", "#!/bin/sh\nprintf '%s|' words \"$@\"\n");
  for (const std::string line :
       {"words", "-S words a  b", "-Swords 'a b' \"c'd\"e ''", "-S words a #b",
        "-S -u X A=1 words B=2", "--split-string=words a#b '$x'"}) {
    Install("ws/script", "#!/usr/bin/env " + line + "\n");
    std::string expected;
    for (const std::string& word : EnvShebangCommand(line)) {
      expected += word + "|";
    }
    EXPECT_EQ(scratch_.Setup("PATH=$PWD/../out/bin ./script"),
              expected + "./script|");
  }
  for (const char* line :
       {"", "-i words", "-S -i words", "-S ${X}", "-S 'a", "-S a\\_b",
        "-S PATH=. words", "-S A=1", "-S A=1 -x words"}) {
    EXPECT_THAT(EnvShebangCommand(line), IsEmpty()) << line;
  }
}

TEST_F(Finder, PinsHoldUnderEveryNameAndForInterpreters) {
  const std::string real = Install("out/bin/lang2.0", "good");
  Install("out/bin/tool", "#!/usr/bin/env lang\n");
  scratch_.Setup("ln -s lang2.0 ../out/bin/lang; ln -s ../out/bin/lang alias");
  for (const std::string& program : {std::string("lang"), real}) {
    const ProgramFinder finder =
        Make("pin { program: '" + program + "' sha256: ['" + Sha256("other") +
             "', '" + Sha256("good") + "'] }");
    for (const char* word : {"lang", "lang2.0", "./alias", "tool"}) {
      Install("out/bin/lang2.0", "good");
      EXPECT_FALSE(finder.CheckPins(*finder.Find(word, ws_))) << word;
      Install("out/bin/lang2.0", "evil");
      const auto refusal = finder.CheckPins(*finder.Find(word, ws_));
      ASSERT_TRUE(refusal) << word;
      EXPECT_EQ(refusal->reason(), v1::PIN_MISMATCH);
      EXPECT_THAT(refusal->message(), HasSubstr(Sha256("evil")));
    }
  }
}

TEST_F(Finder, APinRefusesAFileThatWasSwappedOrIsHuge) {
  Install("ws/tool", "good");
  const ProgramFinder finder =
      Make("pin { program: 'tool' sha256: '" + Sha256("good") + "' }");
  const Program before = *finder.Find("./tool", ws_);
  scratch_.Setup("cp tool new; mv new tool");
  EXPECT_THAT(finder.CheckPins(before)->message(), HasSubstr("changed"));
  scratch_.Setup("truncate -s 2G tool");
  EXPECT_THAT(finder.CheckPins(*finder.Find("./tool", ws_))->message(),
              HasSubstr("larger than"));
}

}  // namespace
}  // namespace bailiff
