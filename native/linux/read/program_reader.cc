#include "linux/read/program_reader.h"

namespace procscope {

namespace {
constexpr std::size_t kMostWaitingExecs = 64;
}

void ProgramReader::start(ProcessRef process, Program program, std::uint64_t layout, const Program* heldAs) {
  process_ = std::move(process);
  program_ = std::move(program);
  layout_ = program_.argv ? layout : 0;
  heldAs_ = heldAs;
}

void ProgramReader::noteExec(double timeMs, std::string name) {
  if (waiting_.size() == kMostWaitingExecs) waiting_.pop_back();
  waiting_.push_back({timeMs, std::move(name)});
  ++execs_;
}

std::optional<ProgramReader::Reading> ProgramReader::read(const Stat& stat, Pid tid, bool evenIfUnchanged,
                                                          bool hasEvents) const {
  const bool renamed = stat.name != program_.name;
  // It is born with its maker's name. A worker's goes on changing with each job.
  if (stat.kernelThread && waiting_.empty()) {
    return renamed && program_.name == "kthreadd" ? std::optional(Reading{{stat.name, std::nullopt}, 0, execs_})
                                                  : std::nullopt;
  }
  const bool relaid = stat.layout != 0 && stat.layout != layout_;
  if (!evenIfUnchanged && !renamed && !relaid && program_.argv && waiting_.empty()) return std::nullopt;

  Reading reading{{stat.name, kernel_.readCmdline(pid_, tid, kMaxArgvBytes)}, stat.layout, execs_};
  // There is no command line in the middle of exec, and none after exit, when a new name is all that we can learn.
  if (!reading.program.argv && !(renamed && stat.exited() && !hasEvents)) return std::nullopt;
  if (reading.program == program_ && waiting_.empty()) return reading;
  // An exec since stat was read would pair the old name with the new command line. The next reading gets both.
  const auto after = kernel_.readStat(pid_);
  const bool mayDiffer =
      after ? after->name != stat.name || after->startTicks != stat.startTicks : after.failedWith(ReadError::Transient);
  return mayDiffer ? std::nullopt : std::optional(std::move(reading));
}

void ProgramReader::report(const Reading& reading, double nowMs) {
  // It may be of the program before that exec, or of the one after.
  if (reading.execsBefore != execs_) return;
  layout_ = reading.layout;
  if (reportExecs(&reading.program) || reading.program == program_) return;
  program_ = reading.program;
  heldAs_ = nullptr;
  aheadOfRecords_ = true;
  tracker_.exec(process_, program_, nowMs);
}

void ProgramReader::flush(bool stillRunning) {
  if (waiting_.empty()) return;
  const auto argv = stillRunning ? kernel_.readCmdline(pid_, 0, kMaxArgvBytes) : std::nullopt;
  // The name comes second, so that another exec since its last record shows.
  const auto stat = argv ? kernel_.readStat(pid_) : ReadError::Absent;
  const Program current{stat ? stat->name : "", argv};
  reportExecs(stat ? &current : nullptr);
}

// Returns whether `current` went with the last of them.
bool ProgramReader::reportExecs(const Program* current) {
  bool paired = false;
  for (const Exec& exec : waiting_) {
    paired = current != nullptr && &exec == &waiting_.back() && current->name == exec.name;
    program_ = paired ? *current : Program{exec.name, std::nullopt};
    const Program* const heldAs = std::exchange(heldAs_, nullptr);
    if (heldAs != nullptr && !paired) program_.argv = heldAs->argv;
    tracker_.exec(process_, program_, exec.timeMs, !std::exchange(aheadOfRecords_, false) && heldAs == nullptr);
  }
  waiting_.clear();
  return paired;
}

}  // namespace procscope
