// Writes the journal. It never waits for its reader, who opens it through /proc and frees what has been read.
#pragma once

#include <sys/types.h>

#include <string>

#include "launcher/journal_entry.h"

namespace procscope {

class Journal {
 public:
  Journal();
  Journal(const Journal&) = delete;
  Journal& operator=(const Journal&) = delete;

  // Below 0 if there is none, or once it has ended.
  int descriptor() const { return descriptor_; }
  // Ends the journal instead, if its reader is too far behind.
  void add(JournalEntry entry, const std::string& name = {}, const std::string& text = {});
  void end();

 private:
  bool append(JournalEntry entry, const std::string& name, const std::string& text);

  int descriptor_ = -1;
  std::uint64_t bytes_ = 0;
  std::uint64_t mostBytes_ = 0;
};

// The start of a file of a process or thread, or "".
std::string readProcFile(pid_t id, const char* name, std::size_t mostBytes = 4096);
// What follows `key` in the text of a status file, or "".
std::string afterStatusKey(const std::string& status, const std::string& key);

}  // namespace procscope
