#ifndef BAILIFF_AGENTS_JSON_TREE_H_
#define BAILIFF_AGENTS_JSON_TREE_H_

// Reading and printing JSON that no message describes.

#include <initializer_list>
#include <string>

#include "absl/strings/string_view.h"
#include "base/json/value.h"

namespace bailiff::agents {

// Null if nothing is there. Of a repeated name the last counts, as it does for
// the agents.
const json::Value* ValueAt(const json::Value& root,
                           std::initializer_list<absl::string_view> path);

// A string's content, or how another scalar is written. Else "".
std::string TextAt(const json::Value& root,
                   std::initializer_list<absl::string_view> path);

// Whatever the order of an object's members.
bool IsSameTree(const json::Value& a, const json::Value& b);

// With a `margin`, which starts with a line's end, each item gets a line, and
// each level one more `indent`.
std::string PrintTree(const json::Value& value, absl::string_view margin = "",
                      absl::string_view indent = "");

}  // namespace bailiff::agents

#endif  // BAILIFF_AGENTS_JSON_TREE_H_
