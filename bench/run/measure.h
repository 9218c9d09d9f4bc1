#ifndef BAILIFF_BENCH_RUN_MEASURE_H_
#define BAILIFF_BENCH_RUN_MEASURE_H_

#include <sys/types.h>

#include <functional>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "base/handle.h"

namespace bailiff::bench {

struct Contender {
  std::string name;
  std::function<void()> once;
  // Comes before each `once`, and is not timed.
  std::function<void()> prepare;
};

// Runs the contenders in turn, `rounds` times after a warm-up, with `pause`
// before each. Prints each one's median and 99th percentile beside the first's.
void Compare(const std::string& title, int rounds, absl::Duration pause,
             const std::vector<Contender>& contenders);

// Prints how many runs a second each makes from one thread for each core.
void CompareRates(const std::string& title,
                  const std::vector<Contender>& contenders);

// A wrong result ends the benchmark: a failure can be very quick.
void Require(bool condition, const std::string& what);

// Streams that are not given are /dev/null. The program needs its full path.
pid_t Spawn(std::vector<std::string> argv, Handle::Native in = Handle::kInvalid,
            Handle::Native out = Handle::kInvalid);
void Await(pid_t child);
void RunToEnd(const std::vector<std::string>& argv);

}  // namespace bailiff::bench

#endif  // BAILIFF_BENCH_RUN_MEASURE_H_
