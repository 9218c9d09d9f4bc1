#ifndef BAILIFF_POLICY_LOAD_TEXT_DOCUMENT_H_
#define BAILIFF_POLICY_LOAD_TEXT_DOCUMENT_H_

#include <cstdint>
#include <string>
#include <tuple>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "bailiff/v1/policy.pb.h"
#include "google/protobuf/message.h"

namespace bailiff::loading {

// Both count from 1, and the column is in characters. Line 0 is nowhere.
struct Position {
  uint32_t line = 0;
  uint32_t column = 0;
};

// One value in a policy: a field of a message, and the index in it if it is a
// list. With no field, the message itself.
struct Place {
  const google::protobuf::Message* message = nullptr;
  int field = 0;
  int index = 0;
};

// One policy file's own settings, and where each was written.
class Document {
 public:
  explicit Document(std::string name) : name_(std::move(name)) {}
  // Positions are kept by the messages' addresses.
  Document(const Document&) = delete;
  Document& operator=(const Document&) = delete;

  const std::string& name() const { return name_; }
  v1::Policy& settings() { return settings_; }
  const v1::Policy& settings() const { return settings_; }

  // False if the place has a position already, which it then keeps.
  bool Record(Place place, Position position);
  bool Has(Place place) const {
    return positions_.contains({place.message, place.field, place.index});
  }
  // Falls back on the position of the enclosing message.
  Position Find(Place place) const;

  // These start with "FILE:LINE:COLUMN: ".
  absl::Status ErrorAt(Position position, absl::string_view message) const;
  absl::Status Error(Place place, absl::string_view message) const {
    return ErrorAt(Find(place), message);
  }

 private:
  std::string name_;
  v1::Policy settings_;
  absl::flat_hash_map<std::tuple<const void*, int, int>, Position> positions_;
};

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_TEXT_DOCUMENT_H_
