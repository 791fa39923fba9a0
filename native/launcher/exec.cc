#include "launcher/exec.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#ifdef __APPLE__
extern char** environ;
#endif

namespace procscope {

int takeControl(const char* descriptor) {
  const int control = std::atoi(descriptor);
  fcntl(control, F_SETFD, FD_CLOEXEC);
  fcntl(control, F_SETFL, 0);

  // Signals to the process group are meant for the command.
  sigset_t signals;
  sigfillset(&signals);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  signal(SIGCHLD, SIG_DFL);
  return control;
}

std::string readLine(int control) {
  std::string line;
  for (char byte = 0; byte != '\n'; line += byte) {
    if (read(control, &byte, 1) != 1) return "";
  }
  return line;
}

bool Program::load(int control, char** words) {
  arguments_ = words;
  variables_ = environ;
  if (*words[0] != '\0') return true;

  const std::string line = readLine(control);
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

pid_t Program::forkHeld(int control, int& channel) const {
  int ends[2];
  const pid_t command = socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0 ? fork() : -1;
  if (command == 0) {
    close(control);
    close(ends[0]);
    fcntl(ends[1], F_SETFD, FD_CLOEXEC);
    execWhenTold(ends[1]);
  }
  if (command < 0) {
    dprintf(control, "failed %d\n", errno);
    return -1;
  }
  close(ends[1]);
  channel = ends[0];
  // A reader of the command's output must see its end when the command closes it.
  for (int fd = 0; fd < control; ++fd) {
    if (fd != channel) close(fd);
  }
  return chdir("/") == 0 ? command : -1;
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
