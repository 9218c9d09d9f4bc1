#include "runner/registries/ask.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/words/words.h"
#include "policy/files/wish.h"
#include "policy/scope/scope.h"

namespace bailiff::registries {
namespace {

constexpr absl::Duration kAskingTime = absl::Minutes(2);
constexpr size_t kLargestAnswer = 16 << 20;
constexpr uint64_t kAskingTempBytes = 1 << 30;
constexpr int kStatusOfMissingProgram = 127;

// Read-only grants, from which some folders are cut out.
class Sight {
 public:
  explicit Sight(const FileAccess& files)
      : home_(files.home()), unseen_(files.projects()) {
    for (const PathGrant& grant : files.widest_grants()) {
      if (grant.kind == PathGrant::Kind::kWrite)
        unseen_.push_back(grant.source);
    }
    unseen_.push_back(files.state_folder());
  }

  void Show(const PathGrant& grant) {
    if (grant.kind == PathGrant::Kind::kSymlink) {
      if (!IsWithinAny(grant.path, unseen_)) Trust(grant);
      return;
    }
    if (grant.kind != PathGrant::Kind::kRead ||
        IsWithinAny(grant.source, unseen_)) {
      return;
    }
    const auto lies_beneath = [&](const std::string& folder) {
      return folder != grant.source && IsWithin(folder, grant.source);
    };
    if (!lies_beneath(home_) && std::ranges::none_of(unseen_, lies_beneath)) {
      return Trust(grant);
    }
    // As /usr is for a workspace in /usr/src.
    for (const DirectoryEntry& entry :
         ListDirectory(grant.source).value_or(std::vector<DirectoryEntry>())) {
      PathGrant part{.path = JoinPath(grant.path, entry.name),
                     .source = JoinPath(grant.source, entry.name)};
      if (entry.type == FileType::kSymlink) {
        part.kind = PathGrant::Kind::kSymlink;
        part.source = ReadLink(part.source).value_or(".");
      } else if (entry.type != FileType::kDirectory &&
                 entry.type != FileType::kRegular) {
        continue;
      }
      // Commands have a private home in its place.
      if (part.path != home_) Show(part);
    }
  }

  void Trust(const PathGrant& grant) {
    // What lies in a folder that is shown needs no mount of its own.
    for (absl::string_view above = grant.path; above.size() > 1;
         above = DirName(above)) {
      if (grants_.contains(std::string(above))) return;
    }
    grants_.emplace(grant.path, grant);
  }

  void WriteTo(internal::SandboxSpec& spec) const {
    for (const auto& [path, from] : grants_) {
      internal::Grant& grant = *spec.add_grants();
      grant.set_kind(from.kind == PathGrant::Kind::kSymlink
                         ? internal::Grant::SYMLINK
                         : internal::Grant::READ);
      grant.set_path(path);
      grant.set_source(from.source);
    }
  }

