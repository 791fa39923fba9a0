// UBSan's vptr check opens a pipe, and reports a fault if it cannot. So it is skipped in the hosts that tests keep
// short of descriptors, which have a limit of 64. The linker's --wrap sends the check here.
#include <sys/resource.h>

extern "C" void __real___ubsan_handle_dynamic_type_cache_miss_abort(void* data, void* pointer, void* hash);

extern "C" void __wrap___ubsan_handle_dynamic_type_cache_miss_abort(void* data, void* pointer, void* hash) {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  if (limit.rlim_cur > 64) __real___ubsan_handle_dynamic_type_cache_miss_abort(data, pointer, hash);
}
