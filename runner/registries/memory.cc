#include "runner/registries/memory.h"

#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/fs/new_file.h"
#include "base/path.h"
#include "base/sha256.h"
#include "base/version.h"
#include "re2/re2.h"

namespace bailiff::registries {
namespace {

constexpr absl::Duration kRememberedFor = absl::Hours(7 * 24);
constexpr size_t kLargestMemory = 4 << 20;
constexpr char kMemoryFolder[] = "registries";

std::vector<std::string*> SecretsOf(internal::Findings& findings) {
  std::vector<std::string*> secrets;
  for (internal::Registry& one : *findings.mutable_registries()) {
    // A user's name is often the token.
    secrets.insert(secrets.end(), {one.mutable_user(), one.mutable_password(),
                                   one.mutable_token()});
  }
  return secrets;
}

std::string DigestOf(const std::string& settings) {
  return Sha256(absl::StrCat(kVersion, "\n", settings));
}

}  // namespace

std::optional<internal::Findings> Recall(const std::string& state_folder,
                                         const Tool& tool,
                                         const UserSettings& settings) {
  const std::string text = settings.AsOneText();
  const absl::StatusOr<std::string> stored =
      ReadFile(absl::StrCat(state_folder, "/", kMemoryFolder, "/", tool.name),
               kLargestMemory);
  internal::RememberedFindings kept;
  if (!stored.ok() || !kept.ParseFromString(*stored) ||
      kept.digest() != DigestOf(text) ||
      absl::AbsDuration(absl::Now() -
                        absl::FromUnixSeconds(kept.asked_seconds())) >
          kRememberedFor) {
    return std::nullopt;
  }
  for (std::string* secret : SecretsOf(*kept.mutable_findings())) {
    uint64_t start = 0;
    uint64_t size = 0;
    if (!RE2::FullMatch(*secret, R"((\d+)\+(\d+))", &start, &size) ||
        start > text.size()) {
      return std::nullopt;
    }
    *secret = text.substr(start, size);
  }
  return kept.findings();
}

void Remember(const std::string& state_folder, const Tool& tool,
              const UserSettings& settings, internal::Findings findings) {
  const std::string text = settings.AsOneText();
  for (std::string* secret : SecretsOf(findings)) {
    const size_t start = text.find(*secret);
    if (start == text.npos) return;
    *secret = absl::StrCat(start, "+", secret->size());
  }
  internal::RememberedFindings kept;
  kept.set_digest(DigestOf(text));
  kept.set_asked_seconds(absl::ToUnixSeconds(absl::Now()));
  *kept.mutable_findings() = std::move(findings);
  const auto folder =
      fs::Directory::Make(JoinPath(state_folder, kMemoryFolder));
  if (!folder.ok()) return;
  fs::StoreFile(*folder, std::string(tool.name), kept.SerializeAsString())
      .IgnoreError();
}

}  // namespace bailiff::registries
