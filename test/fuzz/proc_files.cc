// The parsers of /proc files.
#include <cstdlib>

#include "linux/kernel/proc/parse.h"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace procscope;
  const std::string_view text(data, size);
  if (const auto stat = parseStat(text)) {
    if (text.find("(" + stat->name + ")") == text.npos) std::abort();
    toState(stat->state);
    toExitStatus(stat->waitStatus);
  }
  parseSchedstat(text);
  parseIo(text);
  parseStatus(text);
  if (parseIdleMs(text) <= 0 || parseUnusedTicks(text) < 0) std::abort();
  parseNewestPid(text);
  if (parsePids(text).size() > (size + 1) / 2 || sumOfLines(text, "Pss:") < 0) std::abort();
  if (const auto line = parseCmdline(text); line && text.substr(0, line->size()) != *line) std::abort();
  return 0;
}
