#include "runner/checkpoints/trace.h"

#include <utility>

#include "absl/time/clock.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "runner/checkpoints/file_state.h"

namespace bailiff::checkpoint {

absl::StatusOr<Trace> Trace::Begin(const Store& store, RebuiltFolders& rebuilt,
                                   Record header) {
  ASSIGN_OR_RETURN(fs::LockableFolder folder, store.Begin());
  Trace trace(store, rebuilt, std::move(folder));
  absl::StatusOr<Journal> journal = Journal::Create(trace.folder_);
  absl::Status begun = journal.status();
  if (begun.ok()) {
    Event event;
    *event.mutable_header() = trace.header_ = std::move(header);
    trace.journal_ = *std::move(journal);
    trace.journal_.Add(event);
    begun = trace.journal_.Flush();
  }
  if (begun.ok()) return trace;
  trace.Discard();
  return fs::About(trace.folder_.path(), begun);
}

std::map<std::string, Record> Trace::SealAbandoned(const Store& store,
                                                   RebuiltFolders& rebuilt) {
  std::map<std::string, Record> running;
  for (const fs::ListedEntry& entry :
       ListAt(store.PathOf("open")).value_or(std::vector<fs::ListedEntry>())) {
    auto folder = fs::LockableFolder::Open(store.PathOf("open/" + entry.name));
    if (!folder.ok()) continue;
    if (folder->TryLock(fs::Lock::kExclusive)) {
      Trace(store, rebuilt, *std::move(folder)).Recover();
      continue;
    }
    Journal::Replay(*folder, [&](Event& first) {
      running[entry.name] = std::move(*first.mutable_header());
      return false;
    }).IgnoreError();
  }
  return running;
}

bool Trace::Replay(Event& event) {
  if (event.has_header()) header_ = event.header();
  if (event.has_original()) {
    const uint32_t slot = event.original().slot();
    if (slot > originals_.size()) return false;
    if (slot == originals_.size()) originals_.emplace_back();
    originals_[slot] = std::move(*event.mutable_original());
  }
  if (event.has_name()) {
    const Name& name = event.name();
    if (name.has_original() && name.original() >= originals_.size()) {
      return false;
    }
    names_[event.path()] = name;
  }
  if (event.has_move()) move_ = event.move();
  if (event.has_moved() && move_) {
    if (event.moved()) ApplyMove(*move_);
    move_.reset();
  }
  if (!event.rebuilt_folder().empty()) changed_.insert(event.rebuilt_folder());
  return header_.version() == kStoreVersion;
}

void Trace::Recover() {
  const absl::StatusOr<absl::Time> alive =
      Journal::Replay(folder_, [&](Event& event) { return Replay(event); });
  // It may be just beginning, or be a newer Bailiff's.
  if (!alive.ok() || header_.version() != kStoreVersion) return;
  last_change_ = *alive;
  deadline_ = *alive + 2 * kBetweenLooks;
  header_.set_killed(true);
  const absl::StatusOr<Record> written = store_->Read(folder_.path());
  const std::optional<Record> record = written.ok() ? *written : Conclude();
  record ? Seal(*record).IgnoreError() : Discard();
}

std::string Trace::PathOf(const Item& item, Side side) const {
  return JoinPath(folder_.path(), SlotName(item, side));
}

// Nothing in a folder that the command made.
std::optional<std::string> Trace::OriginOf(absl::string_view path) const {
  for (absl::string_view folder = DirName(path); folder.size() > 1;
       folder = DirName(folder)) {
    const auto known = names_.find(folder);
    if (known == names_.end()) continue;
    if (!known->second.has_original()) return std::nullopt;
    return absl::StrCat(originals_[known->second.original()].before_path(),
                        path.substr(folder.size()));
  }
  return std::string(path);
}

bool Trace::AddOriginal(const std::string& path, const State& now, Name& name) {
  std::optional<std::string> origin = OriginOf(path);
  if (!origin) return false;
  const auto slot = static_cast<uint32_t>(originals_.size());
  Item& item = originals_.emplace_back();
  item.set_slot(slot);
  item.set_before_path(*std::move(origin));
  *item.mutable_before() = now;
  edited_.push_back(slot);
  name.set_original(slot);
  if (IsFolder(now)) return true;
  uint32_t& owner = owners_.try_emplace(IdOf(now), slot).first->second;
  // With one name each, they are two files that have had the same number.
  if (!HasOtherNames(originals_[owner].before())) owner = slot;
  if (owner != slot) {
    item.set_owner(owner);
    *item.mutable_before() = originals_[owner].before();
    item.mutable_before()->clear_guarded();
  }
  return true;
}

// Takes in what the calls since `name.now` have done. False if none of them
// explains what is there.
bool Trace::Reconcile(Name& name, const State& now) {
  const bool leaving = name.leaving();
  const bool stays =
      now.type() == name.now().type() && now.inode() == name.now().inode();
  name.clear_leaving();
  if (!name.has_original()) return true;
  const Item& item = originals_[name.original()];
  // A folder that is removed and made again counts as the same.
  const bool gone = IsFolder(item.before()) ? Exists(now) && !IsFolder(now)
                                            : leaving && !stays;
  if (gone) name.clear_original();
  if (gone || IsFolder(item.before())) return true;
  // A file that gains a protected name with its folder gets a fresh inode.
  if (!stays) return !item.written() && Matches(name.now(), now, "", "");
  if (!leaving) return true;
  Item& stayed = Edit(name.original());
  if (stayed.kept() == Item::LINK || stayed.set_aside()) {
    const Side side = stayed.set_aside() ? Side::kAside : Side::kBefore;
    folder_.Remove(SlotName(stayed, side), FileType::kRegular).IgnoreError();
  }
  if (stayed.kept() == Item::LINK) stayed.clear_kept();
  if (!stayed.written()) stayed.clear_lost();
  stayed.clear_set_aside();
  return true;
}

bool Trace::IsAsSettled(const std::string& path, const Name& name,
                        const State& now) const {
  if (!HasOtherNames(name.now()) || IdOf(now) != IdOf(name.now())) {
    return Matches(name.now(), now, path, path);
  }
  const auto known = shared_.find(IdOf(now));
  return known == shared_.end() || Matches(known->second, now, path, path);
}

absl::StatusOr<Name*> Trace::See(const std::string& path) {
  ASSIGN_OR_RETURN(State now, Inspect(path, Attributes::kYes));
  auto known = names_.find(path);
  if (known == names_.end()) {
    Name name;
    if (Exists(now) && !AddOriginal(path, now, name)) return nullptr;
    known = names_.emplace(path, std::move(name)).first;
  } else if (known->second.unsettled()
                 ? !Reconcile(known->second, now)
                 : !IsAsSettled(path, known->second, now)) {
    return nullptr;
  }
  Name& name = known->second;
  shared_.erase(IdOf(now));
  *name.mutable_now() = std::move(now);
  name.set_unsettled(true);
  due_.insert(path);
  seen_.push_back(path);
  last_change_ = absl::Now();
  return &name;
}

std::optional<uint32_t> Trace::OwnerOf(const Name& name) const {
  if (name.has_original()) {
    const Item& item = originals_[name.original()];
    return item.has_owner() ? item.owner() : item.slot();
  }
  const auto owner = owners_.find(IdOf(name.now()));
  if (owner == owners_.end() || !HasOtherNames(name.now())) return std::nullopt;
  return owner->second;
}

Item& Trace::Edit(uint32_t slot) {
  if (edited_.empty() || edited_.back() != slot) edited_.push_back(slot);
  return originals_[slot];
}

absl::Status Trace::Flush() {
  for (const uint32_t slot : std::exchange(edited_, {})) {
    Event event;
    *event.mutable_original() = originals_[slot];
    journal_.Add(event);
  }
  for (const std::string& path : std::exchange(seen_, {})) {
    Event event;
    event.set_path(path);
    *event.mutable_name() = names_[path];
    journal_.Add(event);
  }
  return journal_.Flush();
}

void Trace::NoteRebuilt(const std::string& folder) {
  const auto known = names_.find(folder);
  const std::optional<std::string> origin =
      known == names_.end() ? OriginOf(folder)
      : known->second.has_original()
          ? std::optional(originals_[known->second.original()].before_path())
          : std::nullopt;
  if (!origin || !changed_.insert(*origin).second) return;
  Event event;
  event.set_rebuilt_folder(*origin);
  journal_.Add(event);
}

Trace::Names Trace::TakeTree(const std::string& top) {
  Names tree;
  if (auto own = names_.extract(top)) tree.insert(std::move(own));
  for (auto next = names_.lower_bound(top + "/");
       next != names_.end() && IsWithin(next->first, top);) {
    tree.insert(tree.end(), names_.extract(next++));
  }
  return tree;
}

void Trace::PutTree(Names tree, const std::string& from,
                    const std::string& to) {
  while (!tree.empty()) {
    auto one = tree.extract(tree.begin());
    one.key().replace(0, from.size(), to);
    if (one.mapped().unsettled()) due_.insert(one.key());
    names_.insert(std::move(one));
  }
}

// An original that no name leads to has been removed.
void Trace::ApplyMove(const Move& move) {
  Names replaced = TakeTree(move.to());
  if (move.from().empty()) return;
  PutTree(TakeTree(move.from()), move.from(), move.to());
  if (move.exchange()) {
    PutTree(std::move(replaced), move.to(), move.from());
  } else {
    names_[move.from()];
  }
}

void Trace::AddArrival(const std::string& top) {
  for (std::vector<std::string> pending = {top}; !pending.empty();) {
    const std::string path = std::move(pending.back());
    pending.pop_back();
    names_[path].set_unsettled(true);
    due_.insert(path);
    seen_.push_back(path);
    if (rebuilt_->Include(path)) continue;
    for (const fs::ListedEntry& entry :
         ListAt(path).value_or(std::vector<fs::ListedEntry>())) {
      pending.push_back(JoinPath(path, entry.name));
    }
  }
}

void Trace::BeginMove(Move move) {
  Event event;
  *event.mutable_move() = move;
  journal_.Add(event);
  move_ = std::move(move);
}

void Trace::FinishMove() {
  if (!move_) return;
  const Move move = *std::exchange(move_, std::nullopt);
  const bool arrives = move.from().empty();
  const State now =
      Inspect(arrives ? move.to() : move.from()).value_or(State());
  Event event;
  event.set_moved(now.inode() != move.inode());
  journal_.Add(event);
  if (!event.moved()) return;
  ApplyMove(move);
  if (arrives) AddArrival(move.to());
}

bool Trace::SettleName(const std::string& path, Name& name, bool last) {
  const bool written =
      !name.has_original() || originals_[name.original()].written();
  absl::StatusOr<State> now =
      IsWithin(path, missing_) ? State() : Inspect(path, Attributes::kYes);
  if (now.ok() && !Exists(*now) && !IsWithin(path, missing_)) missing_ = path;
  const bool own =
      now.ok() && Reconcile(name, *now) &&
      (IsFolder(*now) || absl::FromUnixNanos(now->changed_ns()) <= deadline_);
  if (!own) {
    if (!Exists(name.now()) || !name.has_original()) {
      *name.mutable_now() = now.value_or(name.now());
    }
    name.mutable_now()->set_unknown(written || !name.has_original());
    name.clear_unsettled();
    return true;
  }
  const auto file = IsRegular(*now) ? OpenAnyway(path, fs::Access::kRead)
                                    : absl::NotFoundError("");
  const bool open = file.ok() && IsBeingWritten(*file);
  if (open) written_.insert(path);
  if (open && !last) {
    *name.mutable_now() = *std::move(now);
    return false;
  }
  if (const auto print =
          file.ok() ? FingerprintOf(*file, path) : std::nullopt) {
    now->set_fingerprint(*print);
  }
  if (HasOtherNames(*now)) shared_[IdOf(*now)] = *now;
  *name.mutable_now() = *std::move(now);
  name.clear_unsettled();
  return true;
}

void Trace::BeginSettling() {
  FinishMove();
  written_.clear();
  missing_ = "/dev/null";
}

void Trace::Settle() {
  const OpenFolders folders;
  BeginSettling();
  std::erase_if(due_, [&](const std::string& path) {
    const auto known = names_.find(path);
    if (known == names_.end() || !known->second.unsettled()) {
      return true;
    }
    Name& name = known->second;
    const bool awaited = !Exists(name.now()) && late_.erase(path) == 0;
    if (!SettleName(path, name, false)) return false;
    // A socket is bound by its own process, once the lock is free again.
    if (awaited && !Exists(name.now())) {
      name.set_unsettled(true);
      late_.insert(path);
      return false;
    }
    seen_.push_back(path);
    return true;
  });
  if (!due_.empty()) journal_.Touch();
}

absl::StatusOr<Sealed> Trace::Seal(const Record& record) {
  ASSIGN_OR_RETURN(Sealed sealed, store_->Seal(folder_, record, last_change_));
  spare_.emplace_back(kJournalName);
  for (const std::string& name : spare_) {
    folder_.Remove(name, FileType::kRegular).IgnoreError();
  }
  return sealed;
}

void Trace::Discard() const {
  folder_.Remove(kJournalName, FileType::kRegular).IgnoreError();
  fs::RemoveTree(folder_.path()).IgnoreError();
}

}  // namespace bailiff::checkpoint
