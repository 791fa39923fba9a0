// The parts of Zig's copy of libc++ that the binaries use. Zig would build all of it for each target, which takes far
// longer than our own sources do. If a link or a load misses a symbol of the C++ library, add its file here.
const fs = require('node:fs');
const path = require('node:path');

/** Each row is compiled as one unit. Some files declare a class in a way of their own, hence the rows and the order. */
const UNITS = [
  [
    'libcxx',
    `memory call_once chrono condition_variable exception functional future hash mutex new_helpers
    optional stdexcept string system_error thread variant verbose_abort`,
  ],
  ['libcxx', 'error_category algorithm'],
  ['libcxx', 'condition_variable_destructor mutex_destructor'],
  [
    'libcxxabi',
    `abort_message cxa_aux_runtime cxa_default_handlers cxa_exception cxa_exception_storage cxa_guard cxa_handlers
    cxa_personality cxa_virtual fallback_malloc private_typeinfo stdlib_exception stdlib_new_delete stdlib_stdexcept
    stdlib_typeinfo`,
  ],
];

const DEFINES = [
  '_LIBCPP_BUILDING_LIBRARY',
  '_LIBCPP_SHARED_PTR_DEFINE_LEGACY_INLINE_FUNCTIONS',
  '_LIBCXXABI_BUILDING_LIBRARY',
  'LIBCXX_BUILDING_LIBCXXABI',
  'LIBCXXABI_NON_DEMANGLING_TERMINATE',
];

/** Writes the units into `folder`, and gives them with the flags that they need. */
function runtimeUnits(zigRoot, folder) {
  const sourcesOf = (library) => path.join(zigRoot, 'lib', 'zig', library, 'src');
  const sources = UNITS.map(([library, names], index) => {
    const unit = path.join(folder, `runtime-${index}.cc`);
    const includes = names.split(/\s+/).map((name) => `#include "${sourcesOf(library)}/${name}.cpp"\n`);
    fs.writeFileSync(unit, includes.join(''));
    return unit;
  });
  return { sources, flags: ['-std=c++23', '-w', ...DEFINES.map((name) => `-D${name}`), `-I${sourcesOf('libcxx')}`] };
}

module.exports = { runtimeUnits };
