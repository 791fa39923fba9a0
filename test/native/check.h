// A minimal harness. native.test.js lists the cases, and runs each as a mocha test.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

inline std::map<std::string, void (*)()>& cases() {
  static std::map<std::string, void (*)()> all;
  return all;
}

// With no argument, lists the cases. With one, runs it.
inline int listOrRunCase(int argc, char** argv) {
  if (argc > 1) cases().at(argv[1])();
  for (const auto& entry : cases()) {
    if (argc == 1) std::puts(entry.first.c_str());
  }
  return 0;
}

#define TEST(title) NUMBERED_TEST(title, __COUNTER__)
#define NUMBERED_TEST(title, number) DEFINE_TEST(title, number)
#define DEFINE_TEST(title, number)                                                \
  static void test##number();                                                     \
  static const bool listed##number = cases().emplace(title, test##number).second; \
  static void test##number()

#define CHECK(...)                                                         \
  if (!(__VA_ARGS__)) {                                                    \
    std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__); \
    std::_Exit(1);                                                         \
  }
