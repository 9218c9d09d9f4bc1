// A ceiling cuts back what goes beyond it. For a client, that is an error.

#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "policy/load/ceilings/ceiling.h"
#include "policy/load/ceilings/field_bounds.h"

namespace bailiff::loading {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

// What the value must be, or "" if it only takes away.
std::string Demand(const Message& added, const Message& server,
                   const FieldDescriptor& field, Bounding bounding) {
  if (field.is_repeated() || bounding == Bounding::kElsewhere ||
      field.cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    return "";
  }
  const uint64_t value = RankOf(added, field, bounding);
  const uint64_t bound = RankOf(server, field, bounding);
  if (field.cpp_type() == FieldDescriptor::CPPTYPE_BOOL) {
    const bool wanted = bounding == Bounding::kHigher;
    if ((value != 0) == wanted) return "";
    return wanted ? "true" : "false";
  }
  if (field.enum_type() != nullptr) {
    if (value == v1::DENY || (value == v1::ASK && bound != v1::DENY)) return "";
    return bound == v1::DENY ? "DENY" : "ASK or DENY";
  }
  if (value <= bound) return "";
  return absl::StrCat("from ", bounding == Bounding::kLowerUnlessZero ? 1 : 0,
                      " to ", bound);
}

absl::Status CheckAdded(const Message& added, const Message& server,
                        const std::string& prefix) {
  const auto& in = *added.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  in.ListFields(added, &fields);
  for (const FieldDescriptor* field : fields) {
    const std::string path = absl::StrCat(prefix, field->name());
    const auto refuse = [&](const auto&... why) {
      return absl::PermissionDeniedError(absl::StrCat(
          "a client's policy may only narrow the server's, so ", path, why...));
    };
    if (!IsForClients(path)) return refuse(" cannot be set");
    if (field->message_type() == nullptr) {
      const std::string demand =
          Demand(added, server, *field, BoundOfField(path).bounding);
      if (!demand.empty()) return refuse(" must be ", demand);
    } else if (!field->is_repeated()) {
      RETURN_IF_ERROR(CheckAdded(in.GetMessage(added, field),
                                 in.GetMessage(server, field), path + "."));
    } else {
      // A list's element has no counterpart, and holds no limits to compare.
      for (int i = 0; i < in.FieldSize(added, field); ++i) {
        const Message& one = in.GetRepeatedMessage(added, field, i);
        RETURN_IF_ERROR(CheckAdded(one, one, path + "."));
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckOnlyNarrows(const v1::Policy& added,
                              const v1::Policy& server) {
  return CheckAdded(added, server, "");
}

}  // namespace bailiff::loading
