#ifndef BAILIFF_BASE_HANDLE_H_
#define BAILIFF_BASE_HANDLE_H_

#include <cstddef>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff {

// Owns an open descriptor. Every one that Bailiff opens is close-on-exec.
// On Windows it is a HANDLE, whose values fit 32 bits, and is not inherited.
class Handle {
 public:
  using Native = int;
  static constexpr Native kInvalid = -1;

  Handle() = default;
  explicit Handle(Native native) : native_(native) {}
  Handle(Handle&& other) noexcept : native_(other.Release()) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(native_, other.native_);
    other.Close();
    return *this;
  }
  ~Handle() { Close(); }

  // Takes a call's result, or makes its `errno` (on Windows, its last error)
  // a status that names `what`.
  static absl::StatusOr<Handle> Adopt(Native result, absl::string_view what);
  static absl::StatusOr<Handle> Duplicate(Native borrowed);

  Native get() const { return native_; }
  bool valid() const { return native_ != kInvalid; }
  Native Release() { return std::exchange(native_, kInvalid); }
  void Close();

 private:
  Native native_ = kInvalid;
};

struct Pipe {
  static absl::StatusOr<Pipe> Create();

  Handle read;
  Handle write;
};

// Waits for at least one byte. Returns 0 at the end.
absl::StatusOr<size_t> ReadSome(Handle::Native from, std::span<char> buffer);

// Writes once, as write(2) does, but a closed pipe is an error and never a
// SIGPIPE for the host. Returns 0 if a non-blocking descriptor is full.
absl::StatusOr<size_t> WriteSome(Handle::Native to, absl::string_view bytes);

// Waits until everything is written.
absl::Status WriteAll(Handle::Native to, absl::string_view bytes);

}  // namespace bailiff

#endif  // BAILIFF_BASE_HANDLE_H_
