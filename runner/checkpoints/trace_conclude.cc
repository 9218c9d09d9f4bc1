// From the names that a command touched to the difference that it made.

#include <algorithm>
#include <utility>

#include "base/path.h"
#include "policy/files/git/git_folder.h"
#include "runner/checkpoints/file_state.h"
#include "runner/checkpoints/trace.h"

namespace bailiff::checkpoint {

void Trace::SettleAll() {
  BeginSettling();
  for (auto& [path, name] : names_) {
    if (name.unsettled()) SettleName(path, name, true);
  }
  // These may have been changed through another name.
  for (auto& [path, name] : names_) {
    if (!HasOtherNames(name.now()) || name.now().unknown()) continue;
    if (const auto known = shared_.find(IdOf(name.now()));
        known != shared_.end()) {
      *name.mutable_now() = known->second;
    } else {
      SettleName(path, name, true);
    }
  }
}

// For an original whose `after` is known.
bool Trace::IsChange(Item& item) {
  if (!Exists(item.after())) return true;
  const State& before = item.before();
  const State& after = item.after();
  if (item.written() && !item.has_owner()) {
    const std::string content =
        item.set_aside() ? PathOf(item, Side::kAside) : item.after_path();
    // A file that somebody has changed since says nothing of the command.
    const bool comparable = item.kept() == Item::COPY &&
                            Matches(after, Inspect(content).value_or(State()),
                                    content, item.before_path());
    item.set_rewritten(
        after.unknown() || before.size() != after.size() ||
        (comparable ? !HaveSameBytes(PathOf(item, Side::kBefore), content)
                    : before.modified_ns() != after.modified_ns()));
  }
  if (item.rewritten()) return true;
  item.clear_lost();
  if (item.set_aside()) return true;
  if (item.kept() != Item::NOTHING) {
    spare_.push_back(SlotName(item, Side::kBefore));
  }
  item.clear_kept();
  return item.moved() ||
         (!item.has_owner() && !HaveSameMetadata(before, after));
}

// As after `git status`, or Python's first import.
bool Trace::IsIdle(const Record& record) const {
  std::map<std::string, std::optional<uint64_t>> before;
  std::map<std::string, std::optional<uint64_t>> after;
  for (const Item& item : record.items()) {
    const bool added = !Exists(item.before());
    const std::string& path = added ? item.after_path() : item.before_path();
    if (added && IsFolder(item.after()) && rebuilt_->Include(path)) continue;
    if (!IsGitIndexPath(path) || (!added && Exists(item.after()))) return false;
    if (added) {
      after[path] = item.after().fingerprint();
    } else {
      before[path] = FingerprintOf(PathOf(item, Side::kBefore), path);
    }
  }
  return before == after;
}

std::optional<Record> Trace::Conclude() {
  const OpenFolders folders;
  SettleAll();
  Record record = header_;
  auto slot = static_cast<uint32_t>(originals_.size());
  for (const auto& [path, name] : names_) {
    if (!Exists(name.now())) continue;
    Item& item =
        name.has_original() ? originals_[name.original()] : *record.add_items();
    if (name.has_original()) {
      item.set_moved(OriginOf(path) != item.before_path());
    } else {
      item.set_slot(slot++);
    }
    item.set_after_path(path);
    *item.mutable_after() = name.now();
  }
  bool lost_rebuilt = false;
  // By slot. An owner comes before the items that it answers for.
  std::vector<bool> followed;
  for (Item& item : originals_) {
    if (item.set_aside()) {
      *item.mutable_after() =
          Examine(PathOf(item, Side::kAside), item.before_path())
              .value_or(State());
      item.set_set_aside(Exists(item.after()));
    }
    if (item.has_owner() && !followed[item.owner()]) item.clear_owner();
    followed.push_back(Exists(item.after()));
    // An empty node_modules would pass for one that is up to date.
    const bool rebuilt =
        !Exists(item.after()) &&
        std::ranges::any_of(changed_, [&](const std::string& folder) {
          return IsWithin(item.before_path(), folder);
        });
    lost_rebuilt |= rebuilt;
    if (rebuilt) spare_.push_back(SlotName(item, Side::kBefore));
    if (!rebuilt && IsChange(item)) *record.add_items() = std::move(item);
  }
  if (!lost_rebuilt && IsIdle(record)) return std::nullopt;
  return record;
}

}  // namespace bailiff::checkpoint
