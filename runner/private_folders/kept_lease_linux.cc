#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/time/clock.h"
#include "base/clock.h"
#include "base/fs/lockable_folder.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/files/defaults/kept_folders.h"
#include "policy/files/file_view.h"
#include "runner/private_folders/disk_use.h"
#include "runner/private_folders/kept_lease.h"
#include "runner/private_folders/kept_set.h"
#include "runner/workspace/unique_name.h"

namespace bailiff::state {
namespace {

constexpr uint64_t kHomeCapFactor = 4;
constexpr absl::Duration kPatrolWhileGrowing = absl::Milliseconds(250);
constexpr absl::Duration kPatrolWhileIdle = absl::Seconds(1);
constexpr char kSweepMark[] = "swept";

// Some folders, against one cap.
struct Meter {
  bool over() const { return cap != 0 && gauge.bytes > cap; }

  // Walks them if they may have passed the cap, and otherwise so seldom that it
  // costs a thousandth of the time. `patient` also spaces the former.
  void Update(uint64_t file_system_use, bool patient) {
    gauge.grown_since +=
        file_system_use - std::min(file_system_use, gauge.file_system_use);
    gauge.file_system_use = file_system_use;
    const absl::Time start = absl::Now();
    const absl::Duration cost = absl::Nanoseconds(gauge.cost_ns);
    const absl::Duration age =
        absl::AbsDuration(start - absl::FromUnixNanos(gauge.measured_ns));
    const bool suspect = cap != 0 && gauge.bytes + gauge.grown_since > cap &&
                         (!patient || age > 4 * cost);
    const absl::Duration least =
        patient ? absl::ZeroDuration() : absl::Seconds(10);
    if (!suspect && age < std::max(least, 1000 * cost)) return;
    uint64_t bytes = 0;
    bool whole = true;
    for (const std::string& folder : folders) {
      const DiskUse use = MeasureDisk(folder);
      bytes += use.bytes;
      whole = whole && use.whole;
    }
    // What cannot be seen may hold all that is new.
    if (!whole && gauge.measured_ns != 0) {
      bytes = std::max(bytes, gauge.bytes + gauge.grown_since);
    }
    gauge = {bytes, 0, file_system_use, absl::ToUnixNanos(start),
             absl::ToInt64Nanoseconds(absl::Now() - start)};
  }

  std::vector<std::string> folders;
  uint64_t cap = 0;
  Gauge gauge;
};

// Once a day, and whenever a set is added.
void SweepIfDue(const std::string& set) {
  const std::string sets(DirName(set));
  const std::string mark = JoinPath(sets, kSweepMark);
  const absl::Time now = absl::Now();
  const auto swept = Stat(mark);
  if (swept.ok() && Stat(set).ok() &&
      now - absl::FromUnixNanos(swept->changed_ns) < absl::Hours(24)) {
    return;
  }
  const Handle touched(
      open(mark.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600));
  SweepSets(sets, Sweep::kExpired, now);
}

absl::StatusOr<fs::LockableFolder> MakeAndShare(const std::string& folder) {
  // It may be removed while this waits for its lock.
  for (int tries_left = 3;; --tries_left) {
    RETURN_IF_ERROR(MakePrivateDirectories(folder));
    absl::StatusOr<fs::LockableFolder> tree = fs::LockableFolder::Open(folder);
    if (tree.ok()) {
      RETURN_IF_ERROR(tree->AwaitLock(fs::Lock::kShared));
      ASSIGN_OR_RETURN(const FileInfo self, Stat(tree->handle()));
      if (self.links > 0) return tree;
    }
    if (tries_left == 0) {
      return tree.ok() ? absl::AbortedError(folder + " keeps being removed")
                       : tree.status();
    }
  }
}

std::set<std::string> VisibleNames(const std::string& folder) {
  std::set<std::string> names;
  for (const DirectoryEntry& entry :
       ListDirectory(folder).value_or(std::vector<DirectoryEntry>())) {
    if (!entry.name.starts_with('.')) names.insert(entry.name);
  }
  return names;
}

class Lease final : public KeptLease {
 public:
  Lease(const FileAccess& files, uint64_t temp_bytes, fs::LockableFolder set)
      : files_(files),
        set_(std::move(set)),
        temp_{{PathTo(kKeptTmp), PathTo(kKeptVarTmp)}, temp_bytes},
        home_{{PathTo(kKeptHome)},
              std::min(temp_bytes, UINT64_MAX / kHomeCapFactor) *
                  kHomeCapFactor} {}

  ~Lease() override {
    if (!fresh_) return;
    const std::string folder = fresh_->path();
    fresh_.reset();
    if (!MeasureDisk(folder).holds_data)
      RemoveUnlessInUse(folder).IgnoreError();
    TrimFreshHomes(set_.path(), absl::Now());
  }

  absl::Status Begin() {
    Ledger ledger = ReadLedger(set_.path());
    for (const auto& [name, mode] :
         {std::pair(kKeptHome, 0700U), std::pair(kKeptTmp, 01777U),
          std::pair(kKeptVarTmp, 01777U)}) {
      if (absl::IsNotFound(set_.Inspect(name).status())) {
        RETURN_IF_ERROR(MakePrivateDirectories(PathTo(name)));
        ledger = {};
      }
      // A command may have locked it.
      RETURN_IF_ERROR(fs::About(PathTo(name), set_.ChangeMode(name, mode)));
    }
    if (ledger.generation == 0) {
      ledger.generation = absl::ToUnixNanos(absl::Now());
      RETURN_IF_ERROR(WriteOwner(
          set_.path(), {files_.workspace(), BirthMark(files_.workspace())}));
    }
    temp_.gauge = ledger.temp;
    home_.gauge = ledger.home;
    terms_.generation = ledger.generation;
    Update(false);
    Store();
    terms_.temp_full = temp_.over();
    terms_.home_full = home_.over();
    names_before_ = VisibleNames(PathTo(kKeptHome));
    return absl::OkStatus();
  }

