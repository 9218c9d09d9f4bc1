#ifndef BAILIFF_SERVE_START_CALL_H_
#define BAILIFF_SERVE_START_CALL_H_

#include <future>
#include <memory>
#include <utility>

#include "serve/service.h"

namespace bailiff::serve {

// `Service::Start`, for a caller that waits for the answer.
inline std::future<Answer> StartCall(Service& service, Call call) {
  const auto promise = std::make_shared<std::promise<Answer>>();
  std::future<Answer> future = promise->get_future();
  service.Start(std::move(call), [promise](Answer answer) {
    promise->set_value(std::move(answer));
  });
  return future;
}

// The same for a request of the transport's own, of the method's type.
inline Answer CallService(Service& service, absl::string_view name,
                          const google::protobuf::Message& request) {
  const absl::StatusOr<const Method*> method = FindMethod(name);
  if (!method.ok()) return method.status();
  Call call{.method = *method, .request = (*method)->new_request()};
  call.request->CopyFrom(request);
  return StartCall(service, std::move(call)).get();
}

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_START_CALL_H_
