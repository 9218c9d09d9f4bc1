#include "sandbox/windows/job_object.h"

#include <algorithm>

#include "base/clock.h"
#include "base/status_macros.h"
#include "base/win32.h"

namespace bailiff::win32 {
namespace {

// Windows counts time in units of 100 ns.
constexpr int64_t kTicksPerMicrosecond = 10;
// A process that is stuck in a driver does not die.
constexpr absl::Duration kDeathPatience = absl::Seconds(30);

// Neither of the flags that allow a breakaway is among these.
JOBOBJECT_EXTENDED_LIMIT_INFORMATION JobLimitsFor(
    const internal::ResourceLimits& limits) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  JOBOBJECT_BASIC_LIMIT_INFORMATION& basic = job.BasicLimitInformation;
  // The second spares a crash the dialog that nobody would answer.
  basic.LimitFlags = JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE |
                     JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
  if (limits.memory_bytes() != 0) {
    basic.LimitFlags |= JOB_OBJECT_LIMIT_JOB_MEMORY;
    job.JobMemoryLimit = limits.memory_bytes();
  }
  if (limits.processes() != 0) {
    basic.LimitFlags |= JOB_OBJECT_LIMIT_ACTIVE_PROCESS;
    basic.ActiveProcessLimit = std::min<uint64_t>(limits.processes(), MAXLONG);
  }
  const absl::Duration cpu_time = LimitInMilliseconds(limits.cpu_time_ms());
  if (limits.cpu_time_ms() != 0 && cpu_time != absl::InfiniteDuration()) {
    basic.LimitFlags |= JOB_OBJECT_LIMIT_PROCESS_TIME;
    basic.PerProcessUserTimeLimit.QuadPart =
        absl::ToInt64Microseconds(cpu_time) * kTicksPerMicrosecond;
  }
  return job;
}

template <typename Information>
absl::Status QueryJob(const Handle& job, JOBOBJECTINFOCLASS kind,
                      Information& answer) {
  return Check(QueryInformationJobObject(Raw(job), kind, &answer, sizeof answer,
                                         nullptr),
               "examine a job object");
}

}  // namespace

absl::StatusOr<JobObject> JobObject::Create(
    const internal::ResourceLimits& limits) {
  JobObject made;
  ASSIGN_OR_RETURN(made.job_, Adopt(CreateJobObjectW(nullptr, nullptr),
                                    "make a job object"));
  ASSIGN_OR_RETURN(
      made.notices_,
      Adopt(CreateIoCompletionPort(INVALID_HANDLE_VALUE, nullptr, 0, 0),
            "make a completion port"));
  JOBOBJECT_ASSOCIATE_COMPLETION_PORT port{nullptr, Raw(made.notices_)};
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION wanted = JobLimitsFor(limits);
  RETURN_IF_ERROR(Check(
      SetInformationJobObject(Raw(made.job_), JobObjectExtendedLimitInformation,
                              &wanted, sizeof wanted) &&
          SetInformationJobObject(Raw(made.job_),
                                  JobObjectAssociateCompletionPortInformation,
                                  &port, sizeof port),
      "set a job object's limits"));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION kept{};
  RETURN_IF_ERROR(QueryJob(made.job_, JobObjectExtendedLimitInformation, kept));
  const DWORD flags = wanted.BasicLimitInformation.LimitFlags;
  made.account_.limits_held =
      (kept.BasicLimitInformation.LimitFlags & flags) == flags;
  return made;
}

absl::Status JobObject::RestrictUserInterface() const {
  JOBOBJECT_BASIC_UI_RESTRICTIONS all{JOB_OBJECT_UILIMIT_ALL};
  return Check(SetInformationJobObject(Raw(job_), JobObjectBasicUIRestrictions,
                                       &all, sizeof all),
               "restrict a job object's user interface");
}

bool JobObject::RestrictsUserInterface() const {
  JOBOBJECT_BASIC_UI_RESTRICTIONS kept{};
  return QueryJob(job_, JobObjectBasicUIRestrictions, kept).ok() &&
         kept.UIRestrictionsClass != 0;
}

void JobObject::ReadNotices(absl::Duration patience) {
  // A tree that keeps starting processes must not keep the caller here.
  constexpr int kMostAtOnce = 1 << 16;
  DWORD wait = absl::ToInt64Milliseconds(patience);
  DWORD notice = 0;
  ULONG_PTR key = 0;
  OVERLAPPED* process = nullptr;
  for (int count = 0;
       count < kMostAtOnce &&
       GetQueuedCompletionStatus(Raw(notices_), &notice, &key, &process, wait);
       ++count, wait = 0) {
    account_.memory_reached |= notice == JOB_OBJECT_MSG_JOB_MEMORY_LIMIT;
    account_.processes_reached |= notice == JOB_OBJECT_MSG_ACTIVE_PROCESS_LIMIT;
    account_.cpu_time_reached |= notice == JOB_OBJECT_MSG_END_OF_PROCESS_TIME;
  }
}

void JobObject::Kill() const { TerminateJobObject(Raw(job_), kKilledExitCode); }

absl::StatusOr<JobAccount> JobObject::KillAndWait() {
  const absl::Time deadline = SteadyNow() + kDeathPatience;
  JOBOBJECT_BASIC_ACCOUNTING_INFORMATION usage{};
  while (true) {
    Kill();
    RETURN_IF_ERROR(QueryJob(job_, JobObjectBasicAccountingInformation, usage));
    if (usage.ActiveProcesses == 0) break;
    if (SteadyNow() >= deadline) {
      return absl::AbortedError("a process of the command would not die");
    }
    // The notice of the last one's end is not sure to come.
    ReadNotices(absl::Milliseconds(10));
  }
  ReadNotices();
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION peaks{};
  RETURN_IF_ERROR(QueryJob(job_, JobObjectExtendedLimitInformation, peaks));
  account_.interface_open = account_.limits_held && !RestrictsUserInterface();
  account_.peak_memory_bytes = peaks.PeakProcessMemoryUsed;
  account_.cpu_time_us =
      (usage.TotalUserTime.QuadPart + usage.TotalKernelTime.QuadPart) /
      kTicksPerMicrosecond;
  return account_;
}

}  // namespace bailiff::win32
