#include "cli/report.h"

#include <algorithm>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "cli/console/console.h"

namespace bailiff::cli {
namespace {

struct Exposure {
  v1::Guarantee missing;
  absl::string_view unprotected;
};

constexpr Exposure kExposures[] = {
    {v1::WRITES_CONFINED, "writes outside the workspace"},
    {v1::READS_CONFINED, "reads outside the workspace"},
    {v1::FILES_HIDDEN, "hidden files such as .env"},
    {v1::FILES_PROTECTED, "protected files such as git's hooks"},
    {v1::METADATA_CONFINED, "modes and times of outside files"},
    {v1::NETWORK_CONFINED, "the network"},
    {v1::SOCKETS_CONFINED, "the host's socket files"},
    {v1::PROCESSES_PROTECTED, "signals to the host's processes"},
    {v1::PROCESSES_HIDDEN, "the list of the host's processes"},
    {v1::SYSTEM_CALLS_FILTERED, "system calls"},
    {v1::EXEC_GUARD, "programs that the plan does not show"},
    {v1::EXEC_FLOOR, "the folders that programs start from"},
    {v1::NO_SURVIVORS, "processes left running"},
    {v1::PRIVATE_TMP, "/tmp (only $TMPDIR is private)"},
    {v1::CHANGES_JUDGED, "new files under protected names, until the run ends"},
};

std::string Unprotected(int missing) {
  const auto* entry = std::ranges::find(
      kExposures, static_cast<v1::Guarantee>(missing), &Exposure::missing);
  return entry != std::end(kExposures) ? std::string(entry->unprotected)
                                       : v1::Guarantee_Name(missing);
}

}  // namespace

void SayResult(const v1::RunResult& result) {
  for (const std::string& note : RenderNotes(result)) SayRendered(note);
}

void SayPublishedPorts(
    const google::protobuf::RepeatedPtrField<v1::PortMapping>& ports) {
  for (const v1::PortMapping& port : ports) {
    Say(absl::StrCat("port ", port.inside(),
                     " published at localhost:", port.host()));
  }
}

void SayIfReduced(const v1::Guarantees& guarantees) {
  const bool unguarded =
      guarantees.level() == v1::FULL &&
      std::ranges::count(guarantees.missing(), v1::EXEC_GUARD) > 0;
  if (guarantees.level() != v1::REDUCED && !unguarded) return;
  std::vector<std::string> exposed;
  for (const int missing : guarantees.missing()) {
    exposed.push_back(Unprotected(missing));
  }
  Say(absl::StrCat(
      "the sandbox ", unguarded ? "has no exec guard" : "is REDUCED",
      " (see bailiff doctor); unprotected: ", absl::StrJoin(exposed, "; ")));
}

void SayJobStart(const v1::Job& job, bool warn_if_reduced) {
  if (warn_if_reduced) {
    SayIfReduced(job.has_result() ? job.result().guarantees()
                                  : job.guarantees());
  }
  SayPublishedPorts(job.published_ports());
}

void SayJobEnd(const v1::Job& job) {
  if (job.has_result()) return SayResult(job.result());
  for (const std::string& note : RenderHeld(HeldOf(job))) SayRendered(note);
  Say(absl::StrCat("the outcome of job ", job.id(),
                   " is unknown, since its supervisor is gone"));
}

const HeldReports& HeldOf(const v1::Job& job) {
  return job.quarantined().empty() ? job.result().quarantined()
                                   : job.quarantined();
}

const v1::RunResult* WhyNotStarted(const v1::StartJobResponse& response) {
  if (response.has_refusal()) return &response.refusal();
  const v1::Job& job = response.job();
  return job.has_result() && job.pid() == 0 ? &job.result() : nullptr;
}

}  // namespace bailiff::cli
