# Part of our own C++, built by make with four jobs.

prepare() {
  cp -r "$root"/native/{core,linux,launcher} .
  cat > Makefile <<'MAKE'
CXXFLAGS = -std=c++17 -O2 -I.
libscope.a: $(patsubst %.cc,%.o,$(shell find core linux/kernel -name '*.cc'))
	$(AR) rcs $@ $^
MAKE
}

run() { watched make -j4; }
