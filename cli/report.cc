#include "cli/report.h"

#include <algorithm>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "base/utf8.h"
#include "cli/console.h"
#include "policy/planner/render.h"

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
};

std::string Unprotected(int missing) {
  const auto* entry = std::ranges::find(
      kExposures, static_cast<v1::Guarantee>(missing), &Exposure::missing);
  return entry != std::end(kExposures) ? std::string(entry->unprotected)
                                       : v1::Guarantee_Name(missing);
}

void SayViolation(const v1::Violation& violation) {
  const v1::Refusal& refusal = violation.refusal();
  std::string text =
      absl::StrCat("blocked: ", EscapeForDisplay(refusal.message().empty()
                                                     ? violation.subject()
                                                     : refusal.message()));
  if (violation.count() > 1) {
    absl::StrAppend(&text, " (", violation.count(), " times)");
  }
  if (!violation.argv().empty()) {
    absl::StrAppend(
        &text, "\n  ",
        EscapeForDisplay(Shortened(absl::StrJoin(violation.argv(), " "), 200)));
  }
  if (!violation.parent().empty()) {
    absl::StrAppend(&text, "\n  tried by ",
                    EscapeForDisplay(violation.parent()));
  }
  if (!refusal.suggestion().empty()) {
    absl::StrAppend(
        &text, "\nTo allow it, add: ", EscapeForDisplay(refusal.suggestion()));
  }
  SayRendered(text);
}

void SayOutcome(const v1::RunResult& result) {
  if (result.outcome() == v1::RunResult::EXITED) return;
  const bool refused = result.outcome() == v1::RunResult::REFUSED;
  if (refused && result.plan().has_refusal()) {
    return SayRendered(RenderRefusal(result.plan()));
  }
  Say(absl::StrCat(refused ? "refused: " : "", OutcomeInWords(result)));
}

}  // namespace

void SayResult(const v1::RunResult& result) {
  for (const v1::Violation& violation : result.violations()) {
    if (!violation.routine()) SayViolation(violation);
  }
  for (const v1::Quarantined& file : result.quarantined()) {
    Say(absl::StrCat("quarantined ", file.path(), ": ", file.explanation(),
                     file.moved_to().empty() ? "" : "; it is now at ",
                     file.moved_to()));
  }
  if (!result.skipped_install_scripts().empty()) {
    Say(absl::StrCat("skipped the install scripts of ",
                     absl::StrJoin(result.skipped_install_scripts(), ", "),
                     ". To run one, add: packages { install_scripts: \"",
                     result.skipped_install_scripts(0), "\" }"));
  }
  for (const v1::LimitReport& limit : result.limits()) {
    if (!limit.reached()) continue;
    Say(absl::StrCat("the command reached limits { ", limit.name(), ": ",
                     limit.value(), " }"));
  }
  SayOutcome(result);
}

void SayPublishedPorts(
    const google::protobuf::RepeatedPtrField<v1::PortMapping>& ports) {
  for (const v1::PortMapping& port : ports) {
    Say(absl::StrCat("port ", port.inside(),
                     " published at localhost:", port.host()));
  }
}

void SayIfReduced(const v1::Guarantees& guarantees) {
  if (guarantees.level() != v1::REDUCED) return;
  std::vector<std::string> exposed;
  for (const int missing : guarantees.missing()) {
    exposed.push_back(Unprotected(missing));
  }
  Say(absl::StrCat("the sandbox is REDUCED (see bailiff doctor); unprotected: ",
                   absl::StrJoin(exposed, "; ")));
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
  Say(absl::StrCat("the outcome of job ", job.id(),
                   " is unknown, since its supervisor is gone"));
}

const v1::RunResult* WhyNotStarted(const v1::StartJobResponse& response) {
  if (response.has_refusal()) return &response.refusal();
  const v1::Job& job = response.job();
  return job.has_result() && job.pid() == 0 ? &job.result() : nullptr;
}

std::string OutcomeInWords(const v1::RunResult& result) {
  return result.message().empty()
             ? InWords(v1::RunResult::Outcome_Name(result.outcome()))
             : result.message();
}

std::string Shortened(std::string text, size_t longest) {
  if (text.size() <= longest) return text;
  text.resize(longest);
  text.resize(longest - UnfinishedUtf8Suffix(text));
  return text + "...";
}

std::string InWords(absl::string_view enum_name) {
  return absl::StrReplaceAll(absl::AsciiStrToLower(enum_name), {{"_", " "}});
}

}  // namespace bailiff::cli
