#ifndef BAILIFF_RUNNER_CHECKPOINTS_TRACE_H_
#define BAILIFF_RUNNER_CHECKPOINTS_TRACE_H_

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "runner/checkpoints/journal.h"
#include "runner/checkpoints/rebuilt_folders.h"
#include "runner/checkpoints/store.h"

namespace bailiff::checkpoint {

// How often a running command's files are looked at, while it may be changing
// some. What somebody else does to one before that counts as the command's.
inline constexpr absl::Duration kBetweenLooks = absl::Milliseconds(200);

// An open checkpoint: the names that a command has touched, and for each file
// that was there before, what it was and where it is now. It hears of calls
// before they are made, and finds out afterwards whether they succeeded.
class Trace {
 public:
  // The arguments must outlive it.
  static absl::StatusOr<Trace> Begin(const Store& store,
                                     RebuiltFolders& rebuilt, Record header);
  // Seals those whose process has died. Returns the headers of the rest, by id.
  static std::map<std::string, Record> SealAbandoned(const Store& store,
                                                     RebuiltFolders& rebuilt);

  // For a name that is about to change. Null if somebody else has changed it
  // since this checkpoint did: their version needs a checkpoint of its own.
  absl::StatusOr<Name*> See(const std::string& path);
  // It is noted with the next `Flush`, as is each name that has been seen.
  Item& Edit(uint32_t slot);
  const Item& original(uint32_t slot) const { return originals_[slot]; }
  // The slot of the item that answers for its content, unless the command made
  // the file.
  std::optional<uint32_t> OwnerOf(const Name& name) const;
  // After a change to a file through a name that it no longer has.
  void Doubt(FileId file) { shared_.erase(file); }
  void BeginMove(Move move);
  // Once the call has been made.
  void FinishMove();
  // Something in this folder has changed, and is not kept.
  void NoteRebuilt(const std::string& folder);
  absl::Status Flush();

  // Between calls: notes how the command has left what it no longer has open.
  void Settle();
  bool is_settled() const { return due_.empty() && !move_; }
  // As of the last `Settle` or `Conclude`.
  const std::set<std::string>& being_written() const { return written_; }

  // The difference between then and now. Nothing if there is none to speak of.
  std::optional<Record> Conclude();
  // These end it.
  absl::StatusOr<Sealed> Seal(const Record& record);
  void Discard() const;

  const fs::LockableFolder& folder() const { return folder_; }
  std::string PathOf(const Item& item, Side side) const;
  size_t size() const { return names_.size(); }
  bool Knows(const std::string& path) const { return names_.contains(path); }
  const std::set<std::string>& rebuilt_folders() const { return changed_; }

 private:
  using Names = std::map<std::string, Name, std::less<>>;

  Trace(const Store& store, RebuiltFolders& rebuilt, fs::LockableFolder folder)
      : store_(&store), rebuilt_(&rebuilt), folder_(std::move(folder)) {}

  // In trace.cc.
  bool Replay(Event& event);
  void Recover();
  std::optional<std::string> OriginOf(absl::string_view path) const;
  bool AddOriginal(const std::string& path, const State& now, Name& name);
  bool Reconcile(Name& name, const State& now);
  bool IsAsSettled(const std::string& path, const Name& name,
                   const State& now) const;
  Names TakeTree(const std::string& top);
  void PutTree(Names tree, const std::string& from, const std::string& to);
  void ApplyMove(const Move& move);
  void AddArrival(const std::string& top);
  void BeginSettling();
  // False if it is open for writing, and `last` is not set.
  bool SettleName(const std::string& path, Name& name, bool last);

  // In trace_conclude.cc.
  void SettleAll();
  bool IsChange(Item& item);
  bool IsIdle(const Record& record) const;

  const Store* store_;
  RebuiltFolders* rebuilt_;
  fs::LockableFolder folder_;
  Journal journal_;
  Record header_;
  absl::Time last_change_;
  // No later change is the command's.
  absl::Time deadline_ = absl::InfiniteFuture();

  // By slot.
  std::deque<Item> originals_;
  // By their paths of now.
  Names names_;
  std::optional<Move> move_;
  // Rebuilt folders, by their first paths.
  std::set<std::string> changed_;
  // The first slot of each file.
  std::map<FileId, uint32_t> owners_;
  // The settled state of each that has several names.
  std::map<FileId, State> shared_;

  std::set<std::string> due_;
  // Of those: the new names that were not there at the last look.
  std::set<std::string> late_;
  std::set<std::string> written_;
  // While settling: the last path found empty, beneath which none needs a look.
  std::string missing_;
  std::vector<uint32_t> edited_;
  std::vector<std::string> seen_;
  // Copies that have turned out to be needless.
  std::vector<std::string> spare_;
};

}  // namespace bailiff::checkpoint

#endif  // BAILIFF_RUNNER_CHECKPOINTS_TRACE_H_
