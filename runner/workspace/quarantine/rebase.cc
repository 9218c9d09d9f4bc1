#include "runner/workspace/quarantine/rebase.h"

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/path.h"
#include "policy/files/trail.h"

namespace bailiff::workspace {
namespace {

constexpr size_t kLargestRebaseFile = size_t{16} << 20;

bool IsExecStep(absl::string_view line) {
  line = absl::StripLeadingAsciiWhitespace(line);
  const absl::string_view word = line.substr(0, line.find_first_of(" \t"));
  return word == "exec" || word == "x";
}

// Git runs "git-merge-" and this name, which a slash makes a relative path.
bool IsStrategyPath(absl::string_view line) {
  return absl::StrContains(line, '/');
}

constexpr struct {
  const char* name;
  bool (*is_command)(absl::string_view line);
} kRebaseFiles[] = {{"git-rebase-todo", IsExecStep},
                    {"strategy", IsStrategyPath}};

}  // namespace

RebaseCommands ReadRebaseCommands(const Snapshot& snapshot) {
  RebaseCommands commands;
  for (const std::string& folder : snapshot.rebases) {
    for (const auto& [name, is_command] : kRebaseFiles) {
      const std::string path = JoinPath(folder, name);
      const std::string text = ReadFile(path, kLargestRebaseFile).value_or("");
      for (const absl::string_view line : absl::StrSplit(text, '\n')) {
        if (is_command(line)) commands.emplace(path, std::string(line));
      }
    }
  }
  return commands;
}

absl::Status VetRebases(const Snapshot& now, const RebaseCommands& trusted,
                        Quarantine& quarantine) {
  absl::Status status;
  for (const std::string& folder : now.rebases) {
    for (const auto& [name, is_command] : kRebaseFiles) {
      const std::string path = JoinPath(folder, name);
      const auto text = ReadUnlinkedFile(path, kLargestRebaseFile);
      if (absl::IsNotFound(text.status())) continue;
      if (!text.ok()) {
        status.Update(quarantine.SetAside(
            folder, "this unfinished rebase cannot be checked for commands"));
        break;
      }
      std::string kept;
      bool gained = false;
      for (const absl::string_view line :
           absl::StrSplit(*text, '\n', absl::SkipEmpty())) {
        if (is_command(line) && !trusted.contains({path, std::string(line)})) {
          gained = true;
        } else {
          absl::StrAppend(&kept, line, "\n");
        }
      }
      if (!gained) continue;
      status.Update(quarantine.SetAside(
          path, "this rebase stays, less the commands added during the run",
          kept));
    }
  }
  return status;
}

}  // namespace bailiff::workspace
