#ifndef BAILIFF_SERVE_NARROWING_H_
#define BAILIFF_SERVE_NARROWING_H_

#include "absl/status/status.h"
#include "bailiff/v1/policy.pb.h"

namespace bailiff::serve {

// Refuses a client's policy unless adding it to the server's can only take
// away. It goes by a list of the fields that can, so a field that a later
// release adds is refused until someone has thought about it.
absl::Status CheckOnlyNarrows(const v1::Policy& added,
                              const v1::Policy& server);

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_NARROWING_H_
