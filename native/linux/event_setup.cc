#include "linux/event_setup.h"

#include <set>
#include <string_view>

#include "core/erase_if.h"

namespace procscope {

namespace {

constexpr int kMostRounds = 4;

using Events = Reconciler::Events;
using ThreadIds = std::vector<std::pair<ProcessId, Pid>>;

ThreadIds uncoveredThreads(Kernel& kernel, const Tree& tree, Reconciler& reconciler, const std::set<Pid>& leftOut) {
  ThreadIds threads;
  for (const ProcessId id : tree.ids()) {
    const Tree::Process& process = tree.at(id);
    if (!reconciler.reader(id).tracked()) continue;
    for (const Pid tid : kernel.listThreads(process.pid)) {
      if (leftOut.count(tid) == 0 && !(process.events && process.events->covers(tid))) threads.emplace_back(id, tid);
    }
  }
  return threads;
}

// Null if it is no failure. What follows a colon becomes the gap's detail.
const char* gapFor(Attachment result) {
  switch (result) {
    case Attachment::Attached:
    case Attachment::Gone:
      return nullptr;
    case Attachment::NoRoom:
      return "events-no-room";
    case Attachment::NoLockedMemory:
      return "events-no-memory";
    case Attachment::Denied:
      return "events-refused: permission was denied, by that setting or because the target is another user's";
    case Attachment::Forbidden:
      return "events-refused: the call is forbidden, as by a container's seccomp filter";
    case Attachment::Unsupported:
      return "events-refused: this kernel or sandbox has no perf events, so no setting helps";
    case Attachment::Refused:
      break;
  }
  return "events-refused";
}

const char* attachAll(Kernel& kernel, const Options& options, Tree& tree, Discovery& discovery, Admission& admission,
                      Reconciler& reconciler) {
  std::set<Pid> leftOut{kernel.ownTid()};
  // A thread can start another just before it is attached, so this goes on until there is none left.
  for (int round = 0; round < kMostRounds; ++round) {
    const ThreadIds threads = uncoveredThreads(kernel, tree, reconciler, leftOut);
    if (threads.empty()) return nullptr;
    // Half of the share is left for files, and for other samplers.
    if (threads.size() > kernel.roomForEvents() / (options.command() ? 1 : 2)) return "events-no-room";
    for (const auto& [id, tid] : threads) {
      const Attachment result = kernel.attachEvents(tid);
      if (const char* const gap = gapFor(result)) return gap;
      if (result == Attachment::Gone) leftOut.insert(tid);
      if (result == Attachment::Attached) tree.attachEvents(id, tid, kernel.monotonicMs());
    }
    reconciler.drainEvents(0);
    admission.addChildren({discovery.searchAll()}, {0, 0});
    reconciler.reconcile(0);
  }
  return "events-lost";
}

const char* followThreads(Kernel& kernel, const Options& options, Tree& tree, Discovery& discovery,
                          Admission& admission, Reconciler& reconciler) {
  reconciler.setEvents(Events::Attaching);
  const char* const gap = attachAll(kernel, options, tree, discovery, admission, reconciler);
  if (gap != nullptr) {
    reconciler.setEvents(Events::Off);
    for (const ProcessId id : tree.ids()) tree.dropEvents(id);
    kernel.detachEvents();
  } else if (reconciler.events() == Events::Attaching) {
    reconciler.setEvents(Events::Complete);
  }
  return gap;
}

// Returns whether that is allowed.
bool followMachine(Kernel& kernel, const Options& options, Tree& tree, Discovery& discovery, Admission& admission,
                   Reconciler& reconciler) {
  using Reach = Reconciler::Reach;
  if (!options.machineEvents || !kernel.features.processEvents) return false;
  if (kernel.attachMachineEvents() != Attachment::Attached) {
    kernel.detachEvents();
    return false;
  }
  reconciler.setReach(options.everything() ? Reach::Everything : options.byName() ? Reach::OpenTree : Reach::Tree);
  reconciler.setEvents(Events::Attaching);
  // A process gets its records from its next reading on, and may have forked just before. One that is left without
  // them brings a gap when it is next read.
  for (int round = 0; round < kMostRounds; ++round) {
    std::vector<ProcessId> ids = tree.ids();
    eraseIf(ids, [&](ProcessId id) { return tree.at(id).events || !reconciler.reader(id).tracked(); });
    if (ids.empty()) break;
    for (const ProcessId id : ids) reconciler.request(id);
    reconciler.reconcile(0);
    if (options.everything()) {
      admission.addRoots(discovery.pollEverything(0, true), {0, 0});
    } else {
      admission.addChildren({discovery.searchAll()}, {0, 0});
    }
  }
  reconciler.reconcile(0);
  if (reconciler.events() == Events::Attaching) reconciler.setEvents(Events::Complete);
  return true;
}

}  // namespace

const char* startProcessEvents(Kernel& kernel, const Options& options, Tree& tree, Discovery& discovery,
                               Admission& admission, Reconciler& reconciler) {
  if (options.isOpenEnded()) {
    if (!followMachine(kernel, options, tree, discovery, admission, reconciler)) return "events-by-name";
    return options.byName() ? "late-roots" : nullptr;
  }
  if (!kernel.features.processEvents) return "events-refused";
  const char* const gap = followThreads(kernel, options, tree, discovery, admission, reconciler);
  const bool lacksRoom = gap != nullptr && std::string_view(gap) == "events-no-room";
  return lacksRoom && followMachine(kernel, options, tree, discovery, admission, reconciler) ? nullptr : gap;
}

}  // namespace procscope
