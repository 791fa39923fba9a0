#include "linux/kernel/events/journal_reader.h"

#include <fcntl.h>

namespace procscope {

namespace {
constexpr off_t kFreeEveryBytes = 256 * 1024;
constexpr off_t kPileBytes = 2 << 20;
}  // namespace

JournalReader::JournalReader(const std::string& path) : file_(open(path.c_str(), O_RDWR | O_CLOEXEC)) {}

void JournalReader::drain(std::vector<JournalRecord>& records) {
  char chunk[16 * 1024];
  for (ssize_t size = sizeof chunk; size == sizeof chunk;) {
    size = pread(file_.get(), chunk, sizeof chunk, readBytes_);
    if (size <= 0) break;
    readBytes_ += size;
    bytes_.append(chunk, static_cast<std::size_t>(size));
    bytes_.erase(0, parseJournal(bytes_, records));
  }
  if (readBytes_ - freedBytes_ < kFreeEveryBytes) return;
  const off_t fromBytes = std::exchange(freedBytes_, readBytes_ - readBytes_ % kFreeEveryBytes);
  fallocate(file_.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, fromBytes, freedBytes_ - fromBytes);
}

bool JournalReader::pilesUp() const { return lseek(file_.get(), 0, SEEK_END) - readBytes_ > kPileBytes; }

}  // namespace procscope
