#ifndef BAILIFF_CLI_CONSOLE_UNITS_H_
#define BAILIFF_CLI_CONSOLE_UNITS_H_

// Quantities as people type and read them.

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace bailiff::cli {

// "250ms", "1.5s", "1h30m", "2d", or a number of seconds. Rounds up.
absl::StatusOr<uint64_t> ParseMilliseconds(absl::string_view text);

// "64K", "1.5GiB", "2 mb", or a number of bytes. Every unit is a power of 1024.
absl::StatusOr<uint64_t> ParseBytes(absl::string_view text);

absl::StatusOr<uint64_t> ParseCount(absl::string_view text);

// From 1 to 65535: a port, or a terminal's width or height.
absl::StatusOr<uint64_t> ParseShortNumber(absl::string_view text);

// Such as "512 B" or "1.5 GiB".
std::string FormatBytes(uint64_t bytes);

// To about three digits, such as "850ms", "4.2s" or "3h07m".
std::string FormatMilliseconds(uint64_t milliseconds);

// Such as "1 rule" or "2 rules".
std::string Counted(uint64_t count, absl::string_view noun);

}  // namespace bailiff::cli

#endif  // BAILIFF_CLI_CONSOLE_UNITS_H_
