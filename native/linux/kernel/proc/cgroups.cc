#include "linux/kernel/proc/cgroups.h"

#include <unistd.h>

#include <cmath>
#include <string>

#include "linux/kernel/proc/procfs.h"

namespace procscope {

namespace {

constexpr std::string_view kMount = "/sys/fs/cgroup";
// Version 1 writes "no limit" as a number near 2^63, and as -1, which reads as 0. So does version 2's "max".
constexpr double kNoLimit = 1e18;

struct Place {
  std::string mount;
  std::string path;  // with no slash at its end
  bool isVersion1 = false;
};

bool exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

// Each line is ID:CONTROLLERS:PATH, and that of version 2 has no controllers.
std::optional<Place> findPlace(std::string_view membership, const std::string& controller) {
  std::optional<Place> place;
  for (std::size_t end = 0; (end = membership.find('\n')) != membership.npos; membership.remove_prefix(end + 1)) {
    const std::size_t first = membership.find(':');
    const std::size_t second = membership.find(':', first + 1);
    if (second >= end) continue;
    const std::string controllers(membership.substr(first + 1, second - first - 1));
    std::string path(membership.substr(second + 1, end - second - 1));
    if (path == "/") path.clear();
    if (controllers.empty() && !place) place = {std::string(kMount), path, false};
    if (("," + controllers + ",").find("," + controller + ",") == std::string::npos) continue;
    place = {std::string(kMount) + "/" + controller, path, true};
    // Docker mounts a container's own cgroup at the top, and leaves the path as the host sees it.
    if (!exists(place->mount + path.substr(0, path.find('/', 1)))) place->path.clear();
  }
  const bool isInView = place && place->path.find("/..") == std::string::npos && exists(place->mount + place->path);
  return isInView ? place : std::nullopt;
}

class Files {
 public:
  std::string_view read(const std::string& folder, const char* file) {
    return files_.read({(folder + "/" + file).c_str()}).value_or("");
  }
  double readLimit(const std::string& folder, const char* file) { return toLimit(read(folder, file)); }

  static double toLimit(std::string_view text) {
    const double number = sumOfLines("=" + std::string(text), "=");
    return number > 0 && number < kNoLimit ? number : kUnknown;
  }

 private:
  ProcFs files_{""};
};

// From its own folder up to the top.
template <typename Visit>
void climb(const Place& place, Visit visit) {
  for (std::string path = place.path;; path.resize(path.rfind('/'))) {
    visit(place.mount + path);
    if (path.find('/') == std::string::npos) return;
  }
}

double readQuotaCores(Files& files, const std::string& folder, bool isVersion1) {
  if (isVersion1) {
    const double quota = files.readLimit(folder, "cpu.cfs_quota_us");
    return std::isnan(quota) ? quota : quota / files.readLimit(folder, "cpu.cfs_period_us");
  }
  const std::string_view text = files.read(folder, "cpu.max");
  return Files::toLimit(text) / Files::toLimit(text.substr(text.find(' ') + 1));
}

void readCpu(Files& files, const Place& place, CgroupReading& reading) {
  climb(place, [&](const std::string& folder) {
    const double cores = readQuotaCores(files, folder, place.isVersion1);
    if (std::isnan(cores) || cores >= reading.quotaCores) return;
    const std::string_view stat = files.read(folder, "cpu.stat");
    reading.quotaCores = cores;
    reading.periods = sumOfLines(stat, "nr_periods ");
    reading.throttledPeriods = sumOfLines(stat, "nr_throttled ");
  });
}

void readMemory(Files& files, const Place& place, CgroupReading& reading) {
  climb(place, [&](const std::string& folder) {
    const double limit = files.readLimit(folder, place.isVersion1 ? "memory.limit_in_bytes" : "memory.max");
    reading.memoryLimitBytes = std::fmin(reading.memoryLimitBytes, limit);
    if (!std::isnan(reading.oomKills)) return;
    const char* const events = place.isVersion1 ? "memory.oom_control" : "memory.events";
    reading.oomKills = sumOfLines(files.read(folder, events), "oom_kill ");
  });
}

}  // namespace

bool cgroupsAreMounted() {
  return exists(std::string(kMount) + "/cgroup.controllers") || exists(std::string(kMount) + "/memory/memory.stat");
}

std::optional<CgroupReading> readCgroup(std::string_view membership) {
  const auto memory = findPlace(membership, "memory");
  if (!memory) return std::nullopt;
  Files files;
  CgroupReading reading;
  reading.path = memory->path.empty() ? "/" : memory->path;
  readMemory(files, *memory, reading);
  if (const auto cpu = findPlace(membership, "cpu")) readCpu(files, *cpu, reading);
  if (const auto pids = findPlace(membership, "pids")) {
    climb(*pids, [&](const std::string& folder) {
      reading.taskLimit = std::fmin(reading.taskLimit, files.readLimit(folder, "pids.max"));
    });
  }
  return reading;
}

}  // namespace procscope
