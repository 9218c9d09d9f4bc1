#include "sandbox/net/tls/tls_session.h"

#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "absl/strings/str_cat.h"
#include "sandbox/net/tls/openssl.h"

namespace bailiff::net {
namespace {

absl::Status TlsFailure() {
  return absl::UnavailableError(
      absl::StrCat("TLS failed: ", TakeOpenSslError()));
}

}  // namespace

TlsSession::TlsSession(const TlsContext& context)
    : ssl_(SSL_new(context.get()), SSL_free) {
  if (ssl_ == nullptr) return;
  SSL_set_bio(ssl_.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
}

absl::StatusOr<TlsSession> TlsSession::Accept(const TlsContext& context) {
  TlsSession session(context);
  if (session.ssl_ == nullptr) return TlsFailure();
  SSL_set_accept_state(session.ssl_.get());
  return session;
}

absl::StatusOr<TlsSession> TlsSession::Connect(const TlsContext& context,
                                               const std::string& host) {
  TlsSession session(context);
  SSL* ssl = session.ssl_.get();
  if (ssl == nullptr) return TlsFailure();
  SSL_set_connect_state(ssl);
  SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  X509_VERIFY_PARAM* wanted = SSL_get0_param(ssl);
  const std::optional<std::string> address = BareAddress(host);
  const bool named =
      address ? X509_VERIFY_PARAM_set1_ip_asc(wanted, address->c_str()) == 1
              : X509_VERIFY_PARAM_set1_host(wanted, host.c_str(), 0) == 1 &&
                    SSL_set_tlsext_host_name(ssl, host.c_str()) == 1;
  if (!named) return TlsFailure();
  return session;
}

absl::Status TlsSession::Decrypt(absl::string_view bytes, std::string& plain) {
  SSL* ssl = ssl_.get();
  size_t count = 0;
  if (!bytes.empty() && BIO_write_ex(SSL_get_rbio(ssl), bytes.data(),
                                     bytes.size(), &count) != 1) {
    return TlsFailure();
  }
  char record[SSL3_RT_MAX_PLAIN_LENGTH];
  while (SSL_read_ex(ssl, record, sizeof record, &count) == 1) {
    plain.append(record, count);
  }
  const int error = SSL_get_error(ssl, 0);
  if (error == SSL_ERROR_WANT_READ || error == SSL_ERROR_ZERO_RETURN) {
    return absl::OkStatus();
  }
  absl::Status failure = TlsFailure();
  const int64_t verdict = SSL_get_verify_result(ssl);
  if (verdict == X509_V_OK) return failure;
  return absl::UnauthenticatedError(X509_verify_cert_error_string(verdict));
}

absl::Status TlsSession::Encrypt(absl::string_view plain) {
  size_t count = 0;
  return SSL_write_ex(ssl_.get(), plain.data(), plain.size(), &count) == 1
             ? absl::OkStatus()
             : TlsFailure();
}

void TlsSession::Close() {
  if (SSL_shutdown(ssl_.get()) < 0) ERR_clear_error();
}

void TlsSession::TakeOutput(std::string& out) {
  BIO* written = SSL_get_wbio(ssl_.get());
  const size_t size = BIO_ctrl_pending(written);
  if (size == 0) return;
  out.resize(out.size() + size);
  size_t count = 0;
  BIO_read_ex(written, &out[out.size() - size], size, &count);
}

bool TlsSession::established() const {
  return SSL_is_init_finished(ssl_.get()) == 1;
}

bool TlsSession::closed_by_peer() const {
  return (SSL_get_shutdown(ssl_.get()) & SSL_RECEIVED_SHUTDOWN) != 0;
}

std::string TlsSession::server_name() const {
  const char* name = SSL_get_servername(ssl_.get(), TLSEXT_NAMETYPE_host_name);
  return name == nullptr ? "" : name;
}

}  // namespace bailiff::net
