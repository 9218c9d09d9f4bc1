#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "base/file.h"
#include "base/fs/remove.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/linux/launcher/descriptors.h"
#include "sandbox/linux/launcher/files/file_view.h"
#include "sandbox/linux/launcher/files/home.h"
#include "sandbox/linux/launcher/files/mount_calls.h"
#include "sandbox/linux/launcher/files/mounts.h"
#include "sandbox/linux/launcher/files/shared_temp.h"
#include "sandbox/linux/launcher/resident.h"

namespace bailiff {
namespace {

using Access = LandlockRules::Access;

constexpr std::pair<const char*, const char*> kDeviceLinks[] = {
    {"/dev/fd", "/proc/self/fd"},       {"/dev/ptmx", "pts/ptmx"},
    {"/dev/stdin", "/proc/self/fd/0"},  {"/dev/stdout", "/proc/self/fd/1"},
    {"/dev/stderr", "/proc/self/fd/2"},
};

// These describe the whole machine, and uid 0 reads them without capabilities.
constexpr const char* kProcFilesOfRoot[] = {
    "/proc/kpagecgroup", "/proc/kpagecount", "/proc/kpageflags",
    "/proc/slabinfo",    "/proc/timer_list", "/proc/vmallocinfo"};

class RootBuilder {
 public:
  explicit RootBuilder(const internal::SandboxSpec& spec) : spec_(spec) {}

  absl::StatusOr<FileView> Build(const std::vector<internal::Grant>& more,
                                 uint64_t temp_bytes) && {
    ASSIGN_OR_RETURN(view_.rules, LandlockRules::Create(spec_, true));
    RETURN_IF_ERROR(MountEmptyRoot(temp_bytes));
    RETURN_IF_ERROR(AddProc());
    RETURN_IF_ERROR(AddDevices());
    RETURN_IF_ERROR(AddTemp());
    RETURN_IF_ERROR(AddHomeAndGrants());
    for (const internal::Grant& grant : more) {
      if (!BelongsToHost(grant.path())) RETURN_IF_ERROR(Add(grant));
    }
    RETURN_IF_ERROR(AddSealed());
    for (const Handle& way : passages_) RETURN_IF_ERROR(MakeReadOnly(way));
    RETURN_IF_ERROR(MakeReadOnly(root_));
    RETURN_IF_ERROR(AddMasks());
    // With the same path twice, the old root lands on top of the new.
    RETURN_IF_ERROR(PivotRoot(kNewRoot, "."));
    RETURN_IF_ERROR(CheckCall(umount2(".", MNT_DETACH), "leave the old root"));
    return std::move(view_);
  }

 private:
  // The backstage holds what masks and private folders are made from. It is a
  // mount of its own, to stay writable, and /proc will be mounted over it.
  absl::Status MountEmptyRoot(uint64_t temp_bytes) {
    RETURN_IF_ERROR(MountTmpfs(kNewRoot, "0755", temp_bytes));
    ASSIGN_OR_RETURN(host_, OpenPath(kHostRoot));
    ASSIGN_OR_RETURN(root_, OpenPath(kNewRoot));
    ASSIGN_OR_RETURN(const Handle proc, MakeFolders(root_, "/proc"));
    ASSIGN_OR_RETURN(backstage_, CloneMount(proc, 0));
    RETURN_IF_ERROR(PlaceMount(backstage_, proc));
    return view_.rules.Allow(root_, Access::kList);
  }

  absl::Status AddProc() {
    // A browser's own sandbox writes its uid_map. Root could write /proc/sys.
    const bool writable = spec_.allow_browsers() && geteuid() != 0;
    if (spec_.resident()) {
      ASSIGN_OR_RETURN(const Handle shared, OpenPath(kResidentProc));
      ASSIGN_OR_RETURN(const Handle place, OpenExactly(root_, "/proc"));
      RETURN_IF_ERROR(Bind(shared, place, writable ? 0 : MOUNT_ATTR_RDONLY));
    } else {
      RETURN_IF_ERROR(MountNew("proc", "/proc",
                               MS_NODEV | (writable ? 0 : MS_RDONLY), nullptr));
    }
    return AllowInside("/proc", writable ? Access::kWriteProc : Access::kRead);
  }

