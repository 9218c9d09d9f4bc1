#include "policy/load/ceilings/grant_cover.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/path.h"
#include "policy/glob/glob.h"
#include "policy/network/credentials.h"

namespace bailiff::loading {
namespace {

bool IsPlainPath(absl::string_view path) {
  const std::vector<absl::string_view> names = absl::StrSplit(path, '/');
  return path.find_first_of("*?[{\\:") == absl::string_view::npos &&
         std::ranges::count(names, "..") == 0;
}

struct HostEntry {
  explicit HostEntry(absl::string_view text) {
    const size_t colon = text.rfind(':');
    if (colon != absl::string_view::npos && colon > 0 &&
        (text.find(':') == colon || text[colon - 1] == ']')) {
      port = text.substr(colon + 1);
      text = text.substr(0, colon);
    }
    host = absl::AsciiStrToLower(absl::StripSuffix(text, "."));
  }

  // A wildcard does not open these.
  bool IsAddress() const {
    return host == "localhost" ||
           host.find_first_of(":/") != std::string::npos ||
           host.find_first_not_of("0123456789.") == std::string::npos;
  }

  std::string host;
  absl::string_view port;
};

}  // namespace

bool PathCovers(absl::string_view wide, absl::string_view narrow) {
  if (wide == narrow) return true;
  absl::ConsumeSuffix(&wide, "/**");
  absl::ConsumeSuffix(&narrow, "/**");
  if (wide.empty() || narrow.empty() || !IsPlainPath(wide) ||
      !IsPlainPath(narrow)) {
    return false;
  }
  const auto rooted = [](absl::string_view path) {
    if (IsAbsolute(path)) return CleanPath(absl::StrCat("/root", path));
    return CleanPath(absl::StrCat(path[0] == '~' ? "/" : "/workspace/", path));
  };
  return IsWithin(rooted(narrow), rooted(wide));
}

bool HostCovers(absl::string_view wide, absl::string_view narrow) {
  const HostEntry outer(wide);
  const HostEntry inner(narrow);
  if (!outer.port.empty() && outer.port != inner.port) return false;
  if (outer.host == inner.host) return true;
  return outer.host.starts_with('*') && !inner.IsAddress() &&
         inner.host.ends_with(outer.host.substr(1));
}

bool RequestsCover(const v1::RequestRule& wide, const v1::RequestRule& narrow) {
  // An empty list is any.
  const auto within = [](const auto& outer, const auto& inner,
                         const auto& covers) {
    const auto is_covered = [&](const std::string& one) {
      return std::ranges::any_of(
          outer, [&](const auto& by) { return covers(by, one); });
    };
    return outer.empty() ||
           (!inner.empty() && std::ranges::all_of(inner, is_covered));
  };
  const auto path_covers = [](absl::string_view outer,
                              absl::string_view inner) {
    return outer == inner ||
           (absl::ConsumeSuffix(&outer, "**") && absl::EndsWith(outer, "/") &&
            absl::StartsWith(inner, outer));
  };
  return within(wide.host(), narrow.host(), HostCovers) &&
         within(wide.method(), narrow.method(), absl::EqualsIgnoreCase) &&
         within(wide.path(), narrow.path(), path_covers);
}

bool CredentialCovers(const v1::Credential& wide,
                      const v1::Credential& narrow) {
  return ports::CredentialLine(wide, {}) == ports::CredentialLine(narrow, {}) &&
         RequestsCover(ports::RequestsOf(wide), ports::RequestsOf(narrow));
}

bool NameCovers(absl::string_view wide, absl::string_view narrow) {
  return wide == narrow ||
         (!absl::StrContains(wide, '?') && GlobMatches(wide, narrow));
}

bool PackageCovers(absl::string_view wide, absl::string_view narrow) {
  if (wide == narrow || wide == "*") return true;
  const absl::string_view name = absl::StripPrefix(narrow, "@");
  const bool plain =
      narrow != "*" && !absl::StartsWith(name, ".") &&
      name.find_first_of("@:>#~\\") == absl::string_view::npos &&
      std::ranges::count(name, '/') == (name.size() < narrow.size() ? 1 : 0);
  return plain && NameCovers(wide, narrow);
}

}  // namespace bailiff::loading
