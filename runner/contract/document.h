#ifndef BAILIFF_RUNNER_CONTRACT_DOCUMENT_H_
#define BAILIFF_RUNNER_CONTRACT_DOCUMENT_H_

#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "bailiff/v1/verdict.pb.h"
#include "base/json/value.h"
#include "runner/redact/redactor.h"

namespace bailiff::contract {

using Json = json::Value;

// What is wrong with a document, and where.
struct Fault {
  // Such as "at /a/0: it is not a number".
  std::string InWords() const;

  v1::Reason reason;
  // A JSON Pointer, or a line and column.
  std::string place;
  std::string problem;
};

// Without a byte order mark, and without the white space around the document.
absl::string_view TrimDocument(absl::string_view text);

// Reads exactly one document, in UTF-8, that names no member twice and in which
// `secrets` finds nothing. Members are sorted by name, and each number is
// written in one way, so that equal values look the same.
std::optional<Fault> ReadDocument(absl::string_view text,
                                  const Redactor& secrets, Json& document);

// Of a document that has been read. `value` may be null, as may the result.
const Json* ChildOf(const Json* value, absl::string_view name_or_index);
double NumberOf(const Json& number);
// Also if it was written as 1.0 or 1e3. None past 2^63 is.
bool IsInteger(const Json& value);

// The JSON Pointer to a member or an element of what `pointer` leads to.
std::string PointerTo(absl::string_view pointer, absl::string_view name);

}  // namespace bailiff::contract

#endif  // BAILIFF_RUNNER_CONTRACT_DOCUMENT_H_
