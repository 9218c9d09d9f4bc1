#ifndef BAILIFF_SERVICES_RESIDENTS_DOORS_H_
#define BAILIFF_SERVICES_RESIDENTS_DOORS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "runner/ports/run_network.h"

namespace bailiff::residents {

// The ports that lead into and out of a resident's network. Its commands share
// them, since only one can listen on each.
class Doors {
 public:
  // Null if the network is the host's, where nothing needs a door.
  explicit Doors(std::shared_ptr<InsideNetwork> inside)
      : inside_(std::move(inside)) {}

  // Opens what these ask for, and closes the rest. Returns the first failure.
  absl::Status Match(const std::set<uint32_t>& to_connect,
                     const std::vector<v1::PortMapping>& to_publish,
                     const std::vector<uint32_t>& siblings);

  std::vector<v1::PortMapping> published() const;
  // Those of the `wanted` ports that are published.
  void AddTo(ports::PortClaim& claim,
             const std::vector<v1::PortMapping>& wanted) const;

 private:
  std::shared_ptr<InsideNetwork> inside_;
  std::map<std::string, std::shared_ptr<RunNetwork>> open_;
};

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_DOORS_H_
