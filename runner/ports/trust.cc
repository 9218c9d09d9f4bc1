#include "runner/ports/trust.h"

#include <algorithm>
#include <set>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/file.h"
#include "base/path.h"
#include "base/status_macros.h"
#include "policy/network/request_pattern.h"

namespace bailiff::ports {
namespace {

constexpr size_t kLargestBundle = 2 << 20;
constexpr size_t kMostContexts = 256;
constexpr absl::Duration kRenewal = absl::Hours(1);

constexpr absl::string_view kPemBegin = "-----BEGIN CERTIFICATE-----";
constexpr absl::string_view kPemEnd = "-----END CERTIFICATE-----";

// The first that exists is the system's.
constexpr const char* kSystemBundles[] = {
    "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
    "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"};
constexpr char kSystemFolder[] = "/etc/ssl/certs";

// For tools that put the file in place of the system's list, and that add it.
constexpr char kAllFile[] = "all.pem";
constexpr char kExtraFile[] = "extra.pem";
constexpr char kJavaFile[] = "java.jks";

constexpr std::pair<const char*, const char*> kTrustVariables[] = {
    {"SSL_CERT_FILE", kAllFile},  {"CURL_CA_BUNDLE", kAllFile},
    {"GIT_SSL_CAINFO", kAllFile}, {"REQUESTS_CA_BUNDLE", kAllFile},
    {"PIP_CERT", kAllFile},       {"CARGO_HTTP_CAINFO", kAllFile},
    {"AWS_CA_BUNDLE", kAllFile},  {"npm_config_cafile", kAllFile},
    {"DENO_CERT", kExtraFile},    {"NODE_EXTRA_CA_CERTS", kExtraFile}};

// In DER. Such a file may also have a key, which is left behind.
std::vector<std::string> CertificatesIn(absl::string_view pem) {
  std::vector<std::string> found;
  for (const absl::string_view block : absl::StrSplit(pem, kPemBegin)) {
    const size_t end = block.find(kPemEnd);
    std::string der;
    if (end != block.npos && absl::Base64Unescape(block.substr(0, end), &der)) {
      found.push_back(std::move(der));
    }
  }
  return found;
}

std::vector<std::string> CertificatesAt(const std::string& path) {
  return CertificatesIn(ReadFile(path, kLargestBundle).value_or(""));
}

std::vector<std::string> SystemCertificates() {
  for (const char* path : kSystemBundles) {
    std::vector<std::string> found = CertificatesAt(path);
    if (!found.empty()) return found;
  }
  return {};
}

std::string AsPem(const std::vector<std::string>& certificates) {
  std::string pem;
  for (const std::string& der : certificates) {
    absl::StrAppend(&pem, kPemBegin, "\n");
    const std::string text = absl::Base64Escape(der);
    for (const auto line : absl::StrSplit(text, absl::ByLength(64))) {
      absl::StrAppend(&pem, line, "\n");
    }
    absl::StrAppend(&pem, kPemEnd, "\n");
  }
  return pem;
}

// OpenSSL then reads only the certificates that it needs, which is far quicker.
bool HasHashedNames(const std::string& folder) {
  const auto entries = ListDirectory(folder);
  return entries.ok() && std::ranges::any_of(*entries, [](const auto& entry) {
           return entry.name.ends_with(".0");
         });
}

}  // namespace

absl::StatusOr<std::shared_ptr<Trust>> Trust::Create(const Host& host,
                                                     const Variables& given) {
  auto trust = std::make_shared<Trust>();
  ASSIGN_OR_RETURN(trust->authority_, net::CertificateAuthority::Create());
  const std::vector<std::string> system = SystemCertificates();
  const std::string file = host.Variable("SSL_CERT_FILE");
  const std::vector<std::string> named = CertificatesAt(file);
  trust->folders_ = host.Variable("SSL_CERT_DIR");
  const bool hashed = trust->folders_.empty() && HasHashedNames(kSystemFolder);
  if (hashed) trust->folders_ = kSystemFolder;
  trust->certificates_ = file.empty() ? system : named;
  std::set<std::string> seen(system.begin(), system.end());
  if (hashed) {
    std::erase_if(trust->certificates_,
                  [&](const std::string& der) { return seen.contains(der); });
  }

  std::vector<std::string> all = {trust->authority_->certificate()};
  const auto add = [&](const std::vector<std::string>& certificates) {
    for (const std::string& der : certificates) {
      if (seen.insert(der).second) all.push_back(der);
    }
  };
  add(named);
  for (const auto& [name, ours] : kTrustVariables) {
    const auto own = given.find(name);
    if (own != given.end() && IsAbsolute(own->second)) {
      add(CertificatesAt(own->second));
    }
  }
  trust->files_[kExtraFile] = AsPem(all);
  all.insert(all.end(), system.begin(), system.end());
  trust->files_[kAllFile] = AsPem(all);
  trust->files_[kJavaFile] = net::JavaTrustStore(all);
  return trust;
}

Variables Trust::VariablesFor(const std::string& folder) {
  Variables variables = {
      {"JAVA_TOOL_OPTIONS",
       "-Djavax.net.ssl.trustStore=" + JoinPath(folder, kJavaFile)}};
  for (const auto& [name, file] : kTrustVariables) {
    variables[name] = JoinPath(folder, file);
  }
  return variables;
}

absl::StatusOr<net::TlsContext> Trust::ToCommand(const HostName& host) {
  const std::lock_guard lock(mutex_);
  if (to_command_.size() > kMostContexts) to_command_.clear();
  net::TlsContext& context = to_command_[host.text];
  if (context == nullptr) {
    std::vector<std::string> names = {host.text};
    // Through a proxy, Node looks for this name in place of an address.
    if (host.address) names.emplace_back("localhost");
    if (IsLocalhost(host)) names = {"localhost", "127.0.0.1", "[::1]"};
    ASSIGN_OR_RETURN(context, authority_->ServerContext(names));
  }
  return context;
}

absl::StatusOr<net::TlsContext> Trust::ToServer(const std::string& more) {
  const std::lock_guard lock(mutex_);
  if (to_server_.size() > kMostContexts) to_server_.clear();
  net::TlsContext& context = to_server_[more];
  if (context == nullptr) {
    std::vector<std::string> all = CertificatesIn(more);
    all.insert(all.end(), certificates_.begin(), certificates_.end());
    ASSIGN_OR_RETURN(context, net::ClientContext(all, folders_));
  }
  return context;
}

absl::StatusOr<std::shared_ptr<Trust>> TrustSupply::Get(
    const Host& host, const Variables& given) {
  const std::lock_guard lock(mutex_);
  const absl::Time now = absl::Now();
  if (trust_ == nullptr ||
      (renews_ && absl::AbsDuration(now - made_) > kRenewal)) {
    ASSIGN_OR_RETURN(trust_, Trust::Create(host, given));
    made_ = now;
  }
  return trust_;
}

}  // namespace bailiff::ports
