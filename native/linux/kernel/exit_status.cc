#include "linux/kernel/exit_status.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include <cstdint>
#include <future>

namespace procscope {

namespace {

// From linux/pidfd.h, which is newer than most systems' headers.
constexpr long kPidfdOpen = 434;
constexpr int kOfThread = O_EXCL;
constexpr std::uint64_t kExitInfo = 1 << 3;
struct PidfdInfo {
  std::uint64_t mask;
  std::uint64_t cgroup;
  std::uint32_t ids[11];
  std::int32_t waitStatus;
};

Descriptor openPidfd(long id, int flags) { return Descriptor(static_cast<int>(syscall(kPidfdOpen, id, flags))); }

std::optional<int> readStatus(const Descriptor& pidfd) {
  PidfdInfo info{kExitInfo, 0, {}, 0};
  const bool known =
      syscall(SYS_ioctl, pidfd.get(), _IOWR(0xFF, 11, PidfdInfo), &info) == 0 && (info.mask & kExitInfo) != 0;
  return known ? std::optional<int>(info.waitStatus) : std::nullopt;
}

}  // namespace

std::unique_ptr<ExitStatusHold> ExitStatusHold::open(Pid pid, Quota& descriptors) {
  Quota::Lease lease = descriptors.take();
  Descriptor pidfd = lease ? openPidfd(pid, 0) : Descriptor();
  return pidfd ? std::make_unique<ExitStatusHold>(std::move(pidfd), std::move(lease)) : nullptr;
}

bool ExitStatusHold::worksHere() {
  // Only a kernel with pidfds of threads is worth starting one for.
  if (!openPidfd(syscall(SYS_gettid), kOfThread)) return false;
  const Descriptor ended =
      std::async(std::launch::async, [] { return openPidfd(syscall(SYS_gettid), kOfThread); }).get();
  // It hangs up when the thread has gone, which is a moment after it can be joined.
  pollfd hangUp{ended.get(), 0, 0};
  return ended && poll(&hangUp, 1, 100) == 1 && readStatus(ended) == 0;
}

std::optional<int> ExitStatusHold::read() const { return readStatus(pidfd_); }

}  // namespace procscope