 private:
  std::string home_;
  std::vector<std::string> unseen_;
  std::map<std::string, PathGrant> grants_;
};

internal::SandboxSpec AskingSpec(const Scope& scope,
                                 const UserSettings& settings) {
  Sight sight(scope.files);
  for (const PathGrant& grant : scope.files.grants()) sight.Show(grant);
  std::vector<PathGrant> own;
  for (const UserSettings::File& file : settings.files) {
    GrantWish({.trail = file.trail}, {}, own);
  }
  for (const PathGrant& grant : own) sight.Trust(grant);
  internal::SandboxSpec spec;
  sight.WriteTo(spec);
  spec.set_home(scope.files.home());
  spec.set_without_broker(true);
  return spec;
}

absl::StatusOr<internal::CommandSpec> AskingCommand(
    const Scope& scope, const Tool& tool, const UserSettings& settings) {
  const std::optional<Program> shell = scope.programs.Find("sh", "/");
  if (!shell || shell->file.writable) {
    return absl::NotFoundError("there is no sh on the trusted PATH");
  }
  Variables variables = settings.variables;
  const auto& set = scope.policy.settings().env().set();
  for (const auto& [name, value] : scope.environment.Build({}, false)) {
    // The tool sees tokens, and its answer serves other policies too.
    if (name == "PATH" || !set.contains(name)) variables[name] = value;
  }
  variables["COREPACK_ENABLE_NETWORK"] = std::string("0");
  internal::CommandSpec command;
  command.set_program(shell->file.path);
  command.set_working_directory("/");
  // Without mounts the sandbox has set another home.
  for (const std::string& word :
       {std::string("sh"), std::string("-c"),
        absl::StrCat("export HOME=", SingleQuoted(scope.host.home),
                     "; cd \"$(mktemp -d)\" || exit\n", tool.question)}) {
    command.add_argv(word);
  }
  for (const auto& [name, value] : variables) {
    command.add_environment(absl::StrCat(name, "=", value));
  }
  return command;
}

// What the tool says of a failure may quote a secret, so it is not passed on.
absl::StatusOr<std::string> AwaitAnswer(Sandbox& sandbox, absl::Time deadline,
                                        const std::stop_token& stop) {
  const std::stop_callback wake(stop, [&] { sandbox.Wake(); });
  std::string answer;
  int status = -1;
  while (!stop.stop_requested()) {
    if (SteadyNow() >= deadline || answer.size() > kLargestAnswer) {
      return absl::UnknownError("its answer did not end");
    }
    ASSIGN_OR_RETURN(const Sandbox::Event event,
                     sandbox.Next({.deadline = deadline}));
    if (const auto* exec = std::get_if<Sandbox::Exec>(&event)) {
      sandbox.Rule(exec->id, ExecAction::kAllowAlways);
    } else if (const auto* out = std::get_if<Sandbox::Output>(&event)) {
      if (out->stream == v1::STDOUT) absl::StrAppend(&answer, out->bytes);
    } else if (const auto* end = std::get_if<Sandbox::Ended>(&event)) {
      if (end->result.has_exit_code()) status = end->result.exit_code();
    } else if (const auto* fault = std::get_if<Sandbox::LaunchFailed>(&event)) {
      return absl::UnknownError(fault->message);
    } else if (std::holds_alternative<Sandbox::Drained>(event)) {
      if (status == 0) return answer;
      return absl::UnknownError(
          status == kStatusOfMissingProgram
              ? "it is not installed outside the workspace"
              : absl::StrCat("asked for its settings, it failed with status ",
                             status, ". Check that it works outside"));
    }
  }
  return absl::CancelledError("the run was cancelled");
}

}  // namespace

absl::StatusOr<std::vector<std::string>> Ask(
    const Scope& scope, const SandboxFactory::Options& machine,
    const Tool& tool, const UserSettings& settings,
    const std::stop_token& stop) {
  ASSIGN_OR_RETURN(internal::CommandSpec command,
                   AskingCommand(scope, tool, settings));
  // Not the run's factory, whose sandboxes share a /tmp, and a resident's more.
  ASSIGN_OR_RETURN(
      const std::unique_ptr<SandboxFactory> factory,
      SandboxFactory::Create({.level = machine.level,
                              .temp_bytes = kAskingTempBytes,
                              .temp_parent = machine.temp_parent,
                              .launcher_folder = machine.launcher_folder}));
  ASSIGN_OR_RETURN(const std::unique_ptr<Sandbox> sandbox,
                   factory->Prepare(AskingSpec(scope, settings), false));
  const absl::Time deadline = SteadyNow() + kAskingTime;
  ASSIGN_OR_RETURN(const v1::Guarantees given,
                   sandbox->AwaitReady(deadline, stop));
  for (const v1::Guarantee needed :
       {v1::READS_CONFINED, v1::NETWORK_CONFINED}) {
    if (std::ranges::count(given.in_force(), needed) == 0) {
      return absl::FailedPreconditionError(absl::StrCat(
          "asking it needs a sandbox with ", v1::Guarantee_Name(needed)));
    }
  }
  RETURN_IF_ERROR(sandbox->Start(
      std::move(command),
      InputBytes{tool.input != nullptr ? std::string(tool.input()) : ""}));
  ASSIGN_OR_RETURN(const std::string answer,
                   AwaitAnswer(*sandbox, deadline, stop));
  return std::vector<std::string>(absl::StrSplit(answer, '\f'));
}

}  // namespace bailiff::registries
