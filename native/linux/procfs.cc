#include "linux/procfs.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdlib>
#include <cstring>

namespace procscope {

Descriptor ProcFs::open(const ProcPath& path, int flags) {
  path_ = root_;
  if (path.pid != 0) path_.append("/").append(std::to_string(path.pid));
  if (path.tid != 0) path_.append("/task/").append(std::to_string(path.tid));
  path_.append("/").append(path.file);
  return Descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | flags));
}

std::nullopt_t ProcFs::fail(int errorNumber) {
  if (errorNumber == ENOENT || errorNumber == ESRCH) {
    error_ = ReadError::Absent;
  } else {
    error_ = errorNumber == EACCES || errorNumber == EPERM ? ReadError::Denied : ReadError::Transient;
  }
  return std::nullopt;
}

std::optional<std::string_view> ProcFs::read(const ProcPath& path, KeptFile* kept) {
  if (kept != nullptr && kept->descriptor) {
    const ssize_t size = pread(kept->descriptor.get(), buffer_.data(), buffer_.size(), 0);
    if (size > 0) return std::string_view(buffer_.data(), static_cast<std::size_t>(size));
    // The process has gone, or this /proc cannot seek. Opening the file again tells which.
    *kept = {};
  }
  Descriptor file = open(path);
  if (!file) return fail(errno);
  const ssize_t size = ::read(file.get(), buffer_.data(), buffer_.size());
  if (size < 0) return fail(errno);
  if (kept != nullptr && descriptors_ != nullptr) {
    kept->lease = descriptors_->take();
    if (kept->lease) kept->descriptor = std::move(file);
  }
  return std::string_view(buffer_.data(), static_cast<std::size_t>(size));
}

std::optional<std::string_view> ProcFs::readAll(const ProcPath& path, std::size_t limit) {
  const Descriptor file = open(path);
  if (!file) return fail(errno);
  std::size_t used = 0;
  while (used < limit) {
    if (used == buffer_.size()) buffer_.resize(2 * used);
    const ssize_t size = ::read(file.get(), &buffer_[used], std::min(buffer_.size(), limit) - used);
    if (size < 0) return fail(errno);
    if (size == 0) break;
    used += static_cast<std::size_t>(size);
  }
  return std::string_view(buffer_.data(), used);
}

std::optional<std::vector<Pid>> ProcFs::list(const ProcPath& path) {
  const Descriptor folder = open(path, O_DIRECTORY);
  if (!folder) return fail(errno);
  std::vector<Pid> ids;
  for (;;) {
    // readdir would allocate 32 KiB for each folder.
    const long size = syscall(SYS_getdents64, folder.get(), buffer_.data(), buffer_.size());
    if (size < 0) return fail(errno);
    if (size == 0) return ids;
    for (const char* entry = buffer_.data(); entry < buffer_.data() + size;) {
      const unsigned long id = std::strtoul(entry + offsetof(dirent64, d_name), nullptr, 10);
      if (id != 0) ids.push_back(static_cast<Pid>(id));
      unsigned short length = 0;
      std::memcpy(&length, entry + offsetof(dirent64, d_reclen), sizeof length);
      entry += length;
    }
  }
}

std::optional<Stat> ProcFs::readStat(Pid pid, Pid tid, KeptFile* kept) {
  const auto text = read({"stat", pid, tid}, kept);
  if (!text) return std::nullopt;
  auto stat = parseStat(*text);
  if (!stat) return fail(EIO);
  if (stat->reaped()) return fail(ESRCH);
  return stat;
}

std::optional<std::string> ProcFs::readCmdline(Pid pid, Pid tid, std::size_t limit) {
  const auto text = readAll({"cmdline", pid, tid}, limit);
  return text ? parseCmdline(*text) : std::nullopt;
}

}  // namespace procscope
