#ifndef BAILIFF_SERVE_METHODS_H_
#define BAILIFF_SERVE_METHODS_H_

// The methods of the service Bailiff, as one table for every transport.

#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "google/protobuf/message.h"

namespace bailiff::serve {

struct CallContext;

using Answer = absl::StatusOr<std::unique_ptr<google::protobuf::Message>>;

// Where a method works. Each lane has threads of its own, so that calls which
// wait cannot keep out the call that they wait for.
enum class Lane : uint8_t {
  // At once, before the next call is looked at.
  kControl,
  kRun,
  kWait,
  kBrief,
  // In order, for each value of the request's `job_id`.
  kJobInput,
  // In order, for each runner.
  kFileChange,
  // With those, unless a change may wait for the client's approval. The client
  // must be able to look at the file before it answers.
  kFileRead,
};

struct Method {
  absl::string_view name;
  Lane lane;
  std::unique_ptr<google::protobuf::Message> (*new_request)();
  // `request` came from `new_request`.
  Answer (*handle)(const CallContext& context,
                   const google::protobuf::Message& request);
};

std::span<const Method> AllMethods();

// An unknown name is Unimplemented, with a message that lists the known ones.
absl::StatusOr<const Method*> FindMethod(absl::string_view name);

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_METHODS_H_
