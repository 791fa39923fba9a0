#include "windows/source.h"

#include <algorithm>
#include <functional>

#include "core/erase_if.h"
#include "windows/work_timer.h"

namespace procscope {

namespace {

// Snapshots may use this part of the CPU budget. Where handles give the totals, they are also spaced out.
constexpr double kSnapshotBudgetShare = 0.5;
constexpr double kSnapshotGapMs = 50;
// For the whole machine they may use this share of a core, unless that leaves a new process unseen for long.
constexpr double kMachineSnapshotShare = 0.005;
constexpr double kLongestMachineGapMs = 1900;
constexpr double kServiceGapMs = 250;
constexpr double kLoadGapMs = 1000;

std::string withoutExe(std::string name) {
  const std::string_view exe = ".exe";
  if (name.size() > exe.size() && name.compare(name.size() - exe.size(), exe.size(), exe) == 0) {
    name.resize(name.size() - exe.size());
  }
  return name;
}

// 0 if it is not known.
std::uint64_t createTimeOf(const ProcessHandle* handle) {
  return handle ? handle->times().value_or(TimedHandle::Times()).createTime : 0;
}

bool isChildOfServiceManager(const Snapshot& snapshot, const ProcessEntry& child) {
  return std::any_of(snapshot.processes().begin(), snapshot.processes().end(), [&](const ProcessEntry& entry) {
    return entry.pid() == child.ppid() && snapshot.name(entry) == "services.exe";
  });
}

}  // namespace

std::unique_ptr<WindowsHeld> WindowsHeld::open(System& system, Pid pid) {
  auto held = std::make_unique<WindowsHeld>();
  held->pid = pid;
  held->handle = system.openProcess(pid);
  const std::uint64_t createTime = createTimeOf(held->handle.get());
  if (createTime == 0) return nullptr;
  held->ageMs = (static_cast<double>(system.now()) - static_cast<double>(createTime)) / 1e4;
  held->program = {held->handle->name(), held->handle->commandLine()};
  return held;
}

ProcessRef WindowsSource::addRoot(HeldProcess& process) {
  auto& held = static_cast<WindowsHeld&>(process);
  const std::uint64_t createTime = createTimeOf(held.handle.get());
  WindowsProcess* root = find(held.pid);
  if (root != nullptr && !root->hasHandle() && root->createTime != createTime) forget(held.pid);
  if ((root = find(held.pid)) == nullptr) {
    context_.nowMs = started_ ? clock_.nowMs() : 0;
    const bool isOld = started_ && held.ageMs > context_.nowMs + kClockStepMs;
    if (!context_.features.commandLines) held.program.argv.reset();
    const Pid ppid = held.handle->ppid();
    root = &admit(held.pid, ppid, createTime, std::move(held.program), std::move(held.handle),
                  isOld ? context_.system.now() : 0);
    placeInJob(*root, held.pid);
  }
  root->isHeld = true;
  return root->announced;
}

void WindowsSource::start() {
  System& system = context_.system;
  if (options_.newborn) addRoot(*options_.newborn);
  if (options_.named()) foldedName_ = withoutExe(system.foldCase(options_.named()->name));
  if (options_.command() && options_.command()->launcher != 0 && options_.processEvents &&
      context_.features.processEvents) {
    job_ = system.openJob(options_.command()->launcher);
    if (!job_) context_.tracker.gap("no-job");
  }
  if (options_.service()) findService();
  readSnapshot(0, 0);
  noteExits();
  started_ = true;
}

double WindowsSource::sample(bool last) {
  const WorkTimer timer;
  const double nowMs = context_.nowMs = clock_.nowMs();
  const bool fresh = std::exchange(hurries_, false) || last;
  // The job's total is read first, so that all of it is in the readings that follow.
  const auto totals = job_ && (jobUnsettled_ || last) ? job_->totals() : std::nullopt;
  if (job_) admitNewcomers();
  for (WindowsProcess* process : alive_) {
    if (process->alive()) process->poll(totals || fresh);
  }
  // The end of a command is not left for a snapshot to find.
  WindowsProcess* const command = options_.command() ? find(options_.command()->pid) : nullptr;
  if (command != nullptr && command->alive() && command->hasExited()) command->finish();

  const double gapMs = std::max(0.9 * options_.intervalMs, context_.features.handleTimes ? kSnapshotGapMs : 0);
  if (options_.service() && nowMs - serviceAskedAtMs_ >= kServiceGapMs) findService();
  double share = kSnapshotBudgetShare * options_.cpuBudgetPercent / 100;
  if (options_.everything() && nowMs - searchedAtMs_ < kLongestMachineGapMs)
    share = std::min(share, kMachineSnapshotShare);
  const bool listed = readSnapshot(fresh ? 0 : gapMs, fresh ? 0 : share);
  noteExits();
  if (listed && context_.features.cycleTimes) estimateBursts();
  partial_ = !listed && std::any_of(alive_.begin(), alive_.end(), std::mem_fn(&WindowsProcess::lags));
  if (totals) settleJob(*totals, last);
  busyMs_ += timer.spentMs();
  return nowMs;
}

bool WindowsSource::ended() const {
  if (options_.command()) {
    const WindowsProcess* const command = find(options_.command()->pid);
    return command == nullptr || !command->alive();
  }
  // The last of those that have ended may have started a child.
  return members_.empty() && !options_.isOpenEnded();
}

Capabilities WindowsSource::capabilities() const {
  WindowsFeatures used = context_.features;
  used.processEvents = job_ != nullptr;
  return used.toCapabilities();
}

WindowsProcess* WindowsSource::find(Pid pid) const {
  const auto found = members_.find(pid);
  return found == members_.end() ? nullptr : found->second.get();
}

void WindowsSource::findService() {
  const std::string& name = options_.service()->name;
  const auto status = context_.system.serviceStatus(name);
  if (!status && !started_) {
    throw Failure("ERR_ACCESS_DENIED",
                  "Windows would not say where service " + name + " runs; run as an administrator");
  }
  service_ = status.value_or(ServiceStatus());
  if (service_.shared && service_.pid != 0) context_.tracker.gap("service-shared");
  serviceAskedAtMs_ = context_.nowMs;
}

// Returns whether there was a new one.
bool WindowsSource::readSnapshot(double maxAgeMs, double share) {
  const double beforeMs = snapshotAtMs_;
  snapshots_.read({snapshotAtMs_, maxAgeMs, share}, [&](const Snapshot& snapshot, double takenAtMs) {
    snapshotAtMs_ = takenAtMs;
    applySnapshot(snapshot, std::max(0.0, clock_.toElapsedMs(takenAtMs)));
  });
  return snapshotAtMs_ > beforeMs;
}

void WindowsSource::estimateBursts() {
  UnchargedBursts bursts;
  for (const WindowsProcess* process : alive_) bursts.add(process->cycleAccount());
  for (WindowsProcess* process : alive_) process->estimate(bursts);
}

void WindowsSource::applySnapshot(const Snapshot& snapshot, double takenAtMs) {
  if (!started_ && !options_.newborn) checkTargets(snapshot);
  strangers_.clear();
  for (const ProcessEntry& entry : snapshot.processes()) {
    WindowsProcess* const member = find(entry.pid());
    if (member != nullptr && member->alive() && isUnidentified(*member) && couldBeNewcomer(entry))
      identify(*member, entry);
    // A handle keeps its pid from being reused.
    if (member != nullptr && (member->hasHandle() || member->createTime == entry.createTime())) {
      if (member->alive() || entry.threadCount() > 0) member->listedAtMs = takenAtMs;
      if (member->alive() && member->nameless()) member->name(snapshot.name(entry));
      // Under Wine a process that is still starting has a create time far ahead, which would disown its children.
      if (member->createTime > context_.system.now()) member->createTime = entry.createTime();
      if (member->alive()) member->read(entry, takenAtMs);
      if (member->alive() && !member->hasHandle()) context_.tracker.gap("details-denied");
    } else if (member == nullptr || member->foundAtMs < takenAtMs) {
      if (member != nullptr) forget(entry.pid());
      // The time of pid 0 is the machine's idle time.
      if (entry.pid() == 0) {
        noteIdleTime(entry, takenAtMs);
      } else if (!options_.everything() || options_.snapshot || entry.pid() != context_.system.ownPid()) {
        strangers_.push_back(&entry);
      }
    }
  }
  for (WindowsProcess* process : alive_) {
    if (!process->alive() || process->foundAtMs > takenAtMs) continue;
    const bool unlisted = process->listedAtMs != takenAtMs;
    // A process can be missing from a snapshot while it starts, and be in one while it ends.
    if (process->hasHandle() ? (unlisted || !process->pollable()) && process->hasExited() : unlisted) process->finish();
  }
  admitFromSnapshot(snapshot, takenAtMs);
  // Once its process is known, the answer could lead only to the pid's next owner.
  if (find(service_.pid) != nullptr) service_ = {};

  noteExits();
  for (auto member = members_.begin(); member != members_.end();) {
    const WindowsProcess& process = *member->second;
    // One that is still listed with threads would be taken for a new process.
    const bool over = !process.alive() && process.finishedAtMs <= takenAtMs && process.listedAtMs != takenAtMs;
    member = over ? members_.erase(member) : std::next(member);
  }
  searchedAtMs_ = takenAtMs;
}

void WindowsSource::noteIdleTime(const ProcessEntry& idle, double takenAtMs) {
  const bool isDue = takenAtMs - loadAtMs_ >= kLoadGapMs || (options_.everything() && !options_.snapshot);
  if (!isDue || idle.cpu().totalMs == 0) return;
  loadAtMs_ = takenAtMs;
  context_.tracker.load(takenAtMs, idle.cpu().totalMs);
}

// The job announced it and we could not open it, so its pid says nothing of who has that pid now, or had it before.
bool WindowsSource::isUnidentified(const WindowsProcess& process) const { return job_ && process.createTime == 0; }

// It may only have been too young to be opened.
void WindowsSource::identify(WindowsProcess& process, const ProcessEntry& entry) {
  auto handle = context_.system.openProcess(entry.pid());
  if (createTimeOf(handle.get()) != entry.createTime()) handle.reset();
  process.identify(entry, parentOf(entry.ppid(), entry.createTime()), std::move(handle));
}

bool WindowsSource::couldBeNewcomer(const ProcessEntry& entry) const {
  const WindowsProcess* const command = find(options_.command()->pid);
  return command != nullptr && entry.createTime() >= command->createTime && job_->contains(entry.pid());
}

void WindowsSource::checkTargets(const Snapshot& snapshot) {
  for (const Pid pid : targets_) {
    Pid owner = 0;
    for (const ProcessEntry& entry : snapshot.processes()) {
      if (entry.pid() == pid) owner = pid;
      for (std::size_t i = 0; owner == 0 && i < entry.threadCount(); ++i) {
        if (entry.thread(i).tid() == pid) owner = entry.pid();
      }
    }
    const auto handle = owner == pid ? context_.system.openProcess(pid) : nullptr;
    if (owner == 0 || (handle && handle->exitCode())) {
      context_.tracker.missing(pid, "ERR_NO_SUCH_PROCESS");
    } else if (owner != pid) {
      context_.tracker.missing(pid, "ERR_NOT_A_PROCESS", owner);
    }
  }
}

bool WindowsSource::isRoot(const Snapshot& snapshot, const ProcessEntry& entry) {
  if (options_.everything()) return true;
  if (!started_ && std::count(targets_.begin(), targets_.end(), entry.pid()) > 0) return true;
  if (entry.pid() == service_.pid) return !service_.pending || isChildOfServiceManager(snapshot, entry);
  if (!options_.named() || entry.pid() == context_.system.ownPid()) return false;
  // A name never changes, so each process is compared once.
  const auto [compared, isNew] = comparedNames_.try_emplace(entry.pid(), entry.createTime());
  if (!isNew && std::exchange(compared->second, entry.createTime()) == entry.createTime()) return false;
  return withoutExe(context_.system.foldCase(snapshot.name(entry))) == foldedName_;
}

// A parent id outlives its process and is reused, so a process is no child of one that is younger.
WindowsProcess* WindowsSource::parentOf(Pid ppid, std::uint64_t createTime) const {
  WindowsProcess* const parent = find(ppid);
  return parent != nullptr && parent->createTime <= createTime ? parent : nullptr;
}

void WindowsSource::admitFromSnapshot(const Snapshot& snapshot, double takenAtMs) {
  std::vector<const ProcessEntry*> joining;
  for (const ProcessEntry* entry : strangers_) {
    const WindowsProcess* const parent = parentOf(entry->ppid(), entry->createTime());
    if (isRoot(snapshot, *entry) || (parent != nullptr && !isUnidentified(*parent))) joining.push_back(entry);
  }
  if (comparedNames_.size() > 4 * snapshot.processes().size()) comparedNames_.clear();
  if (joining.empty()) return;

  // Oldest first, so that a root comes after any ancestor that is one too.
  const auto older = [](const ProcessEntry* a, const ProcessEntry* b) { return a->createTime() < b->createTime(); };
  std::stable_sort(joining.begin(), joining.end(), older);
  std::unordered_multimap<Pid, const ProcessEntry*> byParent;
  for (const ProcessEntry* entry : strangers_) byParent.emplace(entry->ppid(), entry);

  std::vector<const ProcessEntry*> pending(joining.rbegin(), joining.rend());
  while (!pending.empty()) {
    const ProcessEntry& entry = *pending.back();
    pending.pop_back();
    if (find(entry.pid()) != nullptr) continue;
    auto handle = context_.system.openProcess(entry.pid());
    // Its pid has a new owner already, or it is still being created. The next snapshot tells.
    if (handle && createTimeOf(handle.get()) != entry.createTime()) continue;
    // With no threads, it is the remains of a process that someone holds a handle to.
    if (handle && handle->exitCode() && (!started_ || entry.threadCount() == 0)) continue;

    Program program{snapshot.name(entry),
                    handle && context_.features.commandLines ? handle->commandLine() : std::nullopt};
    WindowsProcess& process =
        admit(entry.pid(), entry.ppid(), entry.createTime(), std::move(program), std::move(handle));
    process.listedAtMs = takenAtMs;
    process.read(entry, takenAtMs);
    placeInJob(process, entry.pid());
    const auto children = byParent.equal_range(entry.pid());
    for (auto child = children.first; child != children.second; ++child) {
      if (child->second->createTime() >= entry.createTime()) pending.push_back(child->second);
    }
  }
}

void WindowsSource::admitNewcomers() {
  for (Job::Newcomer& newcomer : job_->takeNewcomers()) {
    const std::uint64_t createTime = createTimeOf(newcomer.handle.get());
    if (const WindowsProcess* known = find(newcomer.pid)) {
      if (known->hasHandle() || createTime == 0 || known->createTime == createTime) continue;
      forget(newcomer.pid);
    }
    Program program{newcomer.handle ? newcomer.handle->name() : "", std::move(newcomer.commandLine)};
    if (!context_.features.commandLines) program.argv.reset();
    WindowsProcess& process =
        admit(newcomer.pid, newcomer.ppid, createTime, std::move(program), std::move(newcomer.handle));
    joinJob(process);
    if (process.hasExited()) process.finish();
  }
}

WindowsProcess& WindowsSource::admit(Pid pid, Pid ppid, std::uint64_t createTime, Program program,
                                     std::unique_ptr<ProcessHandle> handle, std::uint64_t joinTime) {
  WindowsProcess* const parent = parentOf(ppid, createTime);
  if (parent != nullptr) joinTime = std::max(joinTime, parent->joinTime);
  if (options_.command() && !started_ && pid == options_.command()->pid) {
    ppid = context_.system.ownPid();  // the launcher is invisible
    program.argv = options_.command()->program.argv;
  }
  // There is no exec here, so whatever the first snapshot did not show is new.
  const bool fromBirth =
      (started_ && createTime >= joinTime) || options_.snapshot || options_.command() || options_.newborn;
  Birth birth{pid, ppid, parent ? parent->announced : nullptr, std::move(program), context_.nowMs, fromBirth};
  auto& process = members_[pid];
  process = std::make_unique<WindowsProcess>(context_, std::move(birth), createTime, std::move(handle), searchedAtMs_);
  process->parent = parent;
  process->joinTime = joinTime;
  alive_.push_back(process.get());
  return *process;
}

void WindowsSource::placeInJob(WindowsProcess& process, Pid pid) {
  if (job_) job_->contains(pid) ? joinJob(process) : context_.tracker.gap("left-job");
}

void WindowsSource::joinJob(WindowsProcess& process) {
  process.inJob = true;
  ++jobProcessesSeen_;
}

void WindowsSource::noteExits() {
  for (WindowsProcess* process : alive_) {
    if (!process->alive() && process->inJob) {
      jobCounted_ += process->charged();
      jobUnsettled_ = true;
    }
    if (process->parent == nullptr || process->parent->alive()) continue;
    process->parent = nullptr;
    if (process->alive()) context_.tracker.orphan(process->tracked, process->ppid, nullptr);
  }
  eraseIf(alive_, [](const WindowsProcess* process) { return !process->alive(); });
}

// For a pid that has a new owner.
void WindowsSource::forget(Pid pid) {
  if (find(pid)->alive()) find(pid)->finish();
  noteExits();
  members_.erase(pid);
}

// What the job has used, beyond what its members were credited with, is unattributed. That holds only if every member
// was read after the total was.
void WindowsSource::settleJob(const Job::Totals& totals, bool last) {
  CpuTime counted = jobCounted_;
  const bool sawAll = jobProcessesSeen_ >= totals.processes;
  std::uint32_t aliveInJob = 0;
  for (const WindowsProcess* process : alive_) {
    if (!process->inJob) continue;
    counted += process->charged();
    ++aliveInJob;
    if (!process->pollable() && !last) return;
  }
  if (last && !sawAll) context_.tracker.gap("events-lost");
  if (!last && !sawAll && aliveInJob < totals.activeProcesses) return;

  const CpuTime surplus = totals.cpu.beyond(counted);
  context_.tracker.addUnattributed(surplus, std::exchange(jobSettledAtMs_, context_.nowMs));
  jobCounted_ += surplus;
  jobUnsettled_ = false;
}

}  // namespace procscope
