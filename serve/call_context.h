#ifndef BAILIFF_SERVE_CALL_CONTEXT_H_
#define BAILIFF_SERVE_CALL_CONTEXT_H_

#include <memory>
#include <stop_token>
#include <string>

#include "bailiff/v1/service.pb.h"
#include "base/threads/call_registry.h"
#include "serve/client.h"
#include "serve/options.h"
#include "serve/runners.h"
#include "serve/subscriptions.h"

namespace bailiff::serve {

// What a method can reach.
struct CallContext {
  const ServiceOptions& service;
  const std::shared_ptr<Client>& client;
  CallRegistry& calls;
  Subscriptions& subscriptions;
  // In the control lane only.
  Runners& runners;

  // Empty for a notification.
  std::string id;
  const v1::CallOptions& options;
  const HostedRunner& hosted;
  std::stop_token stop;
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_CALL_CONTEXT_H_
