#include <functional>
#include <random>
#include <set>

#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "re2/re2.h"
#include "tests/file_operations/fixture.h"

namespace bailiff {
namespace {

using testing::ElementsAre;
using v1::SearchPage;

class Search : public FileOpsTest {
 protected:
  absl::StatusOr<SearchPage> Start(const std::string& text) {
    return files().StartSearch(TextProto(text));
  }

  absl::StatusOr<SearchPage> After(const SearchPage& page, int page_size = 0) {
    v1::ReadSearchRequest next;
    next.set_search_id(page.search_id());
    next.set_page_token(page.next_page_token());
    next.set_page_size(page_size);
    return files().ReadSearch(next);
  }

  // This page and all later ones, as one.
  SearchPage All(absl::StatusOr<SearchPage> page, int page_size = 0) {
    SearchPage all;
    while (page.ok()) {
      all.MergeFrom(*page);
      if (page->next_page_token().empty()) return all;
      page = After(*page, page_size);
    }
    ADD_FAILURE() << page.status();
    return all;
  }

  static std::vector<std::string> Places(const SearchPage& page) {
    std::vector<std::string> places;
    for (const v1::SearchMatch& match : page.matches()) {
      places.push_back(match.line() == 0
                           ? match.path()
                           : absl::StrCat(match.path(), ":", match.line()));
    }
    return places;
  }

  std::string Find(const std::string& text) {
    return absl::StrJoin(Places(All(Start(text))), " ");
  }

