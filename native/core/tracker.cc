#include "core/tracker.h"

#include <algorithm>
#include <cmath>

#include "core/erase_if.h"
#include "core/failure.h"

namespace procscope {

namespace {

constexpr std::size_t kMaxBacklogBytes = 8 << 20;
// Of the live tree, which both sides hold in memory. lib/recording/format.ts must accept more.
constexpr std::size_t kMostProcesses = 50'000;
constexpr std::size_t kMostThreads = 200'000;
// While a process grows, its mark is a little ahead of each reading.
constexpr double kWorthAPeakRecord = 1.02;

[[noreturn]] void refuse(const std::string& what) {
  throw Failure("ERR_TREE_TOO_LARGE", "the tree has over " + what + " alive, which is the limit; watch a part of it");
}

}  // namespace

struct TrackedThread {
  TrackedThread(double threadId, std::uint64_t systemId, const ProcessRef& owner, bool inCapture)
      : id(threadId), tid(systemId), process(owner), meter(inCapture) {}

  double id;
  std::uint64_t tid;
  std::weak_ptr<TrackedProcess> process;
  Meter<ThreadReading> meter;
  std::string name, waitingIn;
  bool announced = false, described = false, queued = false, exited = false;
};

struct TrackedProcess {
  TrackedProcess(double processId, const Birth& birth)
      : id(processId),
        pid(birth.pid),
        ppid(birth.ppid),
        start(birth.start),
        inCapture(birth.inCapture),
        meter(birth.inCapture) {}

