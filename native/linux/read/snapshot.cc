#include "linux/read/snapshot.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "core/erase_if.h"
#include "linux/read/targets.h"

namespace procscope {

namespace {

// Past this, a scan of the machine beats a `children` file for each thread, and more readers are worth starting.
constexpr std::size_t kFewFiles = 500;
constexpr unsigned kMostReaders = 4;

struct Candidate {
  Pid pid = 0;
  Stat stat;
};

// Oldest first, which puts a parent before its children.
void sortByAge(std::vector<Candidate>& candidates) {
  std::sort(candidates.begin(), candidates.end(), [](const Candidate& a, const Candidate& b) {
    return std::tie(a.stat.startTicks, a.pid) < std::tie(b.stat.startTicks, b.pid);
  });
}

struct Entry {
  Candidate process;
  std::optional<std::size_t> parent{};
  bool alive = false;
  std::optional<std::string> argv{};
  ProcessReading reading{};
  std::vector<ThreadStat> threads{};  // the live ones
};

// Calls `read(kernel, index)` for each index below `count`; on several cores, if they open many `files` in all.
template <typename Read>
void readEach(const Kernel& kernel, std::size_t count, std::size_t files, Read read) {
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    const std::unique_ptr<Kernel> own = kernel.forAnotherThread();
    for (std::size_t i = next++; i < count; i = next++) read(*own, i);
    own->throwIfShort();
  };
  const unsigned readers = files > kFewFiles ? std::min(kernel.features.processors, kMostReaders) : 1;
  // One that cannot get a thread is deferred, and finds nothing left to do.
  std::vector<std::future<void>> others;
  for (unsigned i = 1; i < readers; ++i) others.push_back(std::async(std::launch::async | std::launch::deferred, work));
  work();
  for (std::future<void>& other : others) other.get();
}

std::vector<Candidate> readAll(const Kernel& kernel, const std::vector<Pid>& pids) {
  std::vector<Candidate> found(pids.size());
  readEach(kernel, pids.size(), pids.size(), [&](Kernel& own, std::size_t i) {
    if (auto stat = own.readStat(pids[i])) found[i] = {pids[i], std::move(*stat)};
  });
  eraseIf(found, [](const Candidate& candidate) { return candidate.pid == 0; });
  return found;
}

// Nothing if the tree turns out to be large.
std::optional<std::vector<Candidate>> walkSmallTree(Kernel& kernel, std::vector<Candidate> found) {
  for (std::size_t i = 0, threads = 0; i < found.size(); ++i) {
    const Pid pid = found[i].pid;
    threads += std::max<std::size_t>(found[i].stat.threadCount, 1);
    if (threads + found.size() - i > kFewFiles) return std::nullopt;
    for (const Pid tid : kernel.listThreads(pid)) {
      const std::vector<Pid> children = kernel.readChildren(pid, tid);
      if (children.empty()) continue;
      if (children.size() > kFewFiles) return std::nullopt;
      for (Candidate& child : readAll(kernel, children)) found.push_back(std::move(child));
    }
  }
  return found;
}

// Parents first, and each process once.
std::vector<Entry> findTree(Kernel& kernel, ProcessTable& table, const Options& options, Tracker& tracker) {
  unsigned long seenScan = 0;
  std::vector<Candidate> roots = readAll(kernel, options.byName() ? findByName(kernel, table, options, true, seenScan)
                                                                  : checkTargets(kernel, options, tracker));
  const bool walk = kernel.features.children && !options.everything();
  auto candidates = walk ? walkSmallTree(kernel, roots) : std::nullopt;
  if (!candidates) candidates = readAll(kernel, kernel.listProcesses());
  if (options.everything()) roots = *candidates;
  sortByAge(roots);
  sortByAge(*candidates);
  std::unordered_map<Pid, std::vector<const Candidate*>> children;
  for (const Candidate& candidate : *candidates) children[candidate.stat.ppid].push_back(&candidate);

  std::vector<Entry> tree;
  std::unordered_set<Pid> seen;
  for (const Candidate& root : roots) {
    std::size_t next = tree.size();
    if (seen.insert(root.pid).second) tree.push_back({root});
    for (; next < tree.size(); ++next) {
      for (const Candidate* child : children[tree[next].process.pid]) {
        const bool younger = child->stat.startTicks >= tree[next].process.stat.startTicks;
        if (younger && seen.insert(child->pid).second) tree.push_back({*child, next});
      }
    }
  }
  return tree;
}

// The process's own file includes the children that it has reaped.
IoCounts readOwnIo(Kernel& kernel, const Entry& entry) {
  const auto& [pid, stat] = entry.process;
  if (!stat.hasReapedChildren()) return kernel.readIo(pid, 0).value_or(IoCounts());
  IoCounts sum;
  for (const ThreadStat& thread : entry.threads) {
    if (const auto io = kernel.readIo(pid, thread.tid)) sum.addGrowth({}, *io);
  }
  return sum;
}

// Runs on any of the readers.
void fill(Entry& entry, Kernel& kernel, bool withPss) {
  const Features& features = kernel.features;
  const auto& [pid, stat] = entry.process;
  entry.threads = kernel.readThreadStats(pid);
  eraseIf(entry.threads, [](const ThreadStat& thread) { return thread.stat.state == 'Z'; });
  // Its threads may be hidden, or it may have gone.
  entry.alive = !entry.threads.empty() || (!stat.exited() && kernel.readStat(pid));
  if (!entry.alive) return;

  // Once the main thread has ended, the process's files show a zombie with no memory.
  const ThreadStat live = entry.threads.empty() ? ThreadStat{pid, stat} : entry.threads.front();
  const Pid speaker = live.tid == pid ? 0 : live.tid;
  ProcessReading& reading = entry.reading;
  features.readCounters(stat, reading);
  reading.state = toState(live.stat.state);
  reading.threadCount = static_cast<double>(entry.threads.empty() ? stat.threadCount : entry.threads.size());
  reading.rssBytes = static_cast<double>(live.stat.rssPages) * features.pageBytes;
  if (const auto ns = features.cpuClock ? kernel.readCpuClock(pid) : std::nullopt) {
    reading.cpu.totalMs = static_cast<double>(*ns) / 1e6;
  }
  if (features.io) reading.io = readOwnIo(kernel, entry);
  if (withPss) reading.pssBytes = kernel.readPssBytes(pid, speaker);
  entry.argv = kernel.readCmdline(pid, speaker, kMaxArgvBytes);
}

}  // namespace

void SnapshotSource::start() {
  Kernel& kernel = *kernel_;
  std::vector<Entry> tree = findTree(kernel, table_, options_, tracker_);
  kernel.throwIfShort();
  std::size_t threads = 0;
  for (const Entry& entry : tree) threads += entry.process.stat.threadCount;
  readEach(kernel, tree.size(), threads, [&](Kernel& own, std::size_t i) { fill(tree[i], own, options_.pss); });

  std::vector<ProcessRef> tracked;
  for (Entry& entry : tree) {
    ProcessRef& process = tracked.emplace_back();
    if (!entry.alive) continue;
    const auto& [pid, stat] = entry.process;
    const ProcessRef parent = entry.parent ? tracked[*entry.parent] : nullptr;
    process = tracker_.spawn({pid, stat.ppid, parent, {stat.name, std::move(entry.argv)}, 0, true});
    tracker_.update(process, entry.reading, 0);
    for (const auto& [tid, own] : entry.threads) {
      const ThreadRef thread = tracker_.startThread(process, tid, true);
      tracker_.name(thread, own.name);
      tracker_.update(thread, {toState(own.state), kernel.features.fromTicks(own.userTicks, own.kernelTicks)}, 0);
    }
  }
}

}  // namespace procscope
