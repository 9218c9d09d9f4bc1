#ifndef BAILIFF_SERVICES_RESIDENTS_RESIDENT_H_
#define BAILIFF_SERVICES_RESIDENTS_RESIDENT_H_

#include <condition_variable>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/clock.h"
#include "runner/engine/engine.h"
#include "services/residents/directory.h"
#include "services/residents/doors.h"
#include "services/residents/shell_state.h"
#include "services/residents/wire.pb.h"

namespace bailiff::residents {

// What a resident's commands share, in its supervisor. Safe to share between
// threads.
class Resident {
 public:
  // One command, from before its start until none of its processes is left.
  struct Command {
    std::shared_ptr<Engine> engine;
    InResident means;
    // The rest is the resident's.
    bool foreground = true;
    bool granted = false;
    uint64_t reports = 0;
    std::vector<std::string> processes;
  };

  static absl::StatusOr<std::unique_ptr<Resident>> Create(
      std::shared_ptr<const Scope> scope, const Directory& directory,
      const std::string& name);

  const Identity& identity() const { return identity_; }
  bool own_network() const { return own_network_; }
  // False if something has killed a process that it cannot do without.
  bool IsWhole();

  absl::StatusOr<Planned> Plan(const PlanCall& call);

  // Gives the command its engine. Returns whether its processes may linger.
  absl::StatusOr<bool> Enter(Command& command, const ExecuteCall& call);
  // Adds what has happened in the background to the command's own result.
  // `saved` is from its shell, or invalid.
  void Conclude(Command& command, const Ticket& ticket, const Handle& saved,
                v1::RunResult& result);
  // Keeps what a command's lingering processes have done for the next result.
  void Hear(Command& command, const v1::RunResult& news);
  void Leave(Command& command);

  absl::Status Widen(const WidenCall& call);

  v1::Resident Describe();
  // When it will have been idle for too long, as things stand.
  absl::Time IdleAt();
  // Records why it ends, for the next of its name. Nothing, after a stop.
  enum class Ending : uint8_t { kStopped, kIdle, kBroken };
  void End(Ending ending);

 private:
  Resident(std::shared_ptr<Engine> engine, Engine::Commons commons,
           const Directory& directory, std::string name);

  std::shared_ptr<Engine> engine();
  // These need `mutex_`.
  absl::Status MatchDoors(const Policy& policy);
  v1::Resident DescribeLocked() const;
  void WriteStatus(bool ended_idle);

  const std::string name_;
  const std::string status_file_;
  const Identity identity_;
  const v1::Guarantees guarantees_;
  const bool own_network_;
  // No command can send another more than init passes on.
  const bool kept_apart_;
  // The policy's own, which are open only while there is a process.
  const std::vector<v1::PortMapping> listen_ports_;

  // One grant at a time.
  std::mutex widening_;
  int grants_ = 0;

  std::mutex mutex_;
  std::condition_variable reported_;
  std::shared_ptr<Engine> engine_;
  std::shared_ptr<const ports::HostRules> hosts_;
  v1::ResidentGrant granted_;
  std::vector<v1::PortMapping> published_;
  std::vector<uint32_t> siblings_;
  Doors doors_;
  absl::Status door_failure_;
  ShellState shell_;
  std::vector<Command*> commands_;
  // For the next result.
  v1::RunResult news_;
  absl::Time last_used_ = absl::Now();
  std::string written_status_;
  bool ended_ = false;
};

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_RESIDENT_H_
