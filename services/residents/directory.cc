#include "services/residents/directory.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/version.h"
#include "policy/scope/scope.h"
#include "runner/audit/audit_log.h"
#include "services/jobs/live/live_job.h"
#include "services/jobs/live/private_files.h"
#include "services/jobs/live/supervisor_process.h"
#include "services/residents/system.h"

namespace bailiff::residents {
namespace {

constexpr size_t kLongestResidentName = 64;
constexpr absl::string_view kSocketEnding = ".socket";
// After this long, nobody is told any more what a resident lost.
constexpr absl::Duration kStatusLifetime = absl::Hours(7 * 24);

absl::Status CheckResidentName(const std::string& name) {
  const auto fits = [](char c) {
    return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '-';
  };
  if (!name.empty() && name.size() <= kLongestResidentName && name[0] != '.' &&
      name[0] != '-' && std::ranges::all_of(name, fits)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "a resident's name has 1 to ", kLongestResidentName,
      " letters, digits, dots, dashes and underscores, and starts with no dot "
      "or dash"));
}

std::string Replaced(const std::string& name, absl::string_view why,
                     const v1::Resident& old) {
  const std::string lost = DescribeBelongings(old);
  return absl::StrCat("the resident ", name, " has started anew, since ", why,
                      lost.empty() ? "" : ". It lost ", lost);
}

absl::StatusOr<Reply> Exchange(jobs::Channel& channel, const Call& call,
                               const std::stop_token& stop) {
  const absl::Time deadline = absl::Now() + jobs::kSupervisorReadyTime;
  Reply reply;
  RETURN_IF_ERROR(channel.Send(call, deadline, stop));
  RETURN_IF_ERROR(channel.Receive(reply, deadline, stop));
  RETURN_IF_ERROR(jobs::ErrorOf(reply.error()));
  return reply;
}

PlannedRun TakePlanned(Reply& reply, std::string socket, Ticket& ticket) {
  Planned& planned = *reply.mutable_planned();
  ticket = std::move(*planned.mutable_ticket());
  ticket.set_socket(std::move(socket));
  PlannedRun run;
  run.plan = std::move(*planned.mutable_plan());
  run.launch->ParseFromString(planned.launch());
  run.missing_program = planned.missing_program();
  run.why_missing = planned.why_missing();
  return run;
}

}  // namespace

std::string DescribeBelongings(const v1::Resident& resident) {
  std::vector<std::string> parts;
  const auto add = [&](absl::string_view what, const auto& items) {
    if (!items.empty())
      parts.push_back(absl::StrCat(what, absl::StrJoin(items, ", ")));
  };
  add("the processes ", resident.running_processes());
  if (!resident.working_directory().empty()) {
    parts.push_back("its place in " + resident.working_directory());
  }
  add("the variables ", resident.variables());
  for (const v1::PortMapping& port : resident.published_ports()) {
    parts.push_back(absl::StrCat("the published port ", port.host()));
  }
  add("the grant to read ", resident.granted().read());
  add("the grant to write ", resident.granted().write());
  add("the grant to reach ", resident.granted().host());
  add("the grant to reach port ", resident.granted().port());
  return absl::StrJoin(parts, "; ");
}

Directory::Directory(jobs::Site site, std::string supervisor_program,
                     Attachments* attachments)
    : site_(std::move(site)),
      supervisor_program_(std::move(supervisor_program)),
      attachments_(attachments),
      folder_(absl::StrCat(site_.state_folder, "/residents/",
                           site_.group().substr(0, 32))) {}

std::string Directory::SocketOf(const std::string& name) const {
  return absl::StrCat(folder_, "/", name, kSocketEnding);
}

std::string Directory::StatusOf(const std::string& name) const {
  return absl::StrCat(folder_, "/", name, ".status");
}

Identity Directory::identity() const {
  Identity identity;
  identity.set_policy_digest(PolicyDigest(site_.policy));
  if (!site_.policy.source_files().empty()) {
    identity.set_policy_file(site_.policy.source_files().front());
  }
  identity.set_ceilings(site_.policy.ceilings().size());
  const FileId workspace = site_.workspace_id;
  identity.set_setting(absl::StrCat(kVersion, " ", LauncherImage().size(), " ",
                                    workspace.device, " ", workspace.inode, " ",
                                    Sha256(BirthMark(site_.workspace))));
  return identity;
}

