#include "sandbox/windows/report.h"

#include "absl/strings/str_cat.h"

namespace bailiff::win32 {
namespace {

// Windows has no signals. These give the same results as on Linux.
constexpr int kKillSignal = 9;
constexpr int kCpuTimeSignal = 24;

// ERROR_NOT_ENOUGH_QUOTA and STATUS_QUOTA_EXCEEDED.
bool IsQuotaExitCode(uint32_t code) {
  return code == 1816 || code == 0xC0000044;
}

void DescribeLimits(const internal::ResourceLimits& limits, uint64_t temp_bytes,
                    const JobAccount& account, v1::RunResult& result) {
  const struct {
    const char* name;
    uint64_t value;
    bool held;
    bool reached;
  } table[] = {
      {"memory_bytes", limits.memory_bytes(), account.limits_held,
       account.memory_reached},
      {"processes", limits.processes(), account.limits_held,
       account.processes_reached},
      {"cpu_time_ms", limits.cpu_time_ms(), account.limits_held,
       account.cpu_time_reached},
      {"file_size_bytes", limits.file_size_bytes()},
      {"open_files", limits.open_files()},
      {"temp_bytes", temp_bytes},
  };
  for (const auto& [name, value, held, reached] : table) {
    if (value == 0) continue;
    v1::LimitReport& limit = *result.add_limits();
    limit.set_name(name);
    limit.set_value(value);
    limit.set_mechanism(held ? v1::LimitReport::JOB_OBJECT
                             : v1::LimitReport::NOT_ENFORCED);
    limit.set_reached(reached);
  }
}

}  // namespace

v1::Guarantees DescribeGuarantees(v1::Level level, bool has_unconfined_drives) {
  const bool token = level == v1::REDUCED;
  const auto holds = [&](v1::Guarantee guarantee) {
    switch (guarantee) {
      case v1::WRITES_CONFINED:
      case v1::METADATA_CONFINED:
        return token && !has_unconfined_drives;
      case v1::FILES_PROTECTED:
      // Without the token, a command can have another process start its child.
      case v1::NO_SURVIVORS:
        return token;
      default:
        return false;
    }
  };
  v1::Guarantees guarantees;
  guarantees.set_level(level);
  for (int number = v1::WRITES_CONFINED; number <= v1::Guarantee_MAX;
       ++number) {
    const auto guarantee = static_cast<v1::Guarantee>(number);
    holds(guarantee) ? guarantees.add_in_force(guarantee)
                     : guarantees.add_missing(guarantee);
  }
  return guarantees;
}

v1::RunResult DescribeEnd(const internal::ResourceLimits& limits,
                          uint64_t temp_bytes, const JobAccount& account,
                          uint32_t exit_code, bool killed) {
  v1::RunResult result;
  result.mutable_usage()->set_cpu_time_us(account.cpu_time_us);
  result.mutable_usage()->set_peak_memory_bytes(account.peak_memory_bytes);
  DescribeLimits(limits, temp_bytes, account, result);
  if (account.cpu_time_reached && IsQuotaExitCode(exit_code)) {
    result.set_outcome(v1::RunResult::RESOURCE_LIMIT);
    result.set_reason(v1::CPU_TIME_LIMIT);
    result.set_signal(kCpuTimeSignal);
    result.set_message(absl::StrCat(
        "the command reached limits { cpu_time_ms: ", limits.cpu_time_ms(),
        " }"));
  } else if (killed && exit_code == JobObject::kKilledExitCode) {
    result.set_outcome(v1::RunResult::SIGNALLED);
    result.set_signal(kKillSignal);
    result.set_message("the command was killed");
  } else {
    result.set_outcome(v1::RunResult::EXITED);
    result.set_exit_code(static_cast<int32_t>(exit_code));
  }
  return result;
}

void NoteOpenInterface(const JobAccount& account,
                       const absl::Status& station_guarded,
                       v1::RunResult& result) {
  if (!account.interface_open) return;
  result.add_notes(
      "the command was not kept from looking at your windows, from the "
      "system's "
      "settings or from logging you off. `bailiff doctor` says why");
  if (station_guarded.ok()) return;
  result.add_notes(absl::StrCat("nor from the clipboard and what you type: ",
                                station_guarded.message()));
}

}  // namespace bailiff::win32
