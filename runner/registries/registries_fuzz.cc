// Settings, answers and a registry's pages, through each of their readers.

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string>
#include <vector>

#include "base/utf8.h"
#include "runner/registries/access.h"
#include "runner/registries/logins.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using bailiff::internal::Registry;
  namespace registries = bailiff::registries;
  const std::string text(reinterpret_cast<const char*>(data), size);
  // Findings are messages, whose texts are UTF-8 as the settings are.
  const std::string valid = bailiff::ToValidUtf8(text);
  registries::UserSettings settings;
  for (const char* role :
       {"npmrc", "pnpm", "yarnrc", "yarnrc.yml", "user", "netrc"}) {
    settings.files.push_back({role, {}, valid});
  }
  const std::vector<std::string> answers(3, valid);
  for (const char* name : {"yarn", "uv", "cargo", "go"}) {
    auto findings = registries::FindTool(name)->read(answers, settings);
    if (findings.ok()) TakeLoginsOut(settings, *findings).IgnoreError();
  }

  Registry index;
  index.set_kind(Registry::PYTHON_INDEX);
  const auto access = registries::AccessTo(
      {{registries::FindTool("pip"),
        *registries::Address::Parse("https://index.test/simple"), index}});
  const auto watcher =
      access.watch(access.pages[0], [](const bailiff::v1::RequestRule& rule) {
        const auto opened =
            registries::Address::Parse("http://" + rule.host(0));
        if (!opened || opened->host.address) std::abort();
      });
  watcher.on_head(302, text);
  watcher.on_head(200, "");
  watcher.on_body(text.substr(0, size / 2));
  watcher.on_body(text.substr(size / 2));
  return 0;
}
