// undo, redo, and history list, show and mark.

#include "bailiff/history.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/console/units.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"
#include "services/runner/change_notes.h"

namespace bailiff::cli {
namespace {

absl::StatusOr<int> UndoOrRedo(Flags& flags, bool redo) {
  flags.Describe("[OPTIONS]",
                 "If a file has changed since, it is named and nothing is "
                 "done. What is\nreplaced is kept. If this is interrupted, run "
                 "it again.");
  RunnerFlags where(flags);
  std::optional<std::string> to;
  flags.Text({"--to", "ID",
              redo ? "Go forward through this checkpoint or mark"
                   : "Take back this checkpoint and all after it,\nor all "
                     "after this mark"},
             to);
  bool skip_conflicts = false;
  flags.Switch("--skip-conflicts",
               "Leave the files that changed since, and do the rest",
               skip_conflicts);
  bool dry_run = false;
  flags.Switch("--dry-run", "Only say what would happen", dry_run);
  bool json = false;
  flags.Switch("--json", "Print the outcome as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  if (to == "") return flags.UsageError("--to needs an id or a mark's name");
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  v1::UndoRequest request;
  request.set_to(to.value_or(""));
  request.set_skip_conflicts(skip_conflicts);
  request.set_dry_run(dry_run);
  History& history = runner->history();
  ASSIGN_OR_RETURN(const v1::UndoResponse response,
                   redo ? history.Redo(request, signals.token())
                        : history.Undo(request, signals.token()));
  if (json) {
    RETURN_IF_ERROR(PrintJson(response));
  } else {
    std::ranges::for_each(RenderTurn(response), SayRendered);
  }
  if (response.done() || response.conflict_count() == 0 || skip_conflicts) {
    return 0;
  }
  return absl::AbortedError(
      "nothing was changed. To leave those as they are and do the rest, add "
      "--skip-conflicts");
}

}  // namespace

absl::StatusOr<int> UndoCommand(Flags& flags) {
  return UndoOrRedo(flags, false);
}

absl::StatusOr<int> RedoCommand(Flags& flags) {
  return UndoOrRedo(flags, true);
}

absl::StatusOr<int> HistoryListCommand(Flags& flags) {
  flags.Describe("[OPTIONS]", "`bailiff history` alone does the same.");
  RunnerFlags where(flags);
  std::optional<uint64_t> limit;
  flags.Number({"-n,--limit", "N", "How many to list (default: 20)"},
               ParseShortNumber, limit);
  bool json = false;
  flags.Switch("--json", "Print the list as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  v1::ListHistoryRequest request;
  request.set_page_size(static_cast<uint32_t>(limit.value_or(0)));
  ASSIGN_OR_RETURN(const auto response, runner->history().List(request));
  RETURN_IF_ERROR(json ? PrintJson(response) : Print(RenderHistory(response)));
  if (const uint64_t more = response.total() - response.checkpoints_size();
      more > 0 && !json) {
    Say(absl::StrCat(more, " more are older. To list them: --limit ",
                     response.total()));
  }
  return 0;
}

absl::StatusOr<int> HistoryShowCommand(Flags& flags) {
  flags.Describe("[OPTIONS] ID", "It is for reading, and no input for patch.");
  RunnerFlags where(flags);
  v1::GetCheckpointRequest request;
  flags.Positional("ID", "As bailiff history printed it",
                   *request.mutable_checkpoint_id());
  bool all = false;
  flags.Switch("--all", "Also git's internals and what git ignores", all);
  bool json = false;
  flags.Switch("--json", "Print the checkpoint as JSON", json);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  request.set_diff(true);
  request.set_page_size(UINT32_MAX);
  v1::Checkpoint whole;
  do {
    ASSIGN_OR_RETURN(v1::Checkpoint page, runner->history().Get(request));
    std::string text = request.offset() == 0 ? RenderCheckpoint(page) : "";
    for (const v1::StagedChange& change : page.changes()) {
      if (all || change.summed_under().empty()) text += RenderChange(change);
    }
    request.set_offset(request.offset() + page.changes_size());
    if (json) whole.mutable_changes()->MergeFrom(page.changes());
    if (!json) RETURN_IF_ERROR(Print(text));
    page.mutable_changes()->Swap(whole.mutable_changes());
    whole = std::move(page);
  } while (request.offset() < whole.change_count());
  RETURN_IF_ERROR(json ? PrintJson(whole)
                       : Print(all ? "" : RenderSums(whole.sums())));
  return 0;
}

absl::StatusOr<int> HistoryMarkCommand(Flags& flags) {
  flags.Describe("[OPTIONS] [NAME]",
                 "Prints the mark's id. `bailiff undo --to` takes that, or the "
                 "name.");
  RunnerFlags where(flags);
  std::optional<std::string> name;
  flags.Positional("NAME", "What to call it", name);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  v1::MarkRequest request;
  request.set_name(name.value_or(""));
  ASSIGN_OR_RETURN(const v1::Checkpoint mark, runner->history().Mark(request));
  RETURN_IF_ERROR(Print(mark.id() + "\n"));
  return 0;
}

}  // namespace bailiff::cli
