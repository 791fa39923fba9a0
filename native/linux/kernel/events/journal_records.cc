#include "linux/kernel/events/journal_records.h"

#include <cstring>

namespace procscope {

std::size_t parseJournal(std::string_view bytes, std::vector<JournalRecord>& records) {
  std::string_view rest = bytes;
  for (JournalEntry entry; rest.size() >= sizeof entry;) {
    std::memcpy(&entry, rest.data(), sizeof entry);
    const std::size_t length = sizeof entry + entry.nameBytes + entry.textBytes;
    if (rest.size() < length) break;
    const std::string_view name = rest.substr(sizeof entry, entry.nameBytes);
    const std::string_view text = rest.substr(sizeof entry + entry.nameBytes, entry.textBytes);
    rest.remove_prefix(length);

    JournalRecord record{entry.kind, static_cast<double>(entry.timeNs) / 1e6, static_cast<Pid>(entry.pid),
                         static_cast<Pid>(entry.makerPid)};
    if (entry.kind != JournalEntry::Kind::Zombie) record.program = {std::string(name), parseCmdline(text)};
    if (auto stat = entry.kind == JournalEntry::Kind::Zombie ? parseStat(text) : std::nullopt) {
      stat->waitStatus = entry.waitStatus;
      record.zombie = {std::move(*stat), entry.cpuNs > 0 ? std::optional(entry.cpuNs) : std::nullopt,
                       1024 * static_cast<double>(entry.peakKib), 1024 * static_cast<double>(entry.maxRssKib)};
    }
    records.push_back(std::move(record));
  }
  return bytes.size() - rest.size();
}

}  // namespace procscope
