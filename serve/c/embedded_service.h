#ifndef BAILIFF_SERVE_C_EMBEDDED_SERVICE_H_
#define BAILIFF_SERVE_C_EMBEDDED_SERVICE_H_

#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "base/threads/call_registry.h"
#include "serve/c/callbacks.h"
#include "serve/service.h"

// The service, for a host that calls it from many threads.
struct bailiff_service {
 public:
  static absl::StatusOr<std::unique_ptr<bailiff_service>> Open(
      const char* options, bailiff_on_notice on_notice,
      bailiff_on_approval on_approval, void* context);
  ~bailiff_service();

  bailiff::serve::Answer Call(bailiff::serve::Call call);
  bailiff::serve::HostCallbacks& callbacks() { return *callbacks_; }

 private:
  bailiff_service() = default;

  std::shared_ptr<bailiff::serve::HostCallbacks> callbacks_;
  bailiff::CallRegistry calls_;
  // `Service::Start` is for one thread at a time.
  std::mutex starting_;
  std::unique_ptr<bailiff::serve::Service> service_;
};

#endif  // BAILIFF_SERVE_C_EMBEDDED_SERVICE_H_
