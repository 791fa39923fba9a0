// How the parts of a Source name a process, so that each can keep its own state about it.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

namespace procscope {

// Unlike a pid it is never reused, and a later one is larger. Its low bits are a slot that no other open id has.
using ProcessId = std::uint64_t;
// Stands for any process that is not in the tree.
constexpr ProcessId kOutside = 0;

constexpr unsigned kSlotBits = 22;  // as many as a pid has
constexpr std::size_t slotOf(ProcessId id) { return static_cast<std::size_t>(id % (1U << kSlotBits)); }

class ProcessIds {
 public:
  ProcessId open() {
    if (free_.empty()) free_.push_back(slots_++);
    newest_ = ((newest_ >> kSlotBits) + 1) << kSlotBits | free_.back();
    free_.pop_back();
    return newest_;
  }
  void close(ProcessId id) { free_.push_back(slotOf(id)); }
  ProcessId newest() const { return newest_; }

 private:
  std::vector<std::size_t> free_;
  std::size_t slots_ = 0;
  ProcessId newest_ = kOutside;
};

// A map from open ids. Each tick starts on cold caches, where a hash table's lookups were a tenth of its cost.
template <typename Value>
class ByProcess {
 public:
  template <typename... Arguments>
  Value& add(ProcessId id, Arguments&&... arguments) {
    if (slotOf(id) >= slots_.size()) slots_.resize(slotOf(id) + 1);
    slots_[slotOf(id)] = {id, std::make_unique<Value>(std::forward<Arguments>(arguments)...)};
    ++size_;
    return *slots_[slotOf(id)].second;
  }

  std::unique_ptr<Value> remove(ProcessId id) {
    at(id);
    --size_;
    return std::move(slots_[slotOf(id)].second);
  }

  // Null if there is none.
  Value* find(ProcessId id) const {
    return slotOf(id) < slots_.size() && slots_[slotOf(id)].first == id ? slots_[slotOf(id)].second.get() : nullptr;
  }

  Value& at(ProcessId id) const {
    Value* const value = find(id);
    if (value == nullptr) throw std::out_of_range("a process is not known");
    return *value;
  }

  template <typename Visit>
  void forEach(Visit visit) const {
    for (const auto& slot : slots_) {
      if (slot.second) visit(*slot.second);
    }
  }

  std::size_t size() const { return size_; }

 private:
  std::vector<std::pair<ProcessId, std::unique_ptr<Value>>> slots_;
  std::size_t size_ = 0;
};

}  // namespace procscope
