#include "runner/checkpoints/keeper.h"

#include <sys/statvfs.h>

#include <algorithm>

#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "runner/checkpoints/file_state.h"

namespace bailiff::checkpoint {
namespace {

// Or a fiftieth of a small disk.
constexpr uint64_t kRoomLeftFree = uint64_t{256} << 20;
constexpr uint64_t kBetweenLooksAtDisk = uint64_t{1} << 20;

uint64_t SpareRoomOn(const fs::Directory& folder) {
  struct statvfs disk{};
  if (fstatvfs(folder.handle().get(), &disk) < 0 || disk.f_blocks == 0)
    return UINT64_MAX;
  const uint64_t free = disk.f_bavail * disk.f_frsize;
  return free -
         std::min({free, kRoomLeftFree, disk.f_blocks * disk.f_frsize / 50});
}

}  // namespace

// A link takes no room, but it keeps `rm` from making any.
absl::Status Keeper::TakeRoom(uint64_t bytes) {
  if (used_ + bytes > KeepBytesOf(policy_)) {
    return absl::ResourceExhaustedError(absl::StrCat(
        "the checkpoint would pass undo { keep_bytes: ", KeepBytesOf(policy_),
        " }"));
  }
  if (bytes >= room_)
    room_ = std::min(SpareRoomOn(trace_.folder()), bytes + kBetweenLooksAtDisk);
  if (bytes > room_) {
    return absl::ResourceExhaustedError(
        "the disk of Bailiff's state folder is too full");
  }
  room_ -= bytes;
  used_ += bytes;
  return absl::OkStatus();
}

void Keeper::Copy(std::string from, Item& item) {
  if (item.kept() == Item::COPY || !item.lost().empty()) return;
  if (const Item& owner = trace_.original(item.owner());
      item.has_owner() && owner.written()) {
    if (!owner.lost().empty()) return item.set_lost(owner.lost());
    from = trace_.PathOf(owner, Side::kBefore);
  }
  const std::string slot = trace_.PathOf(item, Side::kBefore);
  const bool linked = item.kept() == Item::LINK;
  const absl::Status copied = [&] {
    if (item.before().size() > MaxCopyBytesOf(policy_)) {
      return absl::ResourceExhaustedError(absl::StrCat(
          "it is larger than undo { max_copy_bytes: ", MaxCopyBytesOf(policy_),
          " }"));
    }
    RETURN_IF_ERROR(TakeRoom(RoomFor(item.before())));
    if (!linked) return CopyTo(from, slot, {});
    const fs::Directory& folder = trace_.folder();
    const std::string draft = fs::ScratchName();
    RETURN_IF_ERROR(CopyTo(from, JoinPath(DirName(slot), draft), {}));
    return folder.Rename(draft, folder, SlotName(item, Side::kBefore),
                         fs::Overwrite::kYes);
  }();
  item.set_kept(copied.ok() ? Item::COPY : Item::NOTHING);
  if (copied.ok()) return;
  item.set_lost(ToValidUtf8(copied.message()));
  trace_.folder()
      .Remove(SlotName(item, Side::kBefore), FileType::kRegular)
      .IgnoreError();
}

void Keeper::KeepOnce(const std::string& path, uint32_t slot) {
  if (trace_.original(slot).written()) return;
  Item& item = trace_.Edit(slot);
  Copy(path, item);
  item.set_written(true);
}

void Keeper::KeepContent(const std::string& path, const Name& name) {
  if (!IsRegular(name.now())) return;
  if (const std::optional<uint32_t> owner = trace_.OwnerOf(name)) {
    KeepOnce(path, *owner);
  }
  // It answers for itself in the end, if the owner's name was only copied.
  if (name.has_original()) KeepOnce(path, name.original());
}

void Keeper::KeepName(const std::string& path, Name& name, bool by_copy) {
  const State& now = name.now();
  if (!Exists(now) || IsFolder(now)) return;
  name.set_leaving(true);
  if (HasOtherNames(now)) unnamed_[IdOf(now)] = trace_.OwnerOf(name);
  if (!name.has_original()) return;
  Item& item = trace_.Edit(name.original());
  // Its content is trusted again, so no command may ever have had its inode.
  by_copy |= item.before().guarded() || item.before().shown();
  const auto link = [&](Side side) {
    return LinkTo(path, trace_.folder(), SlotName(item, side)).ok();
  };
  if (HasOtherNames(now)) {
    item.set_set_aside(!by_copy && link(Side::kAside));
    return Copy(path, item);
  }
  if (item.kept() == Item::COPY || !item.lost().empty()) return;
  if (by_copy || item.has_owner() || (IsRegular(now) && IsBeingWritten(path))) {
    return Copy(path, item);
  }
  const uint64_t room = RoomFor(now);
  if (const absl::Status fits = TakeRoom(room); !fits.ok()) {
    return item.set_lost(std::string(fits.message()));
  }
  if (link(Side::kBefore)) {
    item.set_kept(Item::LINK);
    unnamed_[IdOf(now)] = item.slot();
    return;
  }
  used_ -= room;
  Copy(path, item);
}

bool Keeper::KeepNameless(FileId file, bool written) {
  const auto known = unnamed_.find(file);
  if (known == unnamed_.end()) return false;
  trace_.Doubt(file);
  const std::optional<uint32_t> owner = known->second;
  if (!owner) return true;
  Item& item = trace_.Edit(*owner);
  if (item.kept() == Item::LINK) Copy(trace_.PathOf(item, Side::kBefore), item);
  if (!written || item.written()) return true;
  // Its first name is still there, at a path that is not known here.
  if (item.kept() != Item::COPY && item.lost().empty()) return false;
  item.set_written(true);
  return true;
}

}  // namespace bailiff::checkpoint