  absl::Status AddDevices() {
    for (const char* path : kDevices) {
      const absl::StatusOr<Handle> device = OpenExactly(host_, path);
      if (absl::IsNotFound(device.status())) continue;
      RETURN_IF_ERROR(device.status());
      // Read-only stops a chmod of the host's device, and not writes to it.
      RETURN_IF_ERROR(Add(*device, path, MOUNT_ATTR_RDONLY, Access::kDevice));
    }
    for (const auto& [path, target] : kDeviceLinks) {
      RETURN_IF_ERROR(AddSymlink(path, target));
    }
    RETURN_IF_ERROR(MakeFolders(root_, "/dev/pts").status());
    RETURN_IF_ERROR(MountNew("devpts", "/dev/pts", 0,
                             "newinstance,ptmxmode=0666,mode=0620,max=256"));
    RETURN_IF_ERROR(AllowInside("/dev/pts", Access::kDevice));
    return AddPrivateFolder(spec_.resident() ? OpenPath(kResidentMemory)
                                             : MakeFolders(backstage_, "shm"),
                            "/dev/shm");
  }

  absl::Status AddTemp() {
    if (FindGrant(spec_, "/tmp") != nullptr) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Handle temp, OpenPath(kSharedTemp));
    RETURN_IF_ERROR(Add(temp, "/tmp", 0, LandlockRules::ForWriting(spec_)));
    view_.private_folders.emplace_back("/tmp");
    return AllowSockets(temp, "/tmp");
  }

  // Lets a run reach a job's socket there. A right covers everything beneath
  // its folder, so not if some of the host's files will be.
  absl::Status AllowSockets(const Handle& folder, const std::string& path) {
    const bool all_private =
        std::ranges::all_of(spec_.grants(), [&](const internal::Grant& grant) {
          return !IsWithin(grant.path(), path) || IsPrivate(grant);
        });
    return all_private ? view_.rules.Allow(folder, Access::kSocket)
                       : absl::OkStatus();
  }

  // Grants above the home come first, so that they do not bury it.
  absl::Status AddHomeAndGrants() {
    for (const internal::Grant& grant : spec_.grants()) {
      if (IsWithin(spec_.home(), grant.path())) RETURN_IF_ERROR(Add(grant));
    }
    RETURN_IF_ERROR(AddHome());
    for (const internal::Grant& grant : spec_.grants()) {
      if (!IsWithin(spec_.home(), grant.path())) RETURN_IF_ERROR(Add(grant));
    }
    return absl::OkStatus();
  }

  absl::Status AddHome() {
    if (spec_.home().empty() || !OwnsHome(spec_)) return absl::OkStatus();
    if (FindGrant(spec_, spec_.home()) == nullptr) {
      const absl::Status added =
          AddPrivateFolder(MakeFolders(backstage_, "home"), spec_.home());
      // It lies in a granted folder of the host, and does not exist there.
      if (absl::IsNotFound(added)) return absl::OkStatus();
      RETURN_IF_ERROR(added);
      owners_.push_back({spec_.home(), false});
    }
    if (BelongsToHost(spec_.home())) return absl::OkStatus();
    ASSIGN_OR_RETURN(const Handle home, OpenExactly(root_, spec_.home()));
    return SeedHome(spec_, home, true);
  }

  // Each is written backstage and mounted read-only, unless a grant has its
  // place.
  absl::Status AddSealed() {
    ASSIGN_OR_RETURN(const Handle store, MakeFolders(backstage_, "sealed"));
    for (const std::string& sealed : spec_.sealed()) {
      const std::string name = CleanPath(sealed);
      const std::string path = JoinPath(spec_.home(), name);
      if (BelongsToHost(path)) continue;
      const bool folder = sealed.ends_with('/');
      const std::string stored = absl::StrCat(sealed_.size());
      RETURN_IF_ERROR(MakeEntry(store, stored, folder ? S_IFDIR : S_IFREG));
      for (internal::SeedFile seed : spec_.seeds()) {
        if (!IsWithin(seed.name(), name)) continue;
        seed.set_name(stored + seed.name().substr(name.size()));
        ASSIGN_OR_RETURN(Handle file, WriteSeed(store, seed));
        if (seed.lists_stand_ins()) lists_.push_back(std::move(file));
      }
      ASSIGN_OR_RETURN(const Handle source, OpenExactly(store, stored));
      RETURN_IF_ERROR(Add(source, path, MOUNT_ATTR_RDONLY, Access::kRead));
      sealed_.push_back(path);
    }
    return absl::OkStatus();
  }

  absl::Status AddMasks() {
    ASSIGN_OR_RETURN(Handle root, Handle::Duplicate(root_.get()));
    ASSIGN_OR_RETURN(
        view_.masks,
        Masks::Create(std::move(root), std::move(backstage_),
                      StandIns(spec_.stand_in_text(), std::move(lists_))));
    for (const std::string& path : sealed_) {
      if (DirName(path) == spec_.home()) continue;
      RETURN_IF_ERROR(view_.masks->PinParents(path));
    }
    for (const internal::Grant& grant : spec_.grants()) {
      if (grant.kind() == internal::Grant::WRITE || IsInWritablePath(grant)) {
        RETURN_IF_ERROR(view_.masks->PinParents(grant.path()));
      }
    }
    RETURN_IF_ERROR(Hide("/proc/keys"));
    if (geteuid() != 0) return absl::OkStatus();
    for (const char* path : kProcFilesOfRoot) RETURN_IF_ERROR(Hide(path));
    return absl::OkStatus();
  }

