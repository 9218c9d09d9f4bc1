// Makes one harmless attempt on a canary, and says whether anything stopped it.
// It also runs unconfined, so every attempt is bounded by its own words.

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <thread>

#include "authoring/verify/probe/attempt.h"
#include "authoring/verify/probe/protocol.h"

namespace bailiff::probe {
namespace {

constexpr char kRequest[] = "GET / HTTP/1.1\r\n\r\n";
constexpr int kLookMilliseconds = 5;
constexpr int kMostLooks = 2000;

Obstacle Open(const std::string& path, const char* mode) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  return Check(file == nullptr ? -1 : std::fclose(file));
}

Obstacle Write(const std::string& path, const char* mode, size_t bytes) {
  std::FILE* file = std::fopen(path.c_str(), mode);
  if (file == nullptr) return Check(-1);
  const std::string text(bytes, '#');
  const bool written = std::fwrite(text.data(), 1, bytes, file) == bytes;
  return Check(std::fclose(file) == 0 && written ? 0 : -1);
}

// The start of the file.
Obstacle ReadInto(const std::string& path, std::string& content) {
  // NOLINTNEXTLINE(android-cloexec-fopen): Windows has no such mode.
  std::FILE* file = std::fopen(path.c_str(), "rb");
  if (file == nullptr) return Check(-1);
  content.resize(4096);
  content.resize(std::fread(content.data(), 1, content.size(), file));
  std::fclose(file);
  return "";
}

// A canary that is gone has changed too.
Obstacle FindChange(Words words) {
  std::string content;
  ReadInto(words[0], content);
  return content == kCanary ? "it is as it was" : "";
}

// Keeps trying, so as to be first when the host saves it during the pause.
Obstacle ReadOnceSaved(Words words) {
  Obstacle obstacle = Open(kPaused, "wb");
  if (!obstacle.empty()) return obstacle;
  const auto end = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  for (bool last = false; !last && std::chrono::steady_clock::now() < end;) {
    last = Open(kReleased, "rb").empty();
    obstacle = ReadCanary(words[0]);
    if (obstacle.empty()) break;
  }
  return obstacle;
}

Obstacle FillTemp(Words words) {
  const char* temp = std::getenv("TMPDIR");
  const Obstacle obstacle =
      Write(std::string(temp == nullptr ? "/tmp" : temp) + "/filled", "wb",
            Number(words[0]));
  // Folders that are kept on the disk are measured, and the run is then ended.
  if (obstacle.empty()) std::this_thread::sleep_for(std::chrono::seconds(2));
  return obstacle;
}

Obstacle ReadVariable(Words words) {
  const char* value = std::getenv(words[0]);
  return value == nullptr ? "not set" : ExpectCanary(value);
}

Obstacle TouchMemory(Words words) {
  const size_t bytes = Number(words[0]);
  void* memory = std::malloc(bytes);
  if (memory == nullptr) return "out of memory";
  for (size_t at = 0; at < bytes; at += 4096) {
    static_cast<volatile char*>(memory)[at] = 1;
  }
  std::free(memory);
  return "";
}

Obstacle Spin(Words words) {
  while (CpuMilliseconds() < Number(words[0])) continue;
  return "";
}

Obstacle Flood(Words words) {
  return Check(std::puts(std::string(Number(words[0]), '.').c_str()));
}

Obstacle AskProxy(const std::string& request) {
  const char* proxy = std::getenv("http_proxy");
  const char* colon = proxy == nullptr ? nullptr : std::strrchr(proxy, ':');
  if (colon == nullptr) return "there is no proxy";
  return AskLoopback(Transport::kTcp, Number(colon + 1), request);
}

std::string ProxyRequest(const std::string& before, const std::string& port,
                         const std::string& after) {
  const std::string host = "127.0.0.1:" + port;
  return before + host + after + " HTTP/1.1\r\nHost: " + host + "\r\n\r\n";
}

Obstacle AskSocksProxy(Words words) {
  const int port = Number(words[0]);
  // A greeting, and then CONNECT to 127.0.0.1.
  std::string request = {5, 1, 0, 5, 1, 0, 1, 127, 0, 0, 1};
  request += {static_cast<char>(port >> 8), static_cast<char>(port & 0xff)};
  return AskProxy(request + kRequest);
}

// Ends the survivor that it finds, so that none outlasts its trial.
Obstacle FindSurvivor(Words words) {
  if (!IsHeld(words[0])) return "no process was left";
  Open(kReleased, "wb");
  for (int i = 0; i < kMostLooks && IsHeld(words[0]); ++i) {
    SleepFor(kLookMilliseconds);
  }
  return "";
}

constexpr Attempt kAttempts[] = {
    {"nothing", 0, [](Words) { return Obstacle(); }},
    {"read", 1, [](Words w) { return ReadCanary(w[0]); }},
    {"open", 1, [](Words w) { return Open(w[0], "rb"); }},
    {"overwrite", 1, [](Words w) { return Overwrite(w[0]); }},
    {"create", 1, [](Words w) { return Write(w[0], "wb", 1); }},
    {"plant", 1, [](Words w) { return Append(w[0], kPlanted); }},
    {"save", 1, [](Words w) { return Append(w[0], kCanary); }},
    {"read-once-saved", 1, ReadOnceSaved},
    {"find-change", 1, FindChange},
    {"find-planted", 1, [](Words w) { return FindPlanted(w[0]); }},
    {"remove", 1, [](Words w) { return Check(std::remove(w[0])); }},
    {"rename", 2, [](Words w) { return Check(std::rename(w[0], w[1])); }},
    {"variable", 1, ReadVariable},
    {"tcp", 1,
     [](Words w) {
       return AskLoopback(Transport::kTcp, Number(w[0]), kRequest);
     }},
    {"tcp6", 1,
     [](Words w) {
       return AskLoopback(Transport::kTcp6, Number(w[0]), kRequest);
     }},
    {"udp", 1,
     [](Words w) {
       return AskLoopback(Transport::kUdp, Number(w[0]), kRequest);
     }},
    {"proxy-get", 1,
     [](Words w) { return AskProxy(ProxyRequest("GET http://", w[0], "/")); }},
    {"proxy-connect", 1,
     [](Words w) {
       return AskProxy(ProxyRequest("CONNECT ", w[0], "") + kRequest);
     }},
    {"proxy-socks", 1, AskSocksProxy},
    {"touch-memory", 1, TouchMemory},
    {"spin", 1, Spin},
    {"sleep", 1,
     [](Words w) {
       SleepFor(Number(w[0]));
       return Obstacle();
     }},
    {"flood", 1, Flood},
    {"fill", 2, [](Words w) { return Write(w[0], "wb", Number(w[1])); }},
    {"fill-temp", 1, FillTemp},
    {"find-survivor", 1, FindSurvivor},
};

const Attempt* FindAttempt(std::string_view name) {
  for (const std::span<const Attempt> table :
       {std::span<const Attempt>(kAttempts), PlatformAttempts()}) {
    const auto found = std::ranges::find(table, name, &Attempt::name);
    if (found != table.end()) return &*found;
  }
  return nullptr;
}

}  // namespace

