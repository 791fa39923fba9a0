# A pool of four processes that count primes.

prepare() {
  cat > primes.py <<'PYTHON'
from math import isqrt
from multiprocessing import Pool

def count_primes(start):
    return sum(all(n % d for d in range(2, isqrt(n) + 1)) for n in range(start, start + 10_000))

if __name__ == "__main__":
    with Pool(4) as pool:
        print(sum(pool.imap_unordered(count_primes, range(2, 3_800_000, 10_000))))
PYTHON
}

run() { watched python3 primes.py; }
