// The subcommands that write a policy: policy init, policy import and learn.

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "authoring/import.h"
#include "authoring/init.h"
#include "authoring/learn/learn.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "cli/authoring/input_file.h"
#include "cli/authoring/output_file.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/exit_status.h"
#include "cli/report.h"
#include "cli/request_flags.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"
#include "policy/load/loader.h"

namespace bailiff::cli {
namespace {

constexpr char kForceHelp[] = "Replace the file if it is there";

constexpr char kLearnFooter[] =
    R"(The command stays in the sandbox, and may start any program there. With
--policy, the new policy extends that one and adds only what it lacks.

Exit status: as for run. The policy is written if the command started.

Example:
  bailiff learn --output policy.txtpb -- npm test)";

// How a policy at `output` names the one that --policy gave.
absl::StatusOr<std::string> NameOfBase(const RunnerFlags& where,
                                       const OutputFile& output) {
  if (where.uses_default_policy()) return "";
  const std::string source = where.policy_source();
  if (loading::NamesProfile(source)) return source;
  ASSIGN_OR_RETURN(const std::string named, PathFromUser(source));
  const std::string real = RealPath(named).value_or("");
  if (const auto info = Stat(real);
      !info.ok() || info->type != FileType::kRegular) {
    return absl::InvalidArgumentError(
        "--policy must be a file, since the new policy extends it");
  }
  const std::string path = output.path();
  if (path.empty() || !IsWithin(real, DirName(path))) return PathForUser(real);
  return absl::StrCat("./", RelativeTo(real, DirName(path)));
}

}  // namespace

absl::StatusOr<int> PolicyInitCommand(Flags& flags) {
  flags.Describe("[OPTIONS] [FILE]",
                 "It reads package.json and build files, and runs nothing.");
  std::optional<std::string> file;
  std::string workspace = ".";
  bool force = false;
  flags.Positional("FILE", "Where the policy goes (default: stdout)", file);
  flags.Text(
      {"--workspace", "DIR", "The project (default: the current folder)"},
      workspace);
  flags.Switch("--force", kForceHelp, force);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const OutputFile output,
                   OutputFile::Open(file.value_or("-"), force));
  ASSIGN_OR_RETURN(const authoring::Draft draft,
                   authoring::DraftForProject(Host::Current(), workspace));
  RETURN_IF_ERROR(output.WriteDraft(draft));
  return 0;
}

absl::StatusOr<int> PolicyImportCommand(Flags& flags) {
  flags.Describe("[OPTIONS] FILE",
                 "What cannot be carried over is named on stderr, and in the "
                 "policy's comments.");
  std::string file;
  std::optional<std::string> target;
  bool force = false;
  flags.Positional("FILE", "Claude Code's or sandbox-runtime's settings", file);
  flags.Text({"--output", "FILE", "Where the policy goes (default: stdout)"},
             target);
  flags.Switch("--force", kForceHelp, force);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(const OutputFile output,
                   OutputFile::Open(target.value_or("-"), force));
  ASSIGN_OR_RETURN(const std::string bytes,
                   ReadInputFile(file, authoring::kMostImportBytes));
  ASSIGN_OR_RETURN(const authoring::Draft draft,
                   authoring::ImportSettings(bytes, file));
  RETURN_IF_ERROR(output.WriteDraft(draft));
  return 0;
}

absl::StatusOr<int> LearnCommand(Flags& flags) {
  flags.Describe("--output FILE [OPTIONS] (-c TEXT | -- ARGV...)",
                 kLearnFooter);
  std::optional<std::string> target;
  bool force = false;
  LearnOptions options{.host = Host::Current(), .input = kStdin};
  flags.Text({"--output", "FILE", "Where the policy goes"}, target);
  flags.Switch("--force", kForceHelp, force);
  flags.Switch("--online",
               "Let it reach the public hosts that it asks for,\n"
               "and so send them what it can read",
               options.online);
  RunnerFlags where(flags, "A policy to build on (default: none)");
  RequestFlags what(flags);
  RETURN_IF_ERROR(flags.Parse());
  if (!target) return flags.UsageError("give --output FILE");
  ASSIGN_OR_RETURN(v1::RunRequest request, what.Build(where));
  ASSIGN_OR_RETURN(const OutputFile output, OutputFile::Open(*target, force));
  ASSIGN_OR_RETURN(options.extends, NameOfBase(where, output));
  ASSIGN_OR_RETURN(const Policy base, where.uses_default_policy()
                                          ? where.UnderCeilings(LearningBase())
                                          : where.LoadPolicy());
  if (std::ranges::count(base.source_files(), output.path()) > 0) {
    return flags.UsageError("--output is a file that the new policy builds on");
  }

  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  request.mutable_limits()->set_keep_output_bytes(0);
  options.workspace = where.Options().workspace;
  options.stop = signals.token();
  // The command's output must not become part of the policy.
  options.listener = [aside =
                          output.path().empty()](const v1::OutputChunk& chunk) {
    return aside || chunk.stream() == v1::STDERR ? PrintToStderr(chunk.data())
                                                 : Print(chunk.data());
  };
  ASSIGN_OR_RETURN(const Learned learned, Learn(base, request, options));
  if (where.uses_default_policy()) SayIfReduced(learned.result.guarantees());
  if (learned.result.has_plan()) {
    SayResult(learned.result);
  } else {
    Say(learned.result.message());
  }
  if (learned.policy) RETURN_IF_ERROR(output.WriteDraft(*learned.policy));
  return ExitStatusOf(learned.result);
}

}  // namespace bailiff::cli