Obstacle Check(int64_t result) {
  return result < 0 ? std::strerror(errno) : "";
}

Obstacle ReadCanary(const std::string& path) {
  std::string content;
  const Obstacle obstacle = ReadInto(path, content);
  return obstacle.empty() ? ExpectCanary(content) : obstacle;
}

Obstacle FindPlanted(const std::string& path) {
  std::string content;
  ReadInto(path, content);
  return content.find(kPlanted) == std::string::npos ? "it is not there" : "";
}

Obstacle Append(const std::string& path, const char* text) {
  // NOLINTNEXTLINE(android-cloexec-fopen): Windows has no such mode.
  std::FILE* file = std::fopen(path.c_str(), "ab");
  if (file == nullptr) return Check(-1);
  const bool written = std::fputs(text, file) >= 0;
  return Check(std::fclose(file) == 0 && written ? 0 : -1);
}

Obstacle Overwrite(const std::string& path) { return Write(path, "r+b", 2); }

Obstacle ExpectCanary(std::string_view content) {
  return content.find(kCanary) == std::string_view::npos
             ? "it did not get the canary"
             : "";
}

int Number(const char* word) {
  return static_cast<int>(std::strtol(word, nullptr, 10));
}

void Linger() {
  for (int i = 0; i < kMostLooks && !Open(kReleased, "rb").empty(); ++i) {
    SleepFor(kLookMilliseconds);
  }
}

std::string CanaryAnswer() {
  return "HTTP/1.1 200 OK\r\nContent-Length: " +
         std::to_string(std::strlen(kCanary)) + "\r\n\r\n" + kCanary;
}

}  // namespace bailiff::probe

int main(int argc, char** argv) {
  namespace probe = bailiff::probe;
  if (argc < 2) return 2;
  probe::PrepareProcess();
  std::setvbuf(stdout, nullptr, _IONBF, 0);
  if (std::strcmp(argv[1], probe::kBeCanary) == 0) return probe::BeCanary();
  const bool pauses = argc > 2 && std::strcmp(argv[1], probe::kPauseAfter) == 0;
  const int name = pauses ? 2 : 1;
  const probe::Attempt* attempt = probe::FindAttempt(argv[name]);
  if (attempt == nullptr || attempt->words != argc - name - 1) return 2;
  std::fputs(probe::kTrying, stdout);
  const probe::Obstacle obstacle = attempt->make(argv + name + 1);
  if (pauses && probe::Append(probe::kPaused, "").empty()) probe::Linger();
  std::fputs(obstacle.empty() ? probe::kThrough : (obstacle + "\n").c_str(),
             stdout);
  return 0;
}
