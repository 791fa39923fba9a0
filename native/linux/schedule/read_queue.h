// The processes whose files are to be read before this tick ends, in the order in which they were asked for.
#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "core/process_id.h"
#include "linux/schedule/depth.h"

namespace procscope {

class ReadQueue {
 public:
  using Requests = std::vector<std::pair<ProcessId, Depth>>;

  // One that is asked for twice is read once, at the greater depth.
  void push(ProcessId id, Depth depth) {
    if (slotOf(id) >= places_.size()) places_.resize(slotOf(id) + 1);
    std::size_t& place = places_[slotOf(id)];
    if (place >= requests_.size() || requests_[place].first != id) {
      place = requests_.size();
      requests_.emplace_back(id, depth);
    }
    requests_[place].second = std::max(requests_[place].second, depth);
  }

  // Replaces the contents of `requests`.
  void take(Requests& requests) {
    requests.clear();
    requests.swap(requests_);
  }

  bool empty() const { return requests_.empty(); }

 private:
  Requests requests_;
  std::vector<std::size_t> places_;  // by slot; out of date unless that request has the same id
};

}  // namespace procscope
