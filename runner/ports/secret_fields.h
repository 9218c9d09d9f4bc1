#ifndef BAILIFF_RUNNER_PORTS_SECRET_FIELDS_H_
#define BAILIFF_RUNNER_PORTS_SECRET_FIELDS_H_

// Where in a request's head a credential's secret goes.

#include <optional>
#include <string>
#include <vector>

#include "bailiff/v1/network.pb.h"
#include "sandbox/net/inspect/inspection.h"

namespace bailiff::ports {

// Replaces the placeholder in the fields that may carry this credential, also
// inside Basic's base64. `fields` begin with what has become of those that the
// command `sent`. Returns whether there was one.
bool ReplacePlaceholder(const v1::Credential& credential,
                        const std::string& placeholder,
                        const std::string& secret,
                        const std::vector<net::HttpField>& sent,
                        std::vector<net::HttpField>& fields);

// The field to add for this credential, unless `fields` have one of its name.
// Without `header` or `basic_user`, only git's requests get one.
std::optional<net::HttpField> FieldToAdd(
    const v1::Credential& credential, const std::string& secret,
    const std::string& target, const std::vector<net::HttpField>& fields);

}  // namespace bailiff::ports

#endif  // BAILIFF_RUNNER_PORTS_SECRET_FIELDS_H_
