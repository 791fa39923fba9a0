// Takes the arguments out of what KERN_PROCARGS2 gives: their count, the path of the program padded to 8 bytes, the
// arguments, and then the environment. Nothing marks where that starts, and it is not to be kept.
#pragma once

#include <algorithm>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "core/readings.h"

namespace procscope {

inline std::string_view lastPartOf(std::string_view path) { return path.substr(path.rfind('/') + 1); }

inline bool namesProgram(std::string_view first, std::string_view path) {
  const std::string_view name = lastPartOf(first), file = lastPartOf(path);
  const bool isPath = first.find(' ') == first.npos && (name == first || first.front() == '/' || first.front() == '.');
  // /bin/sh execs one of these.
  const bool isShell = name == "sh" && (file == "bash" || file == "dash" || file == "zsh");
  return first == path || (isPath && (name == file || isShell));
}

inline std::optional<std::string> parseArguments(std::string_view bytes) {
  int count = 0;
  if (bytes.size() < sizeof count) return std::nullopt;
  std::memcpy(&count, bytes.data(), sizeof count);
  bytes.remove_prefix(sizeof count);
  const auto takeWord = [&bytes](std::size_t paddedTo) {
    const std::string_view word = bytes.substr(0, bytes.find('\0'));
    bytes.remove_prefix(std::min(bytes.size(), (word.size() / paddedTo + 1) * paddedTo));
    return word;
  };
  const std::string_view path = takeWord(8);
  std::string joined(count > 0 ? takeWord(1) : "");
  const bool mayBeTitle = !namesProgram(joined, path);
  for (; count > 1 && !bytes.empty() && joined.size() < kMaxArgvBytes; --count) {
    const std::string_view word = takeWord(1);
    // A title overwrites the ends of arguments too, so the count can then reach into the environment.
    if (mayBeTitle && word.find('=') < word.find(' ') && word.front() != '-') break;
    joined.append(1, '\0').append(word);
  }
  // A title is padded with NULs.
  const std::size_t unpadded = joined.find_last_not_of('\0') + 1;
  joined.resize(std::min(kMaxArgvBytes, mayBeTitle || unpadded + 1 < joined.size() ? unpadded : joined.size()));
  return joined.empty() ? std::nullopt : std::optional(joined);
}

}  // namespace procscope
