#include "sandbox/linux/launcher/files/landlock.h"

#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "sandbox/linux/wire/landlock_abi.h"

namespace bailiff {
namespace {

// The kernel's interface. Debian's header stops at its second version.
enum Right : uint64_t {
  kExecute = 1 << 0,
  kWriteFile = 1 << 1,
  kReadFile = 1 << 2,
  kReadFolder = 1 << 3,
  kRemoveFolder = 1 << 4,
  kRemoveFile = 1 << 5,
  kMakeFolder = 1 << 7,
  kMakeFile = 1 << 8,
  kMakeSocket = 1 << 9,
  kMakeFifo = 1 << 10,
  kMakeSymlink = 1 << 12,
  kRefer = 1 << 13,
  kTruncate = 1 << 14,
  kDeviceIoctl = 1 << 15,
  kConnectSocket = 1 << 16,
};
constexpr uint64_t kBindTcp = 1 << 0;
constexpr uint64_t kConnectTcp = 1 << 1;
constexpr uint64_t kScopeAbstractSockets = 1 << 0;
constexpr uint64_t kScopeSignals = 1 << 1;
constexpr int kPathRule = 1;
constexpr int kPortRule = 2;

struct RulesetAttributes {
  uint64_t files = 0;
  uint64_t network = 0;
  uint64_t scopes = 0;
};
struct [[gnu::packed]] PathRule {
  uint64_t rights;
  int32_t descriptor;
};
struct PortRule {
  uint64_t rights;
  uint64_t port;
};

constexpr uint64_t kReading = kReadFile | kReadFolder;
constexpr uint64_t kWriting =
    kReading | kWriteFile | kRemoveFolder | kRemoveFile | kMakeFolder |
    kMakeFile | kMakeSocket | kMakeFifo | kMakeSymlink | kRefer | kTruncate;
constexpr uint64_t kRightsOfAFile = kExecute | kWriteFile | kReadFile |
                                    kTruncate | kDeviceIoctl | kConnectSocket;

uint64_t RightsFor(LandlockRules::Access access) {
  using enum LandlockRules::Access;
  switch (access) {
    case kList:
      return kReadFolder;
    case kRead:
      return kReading;
    case kReadAndRun:
      return kReading | kExecute;
    case kReadAndRemove:
      return kReading | kRemoveFolder | kRemoveFile | kTruncate;
    case kWrite:
    case kWriteProc:
      return kWriting;
    case kWriteAndRun:
      return kWriting | kExecute;
    case kDevice:
      return kReading | kWriteFile | kTruncate | kDeviceIoctl;
    case kSocket:
      return kConnectSocket;
  }
  return 0;
}

uint64_t RightsKnownTo(int abi) {
  uint64_t newest = kRefer;
  if (abi >= kLandlockTruncation) newest = kTruncate;
  if (abi >= kLandlockDeviceIoctls) newest = kDeviceIoctl;
  if (abi >= kLandlockSocketFiles) newest = kConnectSocket;
  return 2 * newest - 1;
}

}  // namespace

absl::StatusOr<LandlockRules> LandlockRules::Create(
    const internal::SandboxSpec& spec, bool mounted) {
  LandlockRules rules;
  const int abi = LandlockAbi();
  if (abi == 0) return rules;
  rules.known_rights_ = RightsKnownTo(abi);
  RulesetAttributes handled{.files = rules.known_rights_};
  if (!mounted && !spec.share_host_network() && abi >= kLandlockPorts) {
    handled.network = kBindTcp | kConnectTcp;
  }
  if (abi >= kLandlockScopes) {
    handled.scopes = kScopeAbstractSockets | kScopeSignals;
    // A resident's commands share a network, with its abstract sockets.
    if (mounted && spec.resident() && !spec.share_host_network()) {
      handled.scopes = kScopeSignals;
    }
  }
  for (Handle* ruleset : {&rules.ruleset_, &rules.floor_}) {
    ASSIGN_OR_RETURN(
        *ruleset,
        Handle::Adopt(static_cast<int>(syscall(SYS_landlock_create_ruleset,
                                               &handled, sizeof handled, 0)),
                      "make a Landlock ruleset"));
  }
  return rules;
}

absl::Status LandlockRules::AddRule(int type, const void* rule,
                                    const void* on_floor) const {
  constexpr absl::string_view kWhat = "add a Landlock rule";
  RETURN_IF_ERROR(CheckCall(
      syscall(SYS_landlock_add_rule, ruleset_.get(), type, rule, 0), kWhat));
  if (on_floor == nullptr) return absl::OkStatus();
  return CheckCall(
      syscall(SYS_landlock_add_rule, floor_.get(), type, on_floor, 0), kWhat);
}

absl::Status LandlockRules::Allow(const Handle& file, Access access) const {
  if (!ruleset_.valid()) return absl::OkStatus();
  ASSIGN_OR_RETURN(const FileInfo info, Stat(file));
  return Allow(file, info.type == FileType::kDirectory, access);
}

absl::Status LandlockRules::Allow(const Handle& file, bool folder,
                                  Access access) const {
  PathRule rule{RightsFor(access) & known_rights_, file.get()};
  if (!folder) rule.rights &= kRightsOfAFile;
  if (rule.rights == 0) return absl::OkStatus();
  PathRule on_floor = rule;
  if (access != Access::kDevice && access != Access::kWriteProc) {
    on_floor.rights &= kReading | kExecute | kMakeSocket | kConnectSocket;
  }
  return AddRule(kPathRule, &rule, &on_floor);
}

absl::Status LandlockRules::AllowPorts(
    const internal::SandboxSpec& spec) const {
  // Init checks later whether it can do without.
  if (spec.broker_connections() && LandlockAbi() < kLandlockPorts) {
    return absl::OkStatus();
  }
  for (const auto& [rights, ports] :
       {std::pair(kBindTcp | kConnectTcp, &spec.bind_ports()),
        std::pair(kConnectTcp, &spec.connect_ports())}) {
    for (const uint32_t port : *ports) {
      const PortRule rule{rights, port};
      const absl::Status added = AddRule(
          kPortRule, &rule, spec.broker_connections() ? nullptr : &rule);
      if (added.ok()) continue;
      return {added.code(),
              absl::StrCat("without namespaces, granting port ", port,
                           " needs Landlock 4 (Linux 6.7): ", added.message())};
    }
  }
  return absl::OkStatus();
}

absl::Status LandlockRules::Enforce(const Handle& ruleset) {
  RETURN_IF_ERROR(
      CheckCall(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "set no_new_privs"));
  return CheckCall(syscall(SYS_landlock_restrict_self, ruleset.get(), 0),
                   "enforce Landlock");
}

LandlockRules::Access LandlockRules::ForWriting(
    const internal::SandboxSpec& spec) {
  return spec.run_writable_programs() ? Access::kWriteAndRun : Access::kWrite;
}

LandlockRules::Access LandlockRules::ForGrant(const internal::SandboxSpec& spec,
                                              const internal::Grant& grant) {
  if (grant.kind() == internal::Grant::SOCKET) return Access::kSocket;
  if (grant.kind() == internal::Grant::READ) return Access::kReadAndRun;
  if (grant.full()) return Access::kReadAndRemove;
  const bool device =
      IsWithin(grant.source(), "/dev") && !IsWithin(grant.source(), "/dev/shm");
  return device ? Access::kDevice : ForWriting(spec);
}

}  // namespace bailiff
