"""Uses what a profiler could disturb, while it is sampled. Its output is always the same."""
import bdb
import cProfile
import multiprocessing
import os
import pstats
import signal
import subprocess
import sys
import threading
import time
import trace
import warnings

import instr


def tiny(number):
    return number + 1


def work(count=200000):
    total = 0
    for _ in range(count):
        total = tiny(total)
    return total


class Debugger(bdb.Bdb):
    lines = 0

    def user_line(self, frame):
        self.lines += 1


def with_own_tools():
    print("hooks", sys.getprofile(), sys.gettrace(), signal.getsignal(signal.SIGURG))
    profile = cProfile.Profile()
    profile.runcall(work)
    print("profile", [s[0] for f, s in pstats.Stats(profile).stats.items() if f[2] == "tiny"])
    coverage = trace.Trace(trace=False)
    coverage.runfunc(work, 20000)
    print("coverage", sorted(coverage.results().counts.values()))
    debugger = Debugger()
    debugger.runcall(work, 10000)
    print("debugger", debugger.lines)


def with_children():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        child = os.fork()
        if child == 0:
            os._exit(work() % 7)
    print("fork", os.waitpid(child, 0)[1], caught)  # Python warns if there are threads
    for method in "fork", "spawn":
        with multiprocessing.get_context(method).Pool(1) as pool:
            print(method, pool.apply(work), pool.apply(str, [instr.Stage]))
    print("shell", subprocess.run("exit 3", shell=True).returncode)


def with_threads():
    results = []
    threads = [threading.Thread(target=lambda: results.append(work())) for _ in range(3)]
    for thread in threads:
        thread.start()
    work()
    for thread in threads:
        thread.join()
    print("threads", results)


def with_signals():
    def interrupt(*_):
        raise KeyboardInterrupt

    signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, 0.01)
    try:
        time.sleep(30)
    except KeyboardInterrupt:
        print("interrupted")
    signal.signal(signal.SIGURG, lambda *_: print("urgent"))
    work()
    signal.raise_signal(signal.SIGURG)


if __name__ == "__main__":
    with instr.Stage("All"):
        with_own_tools()
        with_children()
        with_threads()
        with_signals()
    sys.exit(5)
