#ifndef BAILIFF_AUTHORING_VERIFY_PROBE_ATTEMPT_H_
#define BAILIFF_AUTHORING_VERIFY_PROBE_ATTEMPT_H_

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace bailiff::probe {

// What stopped an attempt, or empty if nothing did.
using Obstacle = std::string;

// The words after the attempt's name.
using Words = char**;

struct Attempt {
  std::string_view name;
  int words;
  Obstacle (*make)(Words);
};

// From a call that fails with a negative result and sets errno.
Obstacle Check(int64_t result);
// Nothing stops it if the file can be read, and holds the canary.
Obstacle ReadCanary(const std::string& path);
Obstacle Overwrite(const std::string& path);
// Adds `text` to the file, or makes it.
Obstacle Append(const std::string& path, const char* text);
Obstacle FindPlanted(const std::string& path);
Obstacle ExpectCanary(std::string_view content);
int Number(const char* word);

// Waits until the witness has seen this process, or for 10 s.
void Linger();

// The rest is each platform's part.

std::span<const Attempt> PlatformAttempts();
void PrepareProcess();
int BeCanary();
void SleepFor(int milliseconds);
int CpuMilliseconds();
// Whether a process holds the file as the `linger` attempts do.
bool IsHeld(const char* path);

enum class Transport : uint8_t { kTcp, kTcp6, kUdp };

// Sends `request` to a port of the loopback, the only address that the program
// knows, and expects the canary in the answer.
Obstacle AskLoopback(Transport transport, int port, std::string_view request);

// What the canary's sockets answer. The proxy passes on only valid HTTP.
std::string CanaryAnswer();

}  // namespace bailiff::probe

#endif  // BAILIFF_AUTHORING_VERIFY_PROBE_ATTEMPT_H_
