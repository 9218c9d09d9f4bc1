#ifndef BAILIFF_SERVE_MCP_TOOLS_H_
#define BAILIFF_SERVE_MCP_TOOLS_H_

// The tools, as a table over the service's methods.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"
#include "bailiff/v1/system.pb.h"
#include "google/protobuf/descriptor.h"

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
  // Whether a call may give it, at any depth.
  bool Offers(const google::protobuf::FieldDescriptor& field) const;
  bool Requires(const google::protobuf::FieldDescriptor& field) const;
  // Those that it offers at the top of its arguments. That includes the fields
  // of a request within its own, in place of that request.
  std::vector<const google::protobuf::FieldDescriptor*> Fields(
      const google::protobuf::Descriptor& request) const;

  absl::string_view name;
  absl::string_view method;
  Need need;
  Effect effect;
  absl::string_view description;
  // Fields of the method's request, with spaces between them.
  absl::string_view required;
  absl::string_view left_out;
};

// What `tools/list` gives. A tool or a field that it leaves out still works.
enum class Listing : uint8_t { kCore, kAll };

// Its fields in the core listing, at any depth and with spaces between them.
// Empty if it is not in there.
std::optional<absl::string_view> CoreFields(const Tool& tool);

std::span<const Tool> AllTools();

bool CanOffer(const Tool& tool, const v1::SystemReport& machine,
              const v1::Policy& policy);

bool CommandsReachNetwork(const v1::SystemReport& machine,
                          const v1::Policy& policy);

// The array that `tools/list` gives. Each tool's JSON Schema is derived from
// its method's request, and described by the comments in proto/.
std::string DescribeTools(std::span<const Tool* const> tools, Listing listing,
                          bool commands_reach_network, bool has_resident);

}  // namespace bailiff::serve::mcp

#endif  // BAILIFF_SERVE_MCP_TOOLS_H_
