#include "serve/errors.h"

#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "serve/options.h"

namespace bailiff::serve {

v1::CallError ToCallError(const absl::Status& status, ErrorCode code) {
  v1::CallError error;
  error.set_code(static_cast<int32_t>(code));
  error.set_message(ToValidUtf8(status.message()));
  error.mutable_data()->set_status(absl::StatusCodeToString(status.code()));
  return error;
}

v1::CallError ToCallError(const absl::Status& status) {
  switch (status.code()) {
    case absl::StatusCode::kInvalidArgument:
      return ToCallError(status, ErrorCode::kInvalidParams);
    case absl::StatusCode::kInternal:
    case absl::StatusCode::kUnknown:
      return ToCallError(status, ErrorCode::kInternalError);
    default:
      return ToCallError(status, ErrorCode::kOther);
  }
}

absl::Status RequestTooLarge() {
  return absl::ResourceExhaustedError(
      absl::StrCat("the request is over ", kMaxRequestBytes >> 20, " MiB"));
}

}  // namespace bailiff::serve
