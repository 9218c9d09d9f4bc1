#ifndef BAILIFF_SERVE_ERRORS_H_
#define BAILIFF_SERVE_ERRORS_H_

#include <cstdint>

#include "absl/status/status.h"
#include "bailiff/v1/service.pb.h"

namespace bailiff::serve {

// JSON-RPC's codes, which every transport uses.
enum class ErrorCode : int16_t {
  kParseError = -32700,
  kInvalidRequest = -32600,
  kMethodNotFound = -32601,
  kInvalidParams = -32602,
  kInternalError = -32603,
  kOther = -32000,
};

v1::CallError ToCallError(const absl::Status& status, ErrorCode code);

// For a method's failure, with the code that suits the status.
v1::CallError ToCallError(const absl::Status& status);

absl::Status RequestTooLarge();

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_ERRORS_H_
