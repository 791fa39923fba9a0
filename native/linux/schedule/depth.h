#pragma once

namespace procscope {

// How much of a process is read. Each includes the ones before it.
enum class Depth {
  Clock,     // its CPU clock, and the run times of the threads that ran, if that is cheap
  Stat,      // its stat file
  Details,   // its command line and I/O, and the files of the threads that ran for long enough to change them
  Thorough,  // those of all the threads that ran at all
};

}  // namespace procscope
