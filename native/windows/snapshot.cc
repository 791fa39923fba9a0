#include "windows/snapshot.h"

#include <iterator>

namespace procscope {

namespace {

// KTHREAD_STATE.
enum : std::uint32_t { kInitialized, kReady, kRunning, kStandby, kTerminated, kWaiting, kTransition, kDeferredReady };

// KWAIT_REASON, under the names that Windows tools show.
constexpr std::string_view kWaitReasons[] = {
    "Executive",
    "FreePage",
    "PageIn",
    "PoolAllocation",
    "DelayExecution",
    "Suspended",
    "UserRequest",
    "WrExecutive",
    "WrFreePage",
    "WrPageIn",
    "WrPoolAllocation",
    "WrDelayExecution",
    "WrSuspended",
    "WrUserRequest",
    "WrEventPair",
    "WrQueue",
    "WrLpcReceive",
    "WrLpcReply",
    "WrVirtualMemory",
    "WrPageOut",
    "WrRendezvous",
    "WrKeyedEvent",
    "WrTerminated",
    "WrProcessInSwap",
    "WrCpuRateControl",
    "WrCalloutStack",
    "WrKernel",
    "WrResource",
    "WrPushLock",
    "WrMutex",
    "WrQuantumEnd",
    "WrDispatchInt",
    "WrPreempted",
    "WrYieldExecution",
    "WrFastMutex",
    "WrGuardedMutex",
    "WrRundown",
    "WrAlertByThreadId",
    "WrDeferredPreempt",
    "WrPhysicalFault",
    "WrIoRing",
    "WrMdlCache",
    "WrRcu",
};

}  // namespace

std::string toUtf8(std::u16string_view text) {
  std::string bytes;
  const auto put = [&](char32_t bits) { bytes.push_back(static_cast<char>(bits)); };
  for (std::size_t i = 0; i < text.size(); ++i) {
    char32_t code = text[i];
    if ((code & 0xfc00) == 0xd800 && i + 1 < text.size() && (text[i + 1] & 0xfc00) == 0xdc00) {
      code = 0x10000 + ((code & 0x3ff) << 10) + (text[++i] & 0x3ffu);
    } else if ((code & 0xf800) == 0xd800) {
      code = 0xfffd;
    }
    int trailing = code < 0x80 ? 0 : code < 0x800 ? 1 : code < 0x10000 ? 2 : 3;
    put(trailing == 0 ? code : (0xff80u >> trailing) | (code >> (6 * trailing)));
    while (trailing-- > 0) put(0x80 | ((code >> (6 * trailing)) & 0x3f));
  }
  return bytes;
}

State ThreadEntry::state() const {
  switch (u32(68)) {
    case kInitialized:
    case kReady:
    case kRunning:
    case kStandby:
    case kDeferredReady:
      return State::Running;
    case kTerminated:
      return State::Exited;
    case kTransition:
      return State::Blocked;
    case kWaiting: {
      const std::string_view reason = waitReason();
      if (reason.find("Suspended") != reason.npos) return State::Stopped;
      return reason.find("Page") != reason.npos || reason == "WrPhysicalFault" ? State::Blocked : State::Sleeping;
    }
    default:
      return State::Unknown;
  }
}

std::string_view ThreadEntry::waitReason() const {
  if (u32(68) != kWaiting) return {};
  return u32(72) < std::size(kWaitReasons) ? kWaitReasons[u32(72)] : "UnknownReason";
}

void Snapshot::reserve(std::size_t bytes) {
  processes_.clear();
  buffer_ = std::vector<std::uint64_t>(bytes / sizeof(std::uint64_t) + 1);
}

bool Snapshot::decode(std::size_t size) {
  processes_.clear();
  size_ = size;
  for (std::size_t offset = 0; size <= capacity() && size - offset >= ProcessEntry::kSize;) {
    const ProcessEntry process(data() + offset);
    const std::size_t next = process.u32(0);
    const std::size_t length = ProcessEntry::kSize + std::size_t{process.threadCount()} * ThreadEntry::kSize;
    if (next > size - offset || length > (next != 0 ? next : size - offset)) break;
    processes_.push_back(process);
    if (next == 0) return true;
    offset += next;
  }
  processes_.clear();
  return false;
}

std::string Snapshot::name(const ProcessEntry& process) const {
  const std::size_t length = process.at<std::uint16_t>(56) & ~std::size_t{1};
  const std::uint64_t offset = process.u64(64) - reinterpret_cast<std::uintptr_t>(buffer_.data());
  if (length == 0 || offset > size_ || length > size_ - offset) return {};
  std::u16string text(length / 2, u'\0');
  std::memcpy(text.data(), reinterpret_cast<const unsigned char*>(buffer_.data()) + offset, length);
  return toUtf8(text);
}

}  // namespace procscope
