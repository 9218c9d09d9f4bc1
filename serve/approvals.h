#ifndef BAILIFF_SERVE_APPROVALS_H_
#define BAILIFF_SERVE_APPROVALS_H_

#include <memory>
#include <string>

#include "runner/callbacks.h"
#include "serve/client.h"

namespace bailiff::serve {

// One runner's approval callback. It asks the client, and keeps the answers
// that the client wants remembered.
ApprovalCallback AskClient(std::shared_ptr<Client> client,
                           std::string runner_id);

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_APPROVALS_H_
