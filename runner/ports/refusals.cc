#include "runner/ports/refusals.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

namespace bailiff::ports {
namespace {

constexpr size_t kMaxViolations = 100;

}  // namespace

v1::Violation NetworkViolation(absl::string_view host, uint16_t port,
                               v1::Refusal refusal) {
  v1::Violation violation;
  violation.set_kind(v1::Violation::NETWORK);
  violation.set_subject(absl::StrCat(host, ":", port));
  *violation.mutable_refusal() = std::move(refusal);
  violation.set_count(1);
  return violation;
}

absl::Status Refusals::Add(v1::Violation violation) {
  const v1::Refusal& refusal = violation.refusal();
  absl::Status status = absl::PermissionDeniedError(
      absl::StrCat("refused: ", refusal.message(),
                   refusal.suggestion().empty() ? "" : "\nTo allow it, add: ",
                   refusal.suggestion()));
  const std::lock_guard lock(mutex_);
  const auto earlier = std::ranges::find_if(violations_, [&](const auto& one) {
    return one.subject() == violation.subject() &&
           one.request() == violation.request() &&
           (one.request().empty() ||
            one.refusal().message() == refusal.message());
  });
  if (earlier != violations_.end()) {
    earlier->set_count(earlier->count() + 1);
  } else if (violations_.size() < kMaxViolations) {
    violations_.push_back(std::move(violation));
  }
  return status;
}

std::vector<v1::Violation> Refusals::all() const {
  const std::lock_guard lock(mutex_);
  return violations_;
}

std::vector<v1::Violation> Refusals::Take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(violations_, {});
}

}  // namespace bailiff::ports
