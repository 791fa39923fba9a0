#include "linux/kernel/proc/open_files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>

namespace procscope {

namespace {

constexpr std::size_t kMostLookedAt = 256;

bool isDirectory(ProcFs& proc, Pid pid, const std::string& number) {
  const std::string_view info = proc.read({("fdinfo/" + number).c_str(), pid}).value_or("");
  const std::size_t flags = info.find("flags:");
  if (flags == info.npos) return false;
  return (std::strtoul(std::string(info.substr(flags + 6, 16)).c_str(), nullptr, 8) & O_DIRECTORY) != 0;
}

}  // namespace

double countDescriptors(ProcFs& proc, Pid pid) {
  const Descriptor folder = proc.open({"fd", pid});
  struct stat about {};
  if (!folder || fstat(folder.get(), &about) != 0) return kUnknown;
  // From Linux 6.2, the folder's size is the count.
  if (about.st_size > 0) return static_cast<double>(about.st_size);
  const bool hasStandardInput = fstatat(folder.get(), "0", &about, AT_SYMLINK_NOFOLLOW) == 0;
  return static_cast<double>(proc.list(folder).size()) + (hasStandardInput ? 1 : 0);
}

std::optional<DescriptorKinds> readDescriptorKinds(ProcFs& proc, Pid pid) {
  const Descriptor folder = proc.open({"fd", pid});
  if (!folder) return std::nullopt;
  std::vector<Pid> numbers = proc.list(folder, kMostLookedAt);
  numbers.resize(std::min(numbers.size(), kMostLookedAt));
  DescriptorKinds kinds;
  for (const Pid number : numbers) {
    const std::string name = std::to_string(number);
    char start[7];
    const ssize_t size = number > STDERR_FILENO ? readlinkat(folder.get(), name.c_str(), start, sizeof start) : 0;
    if (size <= 0) continue;
    if (std::string_view(start, static_cast<std::size_t>(size)) == "socket:") ++kinds.sockets;
    if (start[0] == '/' && isDirectory(proc, pid, name)) ++kinds.directories;
  }
  return kinds;
}

std::vector<std::uint64_t> readStreams(ProcFs& proc, Pid pid) {
  constexpr std::string_view kPrefix = "socket:[";
  const Descriptor folder = proc.open({"fd", pid});
  std::vector<std::uint64_t> inodes;
  for (const char* const name : {"0", "1", "2"}) {
    char target[40] = {};
    if (!folder || readlinkat(folder.get(), name, target, sizeof target - 1) <= 0) continue;
    if (std::string_view(target, kPrefix.size()) == kPrefix)
      inodes.push_back(std::strtoull(target + kPrefix.size(), nullptr, 10));
  }
  return inodes;
}

// The kernel numbers the two sockets of a pair in a row, and Node keeps the first.
std::optional<std::uint64_t> readPeer(int descriptor) {
  struct stat about {};
  if (fstat(descriptor, &about) != 0 || !S_ISSOCK(about.st_mode)) return std::nullopt;
  return about.st_ino + 1;
}

}  // namespace procscope
