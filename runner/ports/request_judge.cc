#include "runner/ports/request_judge.h"

#include <algorithm>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "base/url.h"
#include "base/utf8.h"
#include "policy/network/credentials.h"
#include "runner/ports/secret_fields.h"

namespace bailiff::ports {
namespace {

constexpr size_t kMostShownBytes = 1024;
constexpr size_t kMostRequestNotes = 10;
constexpr size_t kMostRequestRules = 10'000;
constexpr size_t kMostOldSecrets = 16;
// A shorter one may be a word that packages have too.
constexpr size_t kLeastRegistryPasswordBytes = 16;

constexpr absl::string_view kLocalhostAddresses[] = {"127.0.0.1", "::1"};
// Without the link-local ones, where clouds serve their credentials.
constexpr absl::string_view kPrivateAddresses[] = {
    "10.0.0.0/8",    "100.64.0.0/10",  "127.0.0.0/8", "::1",
    "172.16.0.0/12", "192.168.0.0/16", "fc00::/7"};

// Behind another proxy, these choose the site as Host does.
constexpr absl::string_view kHostHeaders[] = {
    "x-forwarded-host", "x-forwarded-server", "x-host", "x-original-host",
    "x-http-host-override"};
// The proxy writes these itself, so one that is left is in another spelling.
constexpr absl::string_view kFramingHeaders[] = {"content-length",
                                                 "transfer-encoding"};
constexpr absl::string_view kMethodsWithBodies[] = {"PATCH", "POST", "PUT"};

// The values of "host" in the header Forwarded.
void AddForwardedHosts(absl::string_view value,
                       std::vector<std::string>& hosts) {
  for (const absl::string_view entry :
       absl::StrSplit(value, absl::ByAnyChar(",;"))) {
    std::string text = absl::AsciiStrToLower(entry);
    std::erase_if(text,
                  [](char c) { return c == '"' || absl::ascii_isspace(c); });
    if (text.starts_with("host="))
      hosts.push_back(text.substr(text.find('=') + 1));
  }
}

void AddPatterns(std::span<const absl::string_view> texts,
                 std::vector<HostPattern>& patterns) {
  for (const absl::string_view text : texts) {
    patterns.push_back(*HostPattern::Parse(text));
  }
}

std::string Shown(absl::string_view text) {
  return EscapeForDisplay(text.substr(0, kMostShownBytes));
}

bool StaysOnLoopback(const net::Route& route) {
  return !route.upstream &&
         std::ranges::all_of(route.endpoints, [](const net::Endpoint& to) {
           return NamesLoopback(to.address.ToString());
         });
}

// All that the command wrote, as a lenient server would read it.
std::string WrittenIn(const net::Request& request) {
  std::string text = request.target;
  for (const net::HttpField& field : request.fields) {
    absl::StrAppend(&text, "/", field.value);
  }
  for (int i = 0; i < 3; ++i) text = PercentDecode(text);
  std::erase_if(text, absl::ascii_isspace);
  return absl::AsciiStrToLower(text);
}

// Servers repeat a "next" parameter or a header such as Forwarded in their
// redirects and links, and then the choice would be the command's.
bool CommandChose(const std::string& entry, absl::string_view written,
                  const HostName& asked, uint16_t asked_port) {
  const size_t colon = entry.rfind(':');
  const std::string host = entry.substr(0, colon);
  const std::string port = entry.substr(colon + 1);
  // Any request may well have the name of its own server.
  if (!absl::EndsWith("." + asked.text, "." + host)) {
    return absl::StrContains(written, host);
  }
  return port != "80" && port != "443" && port != absl::StrCat(asked_port) &&
         absl::StrContains(written, port);
}

}  // namespace

// One request, on its way through the checks.
class RequestJudge::Case {
 public:
  Case(std::shared_ptr<RequestJudge> judge, const Server& server,
       const net::Request& request, std::stop_token stop)
      : judge_(std::move(judge)),
        server_(server),
        request_(request),
        stop_(std::move(stop)),
        meanings_(request.method, request.target, request.has_body),
        attempt_(NetworkViolation(server.host.text, server.port, {})),
        passage_{.fields = request.fields} {
    for (const net::HttpField& field : request.fields) {
      meanings_.AddHeader(field.name, field.value);
    }
    attempt_.set_request(Shown(request.method + " " + meanings_.paths[0]));
  }

