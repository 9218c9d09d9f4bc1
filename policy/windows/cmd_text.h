#ifndef BAILIFF_POLICY_WINDOWS_CMD_TEXT_H_
#define BAILIFF_POLICY_WINDOWS_CMD_TEXT_H_

// Reads one line as `cmd.exe /c` does, for the subset that
// docs/windows-commands.md states. An error says what lies outside it.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::windows {

struct CmdRedirection {
  absl::string_view source;
  std::string file;
  bool writes = false;
};

struct CmdCommand {
  enum class Kind : uint8_t {
    kProgram,
    // One of cmd.exe's own. Some start nothing and change no file.
    kHarmlessBuiltin,
    kBuiltin,
    // The redirections of a group, which are opened before it runs.
    kGroup,
  };

  Kind kind = Kind::kProgram;
  absl::string_view source;
  // Without quotes. A builtin's is in lower case.
  std::string name;
  // Another name of the same builtin, if it has one.
  absl::string_view alias;
  // What it is handed: without carets and redirections, but with quotes.
  std::string arguments;
  std::vector<CmdRedirection> redirections;
  // It runs only if the command before it has run and succeeded, in this same
  // cmd.exe.
  bool needs_success = false;
};

// Every command, in the order written. Views point into `text`.
absl::StatusOr<std::vector<CmdCommand>> ReadCmdText(absl::string_view text);

// What a batch file passes on when it uses %*, which cmd.exe reads once more.
// Nothing if that would start a command, open a file or end a group.
std::optional<std::string> ReadAgain(absl::string_view arguments);

struct CmdCall {
  // What follows /c, without the quotes that cmd.exe takes off.
  std::string text;
  // If a program has this name, the quotes stay and `quoted_text` runs instead.
  std::string quoted_name;
  std::string quoted_text;
};

// Reads the arguments of cmd.exe itself.
absl::StatusOr<CmdCall> ReadCmdCall(absl::string_view arguments);

}  // namespace bailiff::windows

#endif  // BAILIFF_POLICY_WINDOWS_CMD_TEXT_H_
