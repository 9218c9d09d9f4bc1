#include "policy/programs/pin_set.h"

#include <algorithm>
#include <array>
#include <chrono>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "policy/programs/content.h"
#include "policy/windows/names.h"

namespace bailiff {
namespace {

// Hashing holds up the run, and a command can make a sparse file of any size.
constexpr uint64_t kMaxPinnedBytes = uint64_t{1} << 30;

// File systems round times, so a file that changed just now could change again
// and keep its change time.
bool HasSettled(const FileInfo& info) {
  return std::chrono::system_clock::now().time_since_epoch() -
             std::chrono::nanoseconds(info.changed_ns) >
         std::chrono::seconds(2);
}

absl::StatusOr<std::string> HashUnchanged(const Handle& content,
                                          const FileInfo& expected) {
  if (expected.size > kMaxPinnedBytes) {
    return absl::ResourceExhaustedError("it is larger than 1 GiB");
  }
  ASSIGN_OR_RETURN(std::string digest, Sha256OfWholeFile(content));
  ASSIGN_OR_RETURN(const FileInfo now, Stat(content));
  if (now.id != expected.id || now.changed_ns != expected.changed_ns) {
    return absl::AbortedError("it changed while it was being checked");
  }
  return digest;
}

}  // namespace

void PinSet::Add(const v1::Pin& pin, std::string real_path, bool folded) {
  Entry& entry =
      pins_.emplace_back(Entry{pin.program(), std::move(real_path), folded});
  for (const std::string& digest : pin.sha256()) {
    entry.digests.push_back(absl::AsciiStrToLower(digest));
  }
}

bool PinSet::Entry::Covers(const ProgramFile& file) const {
  if (!real_path.empty() && real_path == file.real_path) return true;
  if (folded) {
    const std::string named = FromWindowsPath(program).value_or(program);
    return std::ranges::any_of(
        std::array{file.path, file.real_path}, [&](const std::string& path) {
          return windows::IsSameProgram(
              named, IsAbsolute(named) ? path : BaseName(path));
        });
  }
  if (absl::StrContains(program, '/')) {
    return program == CleanPath(file.path) || program == file.real_path;
  }
  return program == BaseName(file.path) || program == BaseName(file.real_path);
}

std::optional<v1::Refusal> PinSet::Check(const ProgramFile& file,
                                         const Handle& content) const {
  std::optional<absl::StatusOr<std::string>> digest;
  for (const Entry& pin : pins_) {
    if (!pin.Covers(file)) continue;
    if (!digest) digest = Digest(file, content);
    if (digest->ok() && std::ranges::count(pin.digests, **digest) > 0) continue;
    v1::Refusal refusal;
    refusal.set_reason(v1::PIN_MISMATCH);
    refusal.set_message(EscapeForDisplay(absl::StrCat(
        file.path, " does not match the pin for ", pin.program, ": ",
        digest->ok() ? "its SHA-256 is " + **digest
                     : std::string(digest->status().message()))));
    if (digest->ok()) {
      refusal.set_suggestion(absl::StrCat("sha256: \"", **digest,
                                          "\"  # in the pin for \"",
                                          absl::CEscape(pin.program), "\""));
    }
    return refusal;
  }
  return std::nullopt;
}

absl::StatusOr<std::string> PinSet::Digest(const ProgramFile& file,
                                           const Handle& content) const {
  // Through a shared mapping, a command can change a file and not its times.
  const bool cacheable = !file.writable && HasSettled(file.info);
  if (cacheable) {
    const std::lock_guard lock(mutex_);
    const auto it = known_.find(file.info.id);
    if (it != known_.end() && it->second.first == file.info.changed_ns) {
      return it->second.second;
    }
  }
  Handle opened;
  if (!content.valid()) {
    if (file.host_path.empty()) {
      return absl::FailedPreconditionError("it cannot be read");
    }
    ASSIGN_OR_RETURN(opened, OpenRegularFile(file.host_path));
  }
  ASSIGN_OR_RETURN(
      std::string digest,
      HashUnchanged(content.valid() ? content : opened, file.info));
  if (cacheable) {
    const std::lock_guard lock(mutex_);
    known_[file.info.id] = {file.info.changed_ns, digest};
  }
  return digest;
}

}  // namespace bailiff
