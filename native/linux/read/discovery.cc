#include "linux/read/discovery.h"

#include <unordered_map>

#include "core/erase_if.h"
#include "linux/read/targets.h"

namespace procscope {

namespace {

// Past this many new ids in one poll, and when they wrap round, the tree is searched instead.
constexpr Pid kMostIdsToProbe = 4096;
constexpr double kBackstopMs = 15000;
constexpr double kAncestorsMs = 1000;
constexpr double kNameScanMs = 200;
// The backstop for a whole machine. It finds a process that was given an id of its choice.
constexpr double kListingMs = 5000;
// hidepid=1 lists processes that cannot be read. After a few tries, they get one in this many listings.
constexpr unsigned kEagerTries = 3;
constexpr unsigned kListingsForATry = 32;
constexpr unsigned kMostHiddenTries = 20;

}  // namespace

Discovery::Discovery(Kernel& kernel, ProcessTable& table, const Tree& tree)
    : kernel_(kernel),
      table_(table),
      tree_(tree),
      newestPid_(kernel.features.newestPid ? kernel.readNewestPid() : std::nullopt) {}

Discovery::Finds Discovery::poll(double nowMs, bool last) {
  const Features& features = kernel_.features;
  Finds finds{takeRetries()};
  const bool anyRetried = !finds.pids.empty();
  const bool sawNewIds = features.newestPid && probeNewIds(finds.pids);
  if (sawNewIds && (!features.children || nowMs - searchedAtMs_ < kBackstopMs)) {
    finds.areAll = !anyRetried;
    return finds;
  }

  const auto add = [&](const std::vector<Pid>& more) { finds.pids.insert(finds.pids.end(), more.begin(), more.end()); };
  if (!sawNewIds && (features.newestPid || last)) {
    add(searchAll());
  } else {
    add(searchWhereItRan(nowMs));
    // Without clocks, a process can fork and go back to sleep unnoticed.
    if (!features.children || !features.cpuClock) add(scanForChildren(false));
    searchedAtMs_ = nowMs;
  }
  return finds;
}

// Each poll starts with this.
std::vector<Pid> Discovery::takeRetries() {
  unreadable_.nextPoll();
  if (kernel_.features.cpuClock) eraseIf(retries_, [&](Pid id) { return !kernel_.readCpuClock(id); });
  return std::exchange(retries_, {});
}

void Discovery::retryHidden(Pid pid) {
  if (!unreadable_.isCounted(pid) && unreadable_.count(pid) <= kMostHiddenTries) retry(pid);
}

std::vector<Pid> Discovery::searchWhereItRan(double nowMs) {
  // What a process starts can become an ancestor's child. That is rare, and an ancestor may have many threads.
  for (const Pid pid : ran_) {
    const Tree::Process* process = tree_.withPid(pid);
    while (process != nullptr && ancestors_.insert(process->ppid).second) process = tree_.withPid(process->ppid);
  }
  if (nowMs - ancestorsAtMs_ >= kAncestorsMs) {
    ancestorsAtMs_ = nowMs;
    ran_.merge(std::exchange(ancestors_, {}));
  }
  const std::size_t shortagesBefore = kernel_.shortages();
  std::vector<Pid> found = searchBelow({ran_.begin(), ran_.end()});
  if (kernel_.shortages() == shortagesBefore) ran_.clear();
  return found;
}

// Returns whether it could look at every id that is new since the last call.
bool Discovery::probeNewIds(std::vector<Pid>& pids) {
  const auto newest = kernel_.readNewestPid();
  if (!newest) return false;
  const auto previous = std::exchange(newestPid_, newest);
  if (!previous || *newest - *previous > kMostIdsToProbe) return false;
  for (Pid id = *previous + 1; id <= *newest; ++id) {
    // An id is given out a moment before its process can be seen, so each gets a second try.
    kernel_.readCpuClock(id) ? pids.push_back(id) : retry(id);
  }
  return true;
}

std::vector<Pid> Discovery::searchAll() {
  if (!kernel_.features.children) return scanForChildren(true);
  std::vector<Pid> parents;
  for (const ProcessId id : tree_.ids()) parents.push_back(tree_.at(id).pid);
  // An orphan moves up, so it cannot slip past a search that starts with the youngest.
  return searchBelow({parents.rbegin(), parents.rend()});
}

std::vector<Pid> Discovery::searchAdopters() {
  if (!kernel_.features.children) return scanForChildren(true);
  std::vector<Pid> parents;
  for (const ProcessId id : tree_.ids()) {
    if (!tree_.at(id).children.empty()) parents.push_back(tree_.at(id).pid);
  }
  return searchBelow(parents);
}

std::vector<Pid> Discovery::searchBelow(const std::vector<Pid>& parents) {
  std::vector<Pid> found;
  if (!kernel_.features.children) return found;
  for (const Pid pid : parents) {
    const Tree::Process* const parent = tree_.withPid(pid);
    if (parent == nullptr || parent->exited) continue;
    for (const Pid tid : kernel_.listThreads(pid)) {
      for (const Pid child : kernel_.readChildren(pid, tid)) {
        if (tree_.withPid(child) == nullptr) found.push_back(child);
      }
    }
  }
  return found;
}

Discovery::Finds Discovery::searchSince(Pid root, bool isYoung) {
  Finds finds{kernel_.features.children ? searchBelow({root}) : scanForChildren(!isYoung)};
  const auto newest = isYoung && kernel_.features.newestPid ? kernel_.readNewestPid() : std::nullopt;
  if (!newest || *newest - root > kMostIdsToProbe) return finds;
  for (Pid id = root + 1; id <= *newest; ++id) {
    if (kernel_.readCpuClock(id)) finds.pids.push_back(id);
  }
  return finds;
}

std::vector<Pid> Discovery::scanForChildren(bool fresh) {
  const auto isKnown = [&](Pid pid) { return tree_.withPid(pid) != nullptr; };
  const auto isNewChild = [&](Pid pid, const ProcessTable::Entry& entry) {
    return !isKnown(pid) && isKnown(entry.ppid);
  };
  std::vector<Pid> found = table_.poll(kernel_, {false, fresh, isNewChild}, childScan_);
  if (found.empty()) return found;

  std::unordered_multimap<Pid, Pid> outsiders;  // by parent
  unsigned long anyScan = 0;
  const auto index = [&](Pid pid, const ProcessTable::Entry& entry) {
    if (!isKnown(pid) && !isKnown(entry.ppid)) outsiders.emplace(entry.ppid, pid);
    return false;
  };
  table_.poll(kernel_, {false, false, index}, anyScan);
  for (std::size_t i = 0; i < found.size(); ++i) {
    const auto children = outsiders.equal_range(found[i]);
    for (auto child = children.first; child != children.second; ++child) found.push_back(child->second);
    outsiders.erase(children.first, children.second);
  }
  return found;
}

std::vector<Pid> Discovery::pollNamed(const Options& options, double nowMs, bool fresh) {
  if (!fresh && nowMs < nextNameScanMs_) return {};
  nextNameScanMs_ = nowMs + kNameScanMs;
  std::vector<Pid> found = findByName(kernel_, table_, options, fresh, nameScan_);
  eraseIf(found, [&](Pid pid) { return tree_.withPid(pid) != nullptr; });
  return found;
}

std::vector<Pid> Discovery::pollEverything(double nowMs, bool fresh) {
  ran_.clear();
  if (!fresh && nowMs < nextNameScanMs_) return {};
  nextNameScanMs_ = nowMs + kNameScanMs;
  std::vector<Pid> found = takeRetries();
  // Where processes are hidden, as init then is, an old one can become visible at any time.
  const bool sawNewIds = kernel_.features.newestPid && tree_.withPid(1) != nullptr && probeNewIds(found);
  if (sawNewIds && !fresh && nowMs < nextListingMs_) return found;

  std::vector<Pid> listed = kernel_.listProcesses();
  const bool failed = listed.empty();
  const std::unordered_set<Pid> probed(found.begin(), found.end());
  eraseIf(listed, [&](Pid pid) { return tree_.withPid(pid) != nullptr || probed.count(pid) != 0; });
  // Only listings in a row can tell that a process stays unreadable.
  nextListingMs_ = failed || !listed.empty() ? nowMs : nowMs + kListingMs;
  for (const Pid pid : listed) {
    const unsigned count = unreadable_.count(pid);
    if (count <= kEagerTries || (count + pid) % kListingsForATry == 0) found.push_back(pid);
  }
  return found;
}

}  // namespace procscope
