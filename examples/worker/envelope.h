#ifndef BAILIFF_EXAMPLES_WORKER_ENVELOPE_H_
#define BAILIFF_EXAMPLES_WORKER_ENVELOPE_H_

#include <string>
#include <vector>

#include "bailiff/v1/contract.pb.h"
#include "bailiff/v1/result.pb.h"

namespace example {

// How a worker wraps its envelope.
enum class Dialect : bool { kPlain, kClaudeCode };

struct Usage {
  double cost_usd = 0;
  double tokens = 0;
};

struct Envelope {
  // success, retry, failed, blocked or budget-exhausted.
  std::string status;
  std::string summary;
  std::vector<std::string> evidence;
  Usage usage;
};

// What a worker is told to answer with, as a JSON Schema.
extern const char kEnvelopeSchema[];

bailiff::v1::OutputContract ContractFor(Dialect dialect, const Usage& limits);

// Any ending of a run under that contract, as an envelope.
Envelope ReadEnvelope(Dialect dialect, const bailiff::v1::RunResult& result);

}  // namespace example

#endif  // BAILIFF_EXAMPLES_WORKER_ENVELOPE_H_
