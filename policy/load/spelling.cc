#include "policy/load/spelling.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "bailiff/v1/policy.pb.h"
#include "base/nearest.h"
#include "policy/rules/explain.h"

namespace bailiff::loading {
namespace {

using google::protobuf::Descriptor;
using google::protobuf::FieldDescriptor;

// What other tools call things.
constexpr std::pair<absl::string_view, absl::string_view> kOtherNames[] = {
    {"action", "verdict"},   {"decision", "verdict"}, {"command", "program"},
    {"name", "id"},          {"comment", "reason"},   {"description", "reason"},
    {"include", "extends"},  {"import", "extends"},   {"filesystem", "files"},
    {"examples", "matches"}, {"permit", "ALLOW"},     {"accept", "ALLOW"},
    {"prompt", "ASK"},       {"block", "DENY"},       {"forbidden", "DENY"},
    {"reject", "DENY"},
};

// The block of the top level that has such a field, or "".
std::string BlockWith(const std::string& name) {
  const Descriptor& top = *v1::Policy::descriptor();
  for (int i = 0; i < top.field_count(); ++i) {
    const Descriptor* block = top.field(i)->message_type();
    if (block != nullptr && block->FindFieldByName(name) != nullptr) {
      return std::string(top.field(i)->name());
    }
  }
  return "";
}

}  // namespace

std::string Nearest(absl::string_view word,
                    std::span<const std::string> names) {
  for (const auto& [theirs, ours] : kOtherNames) {
    if (absl::EqualsIgnoreCase(word, theirs) &&
        std::ranges::count(names, ours) > 0) {
      return std::string(ours);
    }
  }
  return NearestName(word, names);
}

std::string UnknownFieldMessage(const Descriptor& type,
                                absl::string_view name) {
  const std::string start = absl::StrCat("unknown field ", Quoted(name));
  const Descriptor& top = *v1::Policy::descriptor();
  if (top.FindFieldByName(std::string(name)) != nullptr) {
    return absl::StrCat(
        start, " here; it belongs at the top level, so is a } missing above?");
  }
  if (const std::string block = BlockWith(std::string(name));
      !block.empty() && &type == &top) {
    return absl::StrCat(start, " here; it belongs in ", block, " { }");
  }
  std::vector<std::string> names;
  names.reserve(type.field_count());
  for (int i = 0; i < type.field_count(); ++i) {
    names.emplace_back(type.field(i)->name());
  }
  const std::string nearest = Nearest(name, names);
  return nearest.empty()
             ? absl::StrCat(start, "; the fields here are ",
                            absl::StrJoin(names, ", "))
             : absl::StrCat(start, "; did you mean \"", nearest, "\"?");
}

std::string UnknownValueMessage(const FieldDescriptor& field,
                                absl::string_view name) {
  std::vector<std::string> names;
  for (int i = 0; i < field.enum_type()->value_count(); ++i) {
    const auto& value = *field.enum_type()->value(i);
    if (value.number() != 0) names.emplace_back(value.name());
  }
  const std::string nearest = Nearest(name, names);
  return absl::StrCat(
      field.name(), " cannot be ", Quoted(name), "; ",
      nearest.empty() ? absl::StrCat("use one of ", absl::StrJoin(names, ", "))
                      : absl::StrCat("did you mean ", nearest, "?"));
}

std::string Quoted(absl::string_view value) {
  return value.empty() ? "\"\""
                       : absl::StrCat("\"", matching::Shown(value), "\"");
}

}  // namespace bailiff::loading
