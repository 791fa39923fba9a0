// The faults of faults.cc, as they are made in Go.
// usage: faults NAME [SECONDS]
package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"strconv"
	"sync"
	"syscall"
	"time"
)

const megabyte = 1 << 20

var deadline time.Time

type record struct {
	ID   int
	Name string
	Tags []int
}

func newRecord(id int) *record { return &record{id, fmt.Sprint("user ", id), make([]int, 16)} }
func running() bool            { return time.Now().Before(deadline) }
func rest()                    { time.Sleep(time.Until(deadline)) }
func take(size int) []byte     { return bytes.Repeat([]byte{1}, size) }

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func limit(resource int, most uint64) {
	check(syscall.Setrlimit(resource, &syscall.Rlimit{Cur: most, Max: most}))
}

func compute(duration time.Duration) {
	for end := time.Now().Add(duration); time.Now().Before(end); {
		check(json.Unmarshal(must(json.Marshal(newRecord(1))), new(record)))
	}
}

func every(period time.Duration, work func()) {
	for ; running(); time.Sleep(period) {
		work()
	}
}

func together(count int, work func()) {
	var group sync.WaitGroup
	for range count {
		group.Go(work)
	}
	group.Wait()
}

func part(args ...string) *exec.Cmd { return exec.Command(must(os.Executable()), args...) }
func nullLog() *log.Logger {
	return log.New(must(os.OpenFile(os.DevNull, os.O_WRONLY, 0)), "", log.LstdFlags)
}

// A poller hands each event to a goroutine, which finds nothing to write. The descriptor stays ready.
func runtimeSpin() {
	var ends [2]int
	check(syscall.Pipe(ends[:]))
	poller := must(syscall.EpollCreate1(0))
	wanted := syscall.EpollEvent{Events: syscall.EPOLLOUT, Fd: int32(ends[1])}
	check(syscall.EpollCtl(poller, syscall.EPOLL_CTL_ADD, ends[1], &wanted))
	ready, handled := make(chan []syscall.EpollEvent), make(chan bool)
	go func() {
		for {
			events := make([]syscall.EpollEvent, 128)
			if count, err := syscall.EpollWait(poller, events, -1); err == nil {
				ready <- events[:count]
				<-handled
			}
		}
	}()
	go func() {
		for range ready {
			handled <- true
		}
	}()
	rest()
}

func brokenPipe() {
	reader, writer, err := os.Pipe()
	check(err)
	check(reader.Close())
	logger := log.New(writer, "", log.LstdFlags|log.Lshortfile)
	for running() {
		if err := json.NewEncoder(writer).Encode(newRecord(1)); err != nil {
			logger.Printf("cannot write, trying again: %v", err)
		}
	}
}

func acceptLoop() {
	logger := nullLog()
	server := must(net.Listen("tcp", "127.0.0.1:0"))
	defer must(net.Dial("tcp", server.Addr().String())).Close()
	limit(syscall.RLIMIT_NOFILE, 3)
	for running() {
		if _, err := server.Accept(); err != nil {
			logger.Printf("cannot accept: %v", err)
		}
	}
}

func statPolling() {
	folder := must(os.MkdirTemp("", "watched-"))
	defer os.RemoveAll(folder)
	for i := range 3000 {
		check(os.WriteFile(filepath.Join(folder, fmt.Sprint(i, ".go")), nil, 0o600))
	}
	changed := map[string]time.Time{}
	every(100*time.Millisecond, func() {
		check(filepath.Walk(folder, func(file string, info fs.FileInfo, err error) error {
			if err == nil {
				changed[file] = info.ModTime()
			}
			return err
		}))
	})
}

func userLoop() { compute(time.Until(deadline)) }

// With GOTRACEBACK=crash, a nil pointer ends the program by SIGABRT. Without it, the status is 2.
func crash() {
	debug.SetTraceback("crash")
	time.Sleep(80 * time.Millisecond)
	fmt.Println(map[int]*record{}[1].Name)
}

func crashes() {
	for range 40 {
		part("crash").Run()
	}
}

func fail() {
	compute(100 * time.Millisecond)
	log.Fatal("no configuration")
}

func restarts() {
	for running() {
		part("fail").Run()
	}
}

