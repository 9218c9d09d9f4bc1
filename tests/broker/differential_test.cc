// What the broker allows must be what the kernel would have done.

#include <cstdlib>
#include <vector>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "tests/broker/brokered.h"

namespace bailiff {
namespace {

using Lines = std::vector<std::string>;

class Differential : public Brokered {
 protected:
  // Both run at the same path, one after the other. Returns what they print.
  std::string ExpectSame(const std::string& words) const {
    // There the filter refuses all Unix sockets but pairs.
    const bool pairs = GetParam() == v1::REDUCED && ThisMachine().landlock < 9;
    const std::string run =
        absl::StrCat("mkdir top; cd top; ../caller ",
                     pairs ? "no-unix-sockets " : "", words);
    // As the host sees it.
    const std::string look = R"(
        find top -mindepth 1 -printf '%p %y %m %l\n' | sort
        find top -type f -size +0 -print0 | sort -z | xargs -0r cksum
        rm -rf top)";
    std::string expected = Outside(run);
    const std::string expected_tree = Outside(look);
    const v1::RunResult result = RunInside(run);
    EXPECT_EQ(result.exit_code(), 0) << result.standard_error().data();
    EXPECT_TRUE(result.quarantined().empty());
    ExpectSameLines(expected, result.standard_output().data());
    ExpectSameLines(expected_tree, Outside(look));
    return expected;
  }

  void ExpectSameSequences(const std::string& names) const {
    const char* seeds = std::getenv("BAILIFF_SEEDS");
    const std::string calls = ExpectSame(
        absl::StrCat("sequences ",
                     absl::StrReplaceAll(seeds ? seeds : "1:120", {{":", " "}}),
                     " ", names));
    if (seeds != nullptr) return;
    for (const char* answer :
         {"ok", "EACCES", "EBADF", "EBUSY", "EEXIST", "EISDIR", "ELOOP",
          "ENAMETOOLONG", "ENOENT", "ENOTDIR", "ENOTEMPTY", "ENXIO", "EPERM"}) {
      EXPECT_NE(calls.find(absl::StrCat(": ", answer, "\n")), calls.npos)
          << "no call came to " << answer;
    }
  }

 private:
  // Shows the first difference, with the calls of its sequence before it.
  static void ExpectSameLines(const std::string& outside,
                              const std::string& inside) {
    const Lines expected = absl::StrSplit(outside, '\n');
    const Lines got = absl::StrSplit(inside, '\n');
    const auto [wanted, instead] = std::ranges::mismatch(expected, got);
    if (wanted == expected.end() && instead == got.end()) return;
    auto start = wanted == expected.begin() ? wanted : wanted - 1;
    while (start != expected.begin() && wanted - start < 100 &&
           !start->starts_with("seed ")) {
      --start;
    }
    ADD_FAILURE() << absl::StrJoin(start, wanted, "\n")
                  << "\noutside: " << (wanted == expected.end() ? "" : *wanted)
                  << "\ninside:  " << (instead == got.end() ? "" : *instead);
  }
};
INSTANTIATE_TEST_SUITE_P(, Differential, testing::Values(v1::FULL, v1::REDUCED),
                         [](auto& test) { return v1::Level_Name(test.param); });

TEST_P(Differential, SequencesOnOrdinaryNames) {
  ExpectSameSequences("ordinary");
}

TEST_P(Differential, SequencesOnNamesThatAreOnlyWatched) {
  ExpectSameSequences("watched");
}

TEST_P(Differential, OddCalls) {
  EXPECT_THAT(ExpectSame("odd"), testing::HasSubstr(": EFAULT\n"));
}

TEST_P(Differential, ABlockedOpenStallsNothingAndEndsWithASignal) {
  EXPECT_EQ(ExpectSame("fifo"),
            "first thread: EINTR\nsecond thread: EINTR\nwith SA_RESTART: ok\n"
            "a writer after the reader is killed: ENXIO\n");
}

}  // namespace
}  // namespace bailiff