  const Terms& terms() const override { return terms_; }

  absl::StatusOr<Handle> OpenTemp() const override {
    return Handle::Adopt(open(PathTo(kKeptTmp).c_str(), O_PATH | O_CLOEXEC),
                         "open the private /tmp");
  }

  absl::Status UseFreshHome() override {
    // The lock is on a folder that commands cannot reach.
    ASSIGN_OR_RETURN(fresh_,
                     MakeAndShare(absl::StrCat(PathTo(kFreshHomes), "/",
                                               workspace::UniqueName())));
    terms_.fresh_home = JoinPath(fresh_->path(), kKeptHome);
    terms_.home_full = false;
    home_ = {{terms_.fresh_home}, home_.cap};
    names_before_.clear();
    return MakePrivateDirectories(JoinPath(terms_.fresh_home, kFreshTemp));
  }

  absl::Time due() const override { return due_; }

  std::optional<std::string> Patrol() override {
    const uint64_t before = temp_.gauge.file_system_use;
    Update(true);
    due_ = SteadyNow() + (temp_.gauge.file_system_use > before
                              ? kPatrolWhileGrowing
                              : kPatrolWhileIdle);
    if (temp_.over() && !terms_.temp_full) return Overflow(temp_);
    if (home_.over() && !terms_.home_full) return Overflow(home_);
    return std::nullopt;
  }

  void Finish(v1::RunResult& result) override {
    Update(false);
    Store();
    for (v1::LimitReport& limit : *result.mutable_limits()) {
      if (limit.name() != "temp_bytes") continue;
      limit.set_mechanism(v1::LimitReport::MEASURED);
      limit.set_reached(limit.reached() || temp_.over() || home_.over());
    }
    for (const Meter* meter : {&temp_, &home_}) {
      if (!meter->over() || (fresh_ && meter == &home_)) continue;
      result.add_notes(
          absl::StrCat(NameOf(*meter),
                       " can take no new files until some are removed, as "
                       "with rm or: bailiff state clean"));
    }
    NoteWhatIsLeftInHome(result);
  }

 private:
  std::string PathTo(absl::string_view name) const {
    return JoinPath(set_.path(), name);
  }

  void Update(bool patient) {
    const uint64_t use = FileSystemUse(set_.path());
    temp_.Update(use, patient);
    home_.Update(use, patient);
  }

  void Store() const {
    WriteLedger(set_.path(),
                {terms_.generation, absl::ToUnixNanos(absl::Now()), temp_.gauge,
                 fresh_ ? ReadLedger(set_.path()).home : home_.gauge});
  }

  const char* NameOf(const Meter& meter) const {
    return &meter == &temp_ ? "/tmp and /var/tmp" : "the private home";
  }

  std::string Overflow(const Meter& meter) const {
    return absl::StrCat("the command filled ", NameOf(meter), " past ",
                        &meter == &temp_ ? "" : "four times ",
                        "limits { temp_bytes: ", temp_.cap, " }");
  }

  bool IsMountPoint(const std::string& name) const {
    const std::string path = JoinPath(files_.home(), name);
    const FileView& view = files_.view();
    return view.IsPassage(path) ||
           view.PlaceOf(path).area != FileView::Area::kHome;
  }

  void NoteWhatIsLeftInHome(v1::RunResult& result) const {
    const std::string& home = home_.folders.front();
    std::vector<std::string> made;
    for (const std::string& name : VisibleNames(home)) {
      if (names_before_.contains(name) || IsMountPoint(name)) continue;
      made.push_back("~/" + name);
    }
    made.resize(std::min<size_t>(made.size(), 5));
    if (!made.empty()) {
      result.add_notes(ToValidUtf8(
          absl::StrCat(absl::StrJoin(made, ", "), " went to ",
                       fresh_ ? "this run's own home" : "the private home",
                       ", and not to yours. That is at ", home)));
    } else if (fresh_ && result.outcome() != v1::RunResult::EXITED &&
               MeasureDisk(home).holds_data) {
      // It had no chance to take back what it parked there.
      result.add_notes(ToValidUtf8(
          "this run had a home of its own. What it left there is at " + home));
    }
  }

  const FileAccess files_;
  const fs::LockableFolder set_;
  std::optional<fs::LockableFolder> fresh_;
  Meter temp_;
  Meter home_;
  Terms terms_;
  std::set<std::string> names_before_;
  absl::Time due_ = SteadyNow() + kPatrolWhileGrowing;
};

}  // namespace
}  // namespace bailiff::state

namespace bailiff {

absl::StatusOr<std::unique_ptr<KeptLease>> KeptLease::Take(
    const FileAccess& files, uint64_t temp_bytes) {
  state::SweepIfDue(files.kept_set());
  ASSIGN_OR_RETURN(fs::LockableFolder set,
                   state::MakeAndShare(files.kept_set()));
  auto lease =
      std::make_unique<state::Lease>(files, temp_bytes, std::move(set));
  RETURN_IF_ERROR(lease->Begin());
  return lease;
}

}  // namespace bailiff
