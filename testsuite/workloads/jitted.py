"""Spends 75% of its time in three() and 25% in one(). With "numba", those are compiled."""
import sys
import time


def three(n):
    x = 1
    for i in range(n):
        x = (x * 31 + i) & 0xFFFFFF
    return x


def one(n):
    x = 2
    for i in range(n):
        x = (x * 31 + i) & 0xFFFFFF
    return x


def main(seconds):
    three(1), one(1)
    end = time.process_time() + seconds
    while time.process_time() < end:
        three(300000)
        one(100000)


if "numba" in sys.argv:
    import numba

    three, one = numba.njit(three), numba.njit(one)
main(float(sys.argv[1]))