std::vector<std::string> Directory::Names() const {
  std::vector<std::string> names;
  for (const DirectoryEntry& entry :
       ListDirectory(folder_).value_or(std::vector<DirectoryEntry>())) {
    absl::string_view name = entry.name;
    if (absl::ConsumeSuffix(&name, kSocketEnding)) names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

absl::Status Directory::CheckPlatform() const {
  return site_.host.platform->has_mounts
             ? absl::OkStatus()
             : absl::UnimplementedError("residents need Linux");
}

absl::StatusOr<jobs::Channel> Directory::Connect(
    const std::string& name) const {
  RETURN_IF_ERROR(CheckPlatform());
  RETURN_IF_ERROR(CheckResidentName(name));
  absl::StatusOr<jobs::Channel> channel =
      jobs::Channel::Connect(SocketOf(name));
  if (!absl::IsNotFound(channel.status())) return channel;
  return absl::NotFoundError(
      absl::StrCat("this workspace has no resident called ", name));
}

absl::StatusOr<Reply> Directory::Ask(const std::string& name, const Call& call,
                                     const std::stop_token& stop) const {
  ASSIGN_OR_RETURN(jobs::Channel channel, Connect(name));
  absl::StatusOr<Reply> reply = Exchange(channel, call, stop);
  if (!call.stop() || !absl::IsDeadlineExceeded(reply.status())) return reply;
  // Its sandboxes end with it.
  RETURN_IF_ERROR(jobs::ChannelListener::Kill(
      SocketOf(name), absl::Now() + jobs::kSupervisorReadyTime));
  reply.emplace().mutable_resident()->set_name(name);
  return reply;
}

absl::StatusOr<Reply> Directory::AskToPlan(const v1::RunRequest& request,
                                           const PlanOptions& options,
                                           const std::stop_token& stop,
                                           Booking& booking) const {
  // First, so that the resident starts its thread meanwhile.
  ASSIGN_OR_RETURN(booking.channel, Connect(request.resident()));
  Call call;
  PlanCall& plan = *call.mutable_plan();
  *plan.mutable_identity() = identity();
  *plan.mutable_request() = request;
  plan.set_terminal(options.terminal);
  plan.set_job(options.job);
  return Exchange(*booking.channel, call, stop);
}

absl::Status Directory::MakeRoom() const {
  ASSIGN_OR_RETURN(const auto entries, ListDirectory(folder_));
  uint64_t running = 0;
  for (const DirectoryEntry& entry : entries) {
    const std::string path = JoinPath(folder_, entry.name);
    absl::string_view name = entry.name;
    bool dead = false;
    if (absl::EndsWith(name, kSocketEnding)) {
      dead = absl::IsNotFound(jobs::Channel::Connect(path).status());
      running += dead ? 0 : 1;
    } else if (absl::ConsumeSuffix(&name, ".status")) {
      dead = !StatNoFollow(SocketOf(std::string(name))).ok() &&
             absl::FromUnixNanos(Stat(path).value_or(FileInfo()).changed_ns) +
                     kStatusLifetime <
                 absl::Now();
    }
    if (dead) RETURN_IF_ERROR(jobs::RemoveFile(path));
  }
  const uint64_t most = site_.policy.settings().jobs().max_running();
  if (running < most) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "the policy allows ", most,
      " residents at once. Stop one, or set: jobs { max_running: ", most + 1,
      " }"));
}

