#include "linux/kernel/proc/procfs.h"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "core/failure.h"

namespace procscope {

namespace {

struct KeptFile final : Kernel::Resource {
  KeptFile(Descriptor file, Quota::Lease taken) : lease(std::move(taken)), descriptor(std::move(file)) {}
  Quota::Lease lease;
  Descriptor descriptor;
};

}  // namespace

Descriptor ProcFs::open(const ProcPath& path) {
  path_ = root_;
  if (path.pid != 0) path_.append("/").append(std::to_string(path.pid));
  if (path.tid != 0) path_.append("/task/").append(std::to_string(path.tid));
  path_.append("/").append(path.file);
  return Descriptor(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
}

ReadError ProcFs::noteError(int errorNumber) {
  if (errorNumber == EMFILE || errorNumber == ENFILE || errorNumber == ENOMEM) {
    ++shortages_;
    shortage_ = errorNumber;
  }
  if (errorNumber == ENOENT || errorNumber == ESRCH) return ReadError::Absent;
  return errorNumber == EACCES || errorNumber == EPERM ? ReadError::Denied : ReadError::Transient;
}

void ProcFs::throwIfShort() const {
  if (shortage_ == 0) return;
  throw Failure("ERR_SAMPLING_FAILED", "cannot read " + root_ + ": " + std::generic_category().message(shortage_));
}

Read<std::string_view> ProcFs::read(const ProcPath& path, Kernel::Handle* kept) {
  if (kept != nullptr && *kept) {
    const ssize_t size = pread(static_cast<KeptFile&>(**kept).descriptor.get(), buffer_.data(), buffer_.size(), 0);
    if (size > 0) return std::string_view(buffer_.data(), static_cast<std::size_t>(size));
    // The process has gone, or this /proc cannot seek. Opening the file again tells which.
    kept->reset();
  }
  Descriptor file = open(path);
  const auto text = read(file);
  if (!text || kept == nullptr || descriptors_ == nullptr) return text;
  if (Quota::Lease lease = descriptors_->take()) *kept = std::make_unique<KeptFile>(std::move(file), std::move(lease));
  return text;
}

Read<std::string_view> ProcFs::read(const Descriptor& file) {
  const ssize_t size = file ? ::read(file.get(), buffer_.data(), buffer_.size()) : -1;
  if (size < 0) return noteError(errno);
  return std::string_view(buffer_.data(), static_cast<std::size_t>(size));
}

Read<std::string_view> ProcFs::readAll(const ProcPath& path, std::size_t limit) {
  const Descriptor file = open(path);
  if (!file) return noteError(errno);
  std::size_t used = 0;
  while (used < limit) {
    if (used == buffer_.size()) buffer_.resize(2 * used);
    const ssize_t size = ::read(file.get(), &buffer_[used], std::min(buffer_.size(), limit) - used);
    if (size < 0) return noteError(errno);
    if (size == 0) break;
    used += static_cast<std::size_t>(size);
  }
  return std::string_view(buffer_.data(), used);
}

std::vector<Pid> ProcFs::list(const Descriptor& folder, std::size_t enough) {
  constexpr int kLengthAt = 16, kNameAt = 19;  // in the kernel's linux_dirent64, which musl does not declare
  std::vector<Pid> ids;
  while (ids.size() < enough) {
    // readdir would allocate 32 KiB for each folder.
    const long size = folder ? syscall(SYS_getdents64, folder.get(), buffer_.data(), buffer_.size()) : -1;
    if (size < 0) noteError(errno);
    if (size <= 0) return size == 0 ? ids : std::vector<Pid>();
    for (const char* entry = buffer_.data(); entry < buffer_.data() + size;) {
      const unsigned long id = std::strtoul(entry + kNameAt, nullptr, 10);
      if (id != 0) ids.push_back(static_cast<Pid>(id));
      unsigned short length = 0;
      std::memcpy(&length, entry + kLengthAt, sizeof length);
      entry += length;
    }
  }
  return ids;
}

}  // namespace procscope
