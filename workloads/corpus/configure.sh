# A configure script of about 270 checks. As in any such script, some of them fail.
use autoconf 2.72

prepare() {
  local headers functions
  headers=$(find /usr/include -maxdepth 1 -name '*.h' -printf '%f\n' | sort | sed -n 1,80p)
  functions=$(nm -D --defined-only "$(gcc -print-file-name=libc.so.6)" | grep -oP ' [TW] \K[a-z]\w+' | sort -u)
  cat > configure.ac <<AC
AC_INIT([example], [1.0])
AC_CONFIG_HEADERS([config.h])
AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_PROG_CXX
AC_PROG_AWK
AC_PROG_SED
AC_SYS_LARGEFILE
AC_C_BIGENDIAN
AC_CHECK_SIZEOF([long])
AC_CHECK_TYPES([ssize_t, ptrdiff_t, socklen_t, uint128_t])
AC_CHECK_HEADERS([$(echo $headers) windows.h io.h direct.h sys/event.h sys/filio.h mach/mach.h port.h])
AC_SEARCH_LIBS([cos], [m])
AC_SEARCH_LIBS([t_open], [nsl xti])
AC_FUNC_FORK
AC_CHECK_FUNCS([$(sed -n 1~14p <<< "$functions" | xargs)])
AC_CHECK_FUNCS([kqueue pledge unveil getpeereid setproctitle gethrtime issetugid port_create strnstr fls])
AC_CONFIG_FILES([Makefile])
AC_OUTPUT
AC
  echo 'CC = @CC@' > Makefile.in
  autoheader
  autoconf
}

run() { watched ./configure; }
