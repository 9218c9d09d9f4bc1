#ifndef BAILIFF_SERVE_APPROVALS_H_
#define BAILIFF_SERVE_APPROVALS_H_

#include <functional>
#include <memory>
#include <string>

#include "bailiff/runner.h"
#include "serve/client.h"

namespace bailiff::serve {

// Gives the approval callback for one call or, with an empty id, for no call.
using Asker = std::function<ApprovalCallback(const std::string& call_id)>;

// One runner's. Its callbacks ask the client, and share the answers that the
// client wants remembered.
Asker AskClient(std::shared_ptr<Client> client, std::string runner_id);

CredentialCallback AskClientForSecrets(std::shared_ptr<Client> client,
                                       std::string runner_id);

}  // namespace bailiff::serve

#endif  // BAILIFF_SERVE_APPROVALS_H_
