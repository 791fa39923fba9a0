// The parser of perf rings.
#include "linux/kernel/events/perf_records.h"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  std::vector<procscope::PerfRecord> records;
  procscope::parseTaskRecords({data, size}, records);
  if (records.size() > size / 32) std::abort();
  for (const procscope::PerfRecord& record : records) {
    if (record.name.find('\0') != std::string::npos) std::abort();
  }
  return 0;
}
