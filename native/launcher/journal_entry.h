// What the launcher tells the sampling thread, through a file in memory that only grows. The two are built together.
#pragma once

#include <cstdint>

namespace procscope {

// Each is followed by `nameBytes` and then `textBytes`. The process does not go on until its entry is whole.
struct JournalEntry {
  enum class Kind : std::uint32_t {
    Fork,  // as Exec, if its maker is a guess
    Exec,    // with the new name, and cmdline as the text
    Zombie,  // with its last stat as the text
    SetId,   // the program of its last exec did not get its rights
    End,     // the launcher has let go of the tree
  };

  Kind kind = Kind::End;
  std::int32_t pid = 0;
  std::int32_t makerPid = 0;  // Fork
  std::uint16_t nameBytes = 0;
  std::uint16_t textBytes = 0;
  std::uint64_t timeNs = 0;  // on CLOCK_BOOTTIME
  // The rest is for a Zombie. A figure is 0 if unknown.
  std::uint64_t cpuNs = 0;
  std::uint64_t peakKib = 0;
  std::uint64_t maxRssKib = 0;  // also covers the children that it reaped, and its earlier programs
  std::int32_t waitStatus = 0;
};

}  // namespace procscope
