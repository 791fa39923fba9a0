// With no argument, lists the cases. With one, runs it. All of them are one unit, which compiles faster.
#include "check.h"
#include "core_cases.h"
#include "linux_cases.h"
#include "windows_cases.h"

int main(int argc, char** argv) {
  if (argc > 1) cases().at(argv[1])();
  for (const auto& entry : cases()) {
    if (argc == 1) std::puts(entry.first.c_str());
  }
}
