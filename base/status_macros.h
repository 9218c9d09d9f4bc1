#ifndef BAILIFF_BASE_STATUS_MACROS_H_
#define BAILIFF_BASE_STATUS_MACROS_H_

// For source files only: a host may have macros of the same names.

#include <cerrno>
#include <system_error>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define RETURN_IF_ERROR(expression)                                         \
  do {                                                                      \
    if (absl::Status status_ = (expression); !status_.ok()) return status_; \
  } while (false)

// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration.
#define BAILIFF_JOIN_(a, b) a##b
#define BAILIFF_JOIN(a, b) BAILIFF_JOIN_(a, b)
#define BAILIFF_ASSIGN_OR_RETURN(result, target, ...)  \
  auto result = (__VA_ARGS__);                         \
  if (!result.ok()) return std::move(result).status(); \
  target = *std::move(result)
#define ASSIGN_OR_RETURN(target, ...) \
  BAILIFF_ASSIGN_OR_RETURN(BAILIFF_JOIN(result_, __LINE__), target, __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

namespace bailiff {

// The status for `errno`, such as "open /x: No such file or directory".
template <typename... Words>
absl::Status ErrnoError(const Words&... what) {
  const int error = errno;
  // Not ErrnoToStatus, whose first call looks up the text of every error.
  return {absl::ErrnoToStatusCode(error),
          absl::StrCat(what..., ": ", std::generic_category().message(error))};
}

// The status of a system call that fails with a negative result.
template <typename Result, typename... Words>
absl::Status CheckCall(Result result, const Words&... what) {
  return result < 0 ? ErrnoError(what...) : absl::OkStatus();
}

}  // namespace bailiff

#endif  // BAILIFF_BASE_STATUS_MACROS_H_
