// What Debian's libstdc++ and libgcc ask of glibc, and musl lacks. With it, Bun's musl build can use them.
// procscope's binaries use none of it, as test/package checks.
char __libc_single_threaded;
int __cpu_model[4];

void __cpu_indicator_init(void) {}
int _dl_find_object(void) { return -1; }
// A thread's own objects are then never destroyed.
int __cxa_thread_atexit_impl(void) { return 0; }
void __strftime_l(void) { __builtin_trap(); }
void arc4random(void) { __builtin_trap(); }
void __isoc23_strtoul(void) { __builtin_trap(); }
long __getauxval(void) { return 0; }
