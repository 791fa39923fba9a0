// All the cases are one unit, which compiles faster.
#include "check.h"
#include "core_cases.h"
#include "linux_cases.h"
#include "macos_cases.h"
#include "windows_cases.h"
#include "windows_kill_cases.h"
#include "windows_pace_cases.h"

int main(int argc, char** argv) { return listOrRunCase(argc, argv); }
