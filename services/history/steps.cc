#include "services/history/steps.h"

#include <algorithm>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/time/clock.h"
#include "base/fs/copy.h"
#include "base/fs/remove.h"
#include "base/status_macros.h"
#include "policy/files/git/git_folder.h"

namespace bailiff::checkpoint {
namespace {

bool IsTaken(const std::string& path) {
  return Exists(Inspect(path).value_or(State()));
}

absl::Status Unlink(const std::string& path, bool folder = false) {
  return At(path, [&](const fs::Directory& parent, const std::string& name) {
    return parent.Remove(name,
                         folder ? FileType::kDirectory : FileType::kRegular);
  });
}

// As a copy between file systems leaves them, if it is interrupted.
bool AreTwins(const std::string& a, const std::string& b) {
  const State one = Inspect(a).value_or(State());
  const State other = Inspect(b).value_or(State());
  return Exists(one) && !IsFolder(one) && one.type() == other.type() &&
         one.link_text() == other.link_text() &&
         (!IsRegular(one) || HaveSameBytes(a, b));
}

class StepTaker {
 public:
  StepTaker(const Stepping& stepping, Turn& turn, Record& record)
      : stepping_(stepping), turn_(turn), record_(record) {}

  absl::StatusOr<std::vector<Conflict>> Run() {
    if (!turn_.taken()) {
      RETURN_IF_ERROR(ForEach(&Passage::from_path, true, &StepTaker::Leave));
      turn_.set_taken(true);
      RETURN_IF_ERROR(WriteMessage(stepping_.store.PathOf("turn"), turn_));
    }
    RETURN_IF_ERROR(ForEach(&Passage::to_path, false, &StepTaker::Arrive));
    for (const Turn::Step& step : turn_.steps()) {
      if (IsRegular(WayOf(step).from())) {
        replaced_.insert(WayOf(step).from_path());
      }
    }
    RETURN_IF_ERROR(ForEach(&Passage::to_path, true, &StepTaker::Finish));
    std::vector<Conflict> conflicts;
    for (const Turn::Step& step : turn_.steps()) {
      if (step.skipped()) {
        conflicts.push_back(
            {static_cast<int>(step.item()), "it changed at the last moment"});
      } else {
        NoteTurned(step);
      }
    }
    return conflicts;
  }

 private:
  Passage WayOf(const Turn::Step& step) const {
    return {record_.items(static_cast<int>(step.item())), stepping_.folder,
            turn_.redo(), step.in_place()};
  }

  absl::Status ForEach(const std::string& (Passage::*path)() const,
                       bool deepest_first,
                       absl::Status (StepTaker::*act)(Turn::Step&)) {
    std::vector<std::pair<absl::string_view, Turn::Step*>> steps;
    for (Turn::Step& step : *turn_.mutable_steps()) {
      if (!step.skipped()) steps.emplace_back((WayOf(step).*path)(), &step);
    }
    std::ranges::sort(steps);
    if (deepest_first) std::ranges::reverse(steps);
    for (const auto& [key, step] : steps) {
      if (stepping_.stop.stop_requested()) {
        return absl::CancelledError("cancelled");
      }
      const Passage way = WayOf(*step);
      RETURN_IF_ERROR(fs::About(way.any_path(), (this->*act)(*step)));
      if (IsFolder(way.from())) folders_.Forget();
    }
    return absl::OkStatus();
  }

  absl::Status Transfer(const std::string& from, const std::string& to,
                        bool whole) const {
    absl::Status moved = RenameTo(from, to);
    if (!absl::IsUnimplemented(moved)) return moved;
    // Its tool will make it again.
    if (whole) return fs::RemoveTree(from);
    RETURN_IF_ERROR(CopyTo(from, to, stepping_.stop));
    return Unlink(from);
  }

  // Where a file that keeps its inode is, between its two places.
  static std::string MiddleOf(const Passage& way, const Turn::Step& step) {
    return way.item.set_aside() ? way.Slot(Side::kAside) : step.parked();
  }

