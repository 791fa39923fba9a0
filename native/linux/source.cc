#include "linux/source.h"

#include <algorithm>
#include <limits>

#include "linux/event_setup.h"
#include "linux/read/targets.h"

namespace procscope {

namespace {

// A few named targets are polled on every tick, so that the end of a capture is prompt.
constexpr std::size_t kMostPinnedTargets = 16;
// Timers are collected on the first tick after this long.
constexpr double kTimersMs = 15;
// Between searches for new processes, while process events are not known to have missed any.
constexpr double kSearchBesideEventsMs = 50;
// To settle an account takes the clock of each descendant, so that is spaced out to about 1% of a core.
constexpr double kSettlementGapMsPerProcess = 0.1;
// Each round can find exits that call for another.
constexpr int kMostLastSettlements = 4;
constexpr int kMostBalanceAttempts = 3;

// The process that is followed for its children alone.
Pid unreported(const Options& options, const Features& features) {
  if (options.everything()) return features.self;
  return options.command() ? options.command()->launcher : 0;
}

// A timer coarsens the clock of its process, which is not for us to do to a whole machine.
bool usesTimers(const Options& options, const Features& features) {
  return features.cpuTimers && !options.everything();
}

// Without clocks, a quiet process mostly looks idle already.
bool mayDoze(const Options& options, const Features& features) {
  return features.cpuClock && 2 * options.intervalMs <= Schedule::kSweepMs;
}

}  // namespace

double LinuxSource::sample(bool last) {
  const Features& features = kernel_->features;
  const double startMs = readTimeMs(), startCpuMs = features.cpuClock ? 0 : kernel_->threadCpuMs();
  double nowMs = startMs;
  reconciler_.drainEvents(nowMs);
  wakeByTimers(nowMs);
  schedule_.takeDue(nowMs, last, hurries_, due_);
  nowMs = pollClocks();
  surroundings_.readMachineLoad(nowMs, last || hurries_);
  readWhatIsDue(nowMs, last);
  findNewProcesses(nowMs, last);
  ownChildren_.settle(nowMs, last);
  settleAccounts(nowMs, last, true);
  surroundings_.read(nowMs, last);
  if (options_.pss) readPss(nowMs, options_.intervalMs / 2);
  hurries_ = false;
  // A clock that moves in ticks can miss every sample, as timers wake us in step with it. It still rules out a stall.
  if (!features.cpuClock) {
    busyMs_ += std::min(readTimeMs() - startMs, kernel_->threadCpuMs() - startCpuMs + features.tickMs);
  }
  return nowMs;
}

ProcessRef LinuxSource::addRoot(HeldProcess& process) {
  const auto& held = static_cast<const LinuxHeld&>(process);
  if (auto removed = ownChildren_.justRemoved(held.reading.pid, held.reading.stat->startTicks)) return removed;
  if (!ownChildren_.areFollowed()) ownChildren_.start(held.hostsReaped);
  const double nowMs = readTimeMs();
  // It has used no time before its birth.
  const Tree::Process* const root = admission_.addRoot(held, {nowMs, std::fmax(searchedAtMs_, nowMs - held.ageMs)});
  if (root == nullptr) return ownChildren_.justRemoved(held.reading.pid, held.reading.stat->startTicks);
  return reconciler_.reader(root->id).announced();
}

void LinuxSource::wakeByTimers(double nowMs) {
  if (!timersAtMs_ || nowMs - *timersAtMs_ < kTimersMs) return;
  const double previousMs = std::exchange(*timersAtMs_, nowMs);
  while (const auto pid = kernel_->takeFiredTimer()) {
    const Tree::Process* const process = tree_.withPid(*pid);
    if (process != nullptr && reconciler_.reader(process->id).noteTimer(previousMs)) schedule_.wake(process->id, nowMs);
  }
}

// Returns the time of the sample. The clocks are read in one quick pass, which is made again if it was interrupted, as
// that would put CPU time at the wrong moment. Without clocks, stat files stand in.
double LinuxSource::pollClocks() {
  double nowMs = readTimeMs();
  if (!kernel_->features.cpuClock) {
    for (const ProcessId id : due_) reconciler_.request(id);
    reconciler_.reconcile(nowMs);
    return nowMs;
  }
  const double longestPassMs = 1 + 0.01 * static_cast<double>(due_.size());
  double endMs = nowMs;
  for (int attempt = 0; attempt == 0 || (endMs - nowMs >= longestPassMs && attempt < 3); ++attempt) {
    nowMs = endMs;
    clocksNs_.clear();
    for (const ProcessId id : due_) clocksNs_.push_back(kernel_->readCpuClock(reconciler_.reader(id).pid()));
    endMs = readTimeMs();
  }
  for (std::size_t i = 0; i < due_.size(); ++i) {
    if (!reconciler_.reader(due_[i]).reportClock(clocksNs_[i], nowMs, endMs)) reconciler_.request(due_[i]);
  }
  return nowMs;
}

void LinuxSource::readWhatIsDue(double nowMs, bool last) {
  const bool hasClocks = kernel_->features.cpuClock;
  const bool mayArmTimers = usesTimers(options_, kernel_->features);
  const auto sweepLater = [&](ProcessId id, bool hasTimer) {
    if (hasTimer && !timersAtMs_) timersAtMs_ = nowMs;
    schedule_.sweepLater(id, hasTimer, nowMs);
  };
  std::vector<ProcessId> turnedIdle;
  for (const ProcessId id : due_) {
    if (!hasClocks && tree_.find(id) == nullptr) continue;
    ProcessReader& reader = reconciler_.reader(id);
    const Schedule::Plan plan = schedule_.plan(id, reader.activity(nowMs), nowMs, last, hurries_);
    if (plan.depth > (hasClocks ? Depth::Clock : Depth::Stat)) reconciler_.request(id, plan.depth);
    if (plan.depth >= Depth::Details) surroundings_.noteRan(id);
    // Times in stat move in ticks, and can stand still over a fork.
    if (hasClocks ? plan.ran : plan.hot) discovery_.noteRan(reader.pid());
    if (plan.turnedIdle) turnedIdle.push_back(id);
    const bool hasTimer = reader.setDozing(plan.dozes, mayArmTimers);
    if (plan.dozes) sweepLater(id, hasTimer);
  }
  reconciler_.reconcile(nowMs);

  for (const ProcessId id : turnedIdle) {
    if (tree_.find(id) != nullptr) sweepLater(id, reconciler_.reader(id).rest(mayArmTimers));
  }
}

// This goes on beside process events too, to notice where they are blind.
void LinuxSource::findNewProcesses(double nowMs, bool last) {
  const bool eventsSuffice = reconciler_.events() == Reconciler::Events::Complete;
  if (!last && !hurries_ && eventsSuffice && nowMs - searchedAtMs_ < kSearchBesideEventsMs) return;
  const Admission::Search search{nowMs, std::exchange(searchedAtMs_, nowMs)};
  const ProcessId newestBefore = tree_.newestId();
  if (!options_.everything()) admission_.addChildren(discovery_.poll(nowMs, last || hurries_), search);
  origins_.age();
  if (options_.isOpenEnded())
    admission_.addRoots(findRoots(nowMs, options_.everything() && (last || hurries_)), search);
  if (options_.isOpenEnded() && tree_.newestId() != newestBefore) linkRoots();
  reconciler_.reconcile(nowMs);
}

std::vector<Pid> LinuxSource::findRoots(double nowMs, bool fresh) {
  return options_.everything() ? discovery_.pollEverything(nowMs, fresh) : discovery_.pollNamed(options_, nowMs, fresh);
}

// A target can be found before an ancestor that is a target too.
void LinuxSource::linkRoots() {
  for (const ProcessId id : tree_.linkRoots()) accounts_.link(id, *tree_.at(id).parent);
}

void LinuxSource::settleAccounts(double nowMs, bool last, bool keepsSurplus) {
  for (int round = 1;; ++round) {
    std::vector<Accounts::Balance> balances;
    if (last || hurries_ || nowMs >= nextSettlementMs_) balances = takeBalances(nowMs);
    const bool again = last && !accounts_.unsettled().empty() && round < kMostLastSettlements;
    reconciler_.report(accounts_.settle(balances, last && !again), keepsSurplus);
    if (!again) return;
  }
}

// A process that is found gone is paid in this sample, so its reaper's balance should be from after that.
std::vector<Accounts::Balance> LinuxSource::takeBalances(double nowMs) {
  for (int attempt = 1;; ++attempt) {
    const std::size_t goneBefore = reconciler_.goneCount();
    reconciler_.reconcile(nowMs);
    std::vector<Accounts::Balance> balances = accounts_.unsettled();
    if (!balances.empty() && !checkContributors(balances, nowMs)) return {};
    if (reconciler_.goneCount() == goneBefore || attempt == kMostBalanceAttempts) return balances;
  }
}

// A descendant that was reaped before the balances were read must be found gone first, or it would be counted again.
bool LinuxSource::checkContributors(const std::vector<Accounts::Balance>& balances, double nowMs) {
  const std::vector<ProcessId> contributors = accounts_.contributors(balances);
  nextSettlementMs_ =
      std::max(nextSettlementMs_, nowMs) + kSettlementGapMsPerProcess * static_cast<double>(contributors.size());
  for (const ProcessId id : contributors) {
    const ProcessReader& reader = reconciler_.reader(id);
    if (!kernel_->features.cpuClock || !reader.hasClock(kernel_->readCpuClock(reader.pid()))) reconciler_.request(id);
  }
  return reconciler_.reconcile(nowMs);
}

void LinuxSource::readPss(double nowMs, double mostMs) {
  if (pssRounds_.isDue(nowMs)) pssRounds_.begin(tree_.ids(), nowMs);
  const double startMs = readTimeMs();
  double spentMs = 0;
  for (std::optional<ProcessId> id; spentMs < mostMs && (id = pssRounds_.takeNext());) {
    if (tree_.find(*id) != nullptr) reconciler_.reader(*id).reportPss(nowMs);
    spentMs = readTimeMs() - startMs;
  }
  pssRounds_.charge(spentMs);
}

LinuxSource::LinuxSource(std::unique_ptr<Kernel> kernel, ProcessTable& table, const Options& options, Tracker& tracker,
                         const Stopwatch& clock)
    : kernel_(std::move(kernel)),
      options_(options),
      tracker_(tracker),
      clock_(clock),
      tree_(kernel_->features.tickMs),
      accounts_(kernel_->features.tickMs),
      schedule_(mayDoze(options, kernel_->features)),
      discovery_(*kernel_, table, tree_),
      reconciler_(*kernel_, tracker, clock, unreported(options, kernel_->features), tree_, accounts_, schedule_,
                  discovery_),
      origins_(*kernel_, tree_, reconciler_),
      admission_(*kernel_, options, tree_, discovery_, reconciler_, origins_),
      ownChildren_(*kernel_, tracker, tree_, accounts_, reconciler_),
      surroundings_(*kernel_, tracker, tree_, reconciler_, options.everything() != nullptr) {}

void LinuxSource::start() {
  const auto* const newborn = static_cast<const LinuxHeld*>(options_.newborn.get());
  ownChildren_.start(newborn != nullptr ? newborn->hostsReaped : kernel_->readOwnReaped());
  if (newborn != nullptr) {
    admission_.addRoot(*newborn, {});
  } else {
    std::vector<Pid> roots = options_.isOpenEnded() ? findRoots(0, true) : checkTargets(*kernel_, options_, tracker_);
    if (options_.command() && options_.command()->launcher != 0) roots.push_back(options_.command()->launcher);
    admission_.addRoots(roots, {});
  }
  if (!options_.everything()) admission_.addChildren({discovery_.searchAdopters()}, {});
  if (options_.everything() && kernel_->isHidden(1, kernel_->readStat(1))) tracker_.gap("hidden");
  linkRoots();
  reconciler_.reconcile(0);
  // What was reaped while the tree was being found is mostly from before the capture, unless all of it is new.
  settleAccounts(0, true, options_.command() != nullptr || newborn != nullptr);
  kernel_->throwIfShort();

  const Pids pids = pidsOf(options_.target);
  for (const Pid pid : pids) {
    const Tree::Process* const target = tree_.withPid(pid);
    if (target != nullptr && pids.size() <= kMostPinnedTargets) schedule_.pin(target->id);
    if (target != nullptr && options_.command()) command_ = target->id;
  }
  if (options_.command()) followJournal(*options_.command());
  if (options_.processEvents && !reconciler_.isTraced()) {
    const char* const gap = startProcessEvents(*kernel_, options_, tree_, discovery_, admission_, reconciler_);
    if (gap != nullptr) tracker_.gap(gap);
    if (gap == nullptr && newborn != nullptr && mayHaveMissedAny()) tracker_.gap("head-start");
    settleAccounts(0, false, true);
  }
  surroundings_.start();
  surroundings_.readMachineLoad(readTimeMs(), true);
  if (options_.pss) readPss(0, std::numeric_limits<double>::infinity());
}

// For a tree that has run since its birth without events. Any process that has come and gone, and so any orphan, has
// left one of these signs.
bool LinuxSource::mayHaveMissedAny() {
  const double nowMs = readTimeMs();
  const std::vector<ProcessId> ids = tree_.ids();
  for (const ProcessId id : ids) reconciler_.request(id);
  return !reconciler_.reconcile(nowMs) || std::any_of(ids.begin(), ids.end(), [this](ProcessId id) {
    if (tree_.find(id) == nullptr) return true;
    const Stat& stat = reconciler_.reader(id).stat();
    return stat.hasReapedChildren() || stat.isEnding() || stat.ignoresChildren;
  });
}

void LinuxSource::followJournal(const Command& command) {
  const bool isThere = command.journal >= 0 && command_ != kOutside && tree_.withPid(command.launcher) != nullptr;
  if (!isThere || !kernel_->openJournal(command.launcher, command.journal)) {
    if (command.traced) tracker_.gap("trace-unavailable");
    return;
  }
  reconciler_.followJournal(command.pid, command.traced);
  if (command.traced) tree_.attachEvents(command_, command.pid, kernel_->monotonicMs());
}

bool LinuxSource::ended() const {
  if (command_ == kOutside) return reconciler_.aliveCount() == 0 && !options_.isOpenEnded();
  const Tree::Process* const command = tree_.find(command_);
  return command == nullptr || command->exited;
}

Capabilities LinuxSource::capabilities() const {
  Features used = kernel_->features;
  used.processEvents = reconciler_.events() != Reconciler::Events::Off && !reconciler_.isTraced();
  used.exitTimes &= used.processEvents;
  used.cpuTimers = usesTimers(options_, used);
  Capabilities capabilities = used.toCapabilities();
  capabilities.sources.emplace_back("trace", reconciler_.isTraced());
  capabilities.sources.emplace_back("machineEvents", reconciler_.reach() != Reconciler::Reach::Threads);
  const double sweepMs = used.cpuTimers ? Schedule::kSweepWithTimerMs : Schedule::kSweepMs;
  capabilities.lightIntervalMs = mayDoze(options_, used) ? sweepMs + options_.intervalMs : Schedule::kLightIntervalMs;
  capabilities.lightShare = Schedule::kLightShare;
  return capabilities;
}

}  // namespace procscope
