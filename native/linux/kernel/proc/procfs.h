// Reads the text of files and folders under /proc.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "linux/kernel/descriptor.h"
#include "linux/kernel/kernel.h"
#include "linux/kernel/quota.h"

namespace procscope {

// Names a file of the machine, of a process, or of one of its threads.
struct ProcPath {
  const char* file;
  Pid pid = 0;
  Pid tid = 0;
};

// For one thread. A text that it returns lasts until the next call.
class ProcFs {
 public:
  // Files are kept open only if there is a `descriptors` quota.
  explicit ProcFs(std::string root, Quota* descriptors = nullptr) : root_(std::move(root)), descriptors_(descriptors) {}

  Descriptor open(const ProcPath& path);
  // These two are for files that the kernel gives in one read, such as stat.
  Read<std::string_view> read(const ProcPath& path, Kernel::Handle* kept = nullptr);
  Read<std::string_view> read(const Descriptor& file);
  // For files of any length. Stops at `limit` bytes.
  Read<std::string_view> readAll(const ProcPath& path, std::size_t limit = std::string::npos);
  // The names in a folder that are numbers above 0. Empty when it fails. It may stop once it has `enough`.
  std::vector<Pid> list(const Descriptor& folder, std::size_t enough = std::string::npos);

  // As in Kernel.
  std::size_t shortages() const { return shortages_; }
  void throwIfShort() const;

 private:
  ReadError noteError(int errorNumber);

  std::string root_;
  Quota* descriptors_;
  std::string path_;
  std::vector<char> buffer_ = std::vector<char>(16 * 1024);
  std::size_t shortages_ = 0;
  int shortage_ = 0;  // the last one's error number
};

}  // namespace procscope
