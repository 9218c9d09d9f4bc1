#ifndef BAILIFF_RUNNER_CONTRACT_CONTRACT_H_
#define BAILIFF_RUNNER_CONTRACT_CONTRACT_H_

// What a host may expect of a program that it drives as a worker.

#include <cstddef>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/contract.pb.h"
#include "bailiff/v1/result.pb.h"
#include "runner/redact/redactor.h"

namespace bailiff {

// InvalidArgument unless `payload` is one JSON document that meets the schema.
absl::Status CheckPayload(absl::string_view schema, absl::string_view payload);

// An output contract, ready for one run.
class OutputJudge {
 public:
  // A fault in the contract is InvalidArgument.
  static absl::StatusOr<std::unique_ptr<OutputJudge>> Create(
      const v1::OutputContract& contract);
  virtual ~OutputJudge() = default;

  // Takes the next piece of stdout, as the program wrote it.
  virtual void Add(absl::string_view bytes) = 0;

  // For a program that has exited: fills in the report and, unless the contract
  // was met, the outcome.
  virtual void Judge(const Redactor& secrets, v1::RunResult& result) = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_RUNNER_CONTRACT_CONTRACT_H_
