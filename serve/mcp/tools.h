#ifndef BAILIFF_SERVE_MCP_TOOLS_H_
#define BAILIFF_SERVE_MCP_TOOLS_H_

// The tools, as a table over the service's methods.

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"
#include "bailiff/v1/system.pb.h"
#include "base/json/value.h"
#include "google/protobuf/message.h"

namespace bailiff::serve::mcp {

// What a tool needs of the machine.
enum class Need : uint8_t {
  kNothing,
  kHistory,
  kCommands,
  kJobs,
  kTerminals,
  kPorts
};

// The most that a call of it can do.
enum class Effect : uint8_t {
  kReads,
  // Changes something, and nothing is lost.
  kAdds,
  kDestroys,
  // Whatever a command can, which may include reaching the network.
  kCommands,
};

struct Tool {
  bool Offers(const google::protobuf::FieldDescriptor& field) const;
  bool Requires(const google::protobuf::FieldDescriptor& field) const;

  absl::string_view name;
  absl::string_view method;
  Need need;
  Effect effect;
  absl::string_view description;
  // Fields of the method's request, with spaces between them.
  absl::string_view required;
  absl::string_view left_out;
};

std::span<const Tool> AllTools();

bool CanOffer(const Tool& tool, const v1::SystemReport& machine,
              const v1::Policy& policy);

bool CommandsReachNetwork(const v1::SystemReport& machine,
                          const v1::Policy& policy);

// Fills in the method's request, with defaults that keep a wait short and a
// page within `budget` bytes.
absl::Status ReadArguments(const Tool& tool, const json::Value& arguments,
                           size_t budget, google::protobuf::Message& request);

// The array that `tools/list` gives. Each tool's JSON Schema is derived from
// its method's request, and described by the comments in proto/.
std::string DescribeTools(std::span<const Tool* const> tools,
                          bool commands_reach_network);

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_TOOLS_H_
