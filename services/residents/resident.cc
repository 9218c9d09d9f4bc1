#include "services/residents/resident.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/network/network_settings.h"
#include "services/jobs/live/private_files.h"
#include "services/residents/grants.h"
#include "services/residents/system.h"

namespace bailiff::residents {
namespace {

// For lingering commands to say what they have been refused.
constexpr absl::Duration kNewsPatience = absl::Milliseconds(200);
constexpr int kMostNews = 100;

constexpr char kWithoutNamespaces[] =
    "without namespaces a server's port has to be published before it starts, "
    "with `bailiff resident publish`";

bool HasRuleGrant(const v1::Plan& plan) {
  return std::ranges::any_of(plan.grants(), [](const v1::RuleGrant& grant) {
    return grant.has_files() || grant.has_network();
  });
}

absl::StatusOr<std::shared_ptr<const ports::HostRules>> HostsOf(
    const Policy& policy) {
  ASSIGN_OR_RETURN(auto rules,
                   ports::HostRules::Compile(policy.settings().network()));
  return std::make_shared<const ports::HostRules>(std::move(rules));
}

}  // namespace

Resident::Resident(std::shared_ptr<Engine> engine, Engine::Commons commons,
                   const Directory& directory, std::string name)
    : name_(std::move(name)),
      status_file_(directory.StatusOf(name_)),
      identity_(directory.identity()),
      guarantees_(commons.guarantees),
      own_network_(
          guarantees_.level() == v1::FULL &&
          !engine->scope().policy.settings().network().share_host_network()),
      kept_apart_(std::ranges::count(commons.guarantees.in_force(),
                                     v1::PROCESSES_PROTECTED) > 0),
      listen_ports_(
          PortsToPublish(engine->scope().policy.settings().network())),
      engine_(std::move(engine)),
      doors_(own_network_ ? std::move(commons.network) : nullptr) {
  if (guarantees_.level() == v1::REDUCED) news_.add_notes(kWithoutNamespaces);
}

absl::StatusOr<std::unique_ptr<Resident>> Resident::Create(
    std::shared_ptr<const Scope> scope, const Directory& directory,
    const std::string& name, Handle temp) {
  ASSIGN_OR_RETURN(auto hosts, HostsOf(scope->policy));
  ASSIGN_OR_RETURN(std::shared_ptr<Engine> engine,
                   Engine::Create(std::move(scope), {.prepared_sandboxes = 1,
                                                     .temp = std::move(temp),
                                                     .resident = true}));
  ASSIGN_OR_RETURN(Engine::Commons commons, engine->OpenCommons());
  std::unique_ptr<Resident> resident(
      new Resident(std::move(engine), std::move(commons), directory, name));
  resident->hosts_ = std::move(hosts);
  resident->WriteStatus(false);
  return resident;
}

std::shared_ptr<Engine> Resident::engine() {
  const std::lock_guard lock(mutex_);
  return engine_;
}

bool Resident::IsWhole() { return engine()->IsWhole(); }

absl::StatusOr<Planned> Resident::Plan(const PlanCall& call) {
  Planned planned;
  Ticket& ticket = *planned.mutable_ticket();
  v1::RunRequest request = call.request();
  std::unique_lock lock(mutex_);
  const std::shared_ptr<Engine> engine = engine_;
  last_used_ = absl::Now();
  ticket.set_directory(shell_.ApplyTo(engine->scope(), request));
  v1::RunRequest unsteered = request;
  const std::vector<std::string> steering =
      shell_.WithholdSteering(call.request(), unsteered);
  lock.unlock();

  const PlanOptions options{
      .guarded = true, .terminal = call.terminal(), .job = call.job()};
  // What an earlier command left must not choose the code that gets a grant.
  if (!steering.empty()) {
    const auto trial = PlanRequest(engine->scope(), request, options);
    if (trial.ok() && HasRuleGrant(trial->plan)) {
      request = std::move(unsteered);
      ticket.add_notes(absl::StrCat(
          "the command has a rule's grant, so it ran without what earlier ones "
          "did to ",
          absl::StrJoin(steering, ", "), ". Set that in the same command"));
    }
  }
  ASSIGN_OR_RETURN(PlannedRun run, engine->Plan(request, options));
  *planned.mutable_plan() = std::move(run.plan);
  planned.set_launch(run.launch->SerializeAsString());
  planned.set_missing_program(run.missing_program);
  planned.set_why_missing(run.why_missing);
  *ticket.mutable_identity() = identity_;
  ticket.set_job(call.job());
  ticket.set_proxy(request.ask_if_blocked());
  if (request.has_output_contract()) {
    *ticket.mutable_contract() = request.output_contract();
  }
  return planned;
}

absl::Status Resident::MatchDoors(const Policy& policy) {
  std::vector<v1::PortMapping> to_publish = published_;
  if (!commands_.empty()) {
    to_publish.insert(to_publish.end(), listen_ports_.begin(),
                      listen_ports_.end());
  }
  return doors_.Match(PortsToConnect(policy.settings().network()), to_publish,
                      siblings_);
}

absl::StatusOr<bool> Resident::Enter(Command& command,
                                     const ExecuteCall& call) {
  const std::lock_guard lock(mutex_);
  command.granted = HasRuleGrant(call.plan());
  if (!kept_apart_ && std::ranges::any_of(commands_, [&](const Command* other) {
        return command.granted || other->granted;
      })) {
    return absl::FailedPreconditionError(
        "before Linux 6.12 a signal could steer a command that has a rule's "
        "grant, so it runs in a resident only while no other process does. Run "
        "it outside the resident, or end the others");
  }
  command.engine = engine_;
  command.means.hosts = [this] {
    const std::lock_guard hosts_lock(mutex_);
    return hosts_;
  };
  commands_.push_back(&command);
  siblings_.assign(call.sibling_ports().begin(), call.sibling_ports().end());
  const Policy& policy = engine_->scope().policy;
  if (const absl::Status opened = MatchDoors(policy);
      std::exchange(door_failure_, opened) != opened && !opened.ok()) {
    news_.add_notes(ToValidUtf8(
        absl::StrCat("a port of the policy's is shut: ", opened.message())));
  }
  return std::cmp_less(
      std::ranges::count(commands_, false, &Command::foreground),
      policy.settings().jobs().max_running());
}

void Resident::Conclude(Command& command, const Ticket& ticket,
                        const Handle& saved, v1::RunResult& result) {
  std::unique_lock lock(mutex_);
  result.mutable_notes()->MergeFrom(ticket.notes());
  if (saved.valid()) {
    for (std::string& note : shell_.Absorb(
             command.engine->scope(), saved, ticket.directory(),
             command.means.environment, guarantees_.level() == v1::FULL)) {
      result.add_notes(std::move(note));
    }
  }
  if (!ticket.job()) {
    std::map<const Command*, uint64_t> asked;
    for (Command* other : commands_) {
      if (other->foreground) continue;
      asked[other] = other->reports;
      other->means.bell.Ring();
    }
    reported_.wait_for(lock, absl::ToChronoMilliseconds(kNewsPatience), [&] {
      return std::ranges::none_of(commands_, [&](const Command* other) {
        return asked.contains(other) && asked[other] == other->reports;
      });
    });
    if (const int count = news_.violations_size() + news_.quarantined_size();
        count > 0) {
      news_.add_notes(absl::StrCat(
          count,
          " of these reports come from what earlier commands left running"));
    }
    result.MergeFrom(std::exchange(news_, {}));
  }
  command.foreground = false;
  command.processes.assign(result.running_processes().begin(),
                           result.running_processes().end());
  last_used_ = absl::Now();
  WriteStatus(false);
}

void Resident::Hear(Command& command, const v1::RunResult& news) {
  const std::lock_guard lock(mutex_);
  for (const v1::Violation& violation : news.violations()) {
    if (news_.violations_size() < kMostNews)
      *news_.add_violations() = violation;
  }
  news_.mutable_quarantined()->MergeFrom(news.quarantined());
  if (const v1::UndoReport& undo = news.undo();
      (!undo.not_kept().empty() || !undo.failure().empty()) &&
      news_.notes_size() < kMostNews) {
    news_.add_notes(absl::StrCat(
        "not all that an earlier command has since changed can be taken back: ",
        undo.not_kept().empty() ? undo.failure()
                                : absl::StrCat(undo.not_kept(0).path(), ": ",
                                               undo.not_kept(0).why())));
  }
  if (news.outcome() == v1::RunResult::RESOURCE_LIMIT ||
      news.outcome() == v1::RunResult::ABORTED) {
    news_.add_notes("what an earlier command left running has ended: " +
                    news.message());
  }
  if (!ended_) {
    command.processes.assign(news.running_processes().begin(),
                             news.running_processes().end());
  }
  ++command.reports;
  reported_.notify_all();
}

void Resident::Leave(Command& command) {
  const std::lock_guard lock(mutex_);
  std::erase(commands_, &command);
  reported_.notify_all();
  if (commands_.empty()) MatchDoors(engine_->scope().policy).IgnoreError();
  WriteStatus(false);
}

ports::PortClaim Resident::WithOwnPorts(ports::PortClaim claim) {
  const std::lock_guard lock(mutex_);
  doors_.AddTo(claim, listen_ports_);
  return claim;
}

absl::Status Resident::Widen(const WidenCall& call) {
  const std::lock_guard turn(widening_);
  const std::shared_ptr<Engine> old = engine();
  ASSIGN_OR_RETURN(
      std::shared_ptr<const Scope> scope,
      ScopeWith(old->scope(), call, guarantees_,
                absl::StrCat("grant ", ++grants_, " to the resident ", name_)));
  if (call.trial()) return absl::OkStatus();
  ASSIGN_OR_RETURN(auto hosts, HostsOf(scope->policy));
  ASSIGN_OR_RETURN(std::shared_ptr<Engine> wider, old->WithScope(scope));

  const std::lock_guard lock(mutex_);
  const bool publishes =
      call.has_publish() &&
      std::ranges::none_of(published_, [&](const auto& port) {
        return port.inside() == call.publish().inside() &&
               port.host() == call.publish().host();
      });
  if (publishes) published_.push_back(call.publish());
  if (absl::Status opened = MatchDoors(scope->policy);
      !opened.ok() && (publishes || opened != door_failure_)) {
    if (publishes) published_.pop_back();
    MatchDoors(old->scope().policy).IgnoreError();
    return opened;
  }
  engine_ = std::move(wider);
  hosts_ = std::move(hosts);
  granted_.MergeFrom(call.grant());
  last_used_ = absl::Now();
  WriteStatus(false);
  return absl::OkStatus();
}

v1::Resident Resident::DescribeLocked() const {
  v1::Resident resident;
  resident.set_name(name_);
  resident.set_pid(OwnProcessId());
  shell_.Describe(engine_->scope(), resident);
  for (const Command* command : commands_) {
    resident.mutable_running_processes()->Add(command->processes.begin(),
                                              command->processes.end());
  }
  for (const v1::PortMapping& port :
       own_network_ ? doors_.published() : published_) {
    *resident.add_published_ports() = port;
  }
  *resident.mutable_granted() = granted_;
  *resident.mutable_quarantined() = news_.quarantined();
  return resident;
}

v1::Resident Resident::Describe() {
  const std::lock_guard lock(mutex_);
  return DescribeLocked();
}

absl::Time Resident::IdleAt() {
  const std::lock_guard lock(mutex_);
  const bool busy = std::ranges::any_of(commands_, &Command::foreground);
  return (busy ? absl::Now() : last_used_) +
         LimitInMilliseconds(
             engine_->scope().policy.settings().jobs().resident_idle_ms());
}

void Resident::WriteStatus(bool ended_idle) {
  if (ended_) return;
  Belongings belongings;
  *belongings.mutable_resident() = DescribeLocked();
  belongings.mutable_resident()->clear_quarantined();
  // Arguments can hold secrets.
  for (std::string& line :
       *belongings.mutable_resident()->mutable_running_processes()) {
    line = std::string(BaseName(line.substr(0, line.find(' '))));
  }
  belongings.set_ended_idle(ended_idle);
  std::string status = belongings.SerializeAsString();
  if (status == written_status_) return;
  // Without it, the next command only says less.
  jobs::ReplaceFile(status_file_, status_file_ + ".new", status, {})
      .IgnoreError();
  written_status_ = std::move(status);
}

void Resident::End(Ending ending) {
  const std::lock_guard lock(mutex_);
  WriteStatus(ending == Ending::kIdle);
  ended_ = true;
  if (ending == Ending::kStopped ||
      (ending == Ending::kIdle &&
       DescribeBelongings(DescribeLocked()).empty())) {
    jobs::RemoveFile(status_file_).IgnoreError();
  }
  // So that the next of its name finds the ports free.
  published_.clear();
  MatchDoors(engine_->scope().policy).IgnoreError();
}

}  // namespace bailiff::residents
