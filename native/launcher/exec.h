// What the command is, and how the launcher's child becomes it.
#pragma once

#include <sys/types.h>

#include <string>
#include <vector>

namespace procscope {

// Gives the control socket of that number, and blocks every signal. It comes first.
int takeControl(const char* descriptor);
// Returns "" once the host has gone.
std::string readLine(int control);

class Program {
 public:
  // An empty first word means that the host sends the program on `control`, as Node can only spawn with UTF-8:
  // the line "ARGUMENTS BYTES IGNORES_HANGUP", then the arguments and the variables, each ended by a NUL.
  // Returns false if the host has gone.
  bool load(int control, char** words);

  // Forks a child that execs once it has read a byte from `channel`, and writes an error number there if that fails.
  // We then let go of the command's descriptors and folder. Returns -1 if there is no child to serve.
  pid_t forkHeld(int control, int& channel) const;

 private:
  [[noreturn]] void execWhenTold(int channel) const;

  std::string bytes_;
  std::vector<char*> words_;
  char** arguments_ = nullptr;
  char** variables_ = nullptr;
  bool ignoresHangup_ = false;
};

}  // namespace procscope
