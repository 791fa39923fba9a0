// The processes whose files are to be read before this tick ends, in the order in which they were asked for.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/process_id.h"
#include "linux/schedule/depth.h"

namespace procscope {

class ReadQueue {
 public:
  using Requests = std::vector<std::pair<ProcessId, Depth>>;

  // One that is asked for twice is read once, at the greater depth.
  void push(ProcessId id, Depth depth = Depth::Stat) {
    const auto [place, isNew] = places_.try_emplace(id, requests_.size());
    if (isNew) requests_.emplace_back(id, depth);
    requests_[place->second].second = std::max(requests_[place->second].second, depth);
  }

  Requests take() {
    // clear() would go through all the buckets that the largest batch ever needed.
    for (const auto& request : requests_) places_.erase(request.first);
    return std::exchange(requests_, {});
  }

  bool empty() const { return requests_.empty(); }

 private:
  Requests requests_;
  std::unordered_map<ProcessId, std::size_t> places_;
};

}  // namespace procscope
