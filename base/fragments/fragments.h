#ifndef BAILIFF_BASE_FRAGMENTS_FRAGMENTS_H_
#define BAILIFF_BASE_FRAGMENTS_FRAGMENTS_H_

#include <array>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"

namespace bailiff {

// A quick test of whether a path may matter: does it hold any of these pieces
// of text, in any letter case? Its time does not grow with their number.
//
// A path is read with a slash and a NUL after it. So "/hooks/" is found in a
// path that has that name anywhere, and with a NUL only in one that ends in it.
class Fragments {
 public:
  void Add(absl::string_view fragment);
  bool FoundIn(absl::string_view path) const;

 private:
  // A trie. 0 is its root, and also stands for no node.
  struct Node {
    char letter = 0;
    bool complete = false;
    uint32_t child = 0;
    uint32_t sibling = 0;
  };

  uint32_t Child(uint32_t node, char letter) const;

  std::vector<Node> nodes_ = {Node()};
  // The root's children by their letters, since it has the most.
  std::array<uint32_t, 256> first_{};
};

}  // namespace bailiff

#endif  // BAILIFF_BASE_FRAGMENTS_FRAGMENTS_H_
