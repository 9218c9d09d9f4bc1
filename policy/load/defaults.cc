#include <algorithm>
#include <cstdint>

#include "policy/load/settings.h"

namespace bailiff::loading {
namespace {

constexpr uint64_t kSecond = 1000;
constexpr uint64_t kHour = 3600 * kSecond;
constexpr uint64_t kMiB = 1 << 20;
constexpr uint64_t kGiB = 1 << 30;
constexpr uint64_t kDefaultTimeout = 120 * kSecond;
constexpr uint64_t kDefaultMaxTimeout = 600 * kSecond;

// A default gives way to a related limit that the policy sets.
v1::Limits DefaultLimits(const v1::Limits& given) {
  v1::Limits limits;
  limits.set_timeout_ms(given.has_max_timeout_ms()
                            ? std::min(kDefaultTimeout, given.max_timeout_ms())
                            : kDefaultTimeout);
  limits.set_max_timeout_ms(std::max(kDefaultMaxTimeout, given.timeout_ms()));
  limits.set_keep_output_bytes(kMiB);
  limits.set_max_output_bytes(256 * kMiB);
  limits.set_grace_ms(2 * kSecond);
  limits.set_launch_timeout_ms(30 * kSecond);
  limits.set_listener_timeout_ms(30 * kSecond);
  limits.set_approval_timeout_ms(300 * kSecond);
  limits.set_memory_bytes(8 * kGiB);
  limits.set_processes(4096);
  limits.set_cpu_time_ms(kHour);
  limits.set_file_size_bytes(16 * kGiB);
  limits.set_open_files(65536);
  limits.set_temp_bytes(4 * kGiB);
  return limits;
}

v1::JobPolicy DefaultJobs() {
  v1::JobPolicy jobs;
  jobs.set_max_running(64);
  jobs.set_timeout_ms(24 * kHour);
  jobs.set_max_output_bytes(256 * kMiB);
  jobs.set_keep_jobs(100);
  jobs.set_keep_bytes(kGiB);
  jobs.set_resident_idle_ms(2 * kHour);
  return jobs;
}

template <typename Message>
void FillFrom(Message defaults, Message& given) {
  defaults.MergeFrom(given);
  given.CopyFrom(defaults);
}

}  // namespace

void FillDefaults(v1::Policy& settings) {
  if (!settings.has_default_verdict()) settings.set_default_verdict(v1::DENY);
  v1::SandboxPolicy& sandbox = *settings.mutable_sandbox();
  if (!sandbox.has_minimum()) sandbox.set_minimum(v1::FULL);
  if (!sandbox.has_maximum()) sandbox.set_maximum(v1::FULL);
  FillFrom(DefaultLimits(settings.limits()), *settings.mutable_limits());
  FillFrom(DefaultJobs(), *settings.mutable_jobs());
}

}  // namespace bailiff::loading
