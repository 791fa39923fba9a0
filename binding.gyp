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
    "conditions": [["werror==1", {"cflags_cc": ["-Werror"]}]],
  },
  "targets": [
    {
      "target_name": "procscope",
      "include_dirs": ["<!(node -p \"require('node-addon-api').include_dir\")"],
      "defines": ["NAPI_VERSION=8", "NAPI_CPP_EXCEPTIONS", "NODE_API_SWALLOW_UNTHROWABLE_EXCEPTIONS"],
      "sources": [
        "native/core/capture.cc",
        "native/core/tracker.cc",
        "native/node/addon.cc",
        "native/node/capture_handle.cc",
      ],
      "conditions": [
        ["OS=='linux'", {
          "sources": [
            "native/linux/cpu_clock.cc",
            "native/linux/discovery.cc",
            "native/linux/family.cc",
            "native/linux/features.cc",
            "native/linux/parse.cc",
            "native/linux/process_reader.cc",
            "native/linux/process_table.cc",
            "native/linux/procfs.cc",
            "native/linux/scheduler.cc",
            "native/linux/source.cc",
            "native/linux/threads.cc",
            "native/linux/timing.cc",
          ],
        }, {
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
          "sources": ["native/launcher/posix.cc"],
          "ldflags": ["-Wl,--as-needed"],
        },
      ],
    }],
  ],
}
