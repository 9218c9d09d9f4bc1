#ifndef BAILIFF_POLICY_LOAD_CEILINGS_GRANT_COVER_H_
#define BAILIFF_POLICY_LOAD_CEILINGS_GRANT_COVER_H_

// Whether one entry of a policy's list grants all that another does, by their
// text alone. In doubt the answer is no.

#include "absl/strings/string_view.h"
#include "bailiff/v1/network.pb.h"

namespace bailiff::loading {

// A folder covers the plain paths beneath it, and "." those in the workspace.
// Where they really lead is checked when a runner is made.
bool PathCovers(absl::string_view wide, absl::string_view narrow);

// For `allow_host`. An address is covered only by itself, since listing it is
// what opens a private one.
bool HostCovers(absl::string_view wide, absl::string_view narrow);

// For the hosts, methods and paths of `allow_request` and `credential`.
bool RequestsCover(const v1::RequestRule& wide, const v1::RequestRule& narrow);
// The same secret must also go to the same variable and header.
bool CredentialCovers(const v1::Credential& wide, const v1::Credential& narrow);

// For lists of names in which "*" stands for any text.
bool NameCovers(absl::string_view wide, absl::string_view narrow);

// The same, but only "*" itself covers what is not a registry's plain name.
bool PackageCovers(absl::string_view wide, absl::string_view narrow);

}  // namespace bailiff::loading

#endif  // BAILIFF_POLICY_LOAD_CEILINGS_GRANT_COVER_H_