func zombies() {
	for range 300 {
		check(exec.Command("true").Start())
	}
	rest()
}

func leakMemory() {
	cache := map[int]*record{}
	every(100*time.Millisecond, func() {
		for range 10000 {
			cache[len(cache)] = newRecord(len(cache))
		}
	})
}

// Each goroutine that is stuck in a system call holds a thread.
func leakThreads() {
	var ends [2]int
	check(syscall.Pipe(ends[:]))
	every(50*time.Millisecond, func() { go syscall.Read(ends[0], make([]byte, 1)) })
}

// What is deferred in a loop waits for the function's end.
func leakFiles() {
	for ; running(); time.Sleep(30 * time.Millisecond) {
		defer must(os.Open(os.DevNull)).Close()
	}
}

func deadlock() {
	transfer := func(source, target *sync.Mutex) {
		source.Lock()
		defer source.Unlock()
		time.Sleep(100 * time.Millisecond)
		target.Lock()
		defer target.Unlock()
	}
	compute(500 * time.Millisecond)
	var first, second sync.Mutex
	go transfer(&first, &second)
	go transfer(&second, &first)
	rest()
}

func readTable() {
	table := must(syscall.Mmap(3, 0, 100*megabyte, syscall.PROT_READ, syscall.MAP_SHARED))
	bytes.IndexByte(table, 0)
	rest()
}

// Workers that map one database file.
func sharedMemory() {
	table := must(os.CreateTemp("", "table-"))
	check(os.Remove(table.Name()))
	block := take(megabyte)
	for range 100 {
		must(table.Write(block))
	}
	seconds := fmt.Sprintf("%.1f", time.Until(deadline).Seconds())
	together(20, func() {
		worker := part("read_table", seconds)
		worker.ExtraFiles = []*os.File{table}
		check(worker.Run())
	})
}

func memorySpike() {
	time.Sleep(2 * time.Second)
	take(40 * megabyte)
	rest()
}

func hog() {
	var kept [][]byte
	for ; len(kept) < 20; time.Sleep(50 * time.Millisecond) {
		kept = append(kept, take(20*megabyte))
	}
}

func memoryHog() { part("hog").Run() }

func nestedStorm() {
	together(120, func() { check(exec.Command("timeout", "9", "sleep", "4").Run()) })
}

func healthySender() {
	socket := must(net.ListenPacket("udp", "127.0.0.1:0"))
	packet := make([]byte, 1200)
	for running() {
		must(socket.WriteTo(packet, socket.LocalAddr()))
		_, _, err := socket.ReadFrom(packet)
		check(err)
	}
}

func serve() {
	for requests := bufio.NewScanner(os.Stdin); requests.Scan(); {
		compute(300 * time.Microsecond)
	}
}

func healthyPool() {
	together(120, func() {
		worker := part("serve")
		requests := must(worker.StdinPipe())
		check(worker.Start())
		every(50*time.Millisecond, func() { must(io.WriteString(requests, "request\n")) })
		check(requests.Close())
		check(worker.Wait())
	})
}

var programs = map[string]func(){
	"runtime_spin": runtimeSpin, "broken_pipe": brokenPipe, "accept_loop": acceptLoop, "stat_polling": statPolling,
	"user_loop": userLoop, "crashes": crashes, "restarts": restarts, "zombies": zombies, "leak_memory": leakMemory,
	"leak_threads": leakThreads, "leak_files": leakFiles, "deadlock": deadlock, "shared_memory": sharedMemory,
	"memory_spike": memorySpike, "memory_hog": memoryHog, "nested_storm": nestedStorm,
	"healthy_sender": healthySender, "healthy_pool": healthyPool,
	// What those run as children.
	"crash": crash, "fail": fail, "read_table": readTable, "hog": hog, "serve": serve,
}

func main() {
	if len(os.Args) < 2 || programs[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: faults NAME [SECONDS]")
		os.Exit(2)
	}
	seconds := 12.0
	if len(os.Args) > 2 {
		seconds = must(strconv.ParseFloat(os.Args[2], 64))
	}
	limit(syscall.RLIMIT_CORE, 0)
	deadline = time.Now().Add(time.Duration(seconds * float64(time.Second)))
	programs[os.Args[1]]()
}
