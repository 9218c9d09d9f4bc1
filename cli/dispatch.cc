#include "cli/dispatch.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/status_macros.h"
#include "base/version.h"
#include "cli/console/console.h"
#include "cli/exit_status.h"
#include "cli/own_program.h"
#include "cli/subcommands.h"
#include "services/jobs/live/supervisor_process.h"
#include "services/jobs/supervisor/supervisor.h"

namespace bailiff::cli {
namespace {

absl::StatusOr<int> ManualOfAll(Flags& flags);

constexpr Subcommand kSubcommands[] = {
    {"run", "Judge a command, and run it in a sandbox", RunCommand},
    {"check", "Show what a command would start, and start nothing",
     CheckCommand},
    {"undo", "Take back what the latest command did to the files", UndoCommand},
    {"redo", "Bring back what undo took back", RedoCommand},
    {"history list", "List the commands that changed files, newest first",
     HistoryListCommand},
    {"history show", "Print what a command changed, as a diff",
     HistoryShowCommand},
    {"history mark", "Name this point, to go back to it later",
     HistoryMarkCommand},
    {"job start", "Start a command in the background, and print the job's id",
     JobStartCommand},
    {"job get", "Show a job's state, ports and result", JobGetCommand},
    {"job list", "List jobs, newest first", JobListCommand},
    {"job logs", "Print a job's output", JobLogsCommand},
    {"job wait", "Wait for a job to end, or to listen on a port",
     JobWaitCommand},
    {"job stop", "End a job and all its processes", JobStopCommand},
    {"job remove", "Forget a finished job and its output", JobRemoveCommand},
    {"job write", "Send this program's stdin to a job", JobWriteCommand},
    {"job type", "Type into a terminal job, and print what appears",
     JobTypeCommand},
    {"job attach", "Connect this terminal to a terminal job", JobAttachCommand},
    {"resident list", "List the workspace's lasting sandboxes",
     ResidentListCommand},
    {"resident stop", "End a resident and all its processes",
     ResidentStopCommand},
    {"resident publish", "Let your browser reach a resident's port",
     ResidentPublishCommand},
    {"resident allow", "Give a resident a path, host or port",
     ResidentAllowCommand},
    {"held list", "List the changes to protected files that wait for you",
     HeldListCommand},
    {"held show", "Print a held change as a diff", HeldShowCommand},
    {"held accept", "Make a held change in the workspace", HeldAcceptCommand},
    {"held discard", "Drop a held change", HeldDiscardCommand},
    {"stage list", "List what staged runs have left undecided",
     StageListCommand},
    {"stage show", "Print a stage's changes as a diff", StageShowCommand},
    {"stage apply", "Make a stage's changes in the workspace",
     StageApplyCommand},
    {"stage discard", "Drop a stage's changes", StageDiscardCommand},
    {"state show", "Show what Bailiff keeps, where, and how large it is",
     StateShowCommand},
    {"state clean", "Remove a workspace's private home and /tmp",
     StateCleanCommand},
    {"serve", "Answer calls from another program on stdin and stdout",
     ServeCommand},
    {"doctor", "Report what this machine can enforce", DoctorCommand},
    {"learn", "Run a command, and write the narrowest policy that it needs",
     LearnCommand},
    {"policy init", "Write a policy that fits a project", PolicyInitCommand},
    {"policy show", "Print the effective policy, with each line's origin",
     PolicyShowCommand},
    {"policy test", "Run a policy's examples and files of cases",
     PolicyTestCommand},
    {"policy lint", "Find shadowed rules and broad grants", PolicyLintCommand},
    {"policy diff", "Show what a new policy permits that the old did not",
     PolicyDiffCommand},
    {"policy import", "Convert another tool's settings", PolicyImportCommand},
    {"policy replay", "Show which logged requests a policy judges differently",
     PolicyReplayCommand},
    {"verify", "Test a policy's walls on this machine", VerifyCommand},
    {"mcp", "Serve the Model Context Protocol on stdin and stdout", McpCommand},
    {"setup", "Put a coding agent's commands in the sandbox", SetupCommand},
    {"hook", "Answer a coding agent before it uses a tool", HookCommand},
    {"manual", "Print the man page, or completions for a shell", ManualOfAll},
};

absl::StatusOr<int> ManualOfAll(Flags& flags) {
  return ManualCommand(flags, kSubcommands);
}

constexpr absl::string_view kIntroduction =
    "Bailiff runs commands that nobody has vetted, under a policy.\n\n";

constexpr absl::string_view kExamples = R"(
Examples:
  bailiff run -- git log -3
  bailiff check -c 'npm test | tail -20'
  bailiff job start --policy server.txtpb -- npm start
)";

// `prefix` is empty, or a group's word and a space.
std::string Overview(absl::string_view prefix) {
  std::string text =
      absl::StrCat(prefix.empty() ? kIntroduction : "", "Usage: bailiff ",
                   prefix, "SUBCOMMAND [OPTIONS]\n\nSubcommands:\n");
  for (const Subcommand& entry : kSubcommands) {
    if (absl::StartsWith(entry.name, prefix)) {
      absl::StrAppendFormat(&text, "  %-16s %s\n", entry.name, entry.summary);
    }
  }
  return absl::StrCat(text, prefix.empty() ? kExamples : "",
                      "\nEach subcommand takes --help. bailiff --version "
                      "prints the version.\n");
}

// Takes a group's word from the front of `words`, and returns it as a prefix.
std::string TakeGroup(std::vector<std::string>& words) {
  if (words.empty()) return "";
  std::string prefix = words.front() + " ";
  if (std::ranges::none_of(kSubcommands, [&](const Subcommand& entry) {
        return absl::StartsWith(entry.name, prefix);
      })) {
    return "";
  }
  words.erase(words.begin());
  return prefix;
}

absl::StatusOr<int> Show(absl::string_view text) {
  RETURN_IF_ERROR(Print(text));
  return 0;
}

absl::StatusOr<int> RunSubcommand(std::vector<std::string> words) {
  // "help job start" is "job start --help".
  if (!words.empty() && words.front() == "help") {
    words.erase(words.begin());
    words.emplace_back("--help");
  }
  const std::string prefix = TakeGroup(words);
  if (prefix == "state " && (words.empty() || words[0] == "--json")) {
    words.insert(words.begin(), "show");
  }
  if (prefix == "history " &&
      (words.empty() || (words[0].starts_with('-') && words[0] != "--help" &&
                         words[0] != "-h"))) {
    words.insert(words.begin(), "list");
  }
  if (words.empty()) {
    PrintToStderr(Overview(prefix)).IgnoreError();
    return kExitOwnError;
  }
  if (words[0] == "--help" || words[0] == "-h") return Show(Overview(prefix));
  const std::string name = prefix + words[0];
  if (name == "--version")
    return Show(absl::StrCat("bailiff ", kVersion, "\n"));
  const auto* entry = std::ranges::find(kSubcommands, name, &Subcommand::name);
  if (entry == std::end(kSubcommands)) {
    return absl::InvalidArgumentError(absl::StrCat(
        "there is no subcommand '", name, "'. See bailiff ", prefix, "--help"));
  }
  words.erase(words.begin());
  Flags flags(entry->name, entry->summary, std::move(words));
  absl::StatusOr<int> status = entry->run(flags);
  return flags.help().empty() ? status : Show(flags.help());
}

}  // namespace

int Dispatch(std::vector<std::string> words) {
  if (!words.empty() && words[0] == jobs::kSupervisorSubcommand)
    return SupervisorMain();
  PrepareConsole();
  RaiseOpenFileLimit();
  const absl::StatusOr<int> status = RunSubcommand(std::move(words));
  if (status.ok()) return *status;
  if (IsReaderGone(status.status())) return kExitReaderGone;
  SayLines(status.status().message());
  return kExitOwnError;
}

}  // namespace bailiff::cli
