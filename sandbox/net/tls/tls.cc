#include "sandbox/net/tls/tls.h"

#include <openssl/rand.h>
#include <openssl/sha.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <cstdint>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "sandbox/net/tls/openssl.h"

namespace bailiff::net {
namespace {

using Key = Owned<EVP_PKEY, EVP_PKEY_free>;
using Certificate = Owned<X509, X509_free>;
using Extensions = std::vector<std::pair<int, std::string>>;

// A list of one protocol, after its length.
constexpr unsigned char kHttp1[] = "\x08http/1.1";

absl::Status CheckOpenSsl(bool succeeded, absl::string_view what) {
  if (succeeded) return absl::OkStatus();
  return absl::InternalError(
      absl::StrCat("cannot ", what, ": ", TakeOpenSslError()));
}

// Its settings file could load code. Threads may still use it at the exit.
absl::Status StartOpenSsl() {
  return CheckOpenSsl(
      OPENSSL_init_ssl(OPENSSL_INIT_NO_LOAD_CONFIG | OPENSSL_INIT_NO_ATEXIT,
                       nullptr) == 1,
      "start OpenSSL");
}

absl::StatusOr<Key> MakeKey() {
  Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  RETURN_IF_ERROR(CheckOpenSsl(key != nullptr, "make a key"));
  return key;
}

// Without `issuer`, the certificate is its own.
absl::StatusOr<Certificate> Issue(absl::string_view role, EVP_PKEY* key,
                                  const Extensions& extensions, X509* issuer,
                                  EVP_PKEY* issuer_key) {
  Certificate owned(X509_new());
  X509* made = owned.get();
  uint64_t serial = 0;
  RETURN_IF_ERROR(CheckOpenSsl(
      made != nullptr && RAND_bytes(reinterpret_cast<unsigned char*>(&serial),
                                    sizeof serial) == 1,
      "make a certificate"));
  if (issuer == nullptr) issuer = made;
  // Clients find an issuer by its name, so no two may share one.
  const std::string name = absl::StrCat("Bailiff ", role, " ", serial);
  bool fine =
      X509_set_version(made, X509_VERSION_3) == 1 &&
      ASN1_INTEGER_set_uint64(X509_get_serialNumber(made), serial | 1) == 1 &&
      X509_gmtime_adj(X509_getm_notBefore(made), -3600) != nullptr &&
      X509_gmtime_adj(X509_getm_notAfter(made),
                      absl::ToInt64Seconds(kAuthorityLifetime)) != nullptr &&
      X509_NAME_add_entry_by_txt(
          X509_get_subject_name(made), "CN", MBSTRING_ASC,
          reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1,
          0) == 1 &&
      X509_set_issuer_name(made, X509_get_subject_name(issuer)) == 1 &&
      X509_set_pubkey(made, key) == 1;
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, made, nullptr, nullptr, 0);
  for (const auto& [kind, value] : extensions) {
    const Owned<X509_EXTENSION, X509_EXTENSION_free> extension(
        X509V3_EXT_nconf_nid(nullptr, &context, kind, value.c_str()));
    fine = fine && extension && X509_add_ext(made, extension.get(), -1) == 1;
  }
  RETURN_IF_ERROR(
      CheckOpenSsl(fine && X509_sign(made, issuer_key, EVP_sha256()) > 0,
                   "sign a certificate"));
  return owned;
}

absl::StatusOr<TlsContext> MakeContext(const SSL_METHOD* method) {
  TlsContext context(SSL_CTX_new(method), SSL_CTX_free);
  RETURN_IF_ERROR(CheckOpenSsl(
      context != nullptr &&
          SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION) == 1,
      "set up TLS"));
  SSL_CTX_set_security_level(context.get(), 2);
  SSL_CTX_set_options(context.get(),
                      SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context.get(), SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context.get(), 0);
  return context;
}

int ChooseHttp1(SSL*, const unsigned char** chosen, unsigned char* chosen_size,
                const unsigned char* offered, unsigned int size, void*) {
  unsigned char* found = nullptr;
  if (SSL_select_next_proto(&found, chosen_size, kHttp1, sizeof kHttp1 - 1,
                            offered, size) != OPENSSL_NPN_NEGOTIATED) {
    return SSL_TLSEXT_ERR_NOACK;
  }
  *chosen = found;
  return SSL_TLSEXT_ERR_OK;
}

class OpenSslAuthority final : public CertificateAuthority {
 public:
  absl::Status Make() {
    ASSIGN_OR_RETURN(key_, MakeKey());
    ASSIGN_OR_RETURN(server_key_, MakeKey());
    ASSIGN_OR_RETURN(
        certificate_,
        Issue("authority", key_.get(),
              {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
               {NID_key_usage, "critical,keyCertSign,cRLSign"},
               {NID_subject_key_identifier, "hash"}},
              nullptr, key_.get()));
    const int size = i2d_X509(certificate_.get(), nullptr);
    RETURN_IF_ERROR(CheckOpenSsl(size > 0, "write a certificate"));
    der_.resize(size);
    auto* to = reinterpret_cast<unsigned char*>(der_.data());
    i2d_X509(certificate_.get(), &to);
    return absl::OkStatus();
  }

