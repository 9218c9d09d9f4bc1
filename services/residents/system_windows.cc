#include "services/residents/system.h"

namespace bailiff::residents {
namespace {

absl::Status NoResidents() {
  return absl::UnimplementedError("residents need Linux");
}

}  // namespace

absl::Status SendHandle(const jobs::Channel&, Handle::Native) {
  return NoResidents();
}
absl::StatusOr<Handle> ReceiveHandle(const jobs::Channel&) {
  return NoResidents();
}
absl::StatusOr<Handle> MakeScratchFile() { return NoResidents(); }
std::string ReadScratchFile(const Handle&, size_t) { return ""; }
absl::StatusOr<Handle> ShareInput(Handle::Native) { return NoResidents(); }
absl::StatusOr<Handle> LockFolder(const std::string&) { return NoResidents(); }
int64_t OwnProcessId() { return 0; }

}  // namespace bailiff::residents
