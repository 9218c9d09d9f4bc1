#ifndef BAILIFF_TESTS_SUPPORT_MACHINE_MACHINE_H_
#define BAILIFF_TESTS_SUPPORT_MACHINE_MACHINE_H_

// What this Linux machine allows this user, found without asking Bailiff. A
// test that skipped on Bailiff's word would pass when Bailiff lost a wall.

#include <functional>
#include <set>
#include <string>

#include "bailiff/v1/policy.pb.h"
#include "gtest/gtest.h"

namespace bailiff {

struct Machine {
  // These follow the tables in docs/security.md, for a policy that opens
  // nothing.
  bool Allows(v1::Level level) const;
  std::set<v1::Guarantee> GuaranteesAt(v1::Level level) const;

  // User namespaces, with the others and a new /proc inside.
  bool namespaces = false;
  // Overlays can be mounted in those.
  bool overlays = false;
  // The kernel's version of it, or 0.
  int landlock = 0;
  // No outer sandbox holds the seccomp listener.
  bool listener = false;
  bool reads_child_memory = false;
  // The version of the cgroups in which limits can be set, or 0.
  int cgroup = 0;
};

const Machine& ThisMachine();

// Calls `work` in a fork, for changes to a process that cannot be undone.
// Returns what it returned, or "" if it crashed.
std::string InChildProcess(const std::function<std::string()>& work);

}  // namespace bailiff

// NOLINTBEGIN(bugprone-macro-parentheses): `fact` starts with a member.
#define SKIP_UNLESS_MACHINE(fact)       \
  if (!(::bailiff::ThisMachine().fact)) \
  GTEST_SKIP() << "this machine lacks " #fact
// NOLINTEND(bugprone-macro-parentheses)

#endif  // BAILIFF_TESTS_SUPPORT_MACHINE_MACHINE_H_
