// Compares the reading of generated command lines with npm's own parser.

#include "planner/scripts/managers/npm_arguments.h"

#include <random>
#include <set>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "planner/scripts/managers/settings.h"
#include "tests/support/matchers.h"
#include "tests/support/scratch.h"

namespace bailiff::scripts {
namespace {

using Words = std::vector<std::string>;

// Prints the names that npm knows, or else how it reads each line of a file.
// Early releases of npm 9 keep the tables elsewhere, and have no `deref`.
constexpr char kAskNpm[] = R"(
const load = require('module').createRequire(require('fs').realpathSync(process.argv[2]))
let definitions, shorthands
try { ({ definitions, shorthands } = load('@npmcli/config/lib/definitions')) }
catch { ({ definitions, shorthands } = load('../lib/utils/config')) }
const { commands, aliases, abbrevs, deref } = load('../lib/utils/cmd-list.js')
const follow = name => Object.hasOwn(aliases, name) ? follow(aliases[name]) : name
const resolve = deref ?? (word => follow(abbrevs[word?.replace(/[A-Z]/g, c => '-' + c.toLowerCase())]))
const types = Object.fromEntries(Object.entries(definitions).map(([k, v]) => [k, v.type]))
if (!process.argv[3]) {
  for (const names of [definitions, shorthands]) console.log(Object.keys(names).join(' '))
  console.log([...Object.keys(aliases), ...commands].join(' '))
  console.log(load('../package.json').version)
} else {
  for (const line of require('fs').readFileSync(process.argv[3], 'utf8').split('\n')) {
    const read = load('nopt')(types, shorthands, line.split(' '), 0)
    const command = resolve(read.argv.remain[0])?.replace('run-script', 'run')
    console.log([command, read['ignore-scripts'] === true, ...read.argv.remain].join(' '))
  }
})";

// The release that the planner's tables follow.
constexpr char kFollowedRelease[] = "11.19.";

Words SplitAt(absl::string_view text, char separator) {
  return absl::StrSplit(text, separator, absl::SkipEmpty());
}

// Empty for a line that the planner refuses.
std::string ReadAsBailiff(const std::string& text) {
  std::vector<Argument> arguments;
  for (absl::string_view word : absl::StrSplit(text, ' '))
    arguments.push_back({word});
  const CommandLine line = ParseNpmArguments(arguments);
  if (!line.unclear_flag.empty()) return "";
  // --browser takes almost any word, and is refused.
  if (line.Find("browser") != nullptr) return "";
  std::string read = absl::StrCat(
      line.words.empty() ? "" : ResolveNpmCommand(line.words[0].text),
      line.IsOn("ignore-scripts") ? " true" : " false");
  for (const Argument& word : line.words)
    absl::StrAppend(&read, " ", word.text);
  return read;
}

class NpmArguments : public testing::Test {
 protected:
  Words AskNpm(const Words& lines = {}) const {
    scratch_.Write("ws/ask.js", kAskNpm);
    scratch_.Write("ws/lines", absl::StrJoin(lines, "\n"));
    return SplitAt(
        scratch_.Setup(absl::StrCat(
            "node ask.js \"$(PATH='", Host::Current().Variable("BAILIFF_TOOLS"),
            "':$PATH type -P npm)\"", lines.empty() ? "" : " lines")),
        '\n');
  }

  // The names and their abbreviations that mean to this npm what they do to
  // the planner. Each release adds and drops a few names, which changes what
  // their neighbours' abbreviations stand for.
  Words Shared(const std::string& names, const std::string& dashes,
               bool followed) const {
    std::set<std::string> words;
    for (const std::string& name : SplitAt(names, ' ')) {
      for (size_t size = 1; size <= name.size(); ++size) {
        words.insert(name.substr(0, size));
      }
    }
    Words lines;
    const Words endings = {" null", " -x x"};
    for (const std::string& word : words) {
      for (const std::string& ending : endings) {
        lines.push_back(absl::StrCat(dashes, word, ending));
      }
    }
    const Words answers = AskNpm(lines);
    Words shared;
    Words differing;
    size_t at = 0;
    for (const std::string& word : words) {
      bool same = true;
      for (const size_t end = at + endings.size(); at < end; ++at) {
        const std::string read = ReadAsBailiff(lines[at]);
        same = same && (read.empty() || read == answers.at(at));
      }
      (same ? shared : differing).push_back(word);
    }
    EXPECT_LE(differing.size(), followed ? 0 : words.size() / 4)
        << absl::StrJoin(differing, " ");
    return shared;
  }

  Scratch scratch_;
};

TEST_F(NpmArguments, AreReadAsNpmReadsThem) {
  const Words known = AskNpm();
  ASSERT_EQ(known.size(), 4);
  const bool followed = known[3].starts_with(kFollowedRelease);
  for (const std::string& name : SplitAt(known[0], ' ')) {
    EXPECT_FALSE(followed && TypeOfNpmFlag(name) == FlagType::kUnknown) << name;
  }
  const Words settings = Shared(known[0], "--", followed);
  const Words shorthands = Shared(known[1], "-", followed);
  const Words commands = Shared(known[2], "", followed);
  ASSERT_FALSE(HasFailure());

  const Words odd =
      SplitAt("true false null always -- --- - x --ignore-scripts -=x", ' ');
  std::mt19937 random(1);
  const auto pick = [&](const Words& from) {
    return from[random() % from.size()];
  };
  const auto flag = [&] {
    std::string word = pick({"--", "--", "-", "--no-"});
    word += pick(random() % 2 == 0 ? settings : shorthands);
    return random() % 4 == 0 ? word + "=" + pick(odd) : word;
  };
  Words lines(4000);
  for (std::string& line : lines) {
    Words words(1 + random() % 5);
    for (std::string& word : words) {
      word =
          random() % 2 == 0 ? flag() : pick(random() % 2 == 0 ? commands : odd);
    }
    line = absl::StrJoin(words, " ");
  }
  const Words answers = AskNpm(lines);
  ASSERT_EQ(answers.size(), lines.size());
  size_t compared = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string read = ReadAsBailiff(lines[i]);
    if (read.empty()) continue;
    ++compared;
    EXPECT_EQ(read, answers[i]) << lines[i];
  }
  EXPECT_GT(compared, lines.size() / 2);
}

}  // namespace
}  // namespace bailiff::scripts
