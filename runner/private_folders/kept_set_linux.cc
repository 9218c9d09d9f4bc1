#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_split.h"
#include "base/file.h"
#include "base/fs/lockable_folder.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/defaults/kept_folders.h"
#include "runner/private_folders/disk_use.h"
#include "runner/private_folders/kept_lease.h"
#include "runner/private_folders/kept_set.h"

namespace bailiff::state {
namespace {

constexpr char kLedgerFile[] = "ledger";
constexpr char kOwnerFile[] = "workspace";

constexpr absl::Duration Days(int count) { return absl::Hours(24 * count); }

constexpr absl::Duration kUnusedSetLife = Days(30);
constexpr absl::Duration kOrphanLife = Days(7);
constexpr absl::Duration kFreshHomeLife = Days(7);
constexpr std::pair<const char*, absl::Duration> kEntryLives[] = {
    {kKeptTmp, Days(10)}, {kKeptVarTmp, Days(30)}, {kOverlayWork, Days(30)}};
constexpr size_t kMostFreshHomes = 10;
constexpr size_t kMostSets = 256;
constexpr uint64_t kMostKeptBytes = uint64_t{20} << 30;

std::vector<DirectoryEntry> EntriesOf(const std::string& folder) {
  return ListDirectory(folder).value_or(std::vector<DirectoryEntry>());
}

absl::Status WriteSmallFile(const std::string& path, absl::string_view bytes) {
  ASSIGN_OR_RETURN(
      const Handle file,
      Handle::Adopt(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600),
                    path));
  return WriteAll(file.get(), bytes);
}

// Returns whether it removed any.
bool RemoveOldEntries(const std::string& set, absl::Time now) {
  bool removed = false;
  for (const auto& [name, life] : kEntryLives) {
    const std::string path = JoinPath(set, name);
    const absl::StatusOr<fs::Directory> folder = fs::Directory::Open(path);
    if (!folder.ok()) continue;
    const fs::Unlocked unlocked(*folder);
    for (const DirectoryEntry& entry : EntriesOf(path)) {
      const DiskUse use = MeasureDisk(JoinPath(path, entry.name));
      if (now - use.last_change < life) continue;
      fs::RemoveTree(*folder, entry.name).IgnoreError();
      removed = true;
    }
  }
  return removed;
}

void TidySet(const std::string& set, absl::Time now) {
  TrimFreshHomes(set, now);
  const auto folder = fs::LockableFolder::Open(set);
  if (!folder.ok() || !folder->TryLock(fs::Lock::kExclusive) ||
      !RemoveOldEntries(set, now)) {
    return;
  }
  Ledger ledger = ReadLedger(set);
  ++ledger.generation;
  ledger.temp.measured_ns = 0;
  WriteLedger(set, ledger);
}

struct SetStanding {
  bool orphan = false;
  absl::Duration unused;
  uint64_t bytes = 0;
  std::string path;
};

SetStanding StandingOf(const std::string& set, absl::Time now) {
  const Ledger ledger = ReadLedger(set);
  const SetOwner owner = ReadOwner(set);
  // A set that is being made has no ledger yet.
  const int64_t used_ns = ledger.used_ns != 0
                              ? ledger.used_ns
                              : Stat(set).value_or(FileInfo()).changed_ns;
  return {BirthMark(owner.workspace) != owner.birth_mark,
          now - absl::FromUnixNanos(used_ns),
          ledger.temp.bytes + ledger.home.bytes +
              MeasureDisk(JoinPath(set, kFreshHomes)).bytes,
          set};
}

}  // namespace

Ledger ReadLedger(const std::string& set) {
  Ledger ledger;
  const auto bytes = ReadFile(JoinPath(set, kLedgerFile), sizeof ledger);
  if (bytes.ok() && bytes->size() == sizeof ledger) {
    bytes->copy(reinterpret_cast<char*>(&ledger), sizeof ledger);
  }
  return ledger;
}

void WriteLedger(const std::string& set, const Ledger& ledger) {
  WriteSmallFile(JoinPath(set, kLedgerFile),
                 {reinterpret_cast<const char*>(&ledger), sizeof ledger})
      .IgnoreError();
}

SetOwner ReadOwner(const std::string& set) {
  const std::pair<std::string, std::string> parts =
      absl::StrSplit(ReadFile(JoinPath(set, kOwnerFile), 1 << 16).value_or(""),
                     absl::MaxSplits(absl::ByChar('\0'), 1));
  return {parts.first, parts.second};
}

absl::Status WriteOwner(const std::string& set, const SetOwner& owner) {
  return WriteSmallFile(JoinPath(set, kOwnerFile),
                        owner.workspace + '\0' + owner.birth_mark);
}

void TrimFreshHomes(const std::string& set, absl::Time now) {
  const std::string folder = JoinPath(set, kFreshHomes);
  // Their names sort by age.
  const std::vector<DirectoryEntry> homes = EntriesOf(folder);
  for (size_t i = 0; i < homes.size(); ++i) {
    const std::string path = JoinPath(folder, homes[i].name);
    const absl::Time changed =
        absl::FromUnixNanos(StatNoFollow(path).value_or(FileInfo()).changed_ns);
    if (homes.size() - i > kMostFreshHomes || now - changed > kFreshHomeLife) {
      RemoveUnlessInUse(path).IgnoreError();
    }
  }
}

void SweepSets(const std::string& sets, Sweep sweep, absl::Time now) {
  std::vector<SetStanding> standings;
  for (const DirectoryEntry& entry : EntriesOf(sets)) {
    if (entry.type != FileType::kDirectory) continue;
    standings.push_back(StandingOf(JoinPath(sets, entry.name), now));
  }
  // The most worth keeping come first.
  std::ranges::sort(standings, {}, [](const SetStanding& one) {
    return std::pair(one.orphan, one.unused);
  });
  size_t count = 0;
  uint64_t bytes = 0;
  for (const SetStanding& set : standings) {
    const bool crowded =
        count >= kMostSets || bytes + set.bytes > kMostKeptBytes;
    const bool goes =
        set.orphan
            ? crowded || sweep == Sweep::kOrphans || set.unused > kOrphanLife
            : set.unused > (crowded ? Days(1) : kUnusedSetLife);
    if (goes && RemoveUnlessInUse(set.path).value_or(false)) continue;
    ++count;
    bytes += set.bytes;
    TidySet(set.path, now);
  }
}

absl::StatusOr<bool> RemoveUnlessInUse(const std::string& folder) {
  ASSIGN_OR_RETURN(const auto tree, fs::LockableFolder::Open(folder));
  if (!tree.TryLock(fs::Lock::kExclusive)) return false;
  RETURN_IF_ERROR(fs::RemoveTree(folder));
  return true;
}

}  // namespace bailiff::state
