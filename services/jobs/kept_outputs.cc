#include "services/jobs/kept_outputs.h"

#include <algorithm>

#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "services/jobs/live/job_folder.h"
#include "services/jobs/live/private_files.h"

namespace bailiff::jobs {
namespace {

constexpr size_t kRunOutputInMemory = 128 << 10;
// Each can hold descriptors.
constexpr size_t kMostRunsKept = 100;

}  // namespace

absl::Status RunOutput::Append(Part& part, absl::string_view bytes) {
  if (!part.file && part.size + bytes.size() > kRunOutputInMemory) {
    if (!folder_) {
      RETURN_IF_ERROR(EnsurePrivateFolder(path_));
      ASSIGN_OR_RETURN(const std::string real, RealPath(path_));
      ASSIGN_OR_RETURN(folder_, fs::Directory::Open(real));
    }
    ASSIGN_OR_RETURN(fs::NewFile file, fs::NewFile::Create(*folder_, 0600));
    RETURN_IF_ERROR(file.file().WriteAt(0, std::exchange(part.memory, {})));
    part.file.emplace(std::move(file));
  }
  if (part.file) {
    RETURN_IF_ERROR(part.file->file().WriteAt(part.size, bytes));
  } else {
    part.memory.append(bytes.data(), bytes.size());
  }
  part.size += bytes.size();
  return absl::OkStatus();
}

void RunOutput::Add(v1::Stream stream, absl::string_view bytes) {
  if (!failure_.ok()) return;
  failure_ =
      Append(parts_[IndexOf(kTurnLog)], order_.Add(stream, bytes.size()));
  failure_.Update(Append(parts_[IndexOf(stream)], bytes));
}

absl::StatusOr<std::string> RunOutput::Read(v1::Stream stream, uint64_t offset,
                                            size_t size) const {
  const Part& part = parts_[IndexOf(stream)];
  if (!part.file) return part.memory.substr(offset, size);
  std::string bytes(size, '\0');
  ASSIGN_OR_RETURN(const size_t count, part.file->file().ReadAt(offset, bytes));
  if (count < size) return absl::DataLossError("the output has been cut short");
  return bytes;
}

uint64_t RunOutput::size() const {
  return order_.sizes().both() + order_.turns() * kTurnBytes;
}

std::shared_ptr<RunOutput> KeptOutputs::Begin() const {
  return std::make_shared<RunOutput>(
      JoinPath(scope_.host.StateDirectory(), "jobs"));
}

void KeptOutputs::Keep(std::shared_ptr<const RunOutput> output,
                       v1::RunResult& result) {
  if (!output->failure_.ok()) {
    result.add_notes(ToValidUtf8(absl::StrCat(
        "the whole output could not be kept: ", output->failure_.message())));
    return;
  }
  if (output->size() == 0) return;
  result.set_output_id(RandomId());
  const v1::JobPolicy& bounds = scope_.policy.settings().jobs();
  const std::lock_guard lock(mutex_);
  bytes_ += output->size();
  kept_.emplace_back(result.output_id(), std::move(output));
  // As with jobs, the one that has just ended always stays.
  while (kept_.size() > 1 &&
         (kept_.size() > std::min<size_t>(bounds.keep_jobs(), kMostRunsKept) ||
          bytes_ > bounds.keep_bytes())) {
    bytes_ -= kept_.front().second->size();
    kept_.pop_front();
  }
}

std::optional<StoredOutput> KeptOutputs::Find(const std::string& id) {
  const std::lock_guard lock(mutex_);
  for (const auto& [kept_id, output] : kept_) {
    if (kept_id != id) continue;
    return StoredOutput{.read_part = std::bind_front(&RunOutput::Read, output),
                        .sizes = output->order_.sizes(),
                        .turns = output->order_.turns()};
  }
  return std::nullopt;
}

}  // namespace bailiff::jobs
