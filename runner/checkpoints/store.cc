#include "runner/checkpoints/store.h"

#include <algorithm>
#include <random>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/fs/new_file.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/checkpoints/file_state.h"

namespace bailiff::checkpoint {
namespace {

constexpr uint64_t kDefaultKeepBytes = uint64_t{4} << 30;
constexpr uint64_t kDefaultMaxCopyBytes = uint64_t{1} << 30;
constexpr absl::Duration kDefaultLife = absl::Hours(7 * 24);
constexpr size_t kMostCheckpoints = 1000;
constexpr size_t kLargestRecord = size_t{1} << 30;
constexpr uint64_t kBlock = 4096;
constexpr absl::Duration kBetweenSweeps = absl::Hours(24);

std::vector<DirectoryEntry> EntriesIn(const std::string& folder) {
  return ListDirectory(folder).value_or(std::vector<DirectoryEntry>());
}

std::vector<Sealed> AllSealedIn(const std::string& folder) {
  std::vector<Sealed> all;
  for (const DirectoryEntry& entry : EntriesIn(folder)) {
    const std::vector<absl::string_view> parts =
        absl::StrSplit(entry.name, '.');
    Sealed one;
    if (parts.size() == 5 && absl::SimpleAtoi(parts[0], &one.order_us) &&
        absl::SimpleAtoi(parts[2], &one.bytes) &&
        absl::SimpleAtoi(parts[3], &one.expires_us) &&
        absl::SimpleAtoi(parts[4], &one.undone_us)) {
      one.id = std::string(parts[1]);
      all.push_back(std::move(one));
    }
  }
  std::ranges::stable_sort(all, {}, &Sealed::order_us);
  return all;
}

bool HasExpired(const Sealed& sealed) {
  return absl::FromUnixMicros(sealed.expires_us) < absl::Now();
}

absl::Time TimeOfStamp(const std::string& path) {
  const absl::StatusOr<FileInfo> info = StatNoFollow(path);
  return info.ok() ? absl::FromUnixNanos(info->changed_ns)
                   : absl::InfinitePast();
}

void Stamp(const std::string& path) {
  WriteMessage(path, Record()).IgnoreError();
}

// The newest stays whatever its size.
void TrimStore(const std::string& store, uint64_t keep_bytes) {
  const std::string folder = JoinPath(store, "sealed");
  const auto lock = fs::LockableFolder::Open(folder);
  if (!lock.ok() || !lock->TryLock(fs::Lock::kExclusive) ||
      StatNoFollow(JoinPath(store, "turn")).ok()) {
    return;
  }
  const std::vector<Sealed> all = AllSealedIn(folder);
  uint64_t bytes = 0;
  for (size_t newer = 0; newer < all.size(); ++newer) {
    const Sealed& one = all[all.size() - 1 - newer];
    bytes += one.bytes;
    if (HasExpired(one) || newer >= kMostCheckpoints ||
        (newer > 0 && bytes > keep_bytes)) {
      // First, so that half a checkpoint never passes for one.
      fs::RemoveTree(absl::StrCat(folder, "/", one.Name(), "/record"))
          .IgnoreError();
      fs::RemoveTree(*lock, one.Name()).IgnoreError();
    }
  }
}

// Nobody may ever come back to a workspace, to seal or to trim.
void SweepStores(const std::string& workspaces) {
  const std::string stamp = JoinPath(workspaces, "swept");
  if (TimeOfStamp(stamp) + kBetweenSweeps > absl::Now()) return;
  Stamp(stamp);
  for (const DirectoryEntry& records : EntriesIn(workspaces)) {
    const std::string store =
        absl::StrCat(workspaces, "/", records.name, "/", kStoreFolder);
    TrimStore(store, UINT64_MAX);
    for (const DirectoryEntry& entry : EntriesIn(store + "/open")) {
      const std::string path = absl::StrCat(store, "/open/", entry.name);
      const auto open = fs::LockableFolder::Open(path);
      if (open.ok() && TimeOfStamp(path) + kDefaultLife < absl::Now() &&
          open->TryLock(fs::Lock::kExclusive)) {
        fs::RemoveTree(path).IgnoreError();
      }
    }
  }
}

}  // namespace

uint64_t KeepBytesOf(const v1::UndoPolicy& policy) {
  return policy.has_keep_bytes() ? policy.keep_bytes() : kDefaultKeepBytes;
}

uint64_t MaxCopyBytesOf(const v1::UndoPolicy& policy) {
  return policy.has_max_copy_bytes() ? policy.max_copy_bytes()
                                     : kDefaultMaxCopyBytes;
}

std::string SlotName(const Item& item, Side side) {
  return absl::StrCat(item.slot(), side == Side::kBefore  ? ".before"
                                   : side == Side::kAfter ? ".after"
                                                          : ".aside");
}

uint64_t RoomFor(const State& state) {
  return (state.size() + kBlock - 1) / kBlock * kBlock;
}

std::string ListedPath(const FileAccess& files, absl::string_view path) {
  return ToValidUtf8(RelativeTo(path, files.workspace()));
}

std::string Sealed::Name() const {
  return absl::StrCat(order_us, ".", id, ".", bytes, ".", expires_us, ".",
                      undone_us);
}

absl::Status WriteMessage(const std::string& path,
                          const google::protobuf::MessageLite& message) {
  return fs::About(
      path, At(path, [&](const auto& folder, const auto& name) -> absl::Status {
        ASSIGN_OR_RETURN(fs::NewFile made, fs::NewFile::Create(folder, 0600));
        RETURN_IF_ERROR(made.file().WriteAt(0, message.SerializeAsString()));
        return made.Publish(name, fs::Overwrite{folder.Inspect(name).ok()},
                            fs::Durable::kNo);
      }));
}

absl::Status ReadMessage(const std::string& path,
                         google::protobuf::MessageLite& message) {
  ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kLargestRecord));
  return !bytes.empty() && message.ParseFromString(bytes)
             ? absl::OkStatus()
             : absl::DataLossError(absl::StrCat(
                   path,
                   " is damaged, as a loss of power can leave it. To start "
                   "afresh: bailiff state clean --also checkpoints"));
}

