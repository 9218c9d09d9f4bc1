#include <algorithm>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "policy/load/spelling.h"
#include "policy/load/validate.h"

namespace bailiff::loading {
namespace {

using Documents = std::span<const Document* const>;

// `block` gives the message in which a policy would set one of `fields`.
template <typename Block>
absl::Status Blame(Documents documents,
                   const Block& (v1::Policy::*block)() const,
                   std::initializer_list<int> fields, absl::string_view what) {
  for (size_t i = documents.size(); i-- > 0;) {
    const Block& message = (documents[i]->settings().*block)();
    const auto& reflection = *Block::GetReflection();
    for (const int number : fields) {
      const auto* field = Block::descriptor()->FindFieldByNumber(number);
      if (field->is_repeated() ? reflection.FieldSize(message, field) != 0
                               : reflection.HasField(message, field)) {
        return documents[i]->Error({&message, number}, what);
      }
    }
  }
  if (documents.empty()) return absl::InvalidArgumentError(what);
  return documents.back()->ErrorAt({}, what);
}

absl::Status CheckTimeouts(const v1::Limits& limits, Documents documents) {
  if (!limits.has_max_timeout_ms() ||
      limits.timeout_ms() <= limits.max_timeout_ms()) {
    return absl::OkStatus();
  }
  return Blame(
      documents, &v1::Policy::limits,
      {v1::Limits::kTimeoutMsFieldNumber, v1::Limits::kMaxTimeoutMsFieldNumber},
      absl::StrCat("timeout_ms (", limits.timeout_ms(),
                   ") is more than max_timeout_ms (", limits.max_timeout_ms(),
                   "); lower the first or raise the second"));
}

absl::Status CheckLevels(const v1::SandboxPolicy& sandbox,
                         Documents documents) {
  const v1::Level minimum =
      sandbox.has_minimum() ? sandbox.minimum() : v1::FULL;
  if (!sandbox.has_maximum() || minimum <= sandbox.maximum()) {
    return absl::OkStatus();
  }
  const std::string maximum = v1::Level_Name(sandbox.maximum());
  return Blame(documents, &v1::Policy::sandbox,
               {v1::SandboxPolicy::kMaximumFieldNumber,
                v1::SandboxPolicy::kMinimumFieldNumber},
               absl::StrCat("the sandbox's maximum (", maximum,
                            ") is below its minimum (", v1::Level_Name(minimum),
                            "); set minimum: ", maximum));
}

absl::Status CheckShells(const v1::ShellPolicy& shell, Documents documents) {
  if (!shell.has_default_shell() || shell.allow().empty() ||
      std::ranges::count(shell.allow(), shell.default_shell()) != 0) {
    return absl::OkStatus();
  }
  const std::string name = Quoted(shell.default_shell());
  return Blame(documents, &v1::Policy::shell,
               {v1::ShellPolicy::kDefaultShellFieldNumber,
                v1::ShellPolicy::kAllowFieldNumber},
               absl::StrCat("the default shell ", name,
                            " is not an allowed one; add allow: ", name));
}

absl::Status CheckPorts(const v1::NetworkPolicy& network, Documents documents) {
  absl::flat_hash_map<uint32_t, uint32_t> inside_of;
  for (const uint32_t port : network.listen_port()) inside_of[port] = port;
  for (const v1::PortMapping& mapping : network.publish()) {
    if (mapping.host() == 0) continue;
    const uint32_t first =
        inside_of.try_emplace(mapping.host(), mapping.inside()).first->second;
    if (first == mapping.inside()) continue;
    return Blame(
        documents, &v1::Policy::network,
        {v1::NetworkPolicy::kPublishFieldNumber},
        absl::StrCat("the host's port ", mapping.host(),
                     " is published for both ", first, " and ",
                     mapping.inside(), "; host: 0 takes any free port"));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckConsistency(const v1::Policy& merged, Documents documents) {
  RETURN_IF_ERROR(CheckTimeouts(merged.limits(), documents));
  RETURN_IF_ERROR(CheckLevels(merged.sandbox(), documents));
  RETURN_IF_ERROR(CheckShells(merged.shell(), documents));
  return CheckPorts(merged.network(), documents);
}

}  // namespace bailiff::loading
