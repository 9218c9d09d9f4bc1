// Whatever the text, each reader ends. Quoted as an argument, it comes back
// whole, and as npm escapes it, it adds no command and no redirection.

#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "policy/windows/cmd_text.h"
#include "policy/windows/command_line.h"
#include "policy/windows/npm_shim.h"
#include "policy/windows/paths.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace bailiff::windows;
  const std::string text(reinterpret_cast<const char*>(data), size);
  for (const CmdCommand& command :
       ReadCmdText(text).value_or(std::vector<CmdCommand>())) {
    if (command.name.empty() != (command.kind == CmdCommand::Kind::kGroup)) {
      std::abort();
    }
  }
  ReadCmdCall(text).IgnoreError();
  ReadAgain(text);
  SplitArguments(text);
  ScriptOfShim(text);
  const auto path = ResolvePath("/C:/a", text);
  if (path.ok() && !PathProblem(*path).empty()) std::abort();

  const std::vector<std::string> one = {text};
  if (SplitArguments(QuoteArguments(one)) != one) std::abort();
  const std::string body = "x" + EscapeAsNpm(text, /*twice=*/false);
  const auto commands = ReadCmdText(body);
  if (commands.ok() &&
      (commands->size() != 1 || !commands->front().redirections.empty() ||
       SplitArguments(commands->front().arguments) != one)) {
    std::abort();
  }
  return 0;
}