absl::StatusOr<std::string> Directory::Start(
    const std::string& name, bool attached, const std::stop_token& stop) const {
  if (supervisor_program_.empty()) {
    return absl::FailedPreconditionError(
        "a resident needs supervisor_program, the path of bailiff");
  }
  Handle temp;
  if (attached) {
    if (attachments_ == nullptr) {
      return absl::FailedPreconditionError("attach_resident needs a runner");
    }
    ASSIGN_OR_RETURN(temp, attachments_->ShareTemp());
  }
  RETURN_IF_ERROR(jobs::EnsurePrivateFolder(folder_));
  ASSIGN_OR_RETURN(const Handle turn, LockFolder(folder_));
  if (jobs::Channel::Connect(SocketOf(name)).ok()) return "";
  RETURN_IF_ERROR(MakeRoom());
  const absl::StatusOr<std::string> status = ReadFile(StatusOf(name), 1 << 20);
  jobs::Order order = jobs::OrderFor(site_);
  order.set_resident(name);
  order.set_attached(attached);
  ASSIGN_OR_RETURN(
      jobs::Channel supervisor,
      jobs::StartSupervisor(supervisor_program_, order, temp,
                            absl::Now() + jobs::kSupervisorReadyTime, stop));
  if (attached) attachments_->Add(std::move(supervisor));
  Belongings last;
  if (!status.ok() || !last.ParseFromString(*status)) return "";
  return Replaced(name,
                  last.ended_idle()
                      ? "it had been idle for jobs.resident_idle_ms"
                      : "it had crashed or been killed",
                  last.resident());
}

absl::StatusOr<std::string> Directory::Retire(
    const std::string& name, const Identity& other,
    const std::stop_token& stop) const {
  const Identity own = identity();
  const bool same_policy = other.policy_digest() == own.policy_digest();
  if (!same_policy &&
      (own.policy_file().empty() || other.ceilings() != own.ceilings() ||
       other.policy_file() != own.policy_file())) {
    return absl::FailedPreconditionError(absl::StrCat(
        "the resident ", name, " runs under another policy",
        other.policy_file().empty() ? "" : ", ",
        EscapeForDisplay(other.policy_file()),
        ". Use another name, or end it with: bailiff resident stop ", name));
  }
  // Another caller may have replaced it since.
  ASSIGN_OR_RETURN(const Handle turn, LockFolder(folder_));
  Call call;
  *call.mutable_plan()->mutable_identity() = own;
  if (!Ask(name, call, stop).value_or(Reply()).has_other_identity()) return "";
  call.set_stop(true);
  ASSIGN_OR_RETURN(const Reply last, Ask(name, call, stop));
  return Replaced(name,
                  same_policy ? "Bailiff or the workspace's folder is a new one"
                              : "its policy has changed",
                  last.resident());
}

absl::StatusOr<PlannedRun> Directory::Plan(const v1::RunRequest& request,
                                           const PlanOptions& options,
                                           const std::stop_token& stop,
                                           Booking& booking) const {
  const std::string& name = request.resident();
  std::vector<std::string> notes;
  // To find the old one, to find it gone, and to reach the new; and one spare.
  constexpr int kMostTries = 4;
  absl::StatusOr<Reply> reply;
  for (int tries = 1;; ++tries) {
    reply = AskToPlan(request, options, stop, booking);
    if (reply.ok() && reply->has_planned()) break;
    const bool gone =
        absl::IsNotFound(reply.status()) || absl::IsUnavailable(reply.status());
    if (!reply.ok() && (!gone || tries == kMostTries)) return reply.status();
    if (tries == kMostTries) {
      return absl::AbortedError("another caller keeps replacing the resident");
    }
    ASSIGN_OR_RETURN(notes.emplace_back(),
                     gone ? Start(name, request.attach_resident(), stop)
                          : Retire(name, reply->other_identity(), stop));
  }
  PlannedRun run = TakePlanned(*reply, SocketOf(name), booking.ticket);
  std::erase(notes, "");
  booking.ticket.mutable_notes()->Add(notes.begin(), notes.end());
  return run;
}

std::optional<PlannedRun> Directory::PlanIfLive(const v1::RunRequest& request,
                                                const std::stop_token& stop,
                                                Booking& booking) const {
  absl::StatusOr<Reply> reply = AskToPlan(request, {}, stop, booking);
  if (!reply.ok() || !reply->has_planned()) return std::nullopt;
  return TakePlanned(*reply, SocketOf(request.resident()), booking.ticket);
}

}  // namespace bailiff::residents
