#ifndef BAILIFF_POLICY_LOAD_LOADER_H_
#define BAILIFF_POLICY_LOAD_LOADER_H_

#include <cstddef>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"
#include "policy/load/merged.pb.h"

namespace bailiff::loading {

// Both are for a policy and all that it extends or is under, together.
inline constexpr size_t kMostPolicyBytes = 4 << 20;
inline constexpr size_t kMostPolicyFiles = 256;

struct Profile {
  // Such as "builtin:dev".
  absl::string_view name;
  // A serialised MergedPolicy.
  absl::string_view bytes;
};

// Whether `source` is meant as a profile's name, and not as a path.
bool NamesProfile(absl::string_view source);
absl::StatusOr<Profile> FindProfile(std::span<const Profile> profiles,
                                    absl::string_view name);

// Each of these checks a policy and merges in what it extends. Settings that
// nothing gives stay unset.
absl::StatusOr<internal::MergedPolicy> LoadFile(
    const std::string& source, std::span<const Profile> profiles);
absl::StatusOr<internal::MergedPolicy> LoadText(
    absl::string_view text, const std::string& name,
    std::span<const Profile> profiles);
absl::StatusOr<internal::MergedPolicy> LoadMessage(
    const v1::Policy& settings, std::span<const Profile> profiles);

// `more`, merged onto a serialised MergedPolicy.
absl::StatusOr<internal::MergedPolicy> LoadOnto(
    const std::string& base, const v1::Policy& more, const std::string& name,
    std::span<const Profile> profiles);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_LOADER_H_
