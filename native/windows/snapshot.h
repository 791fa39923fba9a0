// Decodes what NtQuerySystemInformation(SystemProcessInformation) returns on 64-bit Windows: a chain of process
// records, each followed by its thread records. Plain C++, so that it is tested everywhere.
#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

#include "core/readings.h"

namespace procscope {

// At each tick of the clock, Windows charges this much to whichever thread is running.
constexpr double kClockStepMs = 15.625;

// Windows counts time in units of 100 ns.
inline CpuTime fromWindowsTime(std::uint64_t user, std::uint64_t kernel) {
  return {static_cast<double>(user + kernel) / 1e4, static_cast<double>(user) / 1e4, static_cast<double>(kernel) / 1e4};
}

// A lone surrogate becomes U+FFFD.
std::string toUtf8(std::u16string_view text);

// A view of one record, which the Snapshot has checked to lie within its buffer.
class Entry {
 public:
  explicit Entry(const unsigned char* bytes) : bytes_(bytes) {}

 protected:
  template <typename Number>
  Number at(std::size_t offset) const {
    Number value;
    std::memcpy(&value, bytes_ + offset, sizeof value);
    return value;
  }
  std::uint32_t u32(std::size_t offset) const { return at<std::uint32_t>(offset); }
  std::uint64_t u64(std::size_t offset) const { return at<std::uint64_t>(offset); }
  double count(std::size_t offset) const { return static_cast<double>(u64(offset)); }

  const unsigned char* bytes_;
};

class ThreadEntry : public Entry {
 public:
  static constexpr std::size_t kSize = 80;
  using Entry::Entry;

  CpuTime cpu() const { return fromWindowsTime(u64(8), u64(0)); }
  std::uint64_t createTime() const { return u64(16); }
  Pid tid() const { return u32(48); }
  std::uint32_t contextSwitches() const { return u32(64); }  // wraps
  State state() const;
  // Empty unless it is waiting.
  std::string_view waitReason() const;
};

class ProcessEntry : public Entry {
 public:
  static constexpr std::size_t kSize = 256;
  using Entry::Entry;

  std::uint32_t threadCount() const { return u32(4); }
  double privateWorkingSetBytes() const { return count(8); }
  std::uint32_t handleCount() const { return u32(96); }
  std::uint64_t cycles() const { return u64(24); }
  std::uint64_t createTime() const { return u64(32); }
  CpuTime cpu() const { return fromWindowsTime(u64(40), u64(48)); }
  Pid pid() const { return u32(80); }
  Pid ppid() const { return u32(88); }
  std::uint32_t hardFaults() const { return u32(16); }
  std::uint32_t pageFaults() const { return u32(128); }  // wraps
  double peakWorkingSetBytes() const { return count(136); }
  double workingSetBytes() const { return count(144); }
  double privateBytes() const { return count(184); }
  IoCounts io() const { return {count(232), count(240), count(208), count(216), count(248)}; }
  ThreadEntry thread(std::size_t index) const { return ThreadEntry(bytes_ + kSize + index * ThreadEntry::kSize); }

 private:
  friend class Snapshot;
};

class Snapshot {
 public:
  // Where the system writes. It is kept between snapshots.
  unsigned char* data() { return reinterpret_cast<unsigned char*>(buffer_.data()); }
  std::size_t capacity() const { return buffer_.size() * sizeof(std::uint64_t); }
  // Discards the contents.
  void reserve(std::size_t bytes);

  // Checks and indexes the first `size` bytes. If any record lies outside them, returns false and holds nothing.
  bool decode(std::size_t size);
  const std::vector<ProcessEntry>& processes() const { return processes_; }
  // Empty if it has none, or if that lies outside the buffer.
  std::string name(const ProcessEntry& process) const;

 private:
  std::vector<std::uint64_t> buffer_;  // for its alignment
  std::size_t size_ = 0;
  std::vector<ProcessEntry> processes_;
};

}  // namespace procscope
