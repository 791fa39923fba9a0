#pragma once

#include <optional>
#include <utility>

namespace procscope {

// Only `Absent` can mean that a process is gone.
enum class ReadError { Absent, Denied, Transient };

// What the system said, or why it said nothing.
template <typename Value>
class Read : public std::optional<Value> {
 public:
  Read(Value value) : std::optional<Value>(std::move(value)) {}
  Read(ReadError error) : error_(error) {}

  bool failedWith(ReadError error) const { return !*this && error_ == error; }
  ReadError error() const { return error_; }

 private:
  ReadError error_ = ReadError::Transient;
};

}  // namespace procscope
