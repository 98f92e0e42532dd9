// The servers of latency/servers/, with the same sizes, random numbers and checks.

package main

import (
	"bytes"
	"log"
	"math/bits"
)

const (
	cellWords     = 4
	valueCells    = 4
	responseCells = 32
)

type server interface {
	serve(r *random) uint64
	check()
}

var makeServer = map[string]func(items uint64) server{
	"cache": makeCache, "tree": makeTree, "queue": makeQueue, "buffers": makeBuffers}

func require(isRight bool) {
	if !isRight {
		wrong()
	}
}

func wrong() { log.Fatal("the server's result is wrong") }

// SplitMix64.
type random uint64

func (r *random) next() uint64 {
	*r += 0x9e3779b97f4a7c15
	x := uint64(*r)
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func (r *random) below(limit uint64) uint64 { return (r.next() >> 32) * limit >> 32 }

type cell struct {
	next  *cell
	words [cellWords]uint64
}

func makeChain(stamp uint64, cells int) (chain *cell) {
	for ; cells > 0; cells-- {
		first := stamp + uint64(cells-1)*cellWords
		chain = &cell{chain, [cellWords]uint64{first, first + 1, first + 2, first + 3}}
	}
	return chain
}

func checkChain(c *cell, stamp uint64, cells int) {
	for ; c != nil; c, cells, stamp = c.next, cells-1, stamp+cellWords {
		w := &c.words
		require(w[0] == stamp && w[1] == stamp+1 && w[2] == stamp+2 && w[3] == stamp+3)
	}
	require(cells == 0)
}

func respond(answer uint64) uint64 {
	checkChain(makeChain(answer, responseCells), answer, responseCells)
	return answer
}

const (
	lookups      = 4
	keysPerEntry = 4
)

type entry struct {
	value                      *cell
	nextInBucket, newer, older *entry
	key                        uint64
}

type cache struct {
	table []*entry
	ring  *entry
}

func makeCache(entries uint64) server {
	c := &cache{make([]*entry, entries), &entry{}}
	link(c.ring, c.ring)
	for key := range entries {
		c.add(key)
	}
	return c
}

func (c *cache) serve(r *random) uint64 {
	var hits uint64
	for range lookups {
		key := r.below(keysPerEntry * uint64(len(c.table)))
		if e := *c.find(key); e != nil {
			checkChain(e.value, key, valueCells)
			link(e.newer, e.older)
			c.makeNewest(e)
			hits += key
		} else {
			oldest := c.ring.newer
			link(oldest.newer, oldest.older)
			*c.find(oldest.key) = oldest.nextInBucket
			c.add(key)
		}
	}
	return respond(hits)
}

func (c *cache) check() {
	count := 0
	for bucket, e := range c.table {
		for ; e != nil; e, count = e.nextInBucket, count+1 {
			require(c.bucket(e.key) == &c.table[bucket] && e.older.newer == e)
			checkChain(e.value, e.key, valueCells)
		}
	}
	require(count == len(c.table))
}

func (c *cache) bucket(key uint64) **entry { return &c.table[key%uint64(len(c.table))] }

func (c *cache) find(key uint64) **entry {
	slot := c.bucket(key)
	for *slot != nil && (*slot).key != key {
		slot = &(*slot).nextInBucket
	}
	return slot
}

func (c *cache) add(key uint64) {
	bucket := c.bucket(key)
	*bucket = &entry{value: makeChain(key, valueCells), nextInBucket: *bucket, key: key}
	c.makeNewest(*bucket)
}

func link(newer, older *entry) { newer.older, older.newer = older, newer }

func (c *cache) makeNewest(e *entry) {
	link(e, c.ring.older)
	link(c.ring, e)
}

const (
	updates  = 2
	versions = 64
)

type node struct {
	left, right *node
	value       *cell
	sum         uint64
}

type tree struct {
	roots          [versions]*node
	totals         [versions]uint64
	leaves, serial uint64
}

func makeTree(leaves uint64) server {
	t, root := &tree{leaves: leaves}, build(0, leaves)
	for i := range versions {
		t.roots[i], t.totals[i] = root, leaves*(leaves-1)/2
	}
	return t
}

func (t *tree) serve(r *random) uint64 {
	for range updates {
		index, last := r.below(t.leaves), t.serial%versions
		t.serial++
		change := (t.serial<<32 | index) - t.read(last, index)
		t.roots[t.serial%versions] = t.roots[last].update(t.leaves, index, change)
		t.totals[t.serial%versions] = t.totals[last] + change
	}
	version := r.below(versions)
	return respond(t.read(version, r.below(t.leaves)))
}

func (t *tree) check() {
	require(t.roots[t.serial%versions].checkedSum() == t.totals[t.serial%versions])
}

func makeLeaf(stamp uint64) *node { return &node{value: makeChain(stamp, valueCells), sum: stamp} }

func build(first, count uint64) *node {
	if count == 1 {
		return makeLeaf(first)
	}
	left, right := build(first, count/2), build(first+count/2, count-count/2)
	return &node{left, right, nil, left.sum + right.sum}
}

func (n *node) update(count, index, change uint64) *node {
	sum, half := n.sum+change, count/2
	switch {
	case count == 1:
		return makeLeaf(sum)
	case index < half:
		return &node{n.left.update(half, index, change), n.right, nil, sum}
	default:
		return &node{n.left, n.right.update(count-half, index-half, change), nil, sum}
	}
}

func (t *tree) read(version, index uint64) uint64 {
	n := t.roots[version]
	require(n.sum == t.totals[version])
	for count, rest := t.leaves, index; count > 1; {
		if half := count / 2; rest < half {
			n, count = n.left, half
		} else {
			n, count, rest = n.right, count-half, rest-half
		}
	}
	require(uint64(uint32(n.sum)) == index)
	return n.checkedSum()
}

func (n *node) checkedSum() uint64 {
	if n.value != nil {
		checkChain(n.value, n.sum, valueCells)
	} else {
		require(n.left.checkedSum()+n.right.checkedSum() == n.sum)
	}
	return n.sum
}

const messages = 4

type message struct {
	next   *message
	body   *cell
	number uint64
}

type queue struct {
	head, tail     *message
	pushed, popped uint64
}

func makeQueue(count uint64) server {
	q := &queue{}
	q.head = q.makeMessage()
	for q.tail = q.head; q.pushed < count; {
		q.push()
	}
	return q
}

func (q *queue) serve(*random) uint64 {
	for range messages {
		q.push()
		m := q.head
		m.check(q.popped)
		q.popped++
		q.head, m.next = m.next, nil
	}
	return q.head.number
}

func (q *queue) check() {
	number := q.popped
	for m := q.head; m != nil; m, number = m.next, number+1 {
		m.check(number)
	}
	require(number == q.pushed)
}

func (q *queue) makeMessage() *message {
	m := &message{nil, makeChain(q.pushed, valueCells), q.pushed}
	q.pushed++
	return m
}

func (q *queue) push() {
	q.tail.next = q.makeMessage()
	q.tail = q.tail.next
}

func (m *message) check(number uint64) {
	require(m.number == number)
	checkChain(m.body, number, valueCells)
}

const (
	replacements = 3
	doublings    = 14
)

type record struct {
	buffer []byte
	stamp  uint64
}

type buffers struct {
	table []*record
	total uint64
}

func makeBuffers(records uint64) server {
	b := &buffers{table: make([]*record, records)}
	var r random
	for index := range records {
		b.replace(index, r.next())
	}
	return b
}

func (b *buffers) serve(r *random) uint64 {
	var sum uint64
	for range replacements {
		index := r.below(uint64(len(b.table)))
		sum += b.table[index].read()
		b.replace(index, r.next())
	}
	return respond(sum)
}

func (b *buffers) check() {
	var total uint64
	for _, item := range b.table {
		total += item.read()
	}
	require(total == b.total)
}

func sizeFor(stamp uint64) int {
	least := 32 << bits.TrailingZeros64(stamp|1<<doublings)
	return least + int(stamp>>32)&(least-1)
}

func byteFor(stamp uint64) byte { return byte(stamp >> 56) }

func (b *buffers) replace(index, stamp uint64) {
	if old := b.table[index]; old != nil {
		b.total -= old.stamp
	}
	b.total += stamp
	b.table[index] = &record{bytes.Repeat([]byte{byteFor(stamp)}, sizeFor(stamp)), stamp}
}

func (item *record) read() uint64 {
	require(item.buffer[0] == byteFor(item.stamp) && item.buffer[sizeFor(item.stamp)-1] == byteFor(item.stamp))
	return item.stamp
}
