#ifndef BAILIFF_POLICY_WINDOWS_COMMAND_LINE_H_
#define BAILIFF_POLICY_WINDOWS_COMMAND_LINE_H_

// A Windows program gets one line and splits it itself, so the quoting depends
// on who reads it: the C runtime, the MSYS runtime or cmd.exe.

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::windows {

using Arguments = std::span<const std::string>;

// The arguments as the C runtime reads them, each after a space.
std::string QuoteArguments(Arguments arguments);

// The reverse. Nothing for a doubled quote inside quotes, on which runtimes
// differ.
std::optional<std::vector<std::string>> SplitArguments(absl::string_view line);

// Each of these is the whole line for CreateProcess, or why there is none.
// Paths have backslashes.
absl::StatusOr<std::string> ProgramLine(absl::string_view program,
                                        Arguments arguments);
// For Git Bash and its utilities, which expand what is not quoted.
absl::StatusOr<std::string> MsysLine(absl::string_view program,
                                     Arguments arguments);
// Has cmd.exe run `text`, whatever the registry says.
absl::StatusOr<std::string> CmdLine(absl::string_view cmd,
                                    absl::string_view text);
// Has it run a batch file. Arguments that no quoting keeps from it are refused.
absl::StatusOr<std::string> BatchLine(absl::string_view cmd,
                                      absl::string_view batch_file,
                                      Arguments arguments);

// Whether cmd.exe finds nothing to act on in it, quoted or not.
bool IsPlainToCmd(absl::string_view word);

// An argument as npm appends it to a script's body, with a space before it. It
// escapes `twice` for a batch file, which reads its arguments again.
std::string EscapeAsNpm(const std::string& argument, bool twice);

}  // namespace bailiff::windows

#endif  // BAILIFF_POLICY_WINDOWS_COMMAND_LINE_H_
