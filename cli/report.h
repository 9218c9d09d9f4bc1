#ifndef BAILIFF_CLI_REPORT_H_
#define BAILIFF_CLI_REPORT_H_

// What Bailiff says on stderr about a run.

#include "bailiff/v1/job.pb.h"
#include "bailiff/v1/result.pb.h"
#include "bailiff/v1/sandbox.pb.h"
#include "services/runner/notes.h"

namespace bailiff::cli {

// What was blocked, held or skipped, and why the command ended unless it
// simply exited. Says nothing of an uneventful run.
void SayResult(const v1::RunResult& result);

void SayPublishedPorts(
    const google::protobuf::RepeatedPtrField<v1::PortMapping>& ports);

// One line on what is unprotected, at REDUCED or without the exec guard.
void SayIfReduced(const v1::Guarantees& guarantees);

// Its ports and, if `warn_if_reduced`, what is unprotected.
void SayJobStart(const v1::Job& job, bool warn_if_reduced);
void SayJobEnd(const v1::Job& job);

// Whether it runs, has ended or is lost.
const HeldReports& HeldOf(const v1::Job& job);

// Null if the job's program started.
const v1::RunResult* WhyNotStarted(const v1::StartJobResponse& response);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_REPORT_H_