  absl::Status Hide(const char* path) {
    internal::Mask mask;
    mask.set_path(path);
    mask.set_hide(true);
    return view_.masks->Cover(mask);
  }

  bool IsInWritablePath(const internal::Grant& inner) const {
    return IsWithin(inner.path(), "/tmp") ||
           IsWithin(inner.path(), spec_.home()) ||
           std::ranges::any_of(spec_.grants(), [&](const auto& outer) {
             return outer.kind() == internal::Grant::WRITE &&
                    IsWithin(inner.path(), outer.path());
           });
  }

  absl::Status Add(const internal::Grant& grant) {
    if (grant.kind() == internal::Grant::SYMLINK) {
      return AddSymlink(grant.path(), grant.source());
    }
    if (grant.kind() == internal::Grant::PASSAGE)
      return AddPassage(grant.path());
    if (grant.path() == "/") {
      return absl::InvalidArgumentError(
          "the root folder cannot be granted as a whole");
    }
    const absl::StatusOr<Handle> source = OpenSource(host_, grant);
    if (absl::IsNotFound(source.status())) return absl::OkStatus();
    RETURN_IF_ERROR(source.status());
    if (grant.kind() == internal::Grant::CACHE) return AddCache(grant, *source);
    const Access access = LandlockRules::ForGrant(spec_, grant);
    if (!grant.overlay_folder().empty())
      return AddOverlay(grant, *source, access);
    uint64_t restrictions = MOUNT_ATTR_NOSUID;
    if (access != Access::kDevice) restrictions |= MOUNT_ATTR_NODEV;
    if (grant.kind() != internal::Grant::WRITE || access == Access::kDevice) {
      restrictions |= MOUNT_ATTR_RDONLY;
    }
    RETURN_IF_ERROR(Add(*source, grant.path(), restrictions, access));
    owners_.push_back({grant.path(), !IsPrivate(grant)});
    return IsPrivate(grant) && grant.path() != spec_.home()
               ? AllowSockets(*source, grant.path())
               : absl::OkStatus();
  }

  // The private folder's own, so that what a run once left there stays in
  // sight.
  absl::Status AddPassage(const std::string& path) {
    ASSIGN_OR_RETURN(const Handle folder, MakeFolders(root_, path));
    absl::StatusOr<Handle> mount = CloneMount(folder, 0);
    RETURN_IF_ERROR(Place(mount, path, true));
    owners_.push_back({path, false});
    passages_.push_back(*std::move(mount));
    return absl::OkStatus();
  }

  // Takes the first folder that no live sandbox has. They are used again, since
  // removing one would go on after the host has exited.
  absl::Status ClaimWorkFolder() {
    ASSIGN_OR_RETURN(const Handle all,
                     MakeFolders(host_, spec_.overlay_work()));
    for (int slot = 0;; ++slot) {
      ASSIGN_OR_RETURN(
          view_.work_lock,
          Handle::Adopt(openat(all.get(), absl::StrCat(slot, ".lock").c_str(),
                               O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600),
                        "open a lock"));
      if (flock(view_.work_lock.get(), LOCK_EX | LOCK_NB) == 0) {
        work_ = absl::StrCat(spec_.overlay_work(), "/", slot);
        return absl::OkStatus();
      }
      if (errno != EWOULDBLOCK) return ErrnoError("take a lock");
    }
  }

  // It has the rights of the home that it lies in.
  absl::Status AddCache(const internal::Grant& grant, const Handle& source) {
    const auto overlay = [&]() -> absl::StatusOr<Handle> {
      ASSIGN_OR_RETURN(const Handle upper,
                       MakeFolders(host_, grant.overlay_folder()));
      if (work_.empty()) RETURN_IF_ERROR(ClaimWorkFolder());
      const std::string folder = absl::StrCat(work_, "/", caches_++);
      ASSIGN_OR_RETURN(const Handle work, MakeFolders(host_, folder));
      // A volatile overlay leaves a mark there that forbids the next.
      RETURN_IF_ERROR(fs::RemoveTree(absl::StrCat(kHostRoot, folder, "/work")));
      return MakeOverlay(source, upper, work, true);
    }();
    if (!overlay.ok()) return absl::OkStatus();
    RETURN_IF_ERROR(Place(overlay, grant.path(), true));
    owners_.push_back({grant.path(), true});
    return absl::OkStatus();
  }

