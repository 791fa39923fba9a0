#pragma once

#include "check.h"
#include "macos/arguments.h"

namespace procscope {

// As KERN_PROCARGS2 gives them, with | for NUL.
inline std::string argumentsOf(int count, std::string strings) {
  std::replace(strings.begin(), strings.end(), '|', '\0');
  std::string joined =
      parseArguments(std::string(reinterpret_cast<const char*>(&count), sizeof count) + strings).value_or("none");
  std::replace(joined.begin(), joined.end(), '\0', '|');
  return joined;
}

TEST("macos: arguments start after the padding of the path, and end before the environment") {
  CHECK(argumentsOf(3, "/bin/make|||||||make|CC=gcc||KEY=secret|") == "make|CC=gcc|");
  CHECK(argumentsOf(2, "/bin/sh|sh|-c|KEY=secret|") == "sh|-c");
  CHECK(argumentsOf(3, "/bin/bash|||||||/bin/sh|-c|A=1 make|KEY=secret|") == "/bin/sh|-c|A=1 make");
  CHECK(argumentsOf(2, "/bin/sh||x|KEY=secret|") == "|x");
  CHECK(argumentsOf(2, "/A B/sh|/A B/sh|X=1|KEY=secret|") == "/A B/sh|X=1");
}

TEST("macos: a title that has overwritten the ends of arguments brings in no variable") {
  CHECK(argumentsOf(3, "/b/node|npm install a-long-name|KEY=secret|OTHER=secret|") == "npm install a-long-name");
  CHECK(argumentsOf(3, "/b/node|run /b/node|KEY=secret|OTHER=secret|") == "run /b/node");
  CHECK(argumentsOf(3, "/b/node|worker:/b/node|KEY=secret|OTHER=secret|") == "worker:/b/node");
  CHECK(argumentsOf(3, "/b/node|node||||||||KEY=secret|") == "node");
  CHECK(argumentsOf(3, "/b/node|npm||||||||KEY=secret|") == "npm");
  CHECK(argumentsOf(3, "/b/bash|-bash|--rcfile=x|y|KEY=secret|") == "-bash|--rcfile=x|y");
}

TEST("macos: arguments that are cut anywhere give no more than they had") {
  const std::string whole = "/bin/sh|sh|-c|exit|";
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    const std::string found = argumentsOf(3, whole.substr(0, size));
    CHECK(found == "none" || std::string("sh|-c|exit").rfind(found, 0) == 0);
  }
  CHECK(argumentsOf(0, "/bin/sh|KEY=secret|") == "none" && !parseArguments("ab"));
}

}  // namespace procscope
