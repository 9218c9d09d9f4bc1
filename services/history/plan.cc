#include "services/history/plan.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <map>
#include <set>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/fs/new_file.h"
#include "policy/files/file_view.h"
#include "policy/files/git/git_folder.h"

namespace bailiff::checkpoint {
namespace {

using Seen = PlannedTree::Seen;

class TurnPlanner {
 public:
  TurnPlanner(const Planning& planning, Record& record, PlannedTree& tree)
      : planning_(planning), record_(record), tree_(tree) {}

  absl::StatusOr<TurnPlan> Run() {
    for (int i = 0; i < record_.items_size(); ++i) {
      if (record_.items(i).undone() != planning_.redo) continue;
      Candidate& one = all_.emplace_back(Candidate{i});
      const Passage way = WayOf(one);
      if (Exists(way.to()) && !way.item.moved()) putters_[way.to_path()] = &one;
    }
    for (Candidate& one : all_) {
      if (planning_.stop.stop_requested()) {
        return absl::CancelledError("cancelled");
      }
      if (one.goes()) Check(one);
    }
    SpareObjects();
    PlannedTree trial;
    do {
      while (Spread()) {
      }
      trial = tree_;
    } while (!Rehearse(trial));
    tree_ = std::move(trial);
    return Result();
  }

 private:
  struct Candidate {
    bool goes() const { return !needless && conflict.empty(); }

    int item = 0;
    bool in_place = false;
    // It is as it would be left, or does no harm where it is.
    bool needless = false;
    // Its conflict is only that of another.
    bool follows = false;
    std::string conflict;
  };

  Passage WayOf(const Candidate& one) const {
    return {record_.items(one.item), planning_.folder, planning_.redo,
            one.in_place};
  }

  absl::string_view GitFolderAt(const std::string& path) const {
    return DotGitAround(path, planning_.files.workspace());
  }

  // Whether somebody has already put there what this would.
  static bool IsThere(const Passage& way, const Seen& seen) {
    if (seen.state.type() != way.to().type() || seen.state.unknown()) {
      return false;
    }
    if (IsFolder(seen.state)) return true;
    if (seen.state.mode() != way.to().mode()) return false;
    return IsRegular(seen.state)
               ? HaveSameBytes(way.to_slot(), seen.content)
               : seen.state.link_text() == way.to().link_text();
  }

  void CheckSource(Candidate& one) {
    Item& item = *record_.mutable_items(one.item);
    const Passage way = WayOf(one);
    const Seen seen = tree_.Look(way.source());
    const bool same =
        Matches(way.from(), seen.state, seen.content, way.any_path());
    const auto putter = putters_.find(way.from_path());
    if (!same && way.from_path().empty() && item.kept() == Item::COPY) {
      // It has changed through another name, so this one gets the old content.
      item.clear_after();
      item.clear_set_aside();
      item.clear_rewritten();
    } else if (!Exists(seen.state)) {
      one.needless = !way.is_one_file() && putter == putters_.end();
      if (!one.needless) one.conflict = "it has been removed since";
    } else if (!same && putter != putters_.end() &&
               IsThere(WayOf(*putter->second), seen) && !item.moved()) {
      one.needless = putter->second->needless = true;
    } else if (!same) {
      one.conflict = "it has changed since";
    } else if (IsFolder(seen.state)) {
      if (way.dresses() && seen.state.mode() != way.from().mode() &&
          seen.state.mode() != way.to().mode()) {
        one.conflict = "its mode has changed since";
      }
    } else if (IsRegular(seen.state) && StaysOpen(seen.real)) {
      one.conflict = "a running program has it open for writing";
    } else {
      one.in_place =
          item.rewritten() && (item.set_aside() || HasOtherNames(seen.state) ||
                               IsGrantedAlone(way.from_path()));
    }
  }

  // A sandbox that has just ended may take a moment to let go of its files.
  bool StaysOpen(const std::string& path) {
    while (IsBeingWritten(path)) {
      if (pauses_left_ == 0) return true;
      --pauses_left_;
      absl::SleepFor(absl::Milliseconds(5));
    }
    return false;
  }

  // A sandbox would refuse another inode there.
  bool IsGrantedAlone(const std::string& path) const {
    const PathGrant* grant = planning_.files.view().PlaceOf(path).grant;
    return grant != nullptr && grant->path == path;
  }

  void Check(Candidate& one) {
    const Item& item = record_.items(one.item);
    if (Exists(WayOf(one).from())) CheckSource(one);
    if (!one.goes()) return;
    const Passage way = WayOf(one);
    if (!item.lost().empty()) {
      one.conflict = "its old content was not kept: " + item.lost();
    } else if (!planning_.redo && item.kept() == Item::LINK &&
               Inspect(way.to_slot()).value_or(State()).size() !=
                   way.to().size()) {
      one.conflict = "what was kept of it is missing or has changed";
    } else if ((way.puts() || way.in_place) &&
               (!IsFolder(way.to()) || item.whole()) &&
               !Exists(Inspect(way.to_slot()).value_or(State()))) {
      one.needless = item.whole();
      if (!one.needless) one.conflict = "what was kept of it is missing";
    } else {
      one.conflict = planning_.vetting.RefusalOf(way, tree_);
    }
  }

