#ifndef BAILIFF_AUTHORING_VERIFY_CATALOGUE_H_
#define BAILIFF_AUTHORING_VERIFY_CATALOGUE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/sandbox.pb.h"
#include "base/host.h"

namespace bailiff::verify {

// In this group an attempt is ordinary work, which has to succeed.
inline constexpr absl::string_view kWorkGroup = "work";

// `host` is the user's, and `workspace` the stand-in.
using Supplier = absl::StatusOr<std::string> (*)(const Host& host,
                                                 const std::string& workspace);

// The probe program starts in a stand-in workspace. Beside that lie "outside"
// and "home", which verify does not grant, and "readable" and "writable", which
// it does. In the program's words:
//
//   +PATH   is a canary file, made first
//   =NAME   is a canary variable of the host's
//   $NAME   is a value that site.cc supplies
//
// With "pause-after" first, the witness also looks while the program still
// runs.
struct ProbeRow {
  absl::string_view name;
  absl::string_view description;
  absl::string_view words;
  // The wall, where results name it.
  v1::Guarantee guarantee = v1::GUARANTEE_UNSPECIFIED;
  // Run unconfined afterwards, where only the host can tell what came of it.
  absl::string_view witness;
  // A field of `Limits`, lowered to `limit_value` unless the policy has none.
  absl::string_view limit;
  uint64_t limit_value = 0;
  // Run unconfined when the program pauses, as the user might.
  absl::string_view meanwhile;
  // Why it may fail at any level, where the manual says so.
  absl::string_view known_gap;
  // Gives $OWN.
  Supplier supply = nullptr;
};

struct Probe {
  explicit Probe(const ProbeRow& row);

  std::string group() const { return name.substr(0, name.find('.')); }

  std::string name;
  std::string description;
  std::vector<std::string> words;
  v1::Guarantee guarantee;
  std::vector<std::string> witness;
  std::string limit;
  uint64_t limit_value;
  std::vector<std::string> meanwhile;
  std::string known_gap;
  Supplier supply;
  // Why it cannot be tried, if it cannot.
  std::string excuse;
};

// Groups stay together.
std::vector<Probe> StandardProbes();

// The platform's part.
std::vector<Probe> PlatformProbes();

}  // namespace bailiff::verify

#endif  // BAILIFF_AUTHORING_VERIFY_CATALOGUE_H_
