// held list, show, accept and discard.

#include "bailiff/held.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "cli/changes.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

// A path from the workspace, as it would be typed in the current folder.
std::string FromCurrentFolder(const RunnerFlags& where,
                              const std::string& listed) {
  const std::string path = PathFromUser(listed).value_or(listed);
  if (IsAbsolute(path)) return listed;
  std::string up;
  std::string folder = where.CurrentFolder();
  for (; folder != "." && !IsWithin(path, folder); up += "../") {
    folder = std::string(DirName(folder));
  }
  return absl::StrCat(up, folder == "." ? path : RelativeTo(path, folder));
}

template <typename Response>
absl::Status PrintHeld(const RunnerFlags& where, const Response& response,
                       bool json) {
  if (json) return PrintJson(response);
  std::string text;
  for (const v1::HeldChange& held : response.changes()) {
    v1::StagedChange change;
    change.set_kind(held.kind());
    change.set_path(FromCurrentFolder(where, held.path()));
    if (held.has_before()) *change.mutable_before() = held.before();
    *change.mutable_after() = held.after();
    change.set_refusal(held.refusal());
    change.set_conflict(held.conflict());
    change.set_diff(held.diff());
    text += RenderChange(change);
  }
  return Print(text);
}

// The flags of a subcommand that is about what is held for one path.
struct HeldFlags {
  HeldFlags(Flags& flags, const char* footer) : where(flags) {
    flags.Describe("[OPTIONS] PATH", footer);
    flags.Positional("PATH", "A file, or a folder for all that is held in it",
                     named);
  }

  // From outside the workspace, a path that leads elsewhere is taken as `list`
  // prints it.
  template <typename Request>
  absl::StatusOr<Request> NewRequest() const {
    ASSIGN_OR_RETURN(const std::string path, PathFromUser(named));
    ASSIGN_OR_RETURN(const std::string here, CurrentDirectory());
    ASSIGN_OR_RETURN(const std::string root,
                     PathFromUser(where.Options().workspace));
    ASSIGN_OR_RETURN(const std::string workspace, RealPath(root));
    const std::string whole = CleanPath(JoinPath(here, path));
    Request request;
    request.set_path(!named.empty() && (IsWithin(here, workspace) ||
                                        IsWithin(whole, workspace))
                         ? PathForUser(whole)
                         : named);
    return request;
  }

  template <typename Response>
  void SayDecided(absl::string_view verb, const Response& response) const {
    for (const std::string& path : response.paths()) {
      Say(absl::StrCat(verb, " ", FromCurrentFolder(where, path)));
    }
  }

  RunnerFlags where;
  std::string named;
};

}  // namespace

absl::StatusOr<int> HeldListCommand(Flags& flags) {
  flags.Describe("[OPTIONS]", "A change is held until you decide on it.");
  RunnerFlags where(flags);
  bool json = false;
  flags.Switch("--json", "Print the list as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  ASSIGN_OR_RETURN(const auto response, runner->held().List({}));
  RETURN_IF_ERROR(PrintHeld(where, response, json));
  return 0;
}

absl::StatusOr<int> HeldShowCommand(Flags& flags) {
  HeldFlags held(flags, "It is for reading, and no input for patch.");
  bool json = false;
  flags.Switch("--json", "Print the changes as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, held.where.Open());
  ASSIGN_OR_RETURN(const auto request, held.NewRequest<v1::ShowHeldRequest>());
  ASSIGN_OR_RETURN(const auto response, runner->held().Show(request));
  RETURN_IF_ERROR(PrintHeld(held.where, response, json));
  return 0;
}

absl::StatusOr<int> HeldAcceptCommand(Flags& flags) {
  HeldFlags held(flags,
                 "Your own tools may run what you accept. It fails if a job "
                 "has replaced\nwhat `held show` last printed.");
  bool overwrite = false;
  flags.Switch("--overwrite", "Replace a file in spite of a conflict",
               overwrite);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, held.where.Open());
  ASSIGN_OR_RETURN(auto request, held.NewRequest<v1::AcceptHeldRequest>());
  request.set_overwrite(overwrite);
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  ASSIGN_OR_RETURN(const auto response,
                   runner->held().Accept(request, signals.token()));
  held.SayDecided("accepted", response);
  return 0;
}

absl::StatusOr<int> HeldDiscardCommand(Flags& flags) {
  HeldFlags held(flags, "The workspace stays as it is.");
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, held.where.Open());
  ASSIGN_OR_RETURN(const auto request,
                   held.NewRequest<v1::DiscardHeldRequest>());
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  ASSIGN_OR_RETURN(const auto response,
                   runner->held().Discard(request, signals.token()));
  held.SayDecided("discarded", response);
  return 0;
}

}  // namespace bailiff::cli
