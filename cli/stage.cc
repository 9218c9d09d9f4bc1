#include "cli/stage.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "cli/changes.h"
#include "cli/console/console.h"
#include "cli/console/signals.h"
#include "cli/console/units.h"
#include "cli/jobs/keyboard.h"
#include "cli/runner_flags.h"
#include "cli/subcommands.h"

namespace bailiff::cli {
namespace {

using StagePrinter = absl::Status (*)(absl::string_view);

constexpr uint32_t kChangesAtOnce = 100'000;

// Returns whether any of them conflicts.
absl::StatusOr<bool> PrintChanges(Stages& stages, const std::string& id,
                                  bool diff, StagePrinter print) {
  v1::GetStageRequest request;
  request.set_stage_id(id);
  request.set_diff(diff);
  request.set_page_size(kChangesAtOnce);
  bool conflicts = false;
  while (true) {
    ASSIGN_OR_RETURN(const v1::Stage page, stages.Get(request));
    std::string text;
    for (const v1::StagedChange& change : page.changes()) {
      text += RenderChange(change);
      conflicts = conflicts || !change.conflict().empty();
    }
    RETURN_IF_ERROR(print(text));
    request.set_offset(request.offset() + page.changes_size());
    if (request.offset() >= page.change_count()) return conflicts;
  }
}

absl::Status DiscardStage(Stages& stages, const std::string& id) {
  v1::DiscardStageRequest request;
  request.set_stage_id(id);
  return stages.Discard(request).status();
}

absl::Status ApplyStage(Stages& stages, const std::string& id,
                        bool skip_conflicts, const std::stop_token& stop) {
  v1::ApplyStageRequest request;
  request.set_stage_id(id);
  request.set_skip_conflicts(skip_conflicts);
  ASSIGN_OR_RETURN(const auto response, stages.Apply(request, stop));
  std::string left_out;
  for (const auto* list : {&response.conflicts(), &response.refused()}) {
    for (const v1::StagedChange& one : *list) left_out += RenderChange(one);
  }
  const uint64_t count = response.conflict_count() + response.refused_count();
  SayRendered(absl::StrCat("applied ",
                           Counted(response.applied_count(), "change"),
                           count == 0 || !response.applied()
                               ? ""
                               : absl::StrCat(", and left out ", count),
                           "\n", left_out));
  if (response.applied()) return absl::OkStatus();
  return absl::AbortedError(absl::StrCat(
      "files have changed since the run began. To apply the rest: bailiff "
      "stage apply --skip-conflicts ",
      id));
}

// The flags of a subcommand that is about one stage.
struct StageFlags {
  StageFlags(Flags& flags, const char* footer) : where(flags) {
    flags.Describe("[OPTIONS] ID", footer);
    flags.Positional("ID", "As run --review or stage list printed it", id);
  }

  RunnerFlags where;
  std::string id;
};

}  // namespace

absl::Status ListAndDiscard(Stages& stages, const v1::Stage& stage) {
  Say(stage.change_count() == 0
          ? "dry run: nothing would change"
          : absl::StrCat("dry run: ", Counted(stage.change_count(), "change"),
                         ", not applied"));
  absl::Status status =
      PrintChanges(stages, stage.id(), false, PrintToStderr).status();
  status.Update(DiscardStage(stages, stage.id()));
  return status;
}

absl::Status ReviewStage(Stages& stages, const v1::Stage& stage,
                         const std::stop_token& stop) {
  const std::string& id = stage.id();
  if (stage.change_count() == 0) {
    Say("nothing changed");
    return DiscardStage(stages, id);
  }
  const std::string count = Counted(stage.change_count(), "change");
  Say(absl::StrCat(count, " in stage ", id));
  ASSIGN_OR_RETURN(const bool conflicts,
                   PrintChanges(stages, id, true, PrintToStderr));
  // Stdin that is no terminal may hold anybody's data, and gives no answer.
  const std::optional<std::string> answer =
      PersonIsThere()
          ? AskPerson(conflicts ? "Apply all but the conflicts? [y/N] "
                                : "Apply? [y/N] ",
                      stop)
          : std::nullopt;
  if (!answer) {
    Say(
        absl::StrCat("no answer, so nothing is applied. To decide later: "
                     "bailiff stage apply|discard ",
                     id));
    return absl::OkStatus();
  }
  if (answer == "y" || answer == "yes") {
    return ApplyStage(stages, id, conflicts, stop);
  }
  RETURN_IF_ERROR(DiscardStage(stages, id));
  Say("discarded " + count);
  return absl::OkStatus();
}

absl::StatusOr<int> StageListCommand(Flags& flags) {
  flags.Describe("[OPTIONS]", "A stage is kept for 7 days.");
  RunnerFlags where(flags);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, where.Open());
  ASSIGN_OR_RETURN(const auto response, runner->stages().List({}));
  for (const v1::Stage& stage : response.stages()) {
    RETURN_IF_ERROR(Print(
        absl::StrCat(stage.id(), "  ", Counted(stage.change_count(), "change"),
                     stage.partly_applied() ? ", partly applied" : "", "\n")));
  }
  return 0;
}

absl::StatusOr<int> StageShowCommand(Flags& flags) {
  StageFlags stage(flags, "It is for reading, and no input for patch.");
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, stage.where.Open());
  RETURN_IF_ERROR(
      PrintChanges(runner->stages(), stage.id, true, Print).status());
  return 0;
}

absl::StatusOr<int> StageApplyCommand(Flags& flags) {
  StageFlags stage(flags, "If it is interrupted, run it again.");
  bool skip_conflicts = false;
  flags.Switch("--skip-conflicts",
               "Keep the files that changed since the run began,\n"
               "and apply the rest",
               skip_conflicts);
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, stage.where.Open());
  ASSIGN_OR_RETURN(const Signals signals, Signals::Watch());
  RETURN_IF_ERROR(
      ApplyStage(runner->stages(), stage.id, skip_conflicts, signals.token()));
  return 0;
}

absl::StatusOr<int> StageDiscardCommand(Flags& flags) {
  StageFlags stage(flags, "What was already applied stays.");
  RETURN_IF_ERROR(flags.Parse());
  ASSIGN_OR_RETURN(Runner* const runner, stage.where.Open());
  RETURN_IF_ERROR(DiscardStage(runner->stages(), stage.id));
  return 0;
}

}  // namespace bailiff::cli
