#include "runner/checkpoints/journal.h"

#include <sys/stat.h>

#include <cstring>

#include "base/status_macros.h"

namespace bailiff::checkpoint {

absl::StatusOr<Journal> Journal::Create(const fs::Directory& folder) {
  Journal journal;
  ASSIGN_OR_RETURN(journal.file_, folder.MakeFile(kJournalName, 0600));
  return journal;
}

absl::StatusOr<absl::Time> Journal::Replay(
    const fs::Directory& folder, absl::FunctionRef<bool(Event&)> take) {
  fs::Metadata found;
  ASSIGN_OR_RETURN(const fs::File file,
                   folder.OpenFile(kJournalName, fs::Access::kRead, &found));
  std::string bytes;
  uint32_t size = 0;
  for (uint64_t at = 0; at + sizeof size <= found.size; at += size) {
    RETURN_IF_ERROR(
        file.ReadAt(at, {reinterpret_cast<char*>(&size), sizeof size})
            .status());
    at += sizeof size;
    if (at + size > found.size) break;
    bytes.resize(size);
    RETURN_IF_ERROR(file.ReadAt(at, bytes).status());
    if (Event event; !event.ParseFromString(bytes) || !take(event)) break;
  }
  return found.modified;
}

void Journal::Add(const Event& event) {
  if (!file_.handle().valid()) return;
  const auto size = static_cast<uint32_t>(event.ByteSizeLong());
  unwritten_.append(reinterpret_cast<const char*>(&size), sizeof size);
  event.AppendToString(&unwritten_);
}

absl::Status Journal::Flush() {
  if (unwritten_.empty()) return absl::OkStatus();
  absl::Status written = WriteAll(file_.handle().get(), unwritten_);
  unwritten_.clear();
  if (!written.ok()) file_ = fs::File();
  return written;
}

void Journal::Touch() const { futimens(file_.handle().get(), nullptr); }

}  // namespace bailiff::checkpoint
