#include <pwd.h>
#include <unistd.h>

#include <vector>

#include "absl/strings/str_split.h"
#include "base/host.h"
#include "base/path.h"

namespace bailiff {
namespace {

bool IsUsableHome(const std::string& path) {
  return IsAbsolute(path) && CleanPath(path) != "/";
}

std::string HomeOfAccount(auto look_up, auto account) {
  passwd entry{};
  passwd* found = nullptr;
  std::vector<char> buffer(size_t{16} << 10);
  look_up(account, &entry, buffer.data(), buffer.size(), &found);
  return found == nullptr ? "" : found->pw_dir;
}

}  // namespace

constinit const Platform kThisPlatform = kLinuxPlatform;

Host Host::Current() {
  Host host;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    host.environment.insert(std::pair<std::string, std::string>(
        absl::StrSplit(*entry, absl::MaxSplits('=', 1))));
  }
  std::string home = host.Variable("HOME");
  if (!IsUsableHome(home)) home = HomeOfAccount(getpwuid_r, getuid());
  host.home = IsUsableHome(home) ? CleanPath(home) : "/nonexistent";
  return host;
}

std::string HomeOfUser(const std::string& name) {
  return HomeOfAccount(getpwnam_r, name.c_str());
}

std::string Host::Variable(const std::string& name) const {
  const auto found = environment.find(name);
  return found == environment.end() ? "" : found->second;
}

std::string Host::StateDirectory() const {
  const std::string state = Variable("XDG_STATE_HOME");
  return CleanPath(JoinPath(
      IsAbsolute(state) ? state : JoinPath(home, ".local/state"), "bailiff"));
}

}  // namespace bailiff
