#ifndef BAILIFF_RESIDENTS_H_
#define BAILIFF_RESIDENTS_H_

// Sandboxes that last from command to command. A request names one:
//
//   request.set_resident("chat-1");
//   request.set_command("npm run dev &");
//   runner->Run(request);
//   request.set_command("curl localhost:3000");
//   runner->Run(request);
//
// A resident outlives its runner, and needs `supervisor_program`.

#include <stop_token>

#include "absl/status/statusor.h"
#include "bailiff/v1/resident.pb.h"

namespace bailiff {

// The residents of one owner and workspace. Every method may be called from any
// thread. A name that none has is NotFound.
class Residents {
 public:
  virtual ~Residents() = default;

  virtual absl::StatusOr<v1::ListResidentsResponse> List(
      const v1::ListResidentsRequest& request, std::stop_token stop = {}) = 0;

  // Returns once none of its processes is left.
  virtual absl::StatusOr<v1::Resident> Stop(
      const v1::StopResidentRequest& request, std::stop_token stop = {}) = 0;

  // The rest go beyond the resident's policy, but never beyond its ceilings.

  // Grants at once, so it is for the user's own choice.
  virtual absl::StatusOr<v1::Resident> Allow(
      const v1::WidenResidentRequest& request, std::stop_token stop = {}) = 0;

  // Grants if the runner's approver agrees, so a model may call it.
  virtual absl::StatusOr<v1::Resident> Ask(
      const v1::WidenResidentRequest& request, std::stop_token stop = {}) = 0;

  // Leads a port of the host's loopback to one of the resident's.
  virtual absl::StatusOr<v1::PortMapping> Publish(
      const v1::PublishResidentRequest& request, std::stop_token stop = {}) = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_RESIDENTS_H_
