#pragma once

#include "check.h"
#include "linux/kernel/events/perf_records.h"
#include "linux/kernel/proc/parse.h"

namespace procscope {

using namespace std::string_literals;

inline const std::string kStatLine =
    "42 (a) R 1 (b) S 7 42 42 0 -1 4194560 101 202 3 0 18446744073709551615 55 66 77 -2 -20 8 0 9000 1000 1310720 "
    "18446744073709551615 1 2 3 0 0 0 0 0 0 1 0 0 17 95 0 0 0 0 0 4 5 6 7 8 9 10 768\n";

TEST("stat: reads every field past an odd name and negative numbers") {
  const Stat stat = parseStat(kStatLine).value();
  CHECK(stat.name == "a) R 1 (b" && stat.state == 'S' && stat.ppid == 7);
  CHECK(stat.minorFaults == 101 && stat.reapedMinorFaults == 202 && stat.majorFaults == 3);
  CHECK(stat.userTicks == UINT64_MAX && stat.kernelTicks == 55);
  CHECK(stat.reapedUserTicks == 66 && stat.reapedKernelTicks == 77);
  CHECK(stat.threadCount == 8 && stat.startTicks == 9000 && stat.rssPages == 1310720);
  CHECK(toExitStatus(stat.waitStatus).code == 3 && !stat.isThread);
  CHECK(parseStat(std::string(kStatLine).replace(kStatLine.find(" 17 95"), 3, " -1"))->isThread);
}

TEST("stat: refuses a line that ends before the fields it needs") {
  for (std::size_t length = 0; length <= kStatLine.find("1310720"); ++length) {
    CHECK(!parseStat(kStatLine.substr(0, length)));
  }
}

TEST("stat: reads WSL 1's, with its unsigned nice, wild size and zeros") {
  const Stat stat =
      parseStat(
          "57 (terraform) S 4 57 4 1025 0 0 0 0 0 0 153 3281 0 0 20 4294967295 9 0 0 "
          "18446744072102371328 5120 18446744073709551615 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n")
          .value();
  CHECK(stat.ppid == 4 && stat.userTicks == 153 && stat.kernelTicks == 3281 && stat.threadCount == 9);
  CHECK(stat.startTicks == 0 && stat.rssPages == 5120 && stat.layout == 0 && !stat.waitStatus);
}

TEST("cmdline: keeps empty arguments, and drops the padding after a title") {
  CHECK(parseCmdline("a\0\0b\0\0"s) == "a\0\0b\0"s);
  CHECK(parseCmdline("nginx: worker\0\0\0\0"s) == "nginx: worker");
  CHECK(parseCmdline("cut\0sho"s) == "cut\0sho"s);
  CHECK(!parseCmdline(""));
}

TEST("keyed lines: match at the start of a line only, and add up") {
  CHECK(sumOfLines("nonvoluntary_ctxt_switches:\t9\nvoluntary_ctxt_switches:\t4\n", "voluntary_ctxt_switches:") == 4);
  CHECK(sumOfLines("Pss: 4 kB\nPss_Anon: 1 kB\nSwapPss: 2 kB\nPss: 8 kB\n", "Pss:") == 12);
  CHECK(std::isnan(parseIo("").readBytes));
  CHECK(parseNewestPid("0.52 0.58 0.59 1/5 4321\n") == 4321u);
}

TEST("perf records: reads forks and execs, and tells of a loss or a cut") {
  const auto record = [](std::uint32_t type, std::uint32_t misc, std::vector<std::uint32_t> words) {
    words.insert(words.begin(), {type, misc | static_cast<std::uint32_t>(8 + 4 * words.size()) << 16});
    return std::string(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  };
  const std::string fork = record(7, 0, {20, 10, 21, 11, 0, 0, 5, 0});
  const std::string exec = record(3, 1 << 13, {20, 20, 's' | 'h' << 8, 0, 6, 0});
  const std::string rename = record(3, 0, {20, 20, 'x', 0, 7, 0});
  std::vector<PerfRecord> records;
  CHECK(parseTaskRecords(fork + exec + rename, records) && records.size() == 2);
  CHECK(records[0].pid == 20 && records[0].ppid == 10 && records[0].tid == 21 && records[0].timeMs == 5e-6);
  CHECK(records[1].kind == PerfRecord::Kind::Exec && records[1].name == "sh" && records[1].timeMs == 6e-6);
  CHECK(!parseTaskRecords(record(2, 0, {0, 0, 9, 0}), records) && !parseTaskRecords(record(7, 0, {1, 2}), records));
  for (std::size_t cut = 1; cut < fork.size(); ++cut) CHECK(!parseTaskRecords(fork.substr(0, cut), records));
}

}  // namespace procscope
