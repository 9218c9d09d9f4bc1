#include "base/fragments/fragments.h"

#include "absl/strings/ascii.h"

namespace bailiff {

uint32_t Fragments::Child(uint32_t node, char letter) const {
  if (node == 0) return first_[static_cast<uint8_t>(letter)];
  uint32_t child = nodes_[node].child;
  while (child != 0 && nodes_[child].letter != letter) {
    child = nodes_[child].sibling;
  }
  return child;
}

void Fragments::Add(absl::string_view fragment) {
  uint32_t node = 0;
  for (const char given : fragment) {
    const char letter = absl::ascii_tolower(given);
    uint32_t child = Child(node, letter);
    if (child == 0) {
      child = static_cast<uint32_t>(nodes_.size());
      nodes_.push_back({.letter = letter, .sibling = nodes_[node].child});
      (node == 0 ? first_[static_cast<uint8_t>(letter)] : nodes_[node].child) =
          child;
    }
    node = child;
  }
  nodes_[node].complete = true;
}

bool Fragments::FoundIn(absl::string_view path) const {
  if (nodes_[0].complete) return true;
  const size_t end = path.size() + 2;
  for (size_t start = 0; start < end; ++start) {
    uint32_t node = 0;
    for (size_t at = start; at < end; ++at) {
      const char ending = at == path.size() ? '/' : '\0';
      node = Child(node,
                   at < path.size() ? absl::ascii_tolower(path[at]) : ending);
      if (node == 0) break;
      if (nodes_[node].complete) return true;
    }
  }
  return false;
}

}  // namespace bailiff
