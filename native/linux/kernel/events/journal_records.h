// What the launcher saw, from the entries of its journal. Pure.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/readings.h"
#include "launcher/journal_entry.h"
#include "linux/kernel/proc/parse.h"

namespace procscope {

struct JournalRecord {
  using Kind = JournalEntry::Kind;

  // The figures of a process that can change no more.
  struct Zombie {
    Stat stat;
    std::optional<std::uint64_t> clockNs;
    double peakBytes = 0;    // or 0
    double maxRssBytes = 0;  // also covers the children that it reaped, and its earlier programs
  };

  Kind kind = Kind::End;
  double timeMs = 0;  // on the monotonic clock
  Pid pid = 0;
  Pid makerPid = 0;                // Fork
  Program program{};               // Exec; and Fork, if its maker is a guess
  std::optional<Zombie> zombie{};  // nothing if its stat was hidden
};

// Appends the whole records at the start of `bytes`, and returns their length.
std::size_t parseJournal(std::string_view bytes, std::vector<JournalRecord>& records);

}  // namespace procscope
