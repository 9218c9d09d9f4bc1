#include "runner/registries/access.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "base/words/words.h"
#include "runner/registries/downloads.h"

namespace bailiff::registries {
namespace {

// An index's files lie beside it, and not beneath it.
std::string FolderOfToken(const KnownRegistry& registry) {
  absl::string_view folder = registry.address.Folder();
  if (registry.found.kind() != internal::Registry::PLAIN) {
    folder = folder.substr(0, folder.rfind('/'));
  }
  return std::string(folder);
}

// The same host often serves more than packages, to the same token.
void AddSecret(const KnownRegistry& registry, absl::string_view paths,
               ports::LearntAccess& access) {
  const internal::Registry& login = registry.found;
  if (login.token().empty() && login.user().empty() &&
      login.password().empty()) {
    return;
  }
  ports::LearntAccess::Secret& secret = access.secrets.emplace_back();
  v1::Credential& credential = secret.credential;
  const v1::RequestRule reading = ReadingRule(registry.address);
  credential.set_variable(absl::StrCat(registry.tool->name, "_registry"));
  *credential.mutable_host() = reading.host();
  *credential.mutable_method() = reading.method();
  for (const absl::string_view path : WordsOf(paths)) {
    credential.add_path(std::string(path));
  }
  if (!login.token().empty()) {
    credential.set_header(login.header() + "{secret}");
    secret.value = login.token();
  } else {
    credential.set_header("Authorization: Basic {secret}");
    secret.value = absl::Base64Escape(login.user() + ":" + login.password());
  }
}

}  // namespace

ports::LearntAccess AccessTo(std::vector<KnownRegistry> registries) {
  // Of two tokens for a path, that of the nearer registry counts.
  std::ranges::stable_sort(registries, std::greater(), [](const auto& one) {
    return one.address.Folder().size();
  });
  ports::LearntAccess access;
  std::set<std::string> servers;
  for (const KnownRegistry& one : registries) {
    if (servers.insert(one.address.Server()).second) {
      access.requests.push_back(ReadingRule(one.address));
    }
    if (!one.authorities.empty() &&
        servers.insert(absl::StrCat(one.address.Server(), " ", one.tool->name))
            .second) {
      access.authorities.push_back({one.address.Server(), one.authorities});
    }
    AddSecret(one, absl::StrCat(one.address.Folder(), "/**"), access);
  }
  for (const KnownRegistry& one : registries) {
    AddSecret(one,
              absl::StrCat(FolderOfToken(one), "/** ", one.tool->package_paths),
              access);
  }
  FollowToDownloads(registries, access);
  return access;
}

}  // namespace bailiff::registries
