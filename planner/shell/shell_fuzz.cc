// Parses and expands any text, in both dialects.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <vector>

#include "planner/shell/arithmetic.h"
#include "planner/shell/expand.h"
#include "planner/shell/script.h"

namespace bailiff::shell {
namespace {

void ExpandEveryWord(const Script& script, const Command& command,
                     const Surroundings& surroundings) {
  for (const Word& word : command.words) {
    std::vector<Value> values;
    ExpandArgument(word, surroundings, values);
    ExpandScalar(word, surroundings);
    ScanArithmetic(word);
    if (script.Locate(word.source).column < 1) std::abort();
    for (const Part& part : word.parts) {
      if (part.command) ExpandEveryWord(script, *part.command, surroundings);
    }
  }
  for (const Command& child : command.children) {
    ExpandEveryWord(script, child, surroundings);
  }
}

void ParseAnyText(absl::string_view text) {
  for (const Dialect dialect : {Dialect::kBash, Dialect::kPosix}) {
    const Script script(text, dialect);
    TextPool texts;
    for (const Command& line : script.lines()) {
      ExpandEveryWord(script, line, {dialect, "/home", &texts});
    }
    if (script.error() && (script.error()->why.empty() ||
                           script.Locate(script.error()->text).line < 1)) {
      std::abort();
    }
  }
}

}  // namespace
}  // namespace bailiff::shell

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  bailiff::shell::ParseAnyText({reinterpret_cast<const char*>(data), size});
  return 0;
}
