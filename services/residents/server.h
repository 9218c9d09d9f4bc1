#ifndef BAILIFF_SERVICES_RESIDENTS_SERVER_H_
#define BAILIFF_SERVICES_RESIDENTS_SERVER_H_

#include <memory>

#include "absl/status/statusor.h"
#include "bailiff/plan.h"
#include "services/jobs/live/channel.h"
#include "services/jobs/live/wire.pb.h"

namespace bailiff::residents {

// The life of a resident's supervisor, which is to exit afterwards. It tells
// `starter` once it listens, or why it cannot.
void Serve(const absl::StatusOr<std::shared_ptr<const Scope>>& scope,
           const jobs::Order& order, Handle temp, jobs::Channel starter);

}  // namespace bailiff::residents

#endif  // BAILIFF_SERVICES_RESIDENTS_SERVER_H_
