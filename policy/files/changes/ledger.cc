#include "policy/files/changes/ledger.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/file.h"
#include "base/path.h"
#include "base/sha256.h"

namespace bailiff {
namespace {

constexpr size_t kLargestNote = size_t{17} << 20;

std::string NameOfNote(Ledger::Note kind, absl::string_view subject) {
  return Sha256(absl::StrCat(std::string(1, static_cast<char>(kind)), subject));
}

}  // namespace

Ledger::Ledger(const std::string& records_folder)
    : folder_(JoinPath(records_folder, "ledger")) {}

std::optional<std::string> Ledger::Recall(Note kind,
                                          absl::string_view subject) const {
  const std::string name = NameOfNote(kind, subject);
  for (const Notes* notes : {&unsaved_, &supposed_}) {
    if (const auto note = notes->find(name); note != notes->end()) {
      return note->second;
    }
  }
  absl::StatusOr<std::string> saved =
      ReadFile(JoinPath(folder_, name), kLargestNote);
  if (!saved.ok()) return std::nullopt;
  return *std::move(saved);
}

void Ledger::Remember(Note kind, absl::string_view subject, std::string value) {
  if (Recall(kind, subject) == value) return;
  const std::string name = NameOfNote(kind, subject);
  supposed_.erase(name);
  unsaved_[name] = std::move(value);
}

void Ledger::Suppose(Note kind, absl::string_view subject, std::string value) {
  supposed_[NameOfNote(kind, subject)] = std::move(value);
}

}  // namespace bailiff
