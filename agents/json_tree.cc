#include "agents/json_tree.h"

#include "absl/strings/str_cat.h"
#include "base/json/object.h"

namespace bailiff::agents {

const json::Value* ValueAt(const json::Value& root,
                           std::initializer_list<absl::string_view> path) {
  const json::Value* value = &root;
  for (const absl::string_view name : path) {
    if (value == nullptr || value->type != json::Value::kObject) return nullptr;
    const json::Value* last = nullptr;
    for (const json::Value& member : value->children) {
      if (member.name == name) last = &member;
    }
    value = last;
  }
  return value;
}

std::string TextAt(const json::Value& root,
                   std::initializer_list<absl::string_view> path) {
  const json::Value* value = ValueAt(root, path);
  return value == nullptr || value->type == json::Value::kNull ? ""
                                                               : value->text;
}

bool IsSameTree(const json::Value& a, const json::Value& b) {
  if (a.type != b.type || a.text != b.text ||
      a.children.size() != b.children.size()) {
    return false;
  }
  for (size_t i = 0; i < a.children.size(); ++i) {
    const json::Value* other = a.type == json::Value::kArray
                                   ? &b.children[i]
                                   : b.Find(a.children[i].name);
    if (other == nullptr || !IsSameTree(a.children[i], *other)) return false;
  }
  return true;
}

std::string PrintTree(const json::Value& value, absl::string_view margin,
                      absl::string_view indent) {
  if (value.type == json::Value::kNull) return "null";
  if (value.type == json::Value::kString) return json::Quote(value.text);
  if (!value.is_container()) return value.text;
  const bool object = value.type == json::Value::kObject;
  const std::string inner = absl::StrCat(margin, indent);
  std::string text = object ? "{" : "[";
  for (const json::Value& child : value.children) {
    absl::StrAppend(&text, text.size() > 1 ? "," : "", inner);
    if (object) {
      absl::StrAppend(&text, json::Quote(child.name),
                      margin.empty() ? ":" : ": ");
    }
    text += PrintTree(child, inner, indent);
  }
  return absl::StrCat(text, value.children.empty() ? "" : margin,
                      object ? "}" : "]");
}

}  // namespace bailiff::agents
