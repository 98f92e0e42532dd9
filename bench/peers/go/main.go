// Go's side of `jackdaw-bench latency`: the load of latency/servers/main.cpp, which explains the arguments.
// It prints a transcript (see lab/transcript.hpp), and the pauses are read from gctrace.
//
//	servers NAME ITEMS MUTATORS RATE spin|sleep LEAST_MS MOST_MS OLD_COLLECTIONS
package main

import (
	"fmt"
	"log"
	"math"
	"math/bits"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	warmUpRequests = 100_000
	settlingTime   = time.Second
	watchInterval  = 100 * time.Millisecond
	bucketBits     = 4
)

const (
	settling = iota
	timed
	over
)

var (
	epoch      = time.Now()
	stage      atomic.Int32
	start, end int64 // each is written before stage says so
)

func nowNs() int64 { return int64(time.Since(epoch)) }

// The buckets of lab/latency.hpp.
type latencies struct {
	counts [64 << bucketBits]uint64
	worst  int64
}

func (l *latencies) add(ns int64) {
	shift := max(0, bits.Len64(uint64(ns))-bucketBits-1)
	l.counts[shift<<bucketBits+int(ns>>shift)]++
	l.worst = max(l.worst, ns)
}

func (l *latencies) print() {
	for bucket, count := range l.counts {
		if shift := max(0, bucket>>bucketBits-1); count > 0 {
			fmt.Println("@latency", min(int64(bucket+1-shift<<bucketBits)<<shift-1, l.worst), count)
		}
	}
}

type mutator struct {
	server         server
	random         random
	interval       float64
	sleeps         bool
	served, digest uint64
	latencies      latencies
}

func (m *mutator) serveDuring(wanted int32, first int64) {
	m.served, m.latencies = 0, latencies{}
	arrivalOf := func(request uint64) int64 { return first + int64(float64(request)*m.interval) }
	for now := nowNs(); stage.Load() == wanted; m.served++ {
		arrival := now
		if m.interval > 0 {
			arrival = arrivalOf(m.served)
		}
		for ; now < arrival; now = nowNs() {
			if m.sleeps {
				time.Sleep(time.Duration(arrival - now))
			}
		}
		m.server.serve(&m.random)
		now = nowNs()
		m.latencies.add(now - arrival)
	}
	for request := m.served; wanted == timed && m.interval > 0 && arrivalOf(request) < end; request++ {
		m.latencies.add(end - arrivalOf(request))
	}
}

// Go has no option for a heap that is touched and on huge pages. It keeps the memory of a dead object, though,
// while it is within its limit.
func touchHeap() {
	limit := debug.SetMemoryLimit(-1)
	if limit == math.MaxInt64 {
		return
	}
	heap := make([]byte, limit/10*9)
	_ = syscall.Madvise(heap, syscall.MADV_HUGEPAGE) // the transcript shows whether it worked
	for i := 0; i < len(heap); i += os.Getpagesize() {
		heap[i] = 1
	}
}

func cycles() int64 {
	sample := []metrics.Sample{{Name: "/gc/cycles/total:gc-cycles"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

func cpuNs() int64 {
	var usage syscall.Rusage
	must(0, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return usage.Utime.Nano() + usage.Stime.Nano()
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	if len(os.Args) != 9 {
		log.Fatal("this program is for jackdaw-bench to run")
	}
	number := func(index int) int64 { return must(strconv.ParseInt(os.Args[index], 10, 64)) }
	items, rate, wantedCycles := uint64(number(2)), float64(number(4)), number(8)
	least, most := time.Duration(number(6))*time.Millisecond, time.Duration(number(7))*time.Millisecond
	touchHeap()
	runtime.GC()

	mutators := make([]mutator, number(3))
	var warm, stopped, checked sync.WaitGroup
	for _, group := range []*sync.WaitGroup{&warm, &stopped, &checked} {
		group.Add(len(mutators))
	}
	for index := range mutators {
		go func() {
			m := &mutators[index]
			m.server, m.random, m.sleeps = makeServer[os.Args[1]](items), random(index+1), os.Args[5] == "sleep"
			if rate > 0 {
				m.interval = float64(len(mutators)) * 1e9 / rate
			}
			for range warmUpRequests {
				m.digest = m.digest*31 + m.server.serve(&m.random)
			}
			warm.Done()
			warm.Wait()
			m.serveDuring(settling, nowNs())
			m.serveDuring(timed, start+int64(float64(index)*m.interval/float64(len(mutators))))
			stopped.Done()
			stopped.Wait()
			m.server.check()
			checked.Done()
		}()
	}
	warm.Wait()
	time.Sleep(min(settlingTime, least))

	cyclesBefore, cpuStart := cycles(), cpuNs()
	start = nowNs()
	stage.Store(timed)
	time.Sleep(least)
	for cycles()-cyclesBefore < wantedCycles && nowNs()-start < int64(most) {
		time.Sleep(watchInterval)
	}
	end = nowNs()
	stage.Store(over)
	cpu, collections := cpuNs()-cpuStart, cycles()-cyclesBefore
	checked.Wait()

	must(0, os.Stderr.Close()) // so that no piece of gctrace lands in the transcript
	log.SetOutput(os.Stdout)
	fmt.Println("\n@window", start, end)
	fmt.Println("@figure cpu_ms", float64(cpu)/1e6)
	fmt.Println("@figure old_collections", collections)

	var served, digest uint64
	for i := range mutators {
		mutators[i].latencies.print()
		served, digest = served+mutators[i].served, digest+mutators[i].digest
	}
	fmt.Println("@figure requests_per_s", float64(served)*1e9/float64(end-start))
	fmt.Printf("@got answers %x\n@got GOMAXPROCS %d\n", digest, runtime.GOMAXPROCS(0))
	for _, line := range strings.Split(string(must(os.ReadFile("/proc/self/smaps_rollup"))), "\n") {
		fmt.Println("@memory", line)
	}
}
