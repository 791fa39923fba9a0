// The readers of cgroups and of systemd's units, on a made-up /sys/fs/cgroup. The input is cut at each NUL. Its first
// part is /proc/PID/cgroup, and each later one answers the next question that the readers ask.
#include <dirent.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <string>
#include <vector>

namespace {

std::string_view input;
// Of the exact size, so that a read past its end, or after the next read, is caught.
std::vector<char> part;

std::string_view takePart() {
  const std::size_t size = std::min(input.find('\0'), input.size());
  part = std::vector<char>(input.begin(), input.begin() + size);
  input.remove_prefix(std::min(size + 1, input.size()));
  return {part.data(), part.size()};
}

void checkPath(const std::string& path) {
  if (path.rfind("/sys/fs/cgroup", 0) != 0 || path.find("/../") != path.npos) std::abort();
}

int fakeAccess(const char*, int) { return takePart() == "-" ? -1 : 0; }
DIR* fakeOpendir(const char*) { return reinterpret_cast<DIR*>(&input); }
int fakeClosedir(DIR*) { return 0; }

dirent* fakeReaddir(DIR*) {
  static dirent entry;
  const std::string_view name = takePart();
  if (name.empty() || name.find('/') != name.npos) return nullptr;
  entry.d_type = DT_DIR;
  entry.d_name[name.copy(entry.d_name, sizeof entry.d_name - 1)] = '\0';
  return &entry;
}

}  // namespace

#define access fakeAccess
#define opendir fakeOpendir
#define closedir fakeClosedir
#define readdir fakeReaddir
#include "linux/kernel/proc/cgroups.cc"
#include "linux/kernel/proc/units.cc"

namespace procscope {

Read<std::string_view> ProcFs::read(const ProcPath& path, Kernel::Handle*) {
  checkPath(root_ + path.file);
  return takePart();
}

Read<std::string_view> ProcFs::readAll(const ProcPath& path, std::size_t) { return read(path); }

}  // namespace procscope

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace procscope;
  input = {data, size};
  if (const auto reading = readCgroup(std::string(takePart()))) {
    // A recording has no room for a figure that is negative or infinite.
    for (const double number : reading->numbers()) {
      if (number < 0 || std::isinf(number)) std::abort();
    }
    if (reading->quotaCores == 0 || reading->memoryLimitBytes == 0 || reading->path.empty()) std::abort();
  }
  input = {data, size};
  const std::vector<Pid> pids = UnitCgroup("a").listProcesses();
  if (std::count(pids.begin(), pids.end(), 0) > 0) std::abort();
  return 0;
}
