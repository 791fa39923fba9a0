// A ring is safe for one writer at a time. Forks, execs and exits are written to the ring of the processor on which
// they happen, but an ending thread writes its time to the ring of every processor. So times have events and rings of
// their own, where the kernel's lock on the inherited event keeps writers apart, and a clash can lose no process.
#include "linux/kernel/events/perf_events.h"

#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>

#include <algorithm>
#include <cerrno>

#include "linux/kernel/processors.h"

namespace procscope {

namespace {

constexpr std::size_t kLargestRecordBytes = 64;
constexpr double kProcessorsGapMs = 1000;

perf_event_attr softwareEvent(std::uint64_t config) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = config;
  attributes.inherit = 1;
  attributes.exclude_kernel = attributes.exclude_hv = 1;  // which the task clock ignores
  attributes.sample_id_all = attributes.use_clockid = 1;
  attributes.sample_type = PERF_SAMPLE_TIME;
  attributes.clockid = CLOCK_BOOTTIME;
  return attributes;
}

Descriptor openEvent(perf_event_attr attributes, Pid tid, int processor) {
  return Descriptor(static_cast<int>(
      syscall(SYS_perf_event_open, &attributes, static_cast<pid_t>(tid), processor, -1, PERF_FLAG_FD_CLOEXEC)));
}

Attachment fromErrno() {
  if (errno == ESRCH) return Attachment::Gone;
  if (errno == EMFILE || errno == ENFILE || errno == ENOMEM) return Attachment::NoRoom;
  if (errno == EACCES) return Attachment::Denied;
  if (errno == EPERM) return Attachment::Forbidden;
  return errno == ENOSYS || errno == ENODEV || errno == ENOENT ? Attachment::Unsupported : Attachment::Refused;
}

}  // namespace

class PerfEvents::Ring {
 public:
  // Null, with errno set, if it is refused. `owner` must stay open for others to share the ring.
  static std::unique_ptr<Ring> map(int owner, std::size_t pages) {
    const auto pageBytes = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    void* const base = mmap(nullptr, (pages + 1) * pageBytes, PROT_READ | PROT_WRITE, MAP_SHARED, owner, 0);
    if (base == MAP_FAILED) return nullptr;
    return std::make_unique<Ring>(owner, static_cast<char*>(base), pageBytes, pages * pageBytes);
  }

  Ring(int owner, char* base, std::size_t offset, std::size_t size)
      : owner_(owner), base_(base), offset_(offset), size_(size) {}
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;
  ~Ring() { munmap(base_, offset_ + size_); }

  bool share(const Descriptor& event) const { return ioctl(event.get(), PERF_EVENT_IOC_SET_OUTPUT, owner_) == 0; }

  bool pilesUp() const {
    const auto* const control = reinterpret_cast<const perf_event_mmap_page*>(base_);
    return __atomic_load_n(&control->data_head, __ATOMIC_RELAXED) - control->data_tail > size_ / 4;
  }

  // Returns false if it was full. The kernel would say so only with its next record, which may never come.
  bool take(std::string& bytes) {
    auto* const control = reinterpret_cast<perf_event_mmap_page*>(base_);
    const std::uint64_t head = __atomic_load_n(&control->data_head, __ATOMIC_ACQUIRE);
    const std::uint64_t tail = control->data_tail;
    const std::size_t length = std::min<std::uint64_t>(head - tail, size_);
    const std::size_t start = tail % size_;
    const std::size_t beforeWrap = std::min(length, size_ - start);
    bytes.assign(base_ + offset_ + start, beforeWrap).append(base_ + offset_, length - beforeWrap);
    if (length == 0) return true;
    __atomic_store_n(&control->data_tail, head, __ATOMIC_SEQ_CST);
    // It may have filled up while it was being copied.
    return __atomic_load_n(&control->data_head, __ATOMIC_SEQ_CST) - tail + kLargestRecordBytes <= size_;
  }

 private:
  int owner_;
  char* base_;
  std::size_t offset_, size_;
};

PerfEvents::PerfEvents(Quota& descriptors, double clockOffsetMs, bool withTimes, std::size_t taskRingBytes)
    : descriptors_(descriptors),
      clockOffsetMs_(clockOffsetMs),
      taskRingPages_(std::max<std::size_t>(1, taskRingBytes / static_cast<std::size_t>(sysconf(_SC_PAGESIZE)))),
      taskRings_(static_cast<std::size_t>(possibleProcessors())),
      timeRings_(withTimes ? taskRings_.size() : 0) {}

PerfEvents::~PerfEvents() = default;

// The first thread brings the rings. If they do not all fit in locked memory, it starts again with all at half the
// size.
Attachment PerfEvents::attach(Pid tid) {
  for (;; taskRingPages_ /= 2) {
    const Attachment result = tid == kMachine ? openMachine() : openAll(tid);
    attached_ |= result == Attachment::Attached;
    if (attached_) return result;
    closeAll();
    if (result != Attachment::NoLockedMemory || taskRingPages_ == 1) return result;
  }
}

