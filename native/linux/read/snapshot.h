// Reads a tree once. Nothing has to be followed, so each thread costs one file.
#pragma once

#include "core/source.h"
#include "linux/read/process_table.h"

namespace procscope {

class SnapshotSource final : public Source {
 public:
  SnapshotSource(std::unique_ptr<Kernel> kernel, ProcessTable& table, const Options& options, Tracker& tracker)
      : kernel_(std::move(kernel)), table_(table), options_(options), tracker_(tracker) {}

  void start() override;
  double sample(bool) override { return 0; }
  bool ended() const override { return true; }
  Capabilities capabilities() const override { return kernel_->features.toCapabilities(); }

 private:
  const std::unique_ptr<Kernel> kernel_;
  ProcessTable& table_;
  const Options& options_;
  Tracker& tracker_;
};

}  // namespace procscope
