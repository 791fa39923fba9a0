#include "linux/kernel/events/perf_records.h"

#include <linux/perf_event.h>

#include <cstring>

namespace procscope {

namespace {

template <typename Value>
Value at(std::string_view bytes, std::size_t offset) {
  Value value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

}  // namespace

bool parseTaskRecords(std::string_view bytes, std::vector<PerfRecord>& records) {
  bool whole = true;
  while (bytes.size() >= sizeof(perf_event_header)) {
    const auto header = at<perf_event_header>(bytes, 0);
    if (header.size < sizeof header || header.size > bytes.size()) return false;
    std::string_view body = bytes.substr(sizeof header, header.size - sizeof header);
    bytes.remove_prefix(header.size);

    const bool isTask = header.type == PERF_RECORD_FORK || header.type == PERF_RECORD_EXIT;
    const bool isExec = header.type == PERF_RECORD_COMM && (header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
    if (header.type == PERF_RECORD_LOST) whole = false;
    if (!isTask && !isExec && header.type != PERF_RECORD_READ) continue;
    // Each has at least 16 bytes of its own before the time.
    if (body.size() < 24) return false;

    PerfRecord& record = records.emplace_back();
    record.timeMs = static_cast<double>(at<std::uint64_t>(body, body.size() - 8)) / 1e6;
    body.remove_suffix(8);
    record.pid = at<Pid>(body, 0);
    record.tid = at<Pid>(body, isTask ? 8 : 4);
    if (isTask) {
      record.kind = header.type == PERF_RECORD_FORK ? PerfRecord::Kind::Fork : PerfRecord::Kind::Exit;
      record.ppid = at<Pid>(body, 4);
    } else if (isExec) {
      record.kind = PerfRecord::Kind::Exec;
      record.name = body.substr(8, body.find('\0', 8) - 8);
    } else {
      record.kind = PerfRecord::Kind::CpuTime;
      record.cpuNs = at<std::uint64_t>(body, 8);
      if (record.cpuNs == 0) records.pop_back();
    }
  }
  return whole && bytes.empty();
}

}  // namespace procscope
