// Starts a command for `launch`, and does what a library must not do in its host: it holds the command back until it
// is watched, adopts its orphans, and keeps it as a zombie until its final times have been read. It also does the
// tracing for `trace` and `syscalls`, whose stops Node would mistake for exits. With no command, it does only looks.
//
// usage: procscope-launcher [--trace] CONTROL_FD [COMMAND [ARGUMENT...]]
//
// The control socket carries lines of text:
//   we say     held PID JOURNAL_FD TRACE_ERRNO   then   started | failed ERRNO   then   exited CODE | killed SIGNAL
//   host says  go   then   look PID TID MAY_SEIZE, one at a time   then   done, if the capture ends before the command
//   we answer  call NUMBER RETURN ERRNO COUNT, for each kind of call   then   looked ERRNO
// For `run` the host also sends the command itself (exec.h), and signals to pass on (relay.h).
// When the host closes the socket, or dies, we exit and the command runs on.
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <string_view>
#include <system_error>
#include <thread>
#include <utility>

#include "launcher/children.h"
#include "launcher/exec.h"
#include "launcher/look.h"
#include "launcher/relay.h"

namespace {

using namespace procscope;

// The host must be heard while a busy tree is traced.
constexpr int kMostReportsInARow = 64;

std::optional<Relay::Copy> takePending(int number, int waitMs) {
  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, number);
  siginfo_t pending{};
  const timespec patience{0, waitMs * 1'000'000L};
  if (sigtimedwait(&wanted, &pending, &patience) != number) return std::nullopt;
  return Relay::Copy{pending.si_code == SI_KERNEL};
}

using Looker = std::function<Look(pid_t pid, pid_t tid, bool maySeize)>;

void answer(int control, const std::string& line, const Looker& looker) {
  int pid = 0, tid = 0, maySeize = 0;
  if (std::sscanf(line.c_str(), "look %d %d %d", &pid, &tid, &maySeize) != 3) return;
  const Look look = looker(pid, tid, maySeize != 0);
  for (const auto& [kind, count] : look.calls) {
    const auto [number, returned, error] = kind;
    dprintf(control, "call %ld %d %d %d\n", number, static_cast<int>(returned), error, count);
  }
  dprintf(control, "looked %d\n", look.refusal);
}

// The life of a command, from when it is forked and held back.
class Launch {
 public:
  Launch(int control, pid_t command, int channel)
      : control_(control),
        command_(command),
        channel_(channel),
        children_(command, journal_),
        relay_(command, takePending) {
    sigset_t all;
    sigfillset(&all);
    signals_ = signalfd(-1, &all, SFD_NONBLOCK);
  }

  void run(bool trace) {
    int refusal = 0;
    const auto traced = [&] {
      Tracer tracer(journal_);
      refusal = tracer.seize(command_);
      if (refusal == 0) start(&tracer, 0);
      serve(&tracer);
    };
    try {
      if (trace) std::thread(traced).join();
    } catch (const std::system_error&) {
      refusal = EAGAIN;
    }
    if (stage_ == Stage::Held) start(nullptr, refusal);
    serve(nullptr);
    // So that the command's times reach our own parent, as if it had been its child.
    if (stage_ == Stage::Failed || children_.commandEnd()) waitpid(command_, nullptr, 0);
  }

 private:
  enum class Stage { Held, Started, Failed, HostGone };

  void start(Tracer* tracer, int refusal) {
    dprintf(control_, "held %d %d %d\n", command_, journal_.descriptor(), refusal);
    stage_ = readLine(control_).empty() ? Stage::HostGone : Stage::Started;
    if (stage_ == Stage::HostGone) return;
    int error = 0;
    if (write(channel_, "g", 1) == 1) {
      // A signal can stop a traced command before its exec.
      while (tracer != nullptr && !await(channel_, serveChildren(tracer))) continue;
      if (read(channel_, &error, sizeof error) == sizeof error) stage_ = Stage::Failed;
    }
    stage_ == Stage::Failed ? dprintf(control_, "failed %d\n", error) : dprintf(control_, "started\n");
  }

  // Until the host has gone, or it is time for `tracer` to let go.
  void serve(Tracer* tracer) {
    const Looker looker = [&](pid_t pid, pid_t tid, bool maySeize) {
      if (tracer == nullptr || !tracer->traces(tid)) return lookAt(pid, tid, maySeize);
      return tracer->look(pid, tid, [&] { return children_.serve(tracer) == Children::Report::Handled; });
    };
    while (stage_ == Stage::Started) {
      const int timeoutMs = serveChildren(tracer);
      if (tracer != nullptr && journal_.descriptor() < 0) return;
      if (const auto& end = children_.commandEnd(); end && !std::exchange(saidEnd_, true)) {
        dprintf(control_, "%s %d\n", end->si_code == CLD_EXITED ? "exited" : "killed", end->si_status);
      }
      if (!await(control_, timeoutMs)) continue;
      const std::string line = readLine(control_);
      if (line.empty()) stage_ = Stage::HostGone;
      if (line == "done\n") journal_.end();
      if (!relay_.pass(line.c_str())) answer(control_, line, looker);
    }
  }

  // Returns how long the next wait may be, as poll takes it.
  int serveChildren(Tracer* tracer) {
    for (int count = 0; count < kMostReportsInARow; ++count) {
      const Children::Report report = children_.serve(tracer);
      if (report == Children::Report::NotYet) return 1;
      // Where there is no signalfd, poll ignores it and the timeout does its job.
      if (report == Children::Report::None) return signals_ < 0 ? 20 : -1;
    }
    return 0;
  }

  // Returns whether `input` can be read; or false, if a signal comes first, as when a child has something to report.
  bool await(int input, int timeoutMs) {
    pollfd inputs[] = {{input, POLLIN, 0}, {signals_, POLLIN, 0}};
    poll(inputs, 2, timeoutMs);
    signalfd_siginfo pending[8];
    const ssize_t size = inputs[1].revents != 0 ? read(signals_, pending, sizeof pending) : 0;
    for (ssize_t i = 0; i < size / static_cast<ssize_t>(sizeof *pending); ++i) {
      relay_.note(static_cast<int>(pending[i].ssi_signo), {pending[i].ssi_code == SI_KERNEL},
                  static_cast<pid_t>(pending[i].ssi_pid));
    }
    return inputs[0].revents != 0;
  }

  const int control_;
  const pid_t command_;
  const int channel_;
  int signals_;
  Journal journal_;
  Children children_;
  Relay relay_;
  Stage stage_ = Stage::Held;
  bool saidEnd_ = false;
};

}  // namespace

int main(int argc, char** argv) {
  const bool trace = argc > 1 && std::string_view(argv[1]) == "--trace";
  if (trace) --argc, ++argv;
  if (argc < 2) return 125;
  const int control = takeControl(argv[1]);
  if (argc == 2) {
    for (std::string line; !(line = readLine(control)).empty();) answer(control, line, lookAt);
    return 0;
  }
  Program program;
  if (!program.load(control, argv + 2)) return 125;
  prctl(PR_SET_CHILD_SUBREAPER, 1);

  int channel = -1;
  const pid_t command = program.forkHeld(control, channel);
  if (command < 0) return 125;
  Launch(control, command, channel).run(trace);
  return 0;
}