  absl::StatusOr<net::Passage> Decide() {
    RETURN_IF_ERROR(CheckHost());
    if (request_.wants_websocket) {
      return Refuse(
          "the proxy reads this host's requests, and cannot read a "
          "WebSocket");
    }
    for (const net::HttpField& field : request_.fields) {
      if (std::ranges::count(kFramingHeaders, HeaderKey(field.name)) > 0) {
        return Refuse(absl::StrCat("servers differ on whether its header ",
                                   Shown(field.name), " says where it ends"));
      }
    }
    if (server_.limited && !judge_->Allows(server_, meanings_)) {
      return Refuse(absl::StrCat("no allow_request matches", OtherMeanings()),
                    AllowRequestLine(JustThis()));
    }
    // A server that expects no body may read it as another request.
    passage_.closes =
        request_.has_body &&
        std::ranges::count(kMethodsWithBodies, request_.method) == 0;
    RETURN_IF_ERROR(AddSecrets());
    if (const RecordRequest& record = judge_->options_.record) {
      attempt_.clear_refusal();
      const absl::Status recorded = record(attempt_, used_);
      if (!recorded.ok()) {
        return Refuse("the audit log cannot be written", "",
                      v1::AUDIT_LOG_FAILED);
      }
    }
    Watch();
    return std::move(passage_);
  }

 private:
  // A server that has several sites would go by these.
  absl::Status CheckHost() {
    std::vector<std::string> authorities = request_.authorities;
    for (const auto& [name, value] : request_.fields) {
      const std::string key = HeaderKey(name);
      if (std::ranges::count(kHostHeaders, key) > 0)
        authorities.push_back(value);
      if (key == "forwarded") AddForwardedHosts(value, authorities);
    }
    bool with_port = server_.port != (request_.tls ? 443 : 80);
    for (const std::string& text : authorities) {
      const std::optional<net::Authority> named = net::SplitAuthority(text);
      const auto host = HostName::Parse(named ? named->host : "");
      if (!named || !host.ok() ||
          named->port.value_or(server_.port) != server_.port ||
          (*host != server_.host &&
           !(IsLocalhost(*host) && IsLocalhost(server_.host)))) {
        return Refuse(absl::StrCat("it names another host, \"", Shown(text),
                                   "\", than its connection is for"));
      }
      with_port = with_port || named->port.has_value();
    }
    passage_.authority = with_port ? attempt_.subject() : server_.host.text;
    return absl::OkStatus();
  }

  absl::Status AddSecrets() {
    std::vector<const Credential*> others;
    bool any = false;
    std::set<std::string> secrets;
    for (const Credential& credential : judge_->credentials_) {
      if (!credential.pattern.NamesHost(server_.host, server_.port)) continue;
      any = true;
      // Even if this request goes without: the server may have kept it.
      const auto secret = credential.source->Get(attempt_.subject(), stop_);
      if (secret.ok()) secrets.insert(*secret);
      if (credential.pattern.Covers(meanings_)) {
        RETURN_IF_ERROR(Use(credential, secret));
      } else {
        others.push_back(&credential);
      }
    }
    for (const Credential* other : others) {
      if (!HasPlaceholder(*other)) continue;
      return Refuse(
          absl::StrCat("the credential ", other->settings.variable(),
                       " is not for it", OtherMeanings()),
          other->learnt ? "" : CredentialLine(other->settings, JustThis()));
    }
    for (const Credential* other : others) NoteMissing(*other);
    // Left unread, it would begin the next request, and get that one's secret.
    if (request_.has_body && !others.empty()) passage_.closes = true;
    if (any) passage_.secrets = judge_->ToMask(std::move(secrets));
    return absl::OkStatus();
  }

