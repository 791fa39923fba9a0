#include "linux/kernel/proc/units.h"

#include <dirent.h>
#include <unistd.h>

#include <algorithm>
#include <memory>
#include <string_view>

#include "core/erase_if.h"
#include "linux/kernel/proc/procfs.h"

namespace procscope {

namespace {

// Where systemd keeps its hierarchy: with cgroup v2, in the hybrid layout, and with v1.
constexpr const char* kHierarchies[] = {"/sys/fs/cgroup", "/sys/fs/cgroup/unified", "/sys/fs/cgroup/systemd"};

bool endsWith(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

std::vector<std::string> foldersIn(const std::string& path) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir(path.c_str()), closedir);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this stream
  while (const dirent* const entry = folder ? readdir(folder.get()) : nullptr) {
    const std::string_view name = entry->d_name;
    if (entry->d_type == DT_DIR && name != "." && name != "..") names.emplace_back(name);
  }
  return names;
}

// Slices nest. A unit's own cgroups are not searched, as those of a container have units of the same names.
std::string findInSlices(std::vector<std::string> slices, const std::string& unit) {
  for (std::size_t i = 0; i < slices.size(); ++i) {
    for (const std::string& name : foldersIn(slices[i])) {
      std::string path = slices[i] + "/" + name;
      // systemd escapes a name that could be taken for a controller's file, such as cpu.service.
      if (name == unit || name == "_" + unit) return path;
      if (endsWith(name, ".slice")) slices.push_back(std::move(path));
    }
  }
  return {};
}

std::string findUnit(const std::string& unit) {
  const std::vector<std::string> hierarchies(std::begin(kHierarchies), std::end(kHierarchies));
  if (std::string ofSystem = findInSlices(hierarchies, unit); !ofSystem.empty()) return ofSystem;
  const std::string manager = findInSlices(hierarchies, "user@" + std::to_string(getuid()) + ".service");
  return manager.empty() ? "" : findInSlices({manager}, unit);
}

}  // namespace

UnitCgroup::UnitCgroup(std::string name) : name_(std::move(name)) {
  const auto suffixes = {".service", ".scope", ".slice"};
  if (std::none_of(suffixes.begin(), suffixes.end(), [&](const char* suffix) { return endsWith(name_, suffix); })) {
    name_ += ".service";
  }
}

std::vector<Pid> UnitCgroup::listProcesses() {
  if (folder_.empty()) folder_ = findUnit(name_);
  if (folder_.empty()) return {};
  std::vector<Pid> pids;
  std::vector<std::string> folders{folder_};
  for (std::size_t i = 0; i < folders.size(); ++i) {
    ProcFs files(folders[i]);
    for (const Pid pid : parsePids(files.readAll({"cgroup.procs"}).value_or(""))) pids.push_back(pid);
    for (const std::string& name : foldersIn(folders[i])) folders.push_back(folders[i] + "/" + name);
  }
  // That is how a process outside our PID namespace is listed.
  eraseIf(pids, [](Pid pid) { return pid == 0; });
  return pids;
}

}  // namespace procscope