  double id;
  Pid pid, ppid;
  double start;
  double parentId = kUnknown;
  bool inCapture;
  double spawnMs = 0, lastEventMs = 0, lastForkMs = 0;
  Program program;
  Meter<ProcessReading> meter;
  Resources resources;
  ExitStatus status;
  double rssBytes = 0, peakBytes = 0;
  double writtenPeakBytes = 0;  // in a reading or a mark
  CpuTime briefChildren, writtenBriefChildren;
  double briefChildrenSinceMs = kUnknown;
  std::size_t liveThreads = 0;
  std::vector<ThreadRef> changedThreads;
  std::optional<std::pair<Pid, double>> adopter;
  bool announced = false, queued = false, exited = false, exitWritten = false, resourcesChanged = false, isRoot = false;
};

ProcessRef Tracker::spawn(Birth birth) {
  if (++liveProcesses_ > kMostProcesses) refuse("50,000 processes");
  auto process = std::make_shared<TrackedProcess>(++lastProcessId_, birth);
  if (birth.parent) process->parentId = birth.parent->id;
  process->program = birth.program;
  process->spawnMs = process->lastEventMs = std::max(birth.timeMs, birth.parent ? birth.parent->spawnMs : 0);
  if (birth.parent) birth.parent->lastForkMs = std::max(birth.parent->lastForkMs, birth.timeMs);
  addEvent({Record::Spawn, birth.timeMs, process, std::move(birth.program), 1});
  return process;
}

void Tracker::exec(const ProcessRef& process, const Program& program, double timeMs, bool witnessed) {
  // A name alone adds nothing to the same name with its command line.
  const bool same = process->program == program || (!program.argv && program.name == process->program.name);
  if (same && !witnessed) return;
  process->program = program;
  addEvent({Record::Exec, timeMs, process, program, process->announced ? 0 : 1});
}

void Tracker::orphan(const ProcessRef& process, Pid ppid, const ProcessRef& adopter) {
  process->adopter = {ppid, adopter ? adopter->id : kUnknown};
  touch(process);
}

void Tracker::correctParent(const ProcessRef& process, Pid ppid, const ProcessRef& parent) {
  if (process->announced) return orphan(process, ppid, parent);
  process->ppid = ppid;
  process->parentId = parent ? parent->id : kUnknown;
}

void Tracker::identifyRoot(double request, const ProcessRef& process) {
  notices_.begin(Record::Root, {request, process ? process->id : kUnknown});
  if (process) process->isRoot = true;
}

void Tracker::update(const ProcessRef& process, const ProcessReading& reading, double sinceMs) {
  const CpuTime before = process->meter.cpu();
  process->rssBytes = reading.rssBytes;
  // The next reading may replace this one before it is written.
  process->peakBytes = std::fmax(process->peakBytes, reading.rssBytes);
  if (!process->meter.update(reading, sinceMs)) return;
  credited_ += process->meter.cpu().beyond(before);
  touch(process);
}

void Tracker::peak(const ProcessRef& process, double rssBytes) {
  double& knownBytes = process ? process->peakBytes : anyonesPeakBytes_;
  if (!(rssBytes > knownBytes)) return;
  knownBytes = rssBytes;
  if (process) return touch(process);
  notices_.begin(Record::Peak, {kUnknown, rssBytes});
}

void Tracker::note(const ProcessRef& process, double Resources::*figure, double value) {
  if (isSame(std::exchange(process->resources.*figure, value), value)) return;
  process->resourcesChanged = true;
  touch(process);
}

void Tracker::noteShared(const ProcessRef& process, double bytes) {
  const double knownBytes = std::fmax(process->resources.sharedBytes, 0);
  if (std::abs(bytes - knownBytes) > 5e5 + 0.05 * knownBytes) note(process, &Resources::sharedBytes, bytes);
}

void Tracker::cgroup(std::size_t id, const CgroupReading& reading) { changedCgroups_[id] = reading; }

void Tracker::exit(const ProcessRef& process, double timeMs, ExitStatus status) {
  --liveProcesses_;
  liveThreads_ -= std::exchange(process->liveThreads, 0);
  process->exited = true;
  process->status = status;
  // Polling cannot tell which came first. Exits go first, so that a process and its successor are not a peak of two.
  addEvent({Record::Exit, std::max(timeMs, process->lastForkMs), process, {}, process->announced ? 0 : 1});
}

ThreadRef Tracker::startThread(const ProcessRef& process, std::uint64_t tid, bool inCapture) {
  ++process->liveThreads;
  if (++liveThreads_ > kMostThreads) refuse("200,000 threads");
  auto thread = std::make_shared<TrackedThread>(++lastThreadId_, tid, process, inCapture);
  backlogBytes_ += sizeof(TrackedThread);
  touch(thread);
  return thread;
}

void Tracker::name(const ThreadRef& thread, std::string_view name) { describe(thread, thread->name, name); }

void Tracker::wait(const ThreadRef& thread, std::string_view waitingIn) {
  describe(thread, thread->waitingIn, waitingIn);
}

void Tracker::describe(const ThreadRef& thread, std::string& field, std::string_view text) {
  if (field == text) return;
  field = text;
  thread->described = false;
  touch(thread);
}

void Tracker::update(const ThreadRef& thread, const ThreadReading& reading, double sinceMs) {
  if (thread->meter.update(reading, sinceMs)) touch(thread);
}

void Tracker::exit(const ThreadRef& thread) {
  if (std::exchange(thread->exited, true)) return;
  --thread->process.lock()->liveThreads;
  --liveThreads_;
  touch(thread);
}

void Tracker::addUnattributed(const CpuTime& cpu, double sinceMs, const ProcessRef& parent) {
  unowned_ += cpu;
  if (cpu.totalMs > 0) unownedSinceMs_ = std::fmin(unownedSinceMs_, sinceMs);
  if (!parent || parent->exitWritten) return;
  parent->briefChildren += cpu;
  if (cpu.totalMs > 0) parent->briefChildrenSinceMs = std::fmin(parent->briefChildrenSinceMs, sinceMs);
  touch(parent);
}

void Tracker::missing(Pid pid, std::string_view code, Pid owner) {
  notices_.begin(Record::Missing).number(pid).number(owner != 0 ? owner : kUnknown).text(code);
}

void Tracker::gap(std::string_view reason) {
  if (std::find(gaps_.begin(), gaps_.end(), reason) != gaps_.end()) return;
  gaps_.emplace_back(reason);
  notices_.begin(Record::Gap).text(reason);
}

void Tracker::addEvent(Event event) {
  // Some times are the kernel's and some are those of a sample, which must not reorder a process's life.
  event.timeMs = event.process->lastEventMs = std::max(event.timeMs, event.process->lastEventMs);
  backlogBytes_ += sizeof(Event) + sizeof(TrackedProcess) + (event.program.argv ? event.program.argv->size() : 0);
  events_.push_back(std::move(event));
}

void Tracker::touch(const ProcessRef& process) {
  if (!std::exchange(process->queued, true)) changed_.push_back(process);
}

void Tracker::touch(const ThreadRef& thread) {
  if (std::exchange(thread->queued, true)) return;
  const ProcessRef process = thread->process.lock();
  process->changedThreads.push_back(thread);
  touch(process);
}

void Tracker::flush(RecordWriter& out, const TickStats& stats) {
  out.append(notices_);
  notices_.clear();
  for (const auto& [id, reading] : changedCgroups_) {
    out.begin(Record::Cgroup, {static_cast<double>(id)}).numbers(reading.numbers()).text(reading.path);
  }
  changedCgroups_.clear();
  if (const auto load = std::exchange(load_, std::nullopt)) out.begin(Record::Load).numbers(*load);

  std::stable_sort(events_.begin(), events_.end(), [](const Event& a, const Event& b) {
    return a.timeMs != b.timeMs ? a.timeMs < b.timeMs : a.rank < b.rank;
  });
  for (const Event& event : events_) writeEvent(out, event);
  for (const ProcessRef& process : changed_) writeChanges(out, *process);
  events_.clear();
  changed_.clear();
  backlogBytes_ = 0;

  advance(total_, credited_ + unowned_);
  out.begin(Record::Tick, {stats.timeMs}).cpu(total_);
  out.number(unowned_.totalMs + forgottenMs_).number(std::exchange(unownedSinceMs_, kUnknown));
  out.number(stats.dropped).number(stats.late).number(stats.throttled).number(stats.ownCpuMs);
  out.number(stats.partial ? 1 : 0);
}

void Tracker::writeEvent(RecordWriter& out, const Event& event) {
  TrackedProcess& process = *event.process;
  if (event.kind == Record::Exit) {
    writeChanges(out, process);
    out.begin(Record::Exit, {process.id, event.timeMs, process.status.code, process.status.signal});
    process.exitWritten = true;
    return;
  }
  out.begin(event.kind, {process.id, event.timeMs});
  if (event.kind == Record::Spawn) {
    out.number(process.pid).number(process.ppid).number(process.parentId).number(process.inCapture ? 1 : 0);
    out.number(process.start);
    process.announced = true;
  }
  out.text(event.program.name).optionalText(event.program.argv);
}

void Tracker::writeChanges(RecordWriter& out, TrackedProcess& process) {
  process.queued = false;
  if (const auto adopter = std::exchange(process.adopter, std::nullopt)) {
    out.begin(Record::Orphan, {process.id}).number(adopter->first).number(adopter->second);
  }
  process.meter.writeIfChanged(out, Record::Process, process.id);
  if (std::exchange(process.resourcesChanged, false)) {
    out.begin(Record::Resources, {process.id}).numbers(process.resources.numbers());
  }
  process.writtenPeakBytes = std::fmax(process.writtenPeakBytes, process.rssBytes);
  if (process.peakBytes > process.writtenPeakBytes * (process.exited ? 1 : kWorthAPeakRecord)) {
    out.begin(Record::Peak, {process.id, process.writtenPeakBytes = process.peakBytes});
  }
  if (process.briefChildren.totalMs > process.writtenBriefChildren.totalMs) {
    const CpuTime before = process.writtenBriefChildren;
    advance(process.writtenBriefChildren, process.briefChildren);
    out.begin(Record::BriefChildren, {process.id, std::exchange(process.briefChildrenSinceMs, kUnknown)});
    out.cpu(process.writtenBriefChildren.beyond(before));
  }
  for (const ThreadRef& thread : process.changedThreads) {
    thread->queued = false;
    thread->announced = true;
    if (!std::exchange(thread->described, true)) {
      out.begin(Record::ThreadInfo, {thread->id, process.id}).number(static_cast<double>(thread->tid));
      out.text(thread->name).text(thread->waitingIn);
    }
    thread->meter.writeIfChanged(out, Record::Thread, thread->id);
    if (thread->exited) out.begin(Record::ThreadExit, {thread->id});
  }
  process.changedThreads.clear();
}

void Tracker::shed() {
  if (backlogBytes_ < kMaxBacklogBytes) return;
  backlogBytes_ = 0;
  const auto unreported = [](const ProcessRef& process) {
    return process->exited && !process->announced && !process->isRoot;
  };
  for (const ProcessRef& process : changed_) {
    eraseIf(process->changedThreads, [](const ThreadRef& thread) { return thread->exited && !thread->announced; });
    if (unreported(process)) forgottenMs_ += process->meter.cpu().totalMs;
  }
  eraseIf(changed_, unreported);
  eraseIf(events_, [&](const Event& event) {
    // Only the last program of a process decides its role.
    return unreported(event.process) || (event.kind == Record::Exec && !(event.program == event.process->program));
  });
  gap("backlog");
}

}  // namespace procscope
