#ifndef BAILIFF_BASE_THREAD_H_
#define BAILIFF_BASE_THREAD_H_

#include <system_error>
#include <thread>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

namespace bailiff {

// Running out of threads is an error, and not an exception for the host.
template <typename Work>
absl::StatusOr<std::thread> StartThread(Work&& work) {
  try {
    return std::thread(std::forward<Work>(work));
  } catch (const std::system_error& error) {
    return absl::ResourceExhaustedError(
        absl::StrCat("start a thread: ", error.what()));
  }
}

}  // namespace bailiff

#endif  // BAILIFF_BASE_THREAD_H_
