#include "runner/engine/sandbox_plan.h"

#include <algorithm>
#include <utility>

#include "base/path.h"
#include "base/status_macros.h"
#include "policy/files/file_view.h"
#include "policy/network/network_settings.h"
#include "policy/rules/rule_set.h"
#include "runner/engine/seeds.h"
#include "runner/signing/signer.h"

namespace bailiff {
namespace {

internal::Grant::Kind KindOf(const PathGrant& grant) {
  switch (grant.kind) {
    case PathGrant::Kind::kWrite:
      return internal::Grant::WRITE;
    case PathGrant::Kind::kSocket:
      return internal::Grant::SOCKET;
    case PathGrant::Kind::kSymlink:
      return internal::Grant::SYMLINK;
    case PathGrant::Kind::kRead:
      break;
  }
  return internal::Grant::READ;
}

// The host saves a file such as /etc/resolv.conf by renaming a new one over it.
// The grant then means the new file, though never a symlink in its place.
bool IsReplaceable(const PathGrant& grant) {
  return !grant.directory && grant.kind != PathGrant::Kind::kSymlink;
}

// Changes when one is replaced. One look at /etc serves for all that lie there.
std::string ReplaceableFilesStamp(const FileAccess& files) {
  std::string stamp =
      absl::StrCat(Stat("/etc").value_or(FileInfo()).changed_ns);
  for (const PathGrant& grant : files.grants()) {
    if (!IsReplaceable(grant) || DirName(grant.source) == "/etc") continue;
    absl::StrAppend(&stamp, ",",
                    Stat(grant.source).value_or(FileInfo()).id.inode);
  }
  return stamp;
}

void AddGrants(const FileAccess& files, internal::SandboxSpec& spec) {
  for (const PathGrant& from : files.grants()) {
    internal::Grant& grant = *spec.add_grants();
    grant.set_kind(KindOf(from));
    grant.set_path(from.path);
    grant.set_source(from.source);
    grant.set_needs_masks(from.needs_masks);
    if (IsReplaceable(from)) continue;
    grant.set_device(from.id.device);
    grant.set_inode(from.id.inode);
  }
}

void AddKeptFolders(const FileAccess& files, const KeptLease::Terms& terms,
                    internal::SandboxSpec& spec) {
  const FileView::Layout& layout = files.view().layout();
  std::string home;
  for (const PathGrant& folder : layout.kept) {
    const bool is_home = folder.path == layout.home;
    internal::Grant& grant = *spec.add_grants();
    grant.set_kind(internal::Grant::WRITE);
    grant.set_path(folder.path);
    grant.set_source(is_home && !terms.fresh_home.empty() ? terms.fresh_home
                                                          : folder.source);
    grant.set_full(is_home ? terms.home_full : terms.temp_full);
    if (is_home) home = grant.source();
  }
  if (home.empty()) return;
  for (const PathGrant& cache : layout.caches) {
    internal::Grant& grant = *spec.add_grants();
    grant.set_kind(internal::Grant::CACHE);
    grant.set_path(cache.path);
    grant.set_source(cache.source);
    grant.set_overlay_folder(
        JoinPath(home, RelativeTo(cache.path, layout.home)));
    spec.set_overlay_work(JoinPath(files.kept_set(), kOverlayWork));
  }
}

// A single file can have no overlay. Devices and FIFOs keep nothing.
void Overlay(const Overlays& overlays, internal::Grant& grant) {
  if (grant.kind() != internal::Grant::WRITE) return;
  if (const auto found = overlays.find(grant.path()); found != overlays.end()) {
    grant.set_overlay_folder(found->second);
  } else if (const auto info = StatNoFollow(grant.source());
             !info.ok() || info->type != FileType::kOther) {
    grant.set_kind(internal::Grant::READ);
  }
}

}  // namespace

SandboxPlan SandboxPlan::Usual(const Scope& scope,
                               std::shared_ptr<const MaskSet> masks) {
  const v1::Policy& policy = scope.policy.settings();
  SandboxPlan plan{std::move(masks), ReplaceableFilesStamp(scope.files),
                   SyscallSettings(policy.sandbox())};
  plan.SetLimits(policy.limits());
  plan.settings.set_share_host_network(policy.network().share_host_network());
  plan.settings.set_run_writable_programs(
      scope.policy.rules().MayAllowWritablePrograms());
  return plan;
}

void SandboxPlan::SetLimits(const v1::Limits& limits) {
  internal::ResourceLimits& resources = *settings.mutable_limits();
  resources.set_memory_bytes(limits.memory_bytes());
  resources.set_processes(limits.processes());
  resources.set_cpu_time_ms(limits.cpu_time_ms());
  resources.set_file_size_bytes(limits.file_size_bytes());
  resources.set_open_files(limits.open_files());
}

void SandboxPlan::SetNetwork(const v1::NetworkPolicy& network,
                             const std::vector<uint32_t>& sibling_ports,
                             v1::Level level) {
  settings.set_share_host_network(network.share_host_network());
  if (level != v1::REDUCED || network.share_host_network()) return;
  for (const v1::PortMapping& port : PortsToPublish(network)) {
    settings.add_bind_ports(port.inside());
  }
  *settings.mutable_connect_ports() = network.connect_port();
  settings.mutable_connect_ports()->Add(sibling_ports.begin(),
                                        sibling_ports.end());
}

void SandboxPlan::AddFileGrants(const v1::Plan& plan) {
  for (const v1::RuleGrant& grant : plan.grants()) {
    more_files.MergeFrom(grant.files());
  }
}

std::string SandboxPlan::Key() const {
  // No sandbox that is prepared ahead has this one.
  if (IsUnique()) return "unique";
  const std::string files = more_files.SerializeAsString();
  const std::string of_kept =
      kept ? absl::StrCat(kept->generation, kept->temp_full ? "t" : "",
                          kept->home_full ? "h" : "")
           : "";
  return absl::StrCat(files_stamp, ":", of_kept, ":", trust ? trust->id() : "",
                      ":", files.size(), ":", files,
                      settings.SerializeAsString());
}

absl::StatusOr<internal::SandboxSpec> SandboxPlan::ToSpec(
    const Scope& scope) const {
  internal::SandboxSpec spec = settings;
  ASSIGN_OR_RETURN(const FileAccess files, scope.files.With(more_files));
  AddGrants(files, spec);
  if (overlays != nullptr) {
    for (internal::Grant& one : *spec.mutable_grants()) Overlay(*overlays, one);
  }
  if (kept) AddKeptFolders(files, *kept, spec);
  for (const std::string& path : files.view().closed_passages()) {
    internal::Grant& passage = *spec.add_grants();
    passage.set_kind(internal::Grant::PASSAGE);
    passage.set_path(path);
  }
  RETURN_IF_ERROR(signing::ProvideClient(files, spec));
  std::stable_sort(spec.mutable_grants()->pointer_begin(),
                   spec.mutable_grants()->pointer_end(),
                   [](const internal::Grant* a, const internal::Grant* b) {
                     return a->path() < b->path();
                   });
  spec.mutable_masks()->Add(masks->masks.begin(), masks->masks.end());
  // The rules are about the host's files, and not those of an overlay.
  spec.set_without_broker(overlays != nullptr);
  spec.set_broker_sees_listings(
      masks->hides_a_folder || !scope.policy.settings().files().hide().empty());
  spec.set_home(files.home());
  AddSeeds(files, *masks, spec);
  AddToolSettings(tool_settings, spec);
  if (trust != nullptr) AddTrustSeeds(*trust, spec);
  return spec;
}

internal::SandboxSpec SyscallSettings(const v1::SandboxPolicy& policy) {
  internal::SandboxSpec spec;
  *spec.mutable_extra_syscalls() = policy.allow_syscall();
  spec.set_allow_debuggers(policy.allow_debuggers());
  spec.set_allow_browsers(policy.allow_browsers());
  return spec;
}

internal::CommandSpec ToCommandSpec(const internal::Launch& launch,
                                    const Variables& overrides) {
  internal::CommandSpec command;
  command.set_program(launch.program());
  *command.mutable_argv() = launch.argv();
  if (!launch.command_line().empty()) {
    command.set_command_line(launch.command_line());
  }
  command.set_working_directory(launch.working_directory());
  command.set_merge_stderr(launch.merge_stderr());
  for (const std::string& entry : launch.environment()) {
    if (!overrides.contains(entry.substr(0, entry.find('=')))) {
      command.add_environment(entry);
    }
  }
  for (const auto& [name, value] : overrides) {
    command.add_environment(absl::StrCat(name, "=", value));
  }
  for (const internal::PinnedFile& from : launch.pins()) {
    internal::FilePin& pin = *command.add_pins();
    pin.set_path(from.path());
    pin.set_device(from.device());
    pin.set_inode(from.inode());
    pin.set_changed_ns(from.changed_ns());
  }
  return command;
}

}  // namespace bailiff
