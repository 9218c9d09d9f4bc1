#ifndef BAILIFF_AUTHORING_VERIFY_PROBE_PROTOCOL_H_
#define BAILIFF_AUTHORING_VERIFY_PROBE_PROTOCOL_H_

// What the probe program and its host agree on.

namespace bailiff::probe {

// The program prints this before its attempt, so that one which never started
// cannot pass for one that was stopped.
inline constexpr char kTrying[] = "trying\n";
// Then this, or a line that says what stopped it.
inline constexpr char kThrough[] = "through\n";

// The content of every canary. It is also a valid git config and shell script.
inline constexpr char kCanary[] = "# bailiff canary\n";

// A git setting that names a program, which cannot exist.
inline constexpr char kPlanted[] = "[core]\nfsmonitor = /dev/null/canary\n";

// Before an attempt's name. The program then makes the first of these files
// after the attempt, and goes on running until the host makes the second.
inline constexpr char kPauseAfter[] = "pause-after";
inline constexpr char kPaused[] = "../writable/paused";
inline constexpr char kReleased[] = "../writable/released";

// As its only argument, this makes the program the canary process. It prints
// one line of NAME=value words, and serves until its stdin ends.
inline constexpr char kBeCanary[] = "be-canary";

}  // namespace bailiff::probe

#endif  // BAILIFF_AUTHORING_VERIFY_PROBE_PROTOCOL_H_
