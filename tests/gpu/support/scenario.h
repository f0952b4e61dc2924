// `program NAME` runs a scenario with its faults, and `program NAME fixed` without them.
// A line that must be reported ends in a BUG comment. An EXPECT comment gives a pattern for the faulty run's
// report, and OPTIONS, THROUGH and STATUS comments its options, a command to start it with, and its exit status.
// WHEN FIXED gives a pattern for the other run's output, and ALONE keeps other tests off the GPU. All belong to the
// scenario that they stand in or before.
#pragma once

#include "buffer.h"

#include <map>
#include <string>

using Scenario = void (*)(bool fixed);

inline std::map<std::string, Scenario> &scenarios() {
  static std::map<std::string, Scenario> all;
  return all;
}

#define SCENARIO(name)                                                                                                 \
  static void name(bool);                                                                                              \
  static const bool name##_is_listed = scenarios().emplace(#name, name).second;                                        \
  static void name([[maybe_unused]] bool fixed)

// Sets p[first] and the elements after it, one for each thread.
static __global__ void mark(int *p, long first) { p[first + threadIdx.x] = 7; }
static __global__ void mark_through(int *const *holder, long first) { (*holder)[first + threadIdx.x] = 7; }

int main(int argc, char **argv) { // NOLINT(misc-definitions-in-headers)
  REQUIRE(argc > 1 && scenarios().count(argv[1]));
  scenarios()[argv[1]](argc > 2);
}