void PerfEvents::closeAll() {
  for (auto& ring : taskRings_) ring.reset();
  for (auto& ring : timeRings_) ring.reset();
  events_.clear();
  leases_.clear();
  attached_ = false;
}

Attachment PerfEvents::openMachine() {
  onlineProcessors_ = onlineProcessors();
  if (!leases_.emplace_back(descriptors_.take(onlineProcessors_))) return Attachment::NoRoom;
  perf_event_attr tasks = softwareEvent(PERF_COUNT_SW_DUMMY);
  tasks.inherit = 0;
  tasks.task = tasks.comm = tasks.comm_exec = 1;
  const Attachment result = open(tasks, kMachine, taskRings_, taskRingPages_);
  const bool coversAll = static_cast<long>(events_.size()) == onlineProcessors_;
  return result == Attachment::Attached && !coversAll ? Attachment::Refused : result;
}

// A processor that has come online has no event, so all are opened again.
bool PerfEvents::keepsItsProcessors(double nowMs) {
  if (onlineProcessors_ == 0 || nowMs - countedAtMs_ < kProcessorsGapMs) return true;
  countedAtMs_ = nowMs;
  const long online = onlineProcessors();
  if (attached_ && online == onlineProcessors_) return true;
  closeAll();
  attach(kMachine);
  return false;
}

Attachment PerfEvents::openAll(Pid tid) {
  if (!leases_.emplace_back(descriptors_.take(descriptorsPerThread()))) return Attachment::NoRoom;

  // The kernel may swap the events of two threads whose events are alike, and an original reports no time at exit.
  // One event that is not inherited keeps the originals where they are.
  perf_event_attr anchor = softwareEvent(PERF_COUNT_SW_DUMMY);
  anchor.inherit = 0;
  anchor.disabled = 1;
  if (!events_.emplace_back(openEvent(anchor, tid, -1))) return fromErrno();

  perf_event_attr tasks = softwareEvent(PERF_COUNT_SW_DUMMY);
  tasks.task = tasks.comm = tasks.comm_exec = 1;
  perf_event_attr times = softwareEvent(PERF_COUNT_SW_TASK_CLOCK);
  times.inherit_stat = 1;
  const Attachment result = open(tasks, tid, taskRings_, taskRingPages_);
  return result == Attachment::Attached ? open(times, tid, timeRings_, (taskRingPages_ + 1) / 2) : result;
}

Attachment PerfEvents::open(const perf_event_attr& attributes, Pid tid, Rings& rings, std::size_t pages) {
  for (std::size_t processor = 0; processor < rings.size(); ++processor) {
    Descriptor event = openEvent(attributes, tid, static_cast<int>(processor));
    if (!event && tid == kMachine && errno == ENODEV) continue;  // it is offline
    if (!event) return fromErrno();
    std::unique_ptr<Ring>& ring = rings[processor];
    if (ring && !ring->share(event)) return Attachment::Refused;
    if (!ring) ring = Ring::map(event.get(), pages);
    if (!ring) return errno == EPERM || errno == ENOMEM ? Attachment::NoLockedMemory : Attachment::Refused;
    events_.push_back(std::move(event));
  }
  return Attachment::Attached;
}

// The rings are read one after another, so a record can be seen before an earlier one in a ring that was read just
// before. After a second reading, nothing is missing that happened before the first one began.
bool PerfEvents::drain(std::vector<PerfRecord>& records) {
  const double startMs = monotonicMs() - clockOffsetMs_;
  if (!keepsItsProcessors(startMs)) return false;
  if (!attached_) return true;
  const std::size_t held = undelivered_.size();
  bool whole = readRings();
  if (undelivered_.size() > held) whole &= readRings();
  if (undelivered_.empty()) return whole;

  std::stable_sort(undelivered_.begin(), undelivered_.end(),
                   [](const PerfRecord& a, const PerfRecord& b) { return a.timeMs < b.timeMs; });
  auto next = undelivered_.begin();
  for (; next != undelivered_.end() && next->timeMs <= startMs; ++next) {
    records.emplace_back(std::move(*next)).timeMs += clockOffsetMs_;
  }
  undelivered_.erase(undelivered_.begin(), next);
  return whole;
}

bool PerfEvents::pileUp() const {
  return std::any_of(taskRings_.begin(), taskRings_.end(), [](const auto& ring) { return ring && ring->pilesUp(); });
}

bool PerfEvents::readRings() {
  bool whole = true;
  for (const auto& ring : taskRings_) {
    if (!ring) continue;
    whole &= ring->take(bytes_);
    whole &= parseTaskRecords(bytes_, undelivered_);
  }
  // A time that is lost ends up as unattributed.
  for (std::size_t processor = 0; processor < timeRings_.size() && timeRings_[processor]; ++processor) {
    timeRings_[processor]->take(bytes_);
    std::size_t next = undelivered_.size();
    parseTaskRecords(bytes_, undelivered_);
    for (; next < undelivered_.size(); ++next) undelivered_[next].processor = static_cast<std::uint32_t>(processor);
  }
  return whole;
}

}  // namespace procscope