  absl::Status Use(const Credential& credential,
                   const absl::StatusOr<std::string>& secret) {
    const v1::Credential& settings = credential.settings;
    if (credential.learnt) {
      if (!used_.empty()) return absl::OkStatus();
      // A project's settings may have given the tool a token that is no good.
      const std::string& header = settings.header();
      if (request_.tls || server_.on_loopback) {
        std::erase_if(passage_.fields, [&](const net::HttpField& field) {
          return absl::EqualsIgnoreCase(
              field.name, header.empty() ? "authorization"
                                         : header.substr(0, header.find(':')));
        });
        unfilled_ = passage_.fields;
      }
    }
    const bool asked = HasPlaceholder(credential);
    const auto added = asked ? std::nullopt
                             : FieldToAdd(settings, secret.value_or(""),
                                          request_.target, passage_.fields);
    if (!asked && !added) return absl::OkStatus();
    const bool safe = request_.tls || server_.on_loopback;
    if (!safe || !secret.ok()) {
      const std::string why = absl::StrCat(
          "the credential ", settings.variable(),
          safe ? " is missing: " : " goes over plain HTTP only on the loopback",
          safe ? secret.status().message() : "");
      if (asked) {
        return Refuse(
            why, "",
            safe ? v1::CREDENTIAL_UNAVAILABLE : v1::REQUEST_NOT_ALLOWED);
      }
      // What it asks for may be public.
      judge_->AddNote(absl::StrCat("a request to ", attempt_.subject(),
                                   " went without a secret, since ", why));
      return absl::OkStatus();
    }
    if (added) {
      passage_.fields.push_back(*added);
    } else {
      ReplacePlaceholder(settings, credential.placeholder, *secret, unfilled_,
                         passage_.fields);
    }
    used_.push_back(settings.variable());
    return absl::OkStatus();
  }

  // The command knows nothing of a credential that the proxy adds.
  void NoteMissing(const Credential& credential) {
    if (credential.learnt || !FieldToAdd(credential.settings, "",
                                         request_.target, passage_.fields)) {
      return;
    }
    judge_->AddNote(
        absl::StrCat(attempt_.request(), " went to ", attempt_.subject(),
                     " without the credential ", credential.settings.variable(),
                     ", which is not for it. To allow it, add: ",
                     CredentialLine(credential.settings, JustThis())));
  }

  bool HasPlaceholder(const Credential& credential) const {
    std::vector<net::HttpField> fields = passage_.fields;
    return ReplacePlaceholder(credential.settings, credential.placeholder, "",
                              unfilled_, fields);
  }

  void Watch() {
    passage_.on_masked = [judge = judge_, host = attempt_.subject()] {
      judge->AddNote(absl::StrCat("a response from ", host,
                                  " had a credential's secret, which the "
                                  "command was shown as xxxxxx"));
    };
    const auto& watch = judge_->options_.learnt.watch;
    // With a header that names another path, the answer may be any page.
    if (!watch || meanings_.paths.size() > 1) return;
    const LearntAccess::Watcher watcher =
        watch({request_.tls, server_.host.text, server_.port, request_.method,
               request_.target},
              [judge = judge_, asked = server_,
               written = WrittenIn(request_)](const v1::RequestRule& rule) {
                for (const std::string& entry : rule.host()) {
                  if (CommandChose(entry, written, asked.host, asked.port))
                    return;
                }
                judge->AddRule(rule, false).IgnoreError();
              });
    passage_.on_body = watcher.on_body;
    if (!watcher.on_head) return;
    passage_.on_head = [on_head = watcher.on_head](const net::HttpHead& head) {
      const auto location =
          std::ranges::find_if(head.fields, [](const net::HttpField& field) {
            return absl::EqualsIgnoreCase(field.name, "location");
          });
      on_head(head.status,
              location == head.fields.end() ? "" : location->value);
    };
  }

  v1::RequestRule JustThis() const {
    return meanings_.AsRule(attempt_.subject());
  }

