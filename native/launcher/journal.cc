#include "launcher/journal.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include <utility>

namespace procscope {

namespace {

// About 100,000 processes.
constexpr long long kMostUnreadBytes = 64 << 20;
constexpr unsigned kCloseOnExec = 1;  // MFD_CLOEXEC, which glibc has only from 2.27

}  // namespace

Journal::Journal() {
  // `ulimit -f` holds for a file in memory too.
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < sizeof(JournalEntry)) return;
  mostBytes_ = limit.rlim_cur - sizeof(JournalEntry);
  descriptor_ = static_cast<int>(syscall(SYS_memfd_create, "procscope-journal", kCloseOnExec));
}

void Journal::add(JournalEntry entry, const std::string& name, const std::string& text) {
  struct stat file {};
  if (descriptor_ < 0) return;
  const bool hasRoom = bytes_ + sizeof entry + name.size() + text.size() <= mostBytes_ &&
                       fstat(descriptor_, &file) == 0 && file.st_blocks * 512LL < kMostUnreadBytes;
  if (!hasRoom || !append(entry, name, text)) end();
}

void Journal::end() {
  if (descriptor_ < 0) return;
  append({}, {}, {});
  close(std::exchange(descriptor_, -1));
}

bool Journal::append(JournalEntry entry, const std::string& name, const std::string& text) {
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  entry.timeNs = static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(now.tv_nsec);
  entry.nameBytes = static_cast<std::uint16_t>(name.size());
  entry.textBytes = static_cast<std::uint16_t>(text.size());
  const std::string bytes = std::string(reinterpret_cast<const char*>(&entry), sizeof entry) + name + text;
  const ssize_t written = pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(bytes_));
  if (written != static_cast<ssize_t>(bytes.size())) return false;
  bytes_ += bytes.size();
  return true;
}

std::string readProcFile(pid_t id, const char* name, std::size_t mostBytes) {
  std::string text(mostBytes, '\0');
  const int file = open(("/proc/" + std::to_string(id) + "/" + name).c_str(), O_RDONLY | O_CLOEXEC);
  const ssize_t size = file < 0 ? 0 : read(file, text.data(), text.size());
  if (file >= 0) close(file);
  text.resize(size > 0 ? static_cast<std::size_t>(size) : 0);
  return text;
}

std::string afterStatusKey(const std::string& status, const std::string& key) {
  const std::size_t line = status.find("\n" + key + ":");
  const std::size_t at = line != status.npos ? status.find_first_not_of("\t ", line + key.size() + 2) : line;
  return at != status.npos ? status.substr(at) : "";
}

}  // namespace procscope
