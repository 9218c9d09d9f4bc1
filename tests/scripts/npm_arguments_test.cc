// Compares the reading of generated command lines with npm's own parser.

#include "planner/scripts/managers/npm_arguments.h"

#include <random>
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

// Prints the names that npm knows, or else how it reads each line of a file.
constexpr char kAskNpm[] = R"(
const load = require('module').createRequire(require('fs').realpathSync(process.argv[2]))
const { definitions, shorthands } = load('@npmcli/config/lib/definitions')
const { commands, aliases, deref } = load('../lib/utils/cmd-list.js')
const types = Object.fromEntries(Object.entries(definitions).map(([k, v]) => [k, v.type]))
if (!process.argv[3]) {
  for (const names of [definitions, shorthands, aliases]) console.log(Object.keys(names).join(' '))
  console.log(commands.join(' '))
} else {
  for (const line of require('fs').readFileSync(process.argv[3], 'utf8').split('\n')) {
    const read = load('nopt')(types, shorthands, line.split(' '), 0)
    console.log([deref(read.argv.remain[0]), read['ignore-scripts'] === true, ...read.argv.remain].join(' '))
  }
})";

std::vector<std::string> SplitAt(absl::string_view text, char separator) {
  return absl::StrSplit(text, separator, absl::SkipEmpty());
}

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

TEST(NpmArguments, AreReadAsNpmReadsThem) {
  const Scratch scratch;
  scratch.Write("ws/ask.js", kAskNpm);
  const std::string ask = "node ask.js \"$(type -P npm)\"";
  if (scratch.Shell("npm --version | grep '^11[.]19[.]'").status != 0) {
    GTEST_SKIP()
        << "abbreviations differ between releases, and this is not npm 11.19";
  }
  const std::vector<std::string> known = SplitAt(scratch.Setup(ask), '\n');
  ASSERT_EQ(known.size(), 4);
  const std::vector<std::string> settings = SplitAt(known[0], ' ');
  for (const std::string& name : settings)
    EXPECT_NE(TypeOfNpmFlag(name), FlagType::kUnknown) << name;

  const std::vector<std::string> shorthands = SplitAt(known[1], ' ');
  const std::vector<std::string> commands =
      SplitAt(known[2] + " " + known[3], ' ');
  const std::vector<std::string> odd =
      SplitAt("true false null always -- --- - x --ignore-scripts -=x", ' ');
  std::mt19937 random(1);
  const auto pick = [&](const std::vector<std::string>& from) {
    const std::string& word = from[random() % from.size()];
    return random() % 2 == 0 ? word
                             : word.substr(0, 1 + random() % word.size());
  };
  const auto flag = [&] {
    const char* starts[] = {"--", "--", "-", "--no-"};
    std::string word = starts[random() % 4];
    word += pick(random() % 2 == 0 ? settings : shorthands);
    return random() % 4 == 0 ? word + "=" + pick(odd) : word;
  };
  std::vector<std::string> lines(4000);
  for (std::string& line : lines) {
    std::vector<std::string> words(1 + random() % 5);
    for (std::string& word : words) {
      word =
          random() % 2 == 0 ? flag() : pick(random() % 2 == 0 ? commands : odd);
    }
    line = absl::StrJoin(words, " ");
  }
  scratch.Write("ws/lines", absl::StrJoin(lines, "\n"));
  const std::vector<std::string> answers =
      SplitAt(scratch.Setup(ask + " lines"), '\n');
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
