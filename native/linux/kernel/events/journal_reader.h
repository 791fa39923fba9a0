// Follows the launcher's journal as it grows, and gives back the memory of what it has read.
#pragma once

#include <string>
#include <vector>

#include "linux/kernel/descriptor.h"
#include "linux/kernel/events/journal_records.h"

namespace procscope {

class JournalReader {
 public:
  explicit JournalReader(const std::string& path);

  bool isOpen() const { return static_cast<bool>(file_); }
  void drain(std::vector<JournalRecord>& records);
  bool pilesUp() const;

 private:
  Descriptor file_;
  std::string bytes_;  // of an entry that is still being written
  off_t readBytes_ = 0;
  off_t freedBytes_ = 0;
};

}  // namespace procscope
