// The parser of the launcher's journal. It must find the same records wherever a read cuts the bytes.
#include "linux/kernel/events/journal_records.h"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace procscope;
  if (size == 0) return 0;
  const std::string_view bytes(data + 1, size - 1);
  std::vector<JournalRecord> whole, pieced;
  const std::size_t length = parseJournal(bytes, whole);
  if (length > bytes.size() || whole.size() > length / sizeof(JournalEntry)) std::abort();

  const std::size_t first = parseJournal(bytes.substr(0, static_cast<unsigned char>(data[0])), pieced);
  if (first + parseJournal(bytes.substr(first), pieced) != length || pieced.size() != whole.size()) std::abort();
  for (std::size_t i = 0; i < whole.size(); ++i) {
    if (whole[i].pid != pieced[i].pid || whole[i].program.name != pieced[i].program.name) std::abort();
    if (whole[i].zombie && whole[i].kind != JournalRecord::Kind::Zombie) std::abort();
  }
  return 0;
}
