#include "policy/load/spelling.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "policy/rules/explain.h"
#include "proto/policy.pb.h"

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

size_t EditDistance(absl::string_view from, absl::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char c : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 0; i < to.size(); ++i) {
      const size_t replaced = diagonal + (c == to[i] ? 0 : 1);
      diagonal = row[i + 1];
      row[i + 1] = std::min({replaced, row[i] + 1, diagonal + 1});
    }
  }
  return row.back();
}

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
  if (word.size() > 64) return "";
  const std::string lower = absl::AsciiStrToLower(word);
  std::string best;
  size_t best_distance = std::max<size_t>(word.size() / 3, 2) + 1;
  for (const std::string& name : names) {
    const std::string other = absl::AsciiStrToLower(name);
    size_t distance = EditDistance(lower, other);
    if (lower.size() >= 3 && other.size() >= 3 &&
        (absl::StartsWith(other, lower) || absl::StartsWith(lower, other))) {
      distance = std::min<size_t>(distance, 2);
    }
    for (const auto& [theirs, ours] : kOtherNames) {
      if (theirs == lower && ours == name) distance = 0;
    }
    if (distance < best_distance) {
      best = name;
      best_distance = distance;
    }
  }
  return best;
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
