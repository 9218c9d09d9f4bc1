#include <cstddef>
#include <cstdint>
#include <cstdlib>

#include "base/utf8.h"
#include "serve/mcp/arguments.h"
#include "serve/mcp/elicitation.h"
#include "serve/mcp/excerpt.h"
#include "serve/mcp/protocol.h"
#include "serve/mcp/tools.h"
#include "serve/methods.h"

// Reads the input as each thing that a client can send, and as a command's
// output.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  namespace mcp = bailiff::serve::mcp;
  constexpr size_t kBudget = 256;
  constexpr size_t kMarkBytes = 50;
  bailiff::v1::Output output;
  output.set_data(data, size);
  const std::string excerpt = mcp::ExcerptOutput(output, "", kBudget);
  if (excerpt.size() > kBudget + kMarkBytes || !bailiff::IsValidUtf8(excerpt) ||
      excerpt.find('\x1b') != excerpt.npos) {
    std::abort();
  }

  bailiff::json::Value value;
  if (!bailiff::json::Parse(output.data(), value).ok()) return 0;
  mcp::Peer peer;
  mcp::ReadPeer(value, peer);
  mcp::ProgressToken(value);
  mcp::Initialize(value, "", peer);
  mcp::ReadApproval(value);
  for (const mcp::Tool& tool : mcp::AllTools()) {
    const auto request =
        (*bailiff::serve::FindMethod(tool.method))->new_request();
    mcp::ReadArguments(tool, value, {kBudget, "own"}, *request).IgnoreError();
  }
  return 0;
}
