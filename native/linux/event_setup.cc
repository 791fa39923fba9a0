#include "linux/event_setup.h"

#include <set>

namespace procscope {

namespace {

constexpr int kMostRounds = 4;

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

}  // namespace

const char* startProcessEvents(Kernel& kernel, const Options& options, Tree& tree, Discovery& discovery,
                               Admission& admission, Reconciler& reconciler) {
  using Events = Reconciler::Events;
  if (options.byName()) return "events-by-name";
  if (!kernel.features.processEvents) return "events-refused";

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

}  // namespace procscope
