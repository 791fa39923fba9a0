"""The faults of faults.cc, as they are made in Python.

usage: python3 faults.py NAME [SECONDS]
"""

import asyncio
import ctypes
import json
import logging
import multiprocessing
import os
import queue
import resource
import selectors
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

MEGABYTE = 1 << 20
deadline = time.monotonic() + (float(sys.argv[2]) if len(sys.argv) > 2 else 12)
processes = multiprocessing.get_context("fork")


def left():
    return max(0, deadline - time.monotonic())


def rest():
    time.sleep(left())


def every(seconds):
    while left():
        yield
        time.sleep(seconds)


def record(number):
    return {"id": number, "name": f"user {number}", "tags": [number, number + 1]}


def compute(seconds):
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        json.loads(json.dumps(record(1)))


def start(target, *args):
    process = processes.Process(target=target, args=args)
    process.start()
    return process


def start_thread(target, *args):
    thread = threading.Thread(target=target, args=args, daemon=True)
    thread.start()
    return thread


def runtime_spin():
    """Stays registered for writing, with nothing to write."""

    async def serve():
        ours, _theirs = socket.socketpair()
        asyncio.get_running_loop().add_writer(ours, lambda: None)
        await asyncio.sleep(left())

    asyncio.run(serve())


def broken_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    os.dup2(writer, sys.stderr.fileno())
    with open(writer, "wb", buffering=0) as output:
        while left():
            try:
                output.write(b"result\n")
            except OSError:
                logging.exception("cannot write, trying again")
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


def accept_loop():
    logging.basicConfig(filename=os.devnull)
    server = socket.create_server(("127.0.0.1", 0))
    selector = selectors.DefaultSelector()
    selector.register(server, selectors.EVENT_READ)
    with socket.create_connection(server.getsockname()):
        resource.setrlimit(resource.RLIMIT_NOFILE, (3, 3))
        while left() and selector.select():
            try:
                server.accept()
            except OSError as error:
                logging.error("cannot accept: %s", error)


def stat_polling():
    with tempfile.TemporaryDirectory(prefix="watched-") as folder:
        for i in range(3000):
            Path(folder, f"{i}.py").touch()
        changed = {}
        for _ in every(0.1):
            changed.update({file: file.stat().st_mtime for file in Path(folder).glob("*.py")})


def user_loop():
    compute(left())


def crashes():
    def read_null():
        time.sleep(0.08)
        ctypes.string_at(0)

    for _ in range(40):
        start(read_null).join()


def fail():
    compute(0.1)
    raise RuntimeError("no configuration")


def restarts():
    while left():
        subprocess.run([sys.executable, __file__, "fail"], stderr=subprocess.DEVNULL)


def zombies():
    _jobs = [subprocess.Popen(["true"]) for _ in range(300)]
    rest()


def leak_memory():
    history = []
    for _ in every(0.1):
        history.extend(record(i) for i in range(5000))


def leak_threads():
    for _ in every(0.05):
        start_thread(queue.Queue().get)


def leak_files():
    for _ in every(0.03):
        logging.getLogger("requests").addHandler(logging.FileHandler(os.devnull))


def deadlock():
    def transfer(source, target):
        with source:
            time.sleep(0.1)
            with target:
                pass

    compute(0.5)
    first, second = threading.Lock(), threading.Lock()
    start_thread(transfer, first, second)
    start_thread(transfer, second, first).join(left())


def shared_memory():
    """Loads a table, then forks its workers."""
    table = b"x" * (100 * MEGABYTE)

    def work():
        table.find(b"y")
        rest()

    for worker in [start(work) for _ in range(20)]:
        worker.join()


def memory_spike():
    time.sleep(2)
    (b"x" * (40 * MEGABYTE)).find(b"y")
    rest()


def memory_hog():
    def take():
        kept = []
        for _ in range(20):
            kept.append(b"x" * (20 * MEGABYTE))
            time.sleep(0.05)

    start(take).join()


def nested_storm():
    for job in [subprocess.Popen(["timeout", "9", "sleep", "4"]) for _ in range(120)]:
        job.wait()


def healthy_sender():
    with socket.socket(type=socket.SOCK_DGRAM) as sender:
        sender.bind(("127.0.0.1", 0))
        address, packet = sender.getsockname(), bytes(1200)
        while left():
            sender.sendto(packet, address)
            sender.recv(len(packet))


def healthy_pool():
    with processes.Pool(120) as pool:
        while left():
            pool.map(compute, [300e-6] * 120, chunksize=1)
        pool.close()
        pool.join()


PROGRAMS = [
    runtime_spin, broken_pipe, accept_loop, stat_polling, user_loop, crashes, fail, restarts, zombies, leak_memory,
    leak_threads, leak_files, deadlock, shared_memory, memory_spike, memory_hog, nested_storm, healthy_sender,
    healthy_pool,
]

if __name__ == "__main__":
    program = next((program for program in PROGRAMS if [program.__name__] == sys.argv[1:2]), None)
    if not program:
        print("usage: faults.py NAME [SECONDS]", file=sys.stderr)
        sys.exit(2)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    program()