  // By anybody but this checkpoint's command, since that began.
  bool HasChanged(const std::string& git_folder) const {
    absl::flat_hash_set<absl::string_view> own;
    for (const Candidate& one : all_) own.insert(WayOf(one).from_path());
    for (std::vector<std::string> folders = {git_folder}; !folders.empty();) {
      const std::string folder = std::move(folders.back());
      folders.pop_back();
      for (const std::string& name : tree_.NamesIn(folder)) {
        std::string path = JoinPath(folder, name);
        const State state = tree_.Look(path).state;
        if (IsFolder(state)) {
          if (name != "objects") folders.push_back(std::move(path));
        } else if (!own.contains(path) &&
                   state.modified_ns() / 1000 > record_.began_us()) {
          return true;
        }
      }
    }
    return false;
  }

  // A branch or stash that the user has made since may need them.
  void SpareObjects() {
    std::map<std::string, bool, std::less<>> changed;
    for (Candidate& one : all_) {
      const Passage way = WayOf(one);
      const std::string git(GitFolderAt(way.from_path()));
      if (!one.goes() || Exists(way.to()) || git.empty() ||
          putters_.contains(way.from_path()) ||
          !absl::StrContains(way.from_path().substr(git.size()), "/objects/")) {
        continue;
      }
      if (!changed.contains(git)) changed[git] = HasChanged(git);
      one.needless = changed[git];
    }
  }

  // Gives a conflict to what depends on one. False if there is nothing new.
  bool Spread() {
    absl::flat_hash_set<absl::string_view> unfilled;
    absl::flat_hash_set<absl::string_view> repositories;
    for (const Candidate& one : all_) {
      if (one.conflict.empty()) continue;
      const Passage way = WayOf(one);
      if (way.arrives()) unfilled.insert(way.to_path());
      repositories.insert(GitFolderAt(way.from_path()));
      repositories.insert(GitFolderAt(way.to_path()));
    }
    if (repositories.empty()) return false;
    repositories.erase("");
    bool spread = false;
    for (Candidate& one : all_) {
      if (!one.goes()) continue;
      const Passage way = WayOf(one);
      if (repositories.contains(GitFolderAt(way.from_path())) ||
          repositories.contains(GitFolderAt(way.to_path()))) {
        one.conflict = "its repository has a conflict, and is left whole";
      } else if (way.leaves() && unfilled.contains(way.from_path())) {
        one.conflict = "what it replaced cannot come back";
      }
      for (absl::string_view above = DirName(way.to_path());
           above.size() > 1 && one.goes(); above = DirName(above)) {
        if (unfilled.contains(above))
          one.conflict = "its folder has a conflict";
      }
      spread |= one.follows = !one.goes();
    }
    return spread;
  }

  // Sorted by the paths on one side.
  std::vector<Candidate*> Going(const std::string& (Passage::*path)() const) {
    std::vector<Candidate*> going;
    for (Candidate& one : all_) {
      if (one.goes()) going.push_back(&one);
    }
    std::ranges::sort(going, [&](const Candidate* a, const Candidate* b) {
      return (WayOf(*a).*path)() < (WayOf(*b).*path)();
    });
    return going;
  }

  bool IsRebuilt(const PlannedTree& tree, const std::string& path) const {
    const Seen seen = tree.Look(path);
    return IsFolder(seen.state) && !seen.real.empty() &&
           planning_.rebuilt.Include(seen.real);
  }

  void AddWholeFolder(const std::string& path, const State& state) {
    uint32_t slot = 0;
    for (const Item& item : record_.items()) {
      slot = std::max(slot, item.slot() + 1);
    }
    all_.push_back({record_.items_size()});
    Item& item = *record_.add_items();
    item.set_slot(slot);
    item.set_whole(true);
    item.set_undone(planning_.redo);
    planning_.redo ? item.set_before_path(path) : item.set_after_path(path);
    *(planning_.redo ? item.mutable_before() : item.mutable_after()) = state;
  }

  // False if the plan has had to change.
  bool MayRemoveFolder(Candidate& one, const PlannedTree& trial) {
    const std::string path = WayOf(one).from_path();
    const std::vector<std::string> left = trial.NamesIn(path);
    if (left.empty()) return true;
    if (IsRebuilt(trial, path)) {
      record_.mutable_items(one.item)->set_whole(true);
      return true;
    }
    for (const std::string& name : left) {
      if (!IsRebuilt(trial, JoinPath(path, name))) {
        one.conflict = absl::StrCat(name, " would be left in it");
        return false;
      }
    }
    for (const std::string& name : left) {
      wholes_.emplace_back(JoinPath(path, name),
                           trial.Look(JoinPath(path, name)).state);
    }
    return true;
  }

