#include "launcher/exec.h"

#include <signal.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

namespace procscope {

bool Program::load(int control, char** words) {
  arguments_ = words;
  variables_ = environ;
  if (*words[0] != '\0') return true;

  std::string line;
  for (char next = 0; next != '\n'; line += next) {
    if (read(control, &next, 1) != 1) return false;
  }
  size_t count = 0, size = 0;
  int ignoresHangup = 0;
  if (std::sscanf(line.c_str(), "%zu %zu %d", &count, &size, &ignoresHangup) != 3) return false;
  ignoresHangup_ = ignoresHangup != 0;

  bytes_.resize(size);
  for (size_t done = 0; done < size;) {
    const ssize_t more = read(control, &bytes_[done], size - done);
    if (more <= 0) return false;
    done += static_cast<size_t>(more);
  }
  for (size_t at = 0; at < size; at += std::strlen(&bytes_[at]) + 1) {
    words_.push_back(&bytes_[at]);
    if (words_.size() == count) words_.push_back(nullptr);
  }
  if (count == 0 || words_.size() <= count) return false;
  words_.push_back(nullptr);
  arguments_ = words_.data();
  variables_ = &words_[count + 1];
  return true;
}

void Program::execWhenTold(int channel) const {
  char go = 0;
  if (read(channel, &go, 1) != 1) _exit(125);
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  if (ignoresHangup_) signal(SIGHUP, SIG_IGN);
  sigset_t none;
  sigemptyset(&none);
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
  // Not execvpe, which would search our own PATH.
  environ = variables_;
  execvp(arguments_[0], arguments_);
  const int error = errno;
  _exit(write(channel, &error, sizeof error) < 0 ? 125 : 127);
}

}  // namespace procscope
