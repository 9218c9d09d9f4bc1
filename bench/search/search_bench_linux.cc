// Search beside `grep -r` and ripgrep, on a generated tree in the page cache.
//
//   search_bench [FILES]
//
// FILES is 50,000 by default, which makes about 600 MB. Each search of
// Bailiff's includes making its runner and reading every page.

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "bailiff/bailiff.hpp"
#include "base/file.h"
#include "bench/run/measure.h"

namespace bailiff::bench {
namespace {

constexpr int kRounds = 7;

struct Query {
  const char* title;
  const char* pattern;
  bool regex = false;
  bool ignore_case = false;
};

constexpr Query kQueries[] = {
    {"a rare literal", "ReserveBuffer"},
    {"the same in any case", "reservebuffer", false, true},
    {"a literal on 1% of the lines", "TODO"},
    {"a pattern with a literal", "Reserve[A-Z][a-z]+\\(", true},
    {"alternatives", "ReserveBuffer|deadlock|Unreachable", true},
    {"a pattern with no literal", "[A-Z]{4}[0-9]{3}", true},
};

Handle CreateFile(const std::string& path) {
  Handle file(
      open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  Require(file.valid(), "create " + path);
  return file;
}

// Lines like those of a program, from words whose letters and uses are as
// unevenly spread as in real ones.
class TextMaker {
 public:
  TextMaker() {
    constexpr absl::string_view kLetters = "etaoinsrlcdupmfhgbyvxwkqjz";
    for (std::string& word : words_) {
      for (size_t n = 2 + random_() % 8; n > 0; --n) {
        word += kLetters[Skewed(kLetters.size())];
      }
      if (random_() % 4 == 0) word[0] = absl::ascii_toupper(word[0]);
    }
  }

  // From 1 KB to 50 KB, and mostly small.
  std::string File() {
    constexpr const char* kJoints[] = {" ",  "_",   ".",  "(",
                                       ", ", " = ", "->", ") "};
    const size_t size = 1000 * std::pow(50, random_() % 1000 / 1000.0);
    std::string text;
    while (text.size() < size) {
      text.append(random_() % 4 * 2, ' ');
      for (size_t n = 2 + random_() % 8; n > 0; --n) {
        absl::StrAppend(&text, words_[Skewed(words_.size())],
                        kJoints[Skewed(std::size(kJoints))]);
      }
      if (random_() % 100 == 0) text += "// TODO";
      if (random_() % 20'000 == 0) text += "ReserveBuffer(CODE404)";
      absl::StrAppend(&text, random_() % 1000, ";\n");
    }
    return text;
  }

 private:
  size_t Skewed(size_t limit) { return random_() % (1 + random_() % limit); }

  std::mt19937 random_{1};
  std::vector<std::string> words_{5000};
};

void MakeTree(const std::string& top, int files) {
  TextMaker maker;
  size_t bytes = 0;
  for (int i = 0; i < files; ++i) {
    const std::string folder =
        absl::StrCat(top, "/", i / 1000, "/", i / 20 % 50);
    Require(MakePrivateDirectories(folder).ok(), "make " + folder);
    const std::string text = maker.File();
    bytes += text.size();
    const Handle file = CreateFile(absl::StrCat(folder, "/", i, ".cc"));
    Require(WriteAll(file.get(), text).ok(), "write a file");
  }
  sync();
  std::printf("%d files, %zu MB\n", files, bytes / 1'000'000);
}

size_t SearchWithBailiff(const std::string& base, const Query& query) {
  Host host = Host::Current();
  host.environment["XDG_STATE_HOME"] = base + "/state";
  const auto runner = Runner::Create(
      *Policy::Parse("version: 1"),
      {.workspace = base + "/tree", .prepared_sandboxes = 0, .host = host});
  Require(runner.ok(), runner.status().ToString());
  v1::StartSearchRequest start;
  start.set_pattern(query.pattern);
  start.set_regex(query.regex);
  start.set_ignore_case(query.ignore_case);
  start.set_max_matches(10'000'000);
  absl::StatusOr<v1::SearchPage> page = (*runner)->files().StartSearch(start);
  for (size_t matches = 0;;) {
    Require(page.ok(), page.status().ToString());
    matches += page->matches_size();
    if (page->next_page_token().empty()) return matches;
    v1::ReadSearchRequest next;
    next.set_search_id(page->search_id());
    next.set_page_token(page->next_page_token());
    page = (*runner)->files().ReadSearch(next);
  }
}

// The output goes to a file, since grep stops early if it is /dev/null.
void SearchWithTool(std::vector<std::string> argv, const std::string& base,
                    const Query& query) {
  if (!query.regex) argv.emplace_back("-F");
  if (query.ignore_case) argv.emplace_back("-i");
  argv.insert(argv.begin(), {"/usr/bin/env", "LC_ALL=C"});
  argv.insert(argv.end(), {"-n", "-e", query.pattern, base + "/tree"});
  Await(Spawn(argv, Handle::kInvalid, CreateFile(base + "/output").get()));
}

size_t LinesOfOutput(const std::string& base) {
  const absl::StatusOr<Handle> file = OpenRegularFile(base + "/output");
  Require(file.ok(), "open the output");
  std::vector<char> block(64 << 10);
  size_t lines = 0;
  while (const size_t count = ReadSome(file->get(), block).value_or(0)) {
    lines += std::count(block.data(), block.data() + count, '\n');
  }
  return lines;
}

void Measure(const std::string& base, const Query& query) {
  const auto grep = [&] {
    SearchWithTool({"grep", query.regex ? "-rE" : "-r"}, base, query);
  };
  const auto ripgrep = [&] {
    SearchWithTool({"rg", "--no-ignore"}, base, query);
  };
  const size_t matches = SearchWithBailiff(base, query);
  grep();
  Require(LinesOfOutput(base) == matches, "the same lines as grep");
  ripgrep();
  Require(LinesOfOutput(base) == matches, "the same lines as ripgrep");
  Compare(
      absl::StrCat(query.title, ": ", query.pattern, ", ", matches, " lines"),
      kRounds, absl::ZeroDuration(),
      {{"grep -r", grep},
       {"ripgrep", ripgrep},
       {"bailiff", [&] { SearchWithBailiff(base, query); }}});
}

}  // namespace
}  // namespace bailiff::bench

int main(int argc, char** argv) {
  using namespace bailiff::bench;
  int files = 50'000;
  Require(argc < 2 || absl::SimpleAtoi(argv[1], &files), "FILES is a number");
  std::string base = "/var/tmp/bailiff-bench-XXXXXX";
  Require(mkdtemp(base.data()) != nullptr, "make " + base);
  MakeTree(base + "/tree", files);
  for (const Query& query : kQueries) Measure(base, query);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::printf("peak memory of this process: %ld MiB\n", usage.ru_maxrss / 1024);
  RunToEnd({"/bin/rm", "-rf", base});
}