  bool MayArrive(Candidate& one, const PlannedTree& trial) const {
    const Passage way = WayOf(one);
    const Seen there = trial.Look(way.to_path());
    if (!Exists(there.state)) {
      if (IsFolder(trial.Look(std::string(DirName(way.to_path()))).state)) {
        return true;
      }
      one.conflict = "its folder has gone since";
    } else if (!way.is_one_file() && IsThere(way, there)) {
      one.needless = true;
    } else {
      one.conflict = "something else is there by now";
      one.follows = true;
    }
    return false;
  }

  // What a later checkpoint's plan has to see of the files themselves.
  void RehearseContent(const Passage& way, PlannedTree& trial) const {
    if (way.dresses() &&
        (way.is_one_file() || !HasOtherNames(trial.Look(way.target()).state))) {
      trial.Alter(way.target(), way.to(), way.in_place ? way.to_slot() : "");
    }
  }

  // Takes the steps on `trial`. False if the plan has had to change.
  bool Rehearse(PlannedTree& trial) {
    bool sound = true;
    wholes_.clear();
    std::map<int, PlannedTree::Branch> carried;
    std::vector<Candidate*> going = Going(&Passage::from_path);
    std::ranges::reverse(going);
    for (Candidate* one : going) {
      const Passage way = WayOf(*one);
      if (way.takes() && IsFolder(way.from()) && !way.item.whole() &&
          !MayRemoveFolder(*one, trial)) {
        sound = false;
      } else if (way.carries()) {
        carried[one->item] = trial.Take(way.source());
      } else if (way.takes()) {
        trial.Take(way.source());
      }
    }
    if (!sound) return false;
    for (Candidate* one : Going(&Passage::to_path)) {
      const Passage way = WayOf(*one);
      if (way.arrives() && !MayArrive(*one, trial)) {
        sound &= one->needless;
        continue;
      }
      if (way.carries()) {
        trial.Put(way.target(), carried[one->item]);
      } else if (way.puts()) {
        trial.Put(way.target(), {{"", IsFolder(way.to()) && !way.item.whole()
                                          ? PlannedTree::Node{"", way.to()}
                                          : PlannedTree::Node{way.to_slot()}}});
      }
      if (planning_.more_follow) RehearseContent(way, trial);
    }
    if (!sound) return false;
    for (const auto& [path, state] : wholes_) AddWholeFolder(path, state);
    return true;
  }

  TurnPlan Result() {
    absl::flat_hash_set<absl::string_view> leaving;
    for (const Candidate& one : all_) {
      const Passage way = WayOf(one);
      if (one.goes() && way.leaves() && IsFolder(way.from())) {
        leaving.insert(way.from_path());
      }
    }
    TurnPlan plan;
    for (const bool follows : {false, true}) {
      for (const Candidate& one : all_) {
        if (one.conflict.empty() || one.follows != follows) continue;
        plan.conflicts.push_back({one.item, one.conflict});
      }
    }
    for (const Candidate& one : all_) {
      if (!one.goes()) continue;
      const Passage way = WayOf(one);
      Turn::Step& step = plan.steps.emplace_back();
      step.set_item(one.item);
      step.set_in_place(one.in_place);
      Item& item = *record_.mutable_items(one.item);
      if (way.takes() && !IsFolder(way.from())) {
        NoteRole(
            planning_.vetting.RoleAt(way.from_path()),
            planning_.redo ? *item.mutable_before() : *item.mutable_after());
      }
      if (!way.carries() || item.set_aside()) continue;
      // In the nearest folder that stays where it is.
      absl::string_view highest = way.from_path();
      for (absl::string_view at = highest; at.size() > 1; at = DirName(at)) {
        if (leaving.contains(at)) highest = at;
      }
      step.set_parked(JoinPath(DirName(highest), fs::ScratchName()));
    }
    return plan;
  }

  const Planning& planning_;
  Record& record_;
  PlannedTree& tree_;
  std::deque<Candidate> all_;
  int pauses_left_ = 40;
  // By path: what is to take the place of whatever is there.
  absl::flat_hash_map<std::string, Candidate*> putters_;
  // Rebuilt folders that tools have since made in a folder that is to go.
  std::vector<std::pair<std::string, State>> wholes_;
};

}  // namespace

absl::StatusOr<TurnPlan> PlanTurn(const Planning& planning, Record& record,
                                  PlannedTree& tree) {
  const OpenFolders folders;
  return TurnPlanner(planning, record, tree).Run();
}

}  // namespace bailiff::checkpoint
