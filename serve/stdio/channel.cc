#include "serve/stdio/channel.h"

namespace bailiff::serve {

absl::Status Channel::Write(absl::string_view bytes) {
  const std::lock_guard lock(write_mutex_);
  if (write_status_.ok()) write_status_ = WriteAlone(bytes);
  if (!write_status_.ok()) Break();
  return write_status_;
}

absl::Status Channel::failure() {
  const std::lock_guard lock(write_mutex_);
  return absl::IsCancelled(write_status_) ? absl::OkStatus() : write_status_;
}

}  // namespace bailiff::serve