  std::string OtherMeanings() const {
    if (JustThis().path().empty()) return ", as servers differ on such a path";
    if (meanings_.methods.size() + meanings_.paths.size() == 2) return "";
    return absl::StrCat(
        ", as by its body, headers or query it counts as ",
        Shown(absl::StrCat(absl::StrJoin(meanings_.methods, " and "), " for ",
                           absl::StrJoin(meanings_.paths, " and "))));
  }

  absl::Status Refuse(absl::string_view why, const std::string& mend = "",
                      v1::Reason reason = v1::REQUEST_NOT_ALLOWED) {
    v1::Refusal& refusal = *attempt_.mutable_refusal();
    refusal.set_reason(reason);
    refusal.set_message(absl::StrCat(attempt_.request(), " to ",
                                     attempt_.subject(),
                                     " is not allowed: ", why));
    refusal.set_suggestion(mend);
    return judge_->options_.refusals->Add(attempt_);
  }

  const std::shared_ptr<RequestJudge> judge_;
  const Server& server_;
  const net::Request& request_;
  const std::stop_token stop_;
  RequestMeanings meanings_;
  v1::Violation attempt_;
  net::Passage passage_;
  std::vector<std::string> used_;
  // The first of the passage's fields, before any secret went in.
  std::vector<net::HttpField> unfilled_ = request_.fields;
};

absl::StatusOr<std::shared_ptr<RequestJudge>> RequestJudge::Create(
    const v1::NetworkPolicy& settings, const Host& host, Options options) {
  auto judge = std::make_shared<RequestJudge>();
  for (const v1::RequestRule& rule : settings.allow_request()) {
    RETURN_IF_ERROR(judge->AddRule(rule, false));
  }
  for (const v1::RequestRule& rule : options.learnt.requests) {
    RETURN_IF_ERROR(judge->AddRule(rule, true));
  }
  for (const v1::Credential& credential : settings.credential()) {
    RETURN_IF_ERROR(judge->AddCredential(
        credential, "",
        std::make_shared<SecretSource>(credential, host, options.ask), false));
  }
  for (const LearntAccess::Secret& secret : options.learnt.secrets) {
    RETURN_IF_ERROR(judge->AddCredential(
        secret.credential, secret.placeholder,
        std::make_shared<SecretSource>(secret.value), true));
  }
  judge->options_ = std::move(options);
  return judge;
}

absl::Status RequestJudge::AddRule(const v1::RequestRule& rule,
                                   bool private_addresses) {
  ASSIGN_OR_RETURN(RequestPattern pattern, RequestPattern::Compile(rule));
  const std::lock_guard lock(mutex_);
  if (rules_.size() == kMostRequestRules) {
    return absl::InvalidArgumentError("there are too many allow_request");
  }
  rules_.push_back({std::move(pattern), private_addresses});
  return absl::OkStatus();
}

absl::Status RequestJudge::AddCredential(const v1::Credential& settings,
                                         std::string placeholder,
                                         std::shared_ptr<SecretSource> source,
                                         bool learnt) {
  RETURN_IF_ERROR(ValidateCredential(settings));
  ASSIGN_OR_RETURN(RequestPattern pattern,
                   RequestPattern::Compile(RequestsOf(settings)));
  if (placeholder.empty()) placeholder = PlaceholderFor(settings.variable());
  credentials_.push_back({settings, std::move(pattern), std::move(placeholder),
                          std::move(source), learnt});
  return absl::OkStatus();
}

std::optional<RequestJudge::Listing> RequestJudge::Find(const HostName& host,
                                                        uint16_t port) const {
  std::optional<Listing> listing;
  const std::lock_guard lock(mutex_);
  for (const auto& [pattern, private_addresses] : rules_) {
    if (!pattern.NamesHost(host, port)) continue;
    if (!listing) listing = {.rule = pattern.rule()};
    std::vector<HostPattern>& addresses = listing->addresses;
    if (private_addresses) AddPatterns(kPrivateAddresses, addresses);
    for (const HostPattern& listed : pattern.hosts()) {
      if (listed.range()) addresses.push_back(listed);
      if (IsLocalhost(host) && listed.AsLocalhost(port)) {
        AddPatterns(kLocalhostAddresses, addresses);
      }
    }
  }
  return listing;
}

bool RequestJudge::Allows(const Server& server,
                          const RequestMeanings& meanings) const {
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(rules_, [&](const Rule& rule) {
    return rule.pattern.NamesHost(server.host, server.port) &&
           rule.pattern.Covers(meanings);
  });
}

absl::Status RequestJudge::Inspect(const HostName& host, uint16_t port,
                                   bool limited, const std::stop_token& stop,
                                   net::Route& route) {
  bool has_credential = false;
  for (const Credential& credential : credentials_) {
    if (!credential.pattern.NamesHost(host, port)) continue;
    has_credential = true;
    // Now, so that no server has to wait for a slow callback.
    credential.source->Get(absl::StrCat(host.text, ":", port), stop)
        .IgnoreError();
  }
  if (!limited && !has_credential &&
      !(options_.learnt.watch && Find(host, port))) {
    return absl::OkStatus();
  }
  std::string authorities;
  for (const LearntAccess::Authority& one : options_.learnt.authorities) {
    const absl::StatusOr<HostPattern> pattern = HostPattern::Parse(one.host);
    if (pattern.ok() && pattern->Matches(host, port)) {
      absl::StrAppend(&authorities, one.certificates, "\n");
    }
  }
  net::Inspection inspection;
  ASSIGN_OR_RETURN(inspection.to_command, options_.trust->ToCommand(host));
  ASSIGN_OR_RETURN(inspection.to_server, options_.trust->ToServer(authorities));
  inspection.judge = [judge = shared_from_this(),
                      server =
                          Server{host, port, limited, StaysOnLoopback(route)}](
                         const net::Request& request, std::stop_token stop) {
    return Case(judge, server, request, std::move(stop)).Decide();
  };
  inspection.distrust = [refusals = options_.refusals, name = host.text,
                         port](absl::string_view why) {
    v1::Refusal refusal;
    refusal.set_reason(v1::SERVER_NOT_TRUSTED);
    refusal.set_message(absl::StrCat(
        name, ":", port,
        " has a certificate that the host does not trust: ", why,
        ". Bailiff goes by the system's authorities, and by SSL_CERT_FILE and "
        "SSL_CERT_DIR in its own environment"));
    return refusals->Add(NetworkViolation(name, port, std::move(refusal)));
  };
  route.inspection =
      std::make_shared<const net::Inspection>(std::move(inspection));
  return absl::OkStatus();
}

std::vector<std::string> RequestJudge::ToMask(std::set<std::string> secrets) {
  const std::lock_guard lock(mutex_);
  for (const std::string& secret : secrets) {
    std::erase(secrets_, secret);
    secrets_.push_back(secret);
  }
  secrets.insert(secrets_.begin(), secrets_.end());
  if (secrets_.size() > credentials_.size() + kMostOldSecrets) {
    secrets_.erase(secrets_.begin());
  }
  std::vector<std::string> all(secrets.begin(), secrets.end());
  for (const std::string& secret : secrets) {
    // npm keeps a whole Basic login as one secret, and a server decodes it.
    std::string login;
    if (!absl::Base64Unescape(secret, &login) ||
        !absl::StrContains(login, ':') ||
        !std::ranges::all_of(login, absl::ascii_isprint)) {
      continue;
    }
    const std::string password = login.substr(login.find(':') + 1);
    const size_t least = std::ranges::count(options_.learnt.secrets, secret,
                                            &LearntAccess::Secret::value) > 0
                             ? kLeastRegistryPasswordBytes
                             : kLeastSecretBytes;
    if (login.size() >= kLeastSecretBytes) {
      all.push_back(password.size() >= least ? password : login);
    }
  }
  return all;
}

void RequestJudge::AddNote(std::string note) {
  const std::lock_guard lock(mutex_);
  if (notes_.size() < kMostRequestNotes) notes_.insert(std::move(note));
}

std::set<std::string> RequestJudge::TakeNotes() {
  const std::lock_guard lock(mutex_);
  return std::exchange(notes_, {});
}

}  // namespace bailiff::ports
