#ifndef BAILIFF_SERVE_SERVICE_H_
#define BAILIFF_SERVE_SERVICE_H_

// The service Bailiff of proto/bailiff/v1/service.proto for one client, on no
// particular transport. A transport finds the method, fills in its request, and
// calls `Start`.

#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "bailiff/policy.h"
#include "bailiff/v1/service.pb.h"
#include "serve/client.h"
#include "serve/methods.h"
#include "serve/options.h"

namespace bailiff::serve {

struct Call {
  // What Cancel and the notices know it by.
  std::optional<std::string> id;
  const Method* method = nullptr;
  std::shared_ptr<google::protobuf::Message> request;
  v1::CallOptions options;
};

class Service {
 public:
  using Done = std::function<void(Answer)>;

  // Nothing that the client sends gives a command more than `policy` does.
  static absl::StatusOr<std::unique_ptr<Service>> Create(
      const Policy& policy, ServiceOptions options,
      std::shared_ptr<Client> client);
  // Cancels the calls, stops the attached jobs, and waits for both.
  ~Service();

  // From one thread at a time. `done` is called once, on any thread, perhaps
  // before this returns. The transport bounds how many calls are unanswered.
  void Start(Call call, Done done);
  // The same, for a caller that waits for the answer.
  std::future<Answer> Start(Call call);
  // Waits, for a request of the transport's own, of the method's type.
  Answer Perform(absl::string_view name,
                 const google::protobuf::Message& request);

  // From any thread. Calls that start later are cancelled too.
  void CancelEverything();

 private:
  struct State;
  explicit Service(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_SERVICE_H_
