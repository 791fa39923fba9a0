// The stream that crosses to JavaScript; lib/sampling/decode/decoder.ts reads it.
//
// A record is its kind and then its fields, each one double. NaN is unknown. A text is its length in bytes (NaN for
// none) and then those bytes, padded to whole doubles.
#pragma once

#include <cmath>
#include <cstring>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/readings.h"

namespace procscope {

enum class Record {
  Start,          // wallClockMs, clockStepMs, lightIntervalMs, lightShare; sources
  Missing,        // pid, ownerPid; error code
  Spawn,          // id, timeMs, pid, ppid, parentId, bornInCapture, start; name, argv
  Exec,           // id, timeMs; name, argv
  Orphan,         // id, ppid, parentId
  Process,        // id, sinceMs, the columns of ProcessReading
  Exit,           // id, timeMs, code, signal
  ThreadInfo,     // id, processId, tid; name, waitingIn
  Thread,         // id, sinceMs, the columns of ThreadReading
  ThreadExit,     // id
  Gap,            // ; the reason why some processes may be unseen
  Tick,           // timeMs, CPU time, unattributedMs, its sinceMs, dropped, late, throttled, ownCpuMs, partial
  Failure,        // ; error code, message
  End,            //
  Peak,           // id, rssBytes
  BriefChildren,  // id, sinceMs, CPU time
  Resources,      // id, the numbers of Resources
  Cgroup,         // id, the numbers of CgroupReading; path
  Load,           // timeMs, idleMs
  Root,           // request, and the id of a process that has been spawned by the end of this sample
  Answer,         // the last request that was made before the sample which has just closed
};

class RecordWriter {
 public:
  RecordWriter& begin(Record kind, std::initializer_list<double> fields = {}) {
    words_.push_back(static_cast<double>(kind));
    return numbers(fields);
  }

  // Rounds to thousandths, so that times are whole microseconds.
  RecordWriter& number(double value) {
    words_.push_back(value == std::floor(value) ? value : std::round(value * 1000) / 1000);
    return *this;
  }

  template <typename Numbers>
  RecordWriter& numbers(const Numbers& values) {
    for (const double value : values) number(value);
    return *this;
  }

  RecordWriter& cpu(const CpuTime& time) { return number(time.totalMs).number(time.userMs).number(time.kernelMs); }

  RecordWriter& text(std::string_view bytes) {
    words_.push_back(static_cast<double>(bytes.size()));
    const std::size_t start = words_.size();
    words_.resize(start + (bytes.size() + sizeof(double) - 1) / sizeof(double));
    if (!bytes.empty()) std::memcpy(&words_[start], bytes.data(), bytes.size());
    return *this;
  }

  RecordWriter& optionalText(const std::optional<std::string>& bytes) {
    return bytes ? text(*bytes) : number(kUnknown);
  }

  void append(const RecordWriter& other) { words_.insert(words_.end(), other.words_.begin(), other.words_.end()); }

  const std::vector<double>& words() const { return words_; }
  std::size_t bytes() const { return words_.size() * sizeof(double); }
  void clear() { words_.clear(); }

 private:
  std::vector<double> words_;
};

}  // namespace procscope
