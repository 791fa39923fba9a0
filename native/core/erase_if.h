// std::erase_if, which C++17 lacks.
#pragma once

#include <algorithm>
#include <vector>

namespace procscope {

template <typename T, typename Predicate>
void eraseIf(std::vector<T>& items, Predicate matches) {
  items.erase(std::remove_if(items.begin(), items.end(), matches), items.end());
}

}  // namespace procscope