  // The search cannot pass "m" until the test makes it small.
  void MakeSlowTree() {
    scratch_.Setup("seq -f 'hit %060g' 3000 | tee a m > z; truncate -s 100G m");
  }
};

TEST_F(Search, TakesAnInvalidByteForOneCharacter) {
  scratch_.Write("ws/latin", "none\ncaf\xe9 = 1\n");
  for (const char* pattern : {"^.*= 1", "^[a-z]{3}.[ ]", "[^[:ascii:]]"}) {
    EXPECT_THAT(Places(All(Start(
                    absl::StrCat("regex: true pattern: '", pattern, "'")))),
                ElementsAre("latin:2"));
  }
  EXPECT_EQ(Find("pattern: 'f\uFFFD'"), "latin:2");
  EXPECT_EQ(Find("regex: true pattern: '[[:cntrl:]]'"), "");
  const SearchPage page = All(Start("regex: true pattern: '=+'"));
  ASSERT_EQ(page.matches_size(), 1);
  EXPECT_EQ(page.matches(0).column(), 6);
}

TEST_F(Search, FindsLinesByLiteralOrPattern) {
  scratch_.Setup(
      "mkdir d; printf 'one\\r\\nA.c two\\r\\nabc' > d/f; echo 'x a.c' > "
      "d.txt");
  const SearchPage page = All(Start("pattern: 'a.c'"));
  EXPECT_EQ(page.state(), SearchPage::FINISHED);
  ASSERT_THAT(Places(page), ElementsAre("d.txt:1"));
  EXPECT_EQ(page.matches(0).column(), 3);
  EXPECT_EQ(page.matches(0).text(), "x a.c");
  EXPECT_EQ(Find("pattern: 'a.c' ignore_case: true"), "d/f:2 d.txt:1");
  EXPECT_EQ(Find("pattern: '^a.c|one$' regex: true"), "d/f:1 d/f:3");
  EXPECT_EQ(Find("pattern: 'c' path: 'd.txt'"), "d.txt:1");
  EXPECT_THAT(Start("pattern: '(' regex: true"), FailsWith("not valid RE2"));
  EXPECT_THAT(Start(""), FailsWith("a pattern is"));
  EXPECT_THAT(Start("pattern: 'a' path: 'gone'"), FailsWith("gone: No such"));
  EXPECT_THAT(Start("pattern: 'a' path: '../out'"), Refused("outside"));
}

TEST_F(Search, FindsNamesAndTakesGlobs) {
  scratch_.Setup(
      "mkdir -p src/Lib build; touch src/a.cc src/Lib/lib.h src/b.md "
      "build/a.cc");
  EXPECT_EQ(Find("names: true pattern: 'lib' ignore_case: true"),
            "src/Lib src/Lib/lib.h");
  EXPECT_EQ(Find("names: true pattern: '^a' regex: true exclude: 'build'"),
            "src/a.cc");
  EXPECT_EQ(Find("names: true include: '*.{h,md}'"), "src/Lib/lib.h src/b.md");
  EXPECT_EQ(Find("names: true include: 'src/**/*.cc'"), "src/a.cc");
  EXPECT_EQ(Find("names: true include: 'build/**'"), "build build/a.cc");
}

TEST_F(Search, ListsWhatItLeftOutAndWhatFailed) {
  scratch_.Setup(
      "mkdir d; echo hit | tee .dot .env d/f locked skip ../out/s; printf "
      "'hit\\0\\0\\1' > binary; "
      "chmod 0 locked; mkfifo pipe; ln -s .. d/up; ln -s d e; ln -s d e2; ln "
      "-s ../out way; ln -s .env soft");
  const auto left_out = [](const SearchPage& page) {
    std::vector<std::string> all;
    for (const auto& one : page.excluded()) {
      all.push_back(one.path() + " " +
                    v1::SearchExclusion::Why_Name(one.why()));
    }
    for (const auto& one : page.errors())
      all.push_back(one.path() + " " + one.status());
    return absl::StrJoin(all, ", ");
  };
  SearchPage page =
      All(Start("pattern: 'hit' exclude: 'skip' page_size: 1"), 1);
  EXPECT_THAT(Places(page), ElementsAre("d/f:1"));
  EXPECT_EQ(left_out(page),
            ".dot DOT_NAME, .env HIDDEN_BY_POLICY, binary BINARY, d/up "
            "SYMLINK, e SYMLINK, e2 SYMLINK, "
            "pipe SPECIAL, skip EXCLUDE_GLOB, soft SYMLINK, way SYMLINK, "
            "locked PERMISSION_DENIED");
  page =
      All(Start("pattern: 'hit' include_hidden: true follow_symlinks: true"));
  EXPECT_THAT(Places(page), ElementsAre(".dot:1", "d/f:1", "e/f:1", "skip:1"));
  EXPECT_EQ(left_out(page),
            ".env HIDDEN_BY_POLICY, binary BINARY, e2 SYMLINK, pipe SPECIAL, "
            "d/up FAILED_PRECONDITION, "
            "e/up FAILED_PRECONDITION, locked PERMISSION_DENIED, soft "
            "PERMISSION_DENIED, way PERMISSION_DENIED");
  EXPECT_THAT(page.errors(0).message(), testing::HasSubstr("cycle"));
}

TEST_F(Search, ReadsUtf16AndByteOrderMarks) {
  scratch_.Write("text", "first\r\nd\u00e9j\u00e0 \U0001F600\r\n");
  scratch_.Setup(
      "for e in LE BE; do iconv -f UTF-8 -t UTF-16$e ../text > bare$e; "
      "(printf '\\xEF\\xBB\\xBF'; cat ../text) | tee utf8 | iconv -f UTF-8 -t "
      "UTF-16$e > mark$e; done");
  EXPECT_EQ(Find("pattern: 'D\u00c9J\u00c0 \U0001F600' ignore_case: true"),
            "markBE:2 markLE:2 utf8:2");
  EXPECT_EQ(Find("pattern: '^first$' regex: true"), "markBE:1 markLE:1 utf8:1");
}

TEST_F(Search, ReadsAUtf16CharacterThatTwoBlocksShare) {
  // With the mark, the pair's first half ends the first block of 128 KiB.
  scratch_.Write("text",
                 "\uFEFF" + std::string((64 << 10) - 2, 'x') + "\U0001F600y");
  scratch_.Setup("iconv -f UTF-8 -t UTF-16LE ../text > wide");
  EXPECT_EQ(Find("pattern: 'x\U0001F600y'"), "wide:1");
}

TEST_F(Search, CountsLinesAcrossBlocksAndCutsLongOnes) {
  const std::string filler((8 << 20) + (128 << 10) - 3, 'x');
  scratch_.Write("ws/long",
                 "\n" + filler + "needle" + filler + "needle\nneedle");
  scratch_.Setup("seq 100000 > numbers");
  const SearchPage page = All(Start("pattern: 'needle'"));
  ASSERT_THAT(Places(page), ElementsAre("long:2", "long:3"));
  EXPECT_EQ(page.matches(0).column(), filler.size() + 1);
  EXPECT_TRUE(page.matches(0).cut());
  EXPECT_THAT(page.matches(0).text(), testing::HasSubstr("xneedlex"));
  const SearchPage numbers =
      All(Start("pattern: '7' path: 'numbers' max_matches: 40000"));
  EXPECT_EQ(numbers.state(), SearchPage::TRUNCATED);
  ASSERT_EQ(numbers.matches_size(), 40000);
  for (const auto& match : numbers.matches())
    ASSERT_EQ(match.text(), absl::StrCat(match.line()));
}

TEST_F(Search, KeepsTheOrderOfTheWalkOverManyFiles) {
  std::vector<std::string> expected;
  for (int i = 1000; i < 1400; ++i) {
    const std::string name = absl::StrCat(i / 10, "/", i);
    scratch_.Write("ws/" + name, std::string(i % 7 * 9000, '-') + "hit");
    expected.push_back(name + ":1");
  }
  const SearchPage page =
      All(Start("pattern: 'hit' max_matches: 400 page_size: 7"), 33);
  EXPECT_EQ(Places(page), expected);
  EXPECT_EQ(page.state(), SearchPage::FINISHED);
}

TEST_F(Search, ALaterRunnerFinishesWhatWasCutOff) {
  MakeSlowTree();
  ASSERT_OK_AND_ASSIGN(const SearchPage first,
                       Start("pattern: 'hit' page_size: 4000"));
  ASSERT_EQ(first.matches_size(), 4000);
  runner_.reset();
  // As a kill could leave the log.
  scratch_.Setup(
      "cp a m; printf '\\x20\\0\\0\\0torn' >> $(find ../home -name " +
      first.search_id() + ")");
  Open("", {.owner_key = "another"});
  EXPECT_THAT(After(first), Fails(absl::StatusCode::kNotFound, "no search"));
  Open("files { hide: 'z' }");
  EXPECT_THAT(After(first), Refused("other `files` settings"));
  Open();
  const SearchPage resumed = All(first);
  EXPECT_EQ(resumed.state(), SearchPage::FINISHED);
  EXPECT_TRUE(Places(resumed) == Places(All(Start("pattern: 'hit'"))));
  EXPECT_EQ(resumed.matches_size(), 9000);

  SearchPage forged = first;
  for (const char* token : {"x", "99999999.0", "-1.0"}) {
    forged.set_next_page_token(token);
    EXPECT_THAT(After(forged), FailsWith("page token")) << token;
  }
  forged.set_search_id("../x");
  EXPECT_THAT(After(forged), FailsWith("no search"));
}

TEST_F(Search, CancellingKeepsWhatWasFound) {
  MakeSlowTree();
  ASSERT_OK_AND_ASSIGN(const SearchPage first,
                       Start("pattern: 'hit' page_size: 10"));
  EXPECT_EQ(first.state(), SearchPage::RUNNING);
  EXPECT_OK(files().CancelSearch(
      TextProto("search_id: '" + first.search_id() + "'")));
  const SearchPage all = All(first);
  EXPECT_EQ(all.state(), SearchPage::CANCELLED);
  EXPECT_GE(all.matches_size(), 10);
  EXPECT_LE(all.matches_size(), 6000);
}

TEST_F(Search, IgnoresWhatGitIgnores) {
  constexpr const char* kNames[] = {"a",   "b",      "ab",  "A",  ".c",
                                    "a.o", "\u00e9", "a b", "b ", "#a",
                                    "!a",  "[a]",    "1"};
  constexpr const char* kPieces[] = {
      "a",   "b",   "*",    "*",    "**/", "/",    "/",
      "?",   ".o",  "[ab]", "[!a]", "[a-", "[]a]", "[[:upper:][:digit:]]",
      "\\#", "\\!", "\\ ",  " ",    "\\[", "\\",   "??",
      ".c",  "/**"};
  std::mt19937 random(11);
  const auto pick = [&](const auto& all) {
    return all[random() % std::size(all)];
  };
  const auto list = [&] {
    std::string text = random() % 4 == 0 ? "\uFEFF" : "";
    for (int n = 1 + random() % 5; n > 0; --n) {
      text += random() % 4 == 0 ? "!" : "";
      for (int k = 1 + random() % 3; k > 0; --k) text += pick(kPieces);
      text += random() % 4 == 0 ? "\r\n" : "\n";
    }
    // Versions of git differ on "a**/b".
    RE2::GlobalReplace(&text, R"(([^/*\n!])\*\*+)", "\\1*");
    return text;
  };
  const std::function<void(const std::string&, int)> fill =
      [&](const std::string& folder, int depth) {
        if (random() % 2 == 0) scratch_.Write(folder + "/.gitignore", list());
        for (const char* name : kNames) {
          const unsigned what = random() % 8;
          if (what < 3) scratch_.Write(folder + "/" + name, "hit");
          if (what == 3 && depth < 3) fill(folder + "/" + name, depth + 1);
        }
      };
  scratch_.Write("home/.config/git/ignore", "1\n");
  scratch_.Write("home/other.ignore", "A\n");
  scratch_.Write("home/work.gitconfig",
                 "[core]\nexcludesFile = ~/other.ignore\n");
  scratch_.Write("home/.gitconfig",
                 "[includeIf \"gitdir:r2?/\"]\npath = work.gitconfig\n");
  for (int i = 10; i < 30; ++i) {
    fill(absl::StrCat("ws/r", i), 0);
    scratch_.Write(absl::StrCat("ws/r", i, "/.git/info/exclude"), list());
  }
  scratch_.Write("ws/.gitignore", "ab\n");
  const std::string listed = scratch_.Setup(
      "for r in r*; do (cd $r; git init -q --template=; "
      "if [[ $r == *5 ]]; then git config core.ignoreCase true; fi; "
      "if [[ $r == *[37] ]]; then find . -name b -type f -exec git add -f {} "
      "+; fi; "
      "git ls-files -zco --exclude-standard | sed -z \"/gitignore/d; "
      "s,.*,$r/&:1,\"); done");
  const std::set<std::string> wanted =
      absl::StrSplit(listed, '\0', absl::SkipEmpty());
  const std::vector<std::string> places = Places(All(Start("pattern: 'hit'")));
  EXPECT_THAT(std::set(places.begin(), places.end()),
              testing::ContainerEq(wanted));
  EXPECT_GT(wanted.size(), 100);
  EXPECT_GT(All(Start("pattern: 'hit' include_ignored: true")).matches_size(),
            wanted.size() + 100);
}

TEST_F(Search, TakesTheRulesFromAboveAndSumsUp) {
  scratch_.Setup(
      "mkdir -p .github src/gen deps/x; printf 'deps\\n/src/gen\\n*.map' > "
      ".gitignore; echo hit | tee .github/ci .rc .env src/{a,{1..9}.map,gen/b} "
      "z.map > deps/x/c.map");
  EXPECT_EQ(Find("pattern: 'hit'"), ".github/ci:1 src/a:1");
  scratch_.Setup("git init -q; echo hit > .git/note");
  EXPECT_EQ(Find("pattern: 'hit' path: 'src'"), "src/a:1");
  EXPECT_EQ(Find("pattern: 'hit' path: 'deps/x'"), "deps/x/c.map:1");
  ASSERT_OK_AND_ASSIGN(const SearchPage page,
                       Start("pattern: 'hit' brief: true page_size: 3"));
  EXPECT_THAT(Places(page), ElementsAre(".github/ci:1", ".rc:1", "src/a:1"));
  EXPECT_EQ(page.state(), SearchPage::FINISHED);
  EXPECT_EQ(page.excluded_size(), 0);
  ASSERT_EQ(page.left_out_size(), 3);
  EXPECT_EQ(page.left_out(2).count(), 12);
  EXPECT_THAT(page.left_out(2).examples(),
              ElementsAre("deps", "z.map", "src/1.map"));
}

TEST_F(Search, AHiddenFileIsNoIgnoreList) {
  scratch_.Setup(
      "git init -q; mkdir d; echo guess | tee .env ../out/list > d/guess; ln "
      "-s ../.env d/.gitignore; "
      "ln -sf ../../.env .git/info/exclude; git config core.excludesFile "
      "$PWD/../out/list");
  EXPECT_EQ(Find("pattern: 'guess'"), "d/guess:1");
}

TEST_F(Search, GivesTheContextThatGrepGives) {
  scratch_.Setup("seq 60000 | head -c -1 > f");
  for (const char* pattern :
       {"^1$|^60000$", "[05]00[137]$", "^2369[0-9]", "[26]$"}) {
    std::string lines;
    const SearchPage page = All(Start(absl::StrCat(
        "regex: true context_lines: 3 max_matches: 99999 pattern: '", pattern,
        "'")));
    for (const v1::SearchMatch& match : page.matches()) {
      uint64_t line = match.line() - match.before_size();
      for (const auto& text : match.before())
        absl::StrAppend(&lines, line++, "-", text, "\n");
      absl::StrAppend(&lines, line++, ":", match.text(), "\n");
      for (const auto& text : match.after())
        absl::StrAppend(&lines, line++, "-", text, "\n");
    }
    EXPECT_TRUE(lines ==
                scratch_.Setup(absl::StrCat(
                    "grep -nE -C3 --no-group-separator '", pattern, "' f")))
        << pattern;
  }
  EXPECT_THAT(Start("pattern: 'a' context_lines: 51"), FailsWith("at most 50"));
}

}  // namespace
}  // namespace bailiff
