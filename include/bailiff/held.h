#ifndef BAILIFF_HELD_H_
#define BAILIFF_HELD_H_

// What commands wrote under protected names, until the user decides on it. The
// user's own tools may run what is accepted, so a model must not decide.
//
//   bailiff::v1::ShowHeldRequest show;
//   show.set_path(result->quarantined(0).path());
//   auto shown = runner->held().Show(show);  // The user reads the diff.
//   bailiff::v1::AcceptHeldRequest accept;
//   accept.set_path(show.path());
//   accept.set_digest(shown->digest());
//   auto accepted = runner->held().Accept(accept);

#include <stop_token>

#include "absl/status/statusor.h"
#include "bailiff/v1/held.pb.h"

namespace bailiff {

// The held changes of one workspace, whichever runner held them and whatever
// its owner key. Every method may be called from any thread. A path for which
// nothing is held is NotFound.
class Held {
 public:
  virtual ~Held() = default;

  virtual absl::StatusOr<v1::ListHeldResponse> List(
      const v1::ListHeldRequest& request, std::stop_token stop = {}) = 0;

  virtual absl::StatusOr<v1::ShowHeldResponse> Show(
      const v1::ShowHeldRequest& request, std::stop_token stop = {}) = 0;

  // A refusal is PermissionDenied, a conflict FailedPrecondition, and content
  // that is not what was shown Aborted. After any other error or a crash, call
  // it again to do the rest.
  virtual absl::StatusOr<v1::AcceptHeldResponse> Accept(
      const v1::AcceptHeldRequest& request, std::stop_token stop = {}) = 0;

  virtual absl::StatusOr<v1::DiscardHeldResponse> Discard(
      const v1::DiscardHeldRequest& request, std::stop_token stop = {}) = 0;
};

}  // namespace bailiff

#endif  // BAILIFF_HELD_H_