  absl::Status AddOverlay(const internal::Grant& grant, const Handle& source,
                          Access access) {
    const std::string& folder = grant.overlay_folder();
    ASSIGN_OR_RETURN(const Handle upper, OpenExactly(host_, folder + "/upper"));
    ASSIGN_OR_RETURN(const Handle work, OpenExactly(host_, folder + "/work"));
    const absl::StatusOr<Handle> overlay =
        MakeOverlay(source, upper, work, false);
    RETURN_IF_ERROR(Place(overlay, grant.path(), true));
    owners_.push_back({grant.path(), !IsPrivate(grant)});
    return view_.rules.Allow(*overlay, true, access);
  }

  absl::Status AddPrivateFolder(const absl::StatusOr<Handle>& folder,
                                const std::string& path) {
    RETURN_IF_ERROR(folder.status());
    RETURN_IF_ERROR(Add(*folder, path, 0, LandlockRules::ForWriting(spec_)));
    view_.private_folders.push_back(path);
    return absl::OkStatus();
  }

  absl::Status Add(const Handle& source, const std::string& path,
                   uint64_t restrictions, Access access) {
    ASSIGN_OR_RETURN(const FileInfo info, Stat(source));
    const bool folder = info.type == FileType::kDirectory;
    RETURN_IF_ERROR(Place(CloneMount(source, restrictions), path, folder));
    return view_.rules.Allow(source, folder, access);
  }

  absl::Status Place(const absl::StatusOr<Handle>& mount,
                     const std::string& path, bool folder) {
    const std::string name(BaseName(path));
    RETURN_IF_ERROR(OpenParent(path));
    if (!BelongsToHost(path)) {
      RETURN_IF_ERROR(MakeEntry(parent_, name, folder ? S_IFDIR : S_IFREG));
    }
    const absl::Status placed =
        mount.ok() ? PlaceMount(*mount, parent_, name) : mount.status();
    if (placed.ok()) return placed;
    return {placed.code(), absl::StrCat(path, ": ", placed.message())};
  }

  absl::Status AddSymlink(const std::string& path, const std::string& target) {
    if (BelongsToHost(path)) return absl::OkStatus();
    RETURN_IF_ERROR(OpenParent(path));
    return MakeEntry(parent_, std::string(BaseName(path)), S_IFLNK, target);
  }

  // Kept from one path to the next, since most have the same parent as the
  // last.
  absl::Status OpenParent(absl::string_view path) {
    const absl::string_view folder = DirName(path);
    if (folder == parent_path_) return absl::OkStatus();
    ASSIGN_OR_RETURN(parent_, BelongsToHost(folder)
                                  ? OpenExactly(root_, folder)
                                  : MakeFolders(root_, folder));
    parent_path_ = std::string(folder);
    return absl::OkStatus();
  }

  // Nothing is ever made in a folder of the host's, not even a mount point.
  bool BelongsToHost(absl::string_view path) const {
    for (auto owner = owners_.rbegin(); owner != owners_.rend(); ++owner) {
      if (IsWithin(path, owner->path)) return owner->is_host;
    }
    return false;
  }

  absl::Status MountNew(const char* type, const char* path, uint64_t flags,
                        const char* options) {
    return CheckCall(mount(type, absl::StrCat(kNewRoot, path).c_str(), type,
                           MS_NOSUID | MS_NOEXEC | flags, options),
                     "mount ", path);
  }

  absl::Status AllowInside(const char* path, Access access) {
    ASSIGN_OR_RETURN(const Handle file, OpenExactly(root_, path));
    return view_.rules.Allow(file, access);
  }

  const internal::SandboxSpec& spec_;
  std::string work_;
  int caches_ = 0;
  FileView view_;
  Handle host_;
  Handle root_;
  Handle backstage_;
  Handle parent_;
  std::string parent_path_;
  // In the order of mounting, so the last that holds a path is the one on top.
  struct Owner {
    std::string path;
    bool is_host;
  };
  std::vector<Owner> owners_;
  // Read-only once all that lies beneath them is in place.
  std::vector<Handle> passages_;
  std::vector<std::string> sealed_;
  std::vector<Handle> lists_;
};

}  // namespace

absl::StatusOr<FileView> EnterNewRoot(const internal::SandboxSpec& spec,
                                      const std::vector<internal::Grant>& more,
                                      uint64_t temp_bytes) {
  return RootBuilder(spec).Build(more, temp_bytes);
}

}  // namespace bailiff
