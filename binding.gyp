{
  "variables": {
    # CI sets GYP_DEFINES=werror=1. A newer compiler's warnings must not break a user's build.
    "werror%": 0,
  },
  "target_defaults": {
    "include_dirs": ["native"],
    "cflags_cc": ["-std=c++17", "-Wall", "-Wextra", "-fvisibility=hidden"],
    "cflags_cc!": ["-fno-exceptions"],
    "xcode_settings": {"GCC_ENABLE_CPP_EXCEPTIONS": "YES", "CLANG_CXX_LANGUAGE_STANDARD": "c++17"},
    "msvs_settings": {"VCCLCompilerTool": {"AdditionalOptions": ["/utf-8"]}},
    "conditions": [
      ["werror==1", {"cflags_cc": ["-Werror"]}],
      ["OS=='win'", {
        "defines": ["NOMINMAX", "WIN32_LEAN_AND_MEAN", "_WIN32_WINNT=0x0A00", "_HAS_EXCEPTIONS=1"],
        "defines!": ["_HAS_EXCEPTIONS=0"],
      }],
    ],
  },
  "targets": [
    {
      "target_name": "procscope",
      "include_dirs": ["<!(node -p \"require('node-addon-api').include_dir\")"],
      "defines": ["NAPI_VERSION=8", "NAPI_CPP_EXCEPTIONS", "NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS"],
      # /EHsc is set in each target, as Node's common.gypi overrides what target_defaults says of it.
      "msvs_settings": {"VCCLCompilerTool": {"ExceptionHandling": 1}},
      "sources": [
        "native/core/accounts.cc",
        "native/core/capture.cc",
        "native/core/shares.cc",
        "native/core/tracker.cc",
        "native/node/addon.cc",
        "native/node/capture_handle.cc",
      ],
      "conditions": [
        ["OS=='linux'", {
          "sources": [
            "native/linux/admission.cc",
            "native/linux/ending.cc",
            "native/linux/event_setup.cc",
            "native/linux/kernel/cgroups.cc",
            "native/linux/kernel/cpu_clock.cc",
            "native/linux/kernel/exit_status.cc",
            "native/linux/kernel/journal_reader.cc",
            "native/linux/kernel/journal_records.cc",
            "native/linux/kernel/open_files.cc",
            "native/linux/kernel/parse.cc",
            "native/linux/kernel/perf_events.cc",
            "native/linux/kernel/perf_records.cc",
            "native/linux/kernel/probe.cc",
            "native/linux/kernel/procfs.cc",
            "native/linux/kernel/real_kernel.cc",
            "native/linux/kernel/timing.cc",
            "native/linux/kernel/units.cc",
            "native/linux/machine.cc",
            "native/linux/read/cgroup_watch.cc",
            "native/linux/read/discovery.cc",
            "native/linux/read/listings.cc",
            "native/linux/read/process_reader.cc",
            "native/linux/read/process_table.cc",
            "native/linux/read/program_reader.cc",
            "native/linux/read/resource_reader.cc",
            "native/linux/read/snapshot.cc",
            "native/linux/read/targets.cc",
            "native/linux/read/threads.cc",
            "native/linux/reconciler.cc",
            "native/linux/reconciler_records.cc",
            "native/linux/schedule/schedule.cc",
            "native/linux/source.cc",
            "native/linux/surroundings.cc",
            "native/linux/tree/thread_events.cc",
            "native/linux/tree/tree.cc",
          ],
        }],
        ["OS=='win' and target_arch!='ia32'", {
          "sources": [
            "native/windows/features.cc",
            "native/windows/listings.cc",
            "native/windows/process.cc",
            "native/windows/snapshot.cc",
            "native/windows/source.cc",
            "native/windows/threads.cc",
            "native/windows/win32_job.cc",
            "native/windows/win32_process.cc",
            "native/windows/win32_services.cc",
            "native/windows/win32_system.cc",
            "native/windows/win32_thread.cc",
            "native/windows/win32_timing.cc",
          ],
        }],
        ["OS!='linux' and (OS!='win' or target_arch=='ia32')", {
          "sources": ["native/unsupported/platform.cc"],
        }],
      ],
    },
  ],
  "conditions": [
    ["OS=='linux'", {
      "targets": [
        {
          "target_name": "procscope-launcher",
          "type": "executable",
          "sources": [
            "native/launcher/calls.cc",
            "native/launcher/children.cc",
            "native/launcher/exec.cc",
            "native/launcher/journal.cc",
            "native/launcher/look.cc",
            "native/launcher/posix.cc",
            "native/launcher/relay.cc",
            "native/launcher/tracer.cc",
          ],
          "ldflags": ["-Wl,--as-needed"],
        },
      ],
    }],
    ["OS=='win'", {
      "targets": [
        {
          "target_name": "procscope-launcher",
          "type": "executable",
          "win_delay_load_hook": "false",
          "msvs_settings": {"VCCLCompilerTool": {"ExceptionHandling": 1}},
          "sources": [
            "native/launcher/windows/look.cc",
            "native/launcher/windows/main.cc",
            "native/launcher/windows/stubs.cc",
            "native/launcher/windows/suspender.cc",
          ],
        },
      ],
    }],
  ],
}
