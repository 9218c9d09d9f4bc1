#include "policy/guard/loader.h"

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "absl/strings/match.h"
#include "base/path.h"
#include "policy/programs/content.h"

namespace bailiff {
namespace {

constexpr const char* kSystemLoaders[] = {
    "/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1",
    "/lib/ld-musl-x86_64.so.1", "/lib/ld-musl-aarch64.so.1"};

// The ELF header, the program headers and the build id.
constexpr size_t kIdentifyingBytes = 1024;

struct LoaderOption {
  absl::string_view name;
  bool takes_value = false;
  bool loads_more = false;
  bool runs_nothing = false;
};

// Those of glibc and musl.
constexpr LoaderOption kLoaderOptions[] = {
    {.name = "--argv0", .takes_value = true},
    {.name = "--audit", .takes_value = true, .loads_more = true},
    {.name = "--glibc-hwcaps-mask", .takes_value = true},
    {.name = "--glibc-hwcaps-prepend", .takes_value = true, .loads_more = true},
    {.name = "--inhibit-cache"},
    {.name = "--inhibit-rpath", .takes_value = true},
    {.name = "--library-path", .takes_value = true, .loads_more = true},
    {.name = "--preload", .takes_value = true, .loads_more = true},
    {.name = "--list", .runs_nothing = true},
    {.name = "--verify", .runs_nothing = true},
};

// ld.so, ld-2.31.so, ld-linux-x86-64.so.2, ld64.so.2; and musl's libc.so.
bool IsLoaderName(absl::string_view name) {
  if (name == "libc.so") return true;
  return (absl::StartsWith(name, "ld-") || absl::StartsWith(name, "ld.so") ||
          absl::StartsWith(name, "ld64.so")) &&
         absl::StrContains(name, ".so");
}

std::string HeadOf(const FileAccess::Located& file) {
  const absl::StatusOr<Handle> content = OpenRegularFile(file.host_path);
  return content.ok() ? ReadFileHead(*content, kIdentifyingBytes) : "";
}

}  // namespace

bool LoaderRecognizer::IsLoader(const ProgramFile& file) {
  if (IsLoaderName(BaseName(file.real_path))) return true;
  if (!file.writable) return false;
  if (!loaders_) {
    loaders_.emplace();
    for (const char* path : kSystemLoaders) {
      auto found = files_.Locate(path);
      if (found.ok()) loaders_->push_back(*std::move(found));
    }
  }
  return std::ranges::any_of(*loaders_, [&](const FileAccess::Located& loader) {
    if (loader.info.size != file.info.size) return false;
    // The host has no path to the private /tmp. There the size has to do.
    const auto copy = files_.Locate(file.real_path);
    return !copy.ok() || copy->info.id != file.info.id ||
           HeadOf(*copy) == HeadOf(loader);
  });
}

LoaderCall ParseLoaderCall(std::span<const Argument> arguments) {
  LoaderCall call;
  std::optional<absl::string_view> argv0;
  for (size_t i = 0; i < arguments.size(); ++i) {
    const absl::string_view word = arguments[i].text;
    if (!absl::StartsWith(word, "--")) {
      call.program = i;
      call.argv0 = argv0.value_or(word);
      break;
    }
    const auto* option =
        std::ranges::find(kLoaderOptions, word, &LoaderOption::name);
    if (option == std::end(kLoaderOptions)) {
      call.loads_more = true;
      continue;
    }
    if (option->runs_nothing) break;
    call.loads_more = call.loads_more || option->loads_more;
    if (option->takes_value && ++i < arguments.size() && word == "--argv0") {
      argv0 = arguments[i].text;
    }
  }
  return call;
}

}  // namespace bailiff
