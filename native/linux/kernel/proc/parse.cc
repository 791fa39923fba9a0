#include "linux/kernel/proc/parse.h"

#include <array>
#include <charconv>
#include <cmath>

namespace procscope {

namespace {

// Takes the next word off `text`. A word that is no unsigned number, such as a negative priority, reads as 0.
std::optional<std::uint64_t> takeNumber(std::string_view& text) {
  const auto isSpace = [](char c) { return c == ' ' || c == '\t' || c == '\n'; };
  const char* cursor = text.data();
  const char* const end = cursor + text.size();
  while (cursor != end && isSpace(*cursor)) ++cursor;
  if (cursor == end) return std::nullopt;
  std::uint64_t value = 0;
  cursor = std::from_chars(cursor, end, value).ptr;
  while (cursor != end && !isSpace(*cursor)) ++cursor;
  text = {cursor, static_cast<std::size_t>(end - cursor)};
  return value;
}

constexpr std::uint64_t kChildSignalBit = 1 << 16;  // SIGCHLD is 17

}  // namespace

std::optional<Stat> parseStat(std::string_view text) {
  // The name can hold any byte, but nothing after it holds a parenthesis.
  const std::size_t open = text.find('(');
  const std::size_t close = text.rfind(')');
  if (open == text.npos || close == text.npos || close < open || close + 3 > text.size()) return std::nullopt;

  Stat stat;
  stat.name = text.substr(open + 1, close - open - 1);
  stat.state = text[close + 2];
  text.remove_prefix(close + 3);

  std::array<std::uint64_t, 53> field{};
  std::size_t next = 4;
  for (; next < field.size(); ++next) {
    if (next == 38) stat.isThread = text.substr(0, 2) == " -";
    const auto number = takeNumber(text);
    if (!number) break;
    field[next] = *number;
  }
  if (next <= 24) return std::nullopt;

  stat.ppid = static_cast<Pid>(field[4]);
  stat.session = static_cast<Pid>(field[6]);
  stat.exiting = (field[9] & 0x4) != 0;
  stat.forked = (field[9] & 0x40) != 0;
  stat.kernelThread = (field[9] & 0x200000) != 0;
  stat.minorFaults = field[10];
  stat.reapedMinorFaults = field[11];
  stat.majorFaults = field[12];
  stat.userTicks = field[14];
  stat.kernelTicks = field[15];
  stat.reapedUserTicks = field[16];
  stat.reapedKernelTicks = field[17];
  stat.threadCount = field[20];
  stat.startTicks = field[22];
  stat.rssPages = field[24];
  stat.rssLimit = field[25];
  stat.ignoresChildren = (field[33] & kChildSignalBit) != 0;
  if (field[28] != 0) stat.layout = (field[26] + 3 * field[27] + 5 * field[28] + 7 * field[48] + 11 * field[49]) | 1;
  // The kernel also prints 0 for a status that we may not see. Field 35 is set only when we may.
  if (field[52] != 0 || field[35] != 0) stat.waitStatus = static_cast<int>(field[52] & 0xffff);
  return stat;
}

std::optional<Schedstat> parseSchedstat(std::string_view text) {
  const auto run = takeNumber(text);
  const auto wait = takeNumber(text);
  const auto timeslices = takeNumber(text);
  if (!run || !wait || !timeslices) return std::nullopt;
  return Schedstat{*run, *wait, *timeslices};
}

Status parseStatus(std::string_view text) {
  return {sumOfLines(text, "Tgid:"),
          sumOfLines(text, "voluntary_ctxt_switches:"),
          sumOfLines(text, "nonvoluntary_ctxt_switches:"),
          1024 * sumOfLines(text, "VmHWM:"),
          sumOfLines(text, "TracerPid:"),
          1024 * sumOfLines(text, "RssAnon:")};
}

IoCounts parseIo(std::string_view text) {
  return {sumOfLines(text, "rchar:"), sumOfLines(text, "wchar:"), sumOfLines(text, "syscr:"),
          sumOfLines(text, "syscw:")};
}

double sumOfLines(std::string_view text, std::string_view key) {
  double sum = kUnknown;
  for (std::size_t at = text.find(key); at != text.npos; at = text.find(key, at + key.size())) {
    if (at != 0 && text[at - 1] != '\n') continue;
    std::string_view rest = text.substr(at + key.size());
    if (const auto number = takeNumber(rest)) sum = (std::isnan(sum) ? 0 : sum) + static_cast<double>(*number);
  }
  return sum;
}

double parseIdleMs(std::string_view text) {
  takeNumber(text);
  std::string_view hundredths = text.substr(text.find('.') + 1);
  const double idleMs = 1000 * static_cast<double>(takeNumber(text).value_or(0)) +
                        10 * static_cast<double>(takeNumber(hundredths).value_or(0));
  return idleMs > 0 ? idleMs : kUnknown;
}

double parseUnusedTicks(std::string_view text) {
  if (text.substr(0, 4) != "cpu ") return kUnknown;
  text = text.substr(4, text.find('\n') - 4);
  std::array<std::uint64_t, 8> field{};
  for (std::uint64_t& ticks : field) ticks = takeNumber(text).value_or(0);
  return field[3] > 0 ? static_cast<double>(field[3] + field[4] + field[7]) : kUnknown;
}

std::optional<Pid> parseNewestPid(std::string_view text) {
  std::optional<std::uint64_t> field;
  for (int number = 1; number <= 5; ++number) field = takeNumber(text);
  return field ? std::optional(static_cast<Pid>(*field)) : std::nullopt;
}

std::vector<Pid> parsePids(std::string_view text) {
  std::vector<Pid> pids;
  while (const auto number = takeNumber(text)) pids.push_back(static_cast<Pid>(*number));
  return pids;
}

std::optional<std::string> parseCmdline(std::string_view text) {
  // One NUL ends the last argument. A program that rewrote its title leaves more, and so do empty last arguments.
  const std::size_t last = text.find_last_not_of('\0');
  if (last == text.npos) return std::nullopt;
  const bool retitled = text.find('\0') > last;
  if (retitled) return std::string(text.substr(0, last + 1));
  if (text.back() == '\0') text.remove_suffix(1);
  return std::string(text);
}

State toState(char letter) {
  switch (letter) {
    case 'R':
      return State::Running;
    case 'S':
    case 'I':
    case 'P':
      return State::Sleeping;
    case 'D':
      return State::Blocked;
    case 'T':
    case 't':
      return State::Stopped;
    case 'Z':
    case 'X':
    case 'x':
      return State::Exited;
    default:
      return State::Unknown;
  }
}

}  // namespace procscope
