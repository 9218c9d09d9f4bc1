#include "runner/registries/downloads.h"

#include <algorithm>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/url.h"
#include "policy/network/host_pattern.h"
#include "re2/re2.h"

namespace bailiff::registries {
namespace {

using ports::LearntAccess;
using Kind = internal::Registry::Kind;

// A link is found even if it is cut in two, up to this length.
constexpr size_t kLongestLink = 2048;
constexpr size_t kMostDownloadRules = 8000;

// A page that each index of its kind has, or is likely to.
absl::string_view TellingPage(Kind kind) {
  return kind == internal::Registry::CARGO_INDEX ? "/config.json" : "/pip/";
}

// The proxy checks where a name leads, but takes a rule's address as meant.
bool MayLeadTo(const ports::HostName& from, const ports::HostName& to) {
  if (ports::NamesLoopback(to.text)) return ports::NamesLoopback(from.text);
  return !to.address || to == from;
}

class Downloads : public std::enable_shared_from_this<Downloads> {
 public:
  explicit Downloads(const std::vector<KnownRegistry>& registries) {
    for (const KnownRegistry& one : registries) {
      servers_.insert(one.address.Server());
      indexes_.emplace_back(one.address, one.found.kind());
    }
  }

  LearntAccess::Watcher Watch(const LearntAccess::Request& request,
                              const LearntAccess::Allow& allow) {
    const std::optional<Address> from = Address::Parse(
        absl::StrCat(request.tls ? "https://" : "http://", request.host, ":",
                     request.port, request.target));
    const std::optional<const RE2*> vouching =
        from ? Vouching(*from) : std::nullopt;
    if (!vouching) return {};
    const auto self = shared_from_this();
    const RE2* links = *vouching;
    // An error's page may repeat what the command asked for.
    const auto found = std::make_shared<bool>(false);
    LearntAccess::Watcher watcher;
    watcher.on_head = [=](int status, absl::string_view location) {
      *found = status == 200;
      if (status / 100 == 3) self->Follow(*from, location, links, allow);
    };
    if (links == nullptr) return watcher;
    watcher.on_body = [=,
                       text = std::string()](absl::string_view piece) mutable {
      if (!*found) return;
      absl::StrAppend(&text, piece);
      re2::StringPiece rest(text);
      for (std::string url; RE2::FindAndConsume(&rest, *links, &url);) {
        self->OpenFolder(*from, absl::StrReplaceAll(url, {{"\\/", "/"}}),
                         allow);
      }
      text.erase(0, text.size() - std::min<size_t>(rest.size(), kLongestLink));
    };
    return watcher;
  }

 private:
  // Empty unless the page is a registry's, or one of its redirects led there.
  std::optional<const RE2*> Vouching(const Address& page) {
    if (servers_.contains(page.Server())) return LinksIn(page);
    const std::lock_guard lock(mutex_);
    const auto found = redirects_.find(page.Server() + page.path);
    if (found == redirects_.end()) return std::nullopt;
    return found->second;
  }

  // Finds the download addresses in this page. Null if it has none.
  const RE2* LinksIn(const Address& page) const {
    static const RE2* const kInConfig = new RE2(R"re("dl"\s*:\s*"([^"]*)")re");
    static const RE2* const kInProject = new RE2(
        R"re((?:<a\s(?:[^>]*\s)?href=|[{,]\s*"url"\s*:\s*)"(http[^"]*)")re",
        RE2::Latin1);
    for (const auto& [index, kind] : indexes_) {
      absl::string_view rest = page.Folder();
      if (index.Server() != page.Server() ||
          !absl::ConsumePrefix(&rest, index.Folder())) {
        continue;
      }
      if (kind == internal::Registry::CARGO_INDEX &&
          rest == TellingPage(kind)) {
        return kInConfig;
      }
      if (kind == internal::Registry::PYTHON_INDEX &&
          RE2::FullMatch(std::string(rest), R"(/[\w-]+)")) {
        return kInProject;
      }
    }
    return nullptr;
  }

  static std::optional<Address> Resolve(const Address& from,
                                        absl::string_view url) {
    std::optional<Address> to =
        Address::Parse(absl::StartsWith(url, "//")
                           ? absl::StrCat(from.tls ? "https:" : "http:", url)
                           : std::string(url));
    // In a rule, a star would stand for any path.
    if (!to || absl::StrContains(PercentDecode(to->path), '*') ||
        !MayLeadTo(from.host, to->host)) {
      return std::nullopt;
    }
    return to;
  }

  // Opens that one path, which then counts as the page that led to it.
  void Follow(const Address& from, absl::string_view location, const RE2* links,
              const LearntAccess::Allow& allow) {
    const std::optional<Address> to = Resolve(from, location);
    if (!to) return;
    const std::lock_guard lock(mutex_);
    if (Open(*to, to->path, allow)) redirects_[to->Server() + to->path] = links;
  }

  // Many such hosts serve everybody's files, each owner's under a top folder.
  void OpenFolder(const Address& from, absl::string_view url,
                  const LearntAccess::Allow& allow) {
    const std::optional<Address> to = Resolve(from, url);
    if (!to) return;
    const std::string top = to->path.substr(0, to->path.find('/', 1));
    const bool is_file = top == to->path && absl::StrContains(top, '.');
    const bool varies = top == "/" || absl::StrContains(top, '{');
    const std::lock_guard lock(mutex_);
    Open(*to, is_file || varies ? "/**" : top + "/**", allow);
  }

  // Returns whether that is new.
  bool Open(const Address& to, const std::string& path,
            const LearntAccess::Allow& allow) {
    if (servers_.contains(to.Server()) ||
        opened_.size() >= kMostDownloadRules ||
        !opened_.insert(to.Server() + path).second) {
      return false;
    }
    v1::RequestRule rule = ReadingRule(to);
    rule.add_path(path);
    allow(rule);
    return true;
  }

  std::set<std::string> servers_;
  std::vector<std::pair<Address, Kind>> indexes_;
  std::mutex mutex_;
  std::set<std::string> opened_;
  // Where redirects have led, each with what finds the links there.
  std::map<std::string, const RE2*> redirects_;
};

}  // namespace

v1::RequestRule ReadingRule(const Address& address) {
  v1::RequestRule rule;
  rule.add_host(address.Server());
  rule.add_method("GET");
  rule.add_method("HEAD");
  return rule;
}

void FollowToDownloads(const std::vector<KnownRegistry>& registries,
                       LearntAccess& access) {
  access.watch = std::bind_front(&Downloads::Watch,
                                 std::make_shared<Downloads>(registries));
  std::set<std::string> seen;
  for (const KnownRegistry& one : registries) {
    const Address& index = one.address;
    const std::string page =
        absl::StrCat(index.Folder(), TellingPage(one.found.kind()));
    if (one.found.kind() != internal::Registry::PLAIN &&
        seen.insert(index.Server() + page).second) {
      access.pages.push_back(
          {index.tls, index.host.text, index.port, "GET", page});
    }
  }
}

}  // namespace bailiff::registries
