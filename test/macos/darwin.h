// The parts of Apple's headers that libproc.cc answers, for a build on Linux. The names are Apple's, and the layouts
// are not. scripts/binaries/prebuild.js compiles the same source against the real headers.
#pragma once

#include <pthread.h>
#include <sys/time.h>

#include <cstddef>
#include <cstdint>

// libproc.h, sys/proc_info.h and sys/resource.h
enum { PROC_ALL_PIDS = 1 };
enum { PROC_PIDLISTFDS = 1, PROC_PIDTBSDINFO = 3, PROC_PIDTASKINFO = 4, PROC_PIDTHREADID64INFO = 15 };
enum { PROC_FLAG_EXEC = 0x4000 };
enum { TH_STATE_RUNNING = 1, TH_STATE_STOPPED, TH_STATE_WAITING, TH_STATE_UNINTERRUPTIBLE };
enum { RUSAGE_INFO_V2 = 2 };
using rusage_info_t = void*;

struct proc_bsdinfo {
  std::uint32_t pbi_flags, pbi_status, pbi_xstatus, pbi_ppid;
  char pbi_comm[16], pbi_name[32];
  std::uint64_t pbi_start_tvsec, pbi_start_tvusec;
};
struct proc_taskinfo {
  std::int32_t pti_faults, pti_pageins, pti_threadnum, pti_numrunning;
};
struct proc_threadinfo {
  std::uint64_t pth_user_time, pth_system_time;
  std::int32_t pth_run_state;
  char pth_name[64];
};
struct proc_fdinfo {
  std::int32_t proc_fd;
  std::uint32_t proc_fdtype;
};
struct rusage_info_v2 {
  std::uint8_t ri_uuid[16];
  std::uint64_t ri_user_time, ri_system_time, ri_resident_size, ri_phys_footprint;
  std::uint64_t ri_proc_start_abstime, ri_proc_exit_abstime, ri_child_user_time, ri_child_system_time;
  std::uint64_t ri_diskio_bytesread, ri_diskio_byteswritten;
};

int proc_listpids(std::uint32_t type, std::uint32_t typeinfo, void* buffer, int buffersize);
int proc_pidinfo(int pid, int flavor, std::uint64_t arg, void* buffer, int buffersize);
int proc_pid_rusage(int pid, int flavor, rusage_info_t* buffer);

// sys/sysctl.h and sys/proc.h
enum { CTL_KERN = 1, KERN_PROC = 14, KERN_PROCARGS2 = 49, KERN_PROC_PID = 1 };
enum { SRUN = 2, SSTOP = 4, SZOMB = 5 };
enum { P_EXEC = 0x4000, P_NOCLDWAIT = 0x40000000 };

struct extern_proc {
  timeval p_starttime;
  int p_flag;
  char p_stat;
  char p_comm[17];
  unsigned short p_xstat;
};
struct kinfo_proc {
  extern_proc kp_proc;
  struct {
    pid_t e_ppid;
  } kp_eproc;
};

int sysctl(int* name, unsigned count, void* old, std::size_t* oldSize, void* wanted, std::size_t wantedSize);
int sysctlbyname(const char* name, void* old, std::size_t* oldSize, void* wanted, std::size_t wantedSize);

// mach/mach.h and mach/mach_time.h
using natural_t = unsigned;
using host_t = unsigned;
using mach_msg_type_number_t = unsigned;
using processor_info_array_t = int*;
using vm_address_t = std::uintptr_t;
enum { KERN_SUCCESS = 0, PROCESSOR_CPU_LOAD_INFO = 2 };
enum { CPU_STATE_USER, CPU_STATE_SYSTEM, CPU_STATE_IDLE, CPU_STATE_NICE };

struct processor_cpu_load_info {
  unsigned cpu_ticks[4];
};
struct mach_timebase_info_data_t {
  std::uint32_t numer, denom;
};

inline host_t mach_host_self() { return 1; }
inline unsigned mach_task_self() { return 2; }
int mach_timebase_info(mach_timebase_info_data_t* info);
int host_processor_info(host_t host, int flavor, natural_t* processors, processor_info_array_t* info,
                        mach_msg_type_number_t* words);
int vm_deallocate(unsigned task, vm_address_t address, std::size_t size);

// pthread.h
inline int pthread_setname_np(const char* name) { return pthread_setname_np(pthread_self(), name); }
int pthread_threadid_np(pthread_t thread, std::uint64_t* id);
