// What the command is, and how the launcher's child becomes it.
#pragma once

#include <string>
#include <vector>

namespace procscope {

class Program {
 public:
  // An empty first word means that the host sends the program on `control`, as Node can only spawn with UTF-8:
  // the line "ARGUMENTS BYTES IGNORES_HANGUP", then the arguments and the variables, each ended by a NUL.
  // Returns false if the host has gone.
  bool load(int control, char** words);

  // Runs in the child. An error number on `channel` tells the parent that exec failed.
  [[noreturn]] void execWhenTold(int channel) const;

 private:
  std::string bytes_;
  std::vector<char*> words_;
  char** arguments_ = nullptr;
  char** variables_ = nullptr;
  bool ignoresHangup_ = false;
};

}  // namespace procscope