std::string Store::FolderOf(const FileAccess& files) {
  return JoinPath(files.records_folder(), kStoreFolder);
}

absl::StatusOr<Store> Store::Open(const FileAccess& files) {
  const std::string path = FolderOf(files);
  for (const char* name : {"open", "sealed"}) {
    const std::string inner = JoinPath(path, name);
    if (!StatNoFollow(inner).ok()) {
      RETURN_IF_ERROR(fs::Directory::Make(inner).status());
    }
  }
  ASSIGN_OR_RETURN(auto top, fs::LockableFolder::Open(path));
  RETURN_IF_ERROR(top.AwaitLock(fs::Lock::kShared));
  return Store(std::move(top), BirthMark(files.workspace()));
}

std::string Store::PathOf(absl::string_view name) const {
  return JoinPath(top_.path(), name);
}

std::string Store::PathOf(const Sealed& sealed) const {
  return PathOf("sealed/" + sealed.Name());
}

Record Store::NewHeader(v1::Checkpoint::Kind kind, std::string label,
                        const v1::UndoPolicy& policy) const {
  Record header;
  header.set_version(kStoreVersion);
  header.set_kind(kind);
  header.set_label(std::move(label));
  header.set_began_us(absl::ToUnixMicros(absl::Now()));
  header.set_workspace(workspace_);
  header.set_keep_ms(policy.has_keep_ms()
                         ? policy.keep_ms()
                         : absl::ToInt64Milliseconds(kDefaultLife));
  return header;
}

absl::StatusOr<fs::LockableFolder> Store::Begin() const {
  const std::string path = PathOf(absl::StrCat(
      "open/", absl::Hex(std::random_device()(), absl::kZeroPad8)));
  RETURN_IF_ERROR(
      fs::About(path, At(path, [](const auto& folder, const auto& name) {
                  return folder.MakePrivateDirectory(name);
                })));
  ASSIGN_OR_RETURN(auto open, fs::LockableFolder::Open(path));
  RETURN_IF_ERROR(open.AwaitLock(fs::Lock::kExclusive));
  return open;
}

absl::StatusOr<Sealed> Store::Seal(const fs::LockableFolder& open,
                                   const Record& record,
                                   absl::Time last) const {
  Sealed sealed{
      .order_us = absl::ToUnixMicros(last),
      .id = std::string(BaseName(open.path())),
      .bytes = record.ByteSizeLong(),
      .expires_us = absl::ToUnixMicros((record.killed() ? last : absl::Now()) +
                                       LimitInMilliseconds(record.keep_ms()))};
  for (const Item& item : record.items()) {
    if (item.kept() != Item::NOTHING) sealed.bytes += RoomFor(item.before());
  }
  RETURN_IF_ERROR(Write(open.path(), record));
  RETURN_IF_ERROR(
      fs::About(open.path(), RenameTo(open.path(), PathOf(sealed))));
  return sealed;
}

absl::StatusOr<fs::LockableFolder> Store::Lock(fs::Lock kind) const {
  ASSIGN_OR_RETURN(auto folder, fs::LockableFolder::Open(PathOf("sealed")));
  RETURN_IF_ERROR(folder.AwaitLock(kind));
  return folder;
}

std::vector<Sealed> Store::List() const {
  std::vector<Sealed> all = AllSealedIn(PathOf("sealed"));
  if (!StatNoFollow(PathOf("turn")).ok()) std::erase_if(all, HasExpired);
  return all;
}

absl::StatusOr<Record> Store::Read(const std::string& folder) const {
  Record record;
  RETURN_IF_ERROR(ReadMessage(JoinPath(folder, "record"), record));
  if (record.version() != kStoreVersion) {
    return absl::FailedPreconditionError(
        absl::StrCat(folder, " is of version ", record.version(),
                     ", and needs a newer Bailiff"));
  }
  if (record.workspace() != workspace_) {
    return absl::NotFoundError("it is of an earlier folder at this path");
  }
  return record;
}

absl::Status Store::Write(const std::string& folder,
                          const Record& record) const {
  return WriteMessage(JoinPath(folder, "record"), record);
}

absl::Status Store::Rename(const Sealed& from, const Sealed& to) const {
  if (from.Name() == to.Name()) return absl::OkStatus();
  return fs::About(PathOf(from), RenameTo(PathOf(from), PathOf(to)));
}

void Store::Trim(uint64_t keep_bytes) const {
  TrimStore(top_.path(), keep_bytes);
  SweepStores(std::string(DirName(DirName(top_.path()))));
}

void Store::NoteBuild() const { Stamp(PathOf("built")); }

absl::Time Store::LastBuild() const { return TimeOfStamp(PathOf("built")); }

}  // namespace bailiff::checkpoint