  const std::string& certificate() const override { return der_; }

  absl::StatusOr<TlsContext> ServerContext(
      const std::vector<std::string>& hosts) const override {
    const std::string names =
        absl::StrJoin(hosts, ",", [](std::string* out, const auto& host) {
          const std::optional<std::string> address = BareAddress(host);
          absl::StrAppend(out,
                          address ? "IP:" : "DNS:", address.value_or(host));
        });
    ASSIGN_OR_RETURN(const Certificate certificate,
                     Issue("proxy", server_key_.get(),
                           {{NID_basic_constraints, "critical,CA:FALSE"},
                            {NID_key_usage, "critical,digitalSignature"},
                            {NID_ext_key_usage, "serverAuth"},
                            {NID_subject_key_identifier, "hash"},
                            {NID_authority_key_identifier, "keyid:always"},
                            {NID_subject_alt_name, names}},
                           certificate_.get(), key_.get()));
    ASSIGN_OR_RETURN(TlsContext context, MakeContext(TLS_server_method()));
    RETURN_IF_ERROR(CheckOpenSsl(
        SSL_CTX_use_certificate(context.get(), certificate.get()) == 1 &&
            SSL_CTX_use_PrivateKey(context.get(), server_key_.get()) == 1,
        "use a certificate"));
    SSL_CTX_set_mode(context.get(), SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_alpn_select_cb(context.get(), ChooseHttp1, nullptr);
    return context;
  }

 private:
  Key key_;
  // One serves for every host.
  Key server_key_;
  Certificate certificate_;
  std::string der_;
};

void AppendBigEndian(uint64_t number, int bytes, std::string& out) {
  while (bytes-- > 0) out += static_cast<char>(number >> (8 * bytes));
}

void AppendSized(absl::string_view text, int size_bytes, std::string& out) {
  AppendBigEndian(text.size(), size_bytes, out);
  absl::StrAppend(&out, text);
}

}  // namespace

absl::StatusOr<std::unique_ptr<CertificateAuthority>>
CertificateAuthority::Create() {
  RETURN_IF_ERROR(StartOpenSsl());
  auto authority = std::make_unique<OpenSslAuthority>();
  RETURN_IF_ERROR(authority->Make());
  return authority;
}

absl::StatusOr<TlsContext> ClientContext(
    const std::vector<std::string>& certificates, const std::string& folders) {
  RETURN_IF_ERROR(StartOpenSsl());
  ASSIGN_OR_RETURN(TlsContext context, MakeContext(TLS_client_method()));
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_alpn_protos(context.get(), kHttp1, sizeof kHttp1 - 1);
  X509_STORE* store = SSL_CTX_get_cert_store(context.get());
  // What cannot be read is not trusted.
  if (!folders.empty()) X509_STORE_load_path(store, folders.c_str());
  for (const std::string& der : certificates) {
    const auto* from = reinterpret_cast<const unsigned char*>(der.data());
    const Certificate certificate(
        d2i_X509(nullptr, &from, static_cast<int64_t>(der.size())));
    if (certificate) X509_STORE_add_cert(store, certificate.get());
  }
  ERR_clear_error();
  return context;
}

// In the JKS format, which every Java reads without a password.
std::string JavaTrustStore(const std::vector<std::string>& certificates) {
  constexpr int kVersion = 2;
  constexpr int kTrustedEntry = 2;
  std::string store;
  AppendBigEndian(0xfeedfeed, 4, store);
  AppendBigEndian(kVersion, 4, store);
  AppendBigEndian(certificates.size(), 4, store);
  for (size_t i = 0; i < certificates.size(); ++i) {
    AppendBigEndian(kTrustedEntry, 4, store);
    AppendSized(absl::StrCat("trusted-", i), 2, store);
    AppendBigEndian(0, 8, store);  // When it was added.
    AppendSized("X.509", 2, store);
    AppendSized(certificates[i], 4, store);
  }
  // A checksum for programs that give the customary password, in UTF-16.
  std::string summed;
  for (const char c : absl::string_view("changeit")) {
    AppendBigEndian(c, 2, summed);
  }
  absl::StrAppend(&summed, "Mighty Aphrodite", store);
  unsigned char digest[SHA_DIGEST_LENGTH] = {};
  SHA1(reinterpret_cast<const unsigned char*>(summed.data()), summed.size(),
       digest);
  return store.append(std::begin(digest), std::end(digest));
}

}  // namespace bailiff::net