  absl::Status Leave(Turn::Step& step) {
    const Passage way = WayOf(step);
    if (!way.leaves() && !way.in_place) return absl::OkStatus();
    const std::string source = way.source();
    if (way.takes() && IsFolder(way.from()) && !way.item.whole()) {
      absl::Status removed = Unlink(source, true);
      step.set_skipped(absl::IsFailedPrecondition(removed));
      return step.skipped() || absl::IsNotFound(removed) ? absl::OkStatus()
                                                         : removed;
    }
    const std::string to =
        way.carries() && way.leaves() ? MiddleOf(way, step) : way.from_slot();
    if (stepping_.resuming && IsTaken(to)) {
      return way.takes() && AreTwins(source, to) ? Unlink(source)
                                                 : absl::OkStatus();
    }
    ASSIGN_OR_RETURN(const State now, Inspect(source));
    if (!Matches(way.from(), now, source, way.any_path())) {
      step.set_skipped(Exists(now) || way.is_one_file());
      return absl::OkStatus();
    }
    if (way.in_place && !IsTaken(way.from_slot())) {
      RETURN_IF_ERROR(CopyTo(source, way.from_slot(), stepping_.stop));
    }
    return way.leaves() ? Transfer(source, to, way.item.whole())
                        : absl::OkStatus();
  }

  absl::Status TakePlace(const Passage& way, Turn::Step& step) const {
    const std::string& path = way.to_path();
    if (way.puts() && IsFolder(way.to()) && !way.item.whole()) {
      absl::Status made = At(path, [](const auto& folder, const auto& name) {
        return folder.MakePrivateDirectory(name);
      });
      if (!absl::IsAlreadyExists(made) && !absl::IsNotFound(made)) return made;
      step.set_skipped(!IsFolder(Inspect(path).value_or(State())));
      return absl::OkStatus();
    }
    const std::string from = way.puts() ? way.to_slot() : MiddleOf(way, step);
    absl::Status placed = Transfer(from, path, way.item.whole());
    if (!absl::IsAlreadyExists(placed) && !absl::IsNotFound(placed)) {
      return placed;
    }
    // An earlier attempt got this far.
    if (!IsTaken(from)) return absl::OkStatus();
    if (way.puts() && AreTwins(from, path)) return Unlink(from);
    step.set_skipped(!way.is_one_file());
    return step.skipped() ? absl::OkStatus()
                          : absl::AbortedError(
                                absl::StrCat("something is in the way of ",
                                             path, ", which waits at ", from));
  }

  absl::Status Arrive(Turn::Step& step) {
    const Passage way = WayOf(step);
    if (way.arrives()) RETURN_IF_ERROR(TakePlace(way, step));
    if (!way.in_place || !IsTaken(way.to_slot())) return absl::OkStatus();
    ASSIGN_OR_RETURN(const fs::File content,
                     OpenAnyway(way.to_slot(), fs::Access::kRead));
    ASSIGN_OR_RETURN(const fs::File file,
                     OpenAnyway(way.target(), fs::Access::kReadWrite));
    RETURN_IF_ERROR(fs::Rewrite(content, file));
    return Unlink(way.to_slot());
  }

  absl::Status Finish(Turn::Step& step) {
    const Passage way = WayOf(step);
    if (!way.dresses()) return absl::OkStatus();
    const std::string path = way.target();
    // That would be another item's to set, or is as it was when it was taken.
    if (!way.is_one_file() && HasOtherNames(way.to()) &&
        HasOtherNames(Inspect(path).value_or(State()))) {
      return absl::OkStatus();
    }
    State like = way.to();
    if (stepping_.fresh_times && replaced_.contains(path) &&
        (way.puts() || way.in_place) && like.size() <= kLargestFingerprinted &&
        !absl::StrContains(path, "/.git/")) {
      like.set_modified_ns(absl::ToUnixNanos(now_));
    }
    absl::Status dressed = Dress(path, like);
    return absl::IsNotFound(dressed) ? absl::OkStatus() : dressed;
  }

  void NoteTurned(const Turn::Step& step) {
    const Passage way = WayOf(step);
    Item& item = *record_.mutable_items(static_cast<int>(step.item()));
    item.set_undone(!turn_.redo());
    State& state =
        turn_.redo() ? *item.mutable_after() : *item.mutable_before();
    // The way back has to know it again. Its size and time will do for a file
    // that was only removed, of which there may be very many.
    if (!IsRegular(state) || state.has_fingerprint() ||
        (!replaced_.contains(way.to_path()) &&
         !IsGitIndexPath(way.to_path()))) {
      return;
    }
    if (const auto print = FingerprintOf(way.target(), way.to_path())) {
      state.set_fingerprint(*print);
    }
  }

  const Stepping& stepping_;
  Turn& turn_;
  Record& record_;
  OpenFolders folders_;
  const absl::Time now_ = absl::Now();
  absl::flat_hash_set<std::string> replaced_;
};

}  // namespace

absl::StatusOr<std::vector<Conflict>> TakeSteps(const Stepping& stepping,
                                                Turn& turn, Record& record) {
  return StepTaker(stepping, turn, record).Run();
}

}  // namespace bailiff::checkpoint
