/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Markers: a program stamps its own calls, and perf record --clocks puts them on
 * one timeline with the samples. For C and C++ on Linux 4.14 or later. There is
 * no library to link.
 *
 *	perf_marker_begin("parse");
 *	...
 *	perf_marker_end("parse");
 *
 *	perf_marker_instant("cache miss");
 *
 *	{ PERF_MARKER_SCOPE("request"); ... }
 *
 * An end closes the latest open begin of the same name on its thread. The name is
 * copied, up to PERF_MARKER_NAME_MAX bytes; a string literal is fastest. Markers
 * may be used in any thread, in signal handlers and after fork().
 *
 * A marker reads the cycle counter and stores it in memory that perf shares. It takes
 * no lock and, except for a thread's first, makes no system call and never waits. Once
 * it has returned it is recorded, however the program ends. If perf falls behind,
 * markers are dropped and counted. With no recorder, a marker costs two branches.
 *
 * The counter is read without a barrier. A marker is still in order with everything
 * that the kernel stamps, because a system call, a fault or an interrupt waits for the
 * instructions before it. Other instructions can overlap the read. To time a few of
 * those, or to order the markers of two threads by what they share in memory, define
 * PERF_MARKER_ORDERED, which doubles the cost.
 *
 * The shared memory is set up when the program starts or, if PERF_MARKER_LAZY is
 * defined, by its first marker. PERF_MARKERS=off in the environment turns markers off.
 *
 * See MARKERS in perf-clocks(1).
 */
#ifndef _PERF_MARKER_H
#define _PERF_MARKER_H

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#ifndef MADV_WIPEONFORK
#include <linux/mman.h>
#endif
#include <asm/socket.h>
#include <linux/types.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PERF_MARKER_NAME_MAX	250

/*
 * A program and perf share an arena: a sealed memfd that holds a struct perf_marker_arena.
 * perf record has one for each user. A program tries these ways to get it, in turn:
 *
 *  1. It opens the path in PERF_MARKERS=INODE:-1:PATH.
 *  2. It opens, through /proc/self/fd, the O_PATH descriptor PERF_MARKER_FD that it has
 *     inherited. Like the first way, this works only for perf's own user.
 *  3. It connects to the abstract socket of each recorder. One that records the program
 *     sends the descriptor. This way needs nothing that a launcher could take away.
 *
 * A child of fork() does not inherit such an arena, as it may go on as another user. Its
 * first marker asks again. A program that gets no arena makes its own, which it shares
 * with its forks, and which perf record -p finds by its name.
 *
 * The arena is divided into chunks, and each chunk belongs to one thread at a time:
 *
 *	a thread				perf
 *	--------				----
 *	sets a bit in @taken
 *	fills in that chunk; OPEN
 *	appends to its data, raises @used	reads the data up to @used
 *	CLOSED, once it is full			reads the rest, if CLOSED or
 *						the thread is gone
 *						UNUSED; clears the bit
 *
 * A marker is a __u64 stamp, a __u8 kind, a __u8 length and the name, padded to
 * 8 bytes. A new layout takes a new name.
 */
#define PERF_MARKER_ENV		"PERF_MARKERS"
#define PERF_MARKER_FD		201
#define PERF_MARKER_SOCKETS	16
#define PERF_MARKER_MEMFD	"perf-markers-1"
#define PERF_MARKER_CHUNKS	8192
#define PERF_MARKER_CHUNK_SIZE	8192
#define PERF_MARKER_SIZE(len)	((10 + (len) + 7) & ~7U)

enum { PERF_MARKER_BEGIN = 1, PERF_MARKER_END, PERF_MARKER_INSTANT };
/* Added to a kind, this makes a span of the whole workload, which any process may end. */
#define PERF_MARKER_GLOBAL	4

enum { PERF_MARKER_RAW = 1, PERF_MARKER_TSC, PERF_MARKER_CNTVCT };
#define PERF_MARKER_CLOCK_MASK	0xff

enum { PERF_MARKER_UNUSED, PERF_MARKER_OPEN, PERF_MARKER_CLOSED };

struct perf_marker_chunk {
	__u32 state;
	__u32 used;
	/* The gate of the arena, but with the clock that these stamps are on. */
	__u32 gate;
	/* A number for the thread, and the bytes that it wrote or dropped before. */
	__u32 writer;
	__u64 position;
	/* The thread's ids as it sees them, and the inode of its pid namespace or 0. */
	__u32 pid, tid;
	__u64 pid_namespace;
	/* What its time namespace adds to CLOCK_MONOTONIC_RAW. */
	__s64 raw_offset_ns;
	__u64 reserved[2];
};

struct perf_marker_arena {
	/* 0 with no recorder; else a number for the recording, plus the clock that it wants. */
	__u32 gate;
	__u32 reserved1[31];
	__u64 nr_dropped;
	__u32 nr_writers;
	__u32 reserved2[29];
	__u32 taken[PERF_MARKER_CHUNKS / 32];
	/* This pads the header to a multiple of every page size. */
	__u8 reserved3[65536 - 256 - PERF_MARKER_CHUNKS / 8];
	struct perf_marker_chunk chunks[PERF_MARKER_CHUNKS];
	__u8 data[PERF_MARKER_CHUNKS][PERF_MARKER_CHUNK_SIZE];
};

/* From here to the four calls at the end, all is private. */

/* This is in a page that fork() clears. */
struct perf_marker__life {
	/* The gate of the arena; a word that stays 0 if there is none; NULL before the search. */
	__u32 *gate;
	/* A number that tells this process from the ones that it was forked from. */
	__u32 number;
};

struct perf_marker__process {
	/* It points to @early until that page has been made. */
	struct perf_marker__life *life;
	struct perf_marker__life early;
	/* The arena that the program has made for itself, if any. */
	void *own;
	__u32 closed_gate, nr_lives;
};

struct perf_marker__thread {
	/* A signal handler that finds this set uses the next of these structs. */
	__u32 busy;
	/* The same as @gate if the stamps come from the counter, else 0. */
	__u32 fast_gate;
	__u32 life, used;
	__u8 *data;
	struct perf_marker_chunk *chunk;
	__u32 gate, without_vdso;
	/* The header that its next chunk will get. */
	struct perf_marker_chunk next;
};

#define PERF_MARKER__LEVELS	2
#define PERF_MARKER__QUOTE(x)	#x
#define PERF_MARKER__TEXT(x)	PERF_MARKER__QUOTE(x)
#define PERF_MARKER__SHARED	__attribute__((__weak__, __visibility__("default")))
#define PERF_MARKER__FAST	static inline __attribute__((__always_inline__, __unused__))
#define PERF_MARKER__SLOW	static __attribute__((__noinline__, __unused__))

/*
 * All source files share these, as do shared objects that the dynamic linker binds together.
 * A change to their layout or meaning takes new names.
 */
extern struct perf_marker__process perf_marker__process2 PERF_MARKER__SHARED;
extern __thread struct perf_marker__thread
	perf_marker__thread2[PERF_MARKER__LEVELS] PERF_MARKER__SHARED;
struct perf_marker__process perf_marker__process2 = {
	&perf_marker__process2.early, { 0, 0 }, 0, 0, 0
};

__thread struct perf_marker__thread perf_marker__thread2[PERF_MARKER__LEVELS];

/* With -std=c11 the C library does not declare these. */
long perf_marker__syscall(long number, ...) __asm__("syscall");
int perf_marker__madvise(void *start, size_t size, int advice) __asm__("madvise");
int perf_marker__memfd_create(const char *name, unsigned int flags) __asm__("memfd_create");
#ifdef CLOCK_MONOTONIC_RAW
#define perf_marker__timespec	timespec
#define perf_marker__gettime	clock_gettime
#else
struct perf_marker__timespec {
	long tv_sec, tv_nsec;
};

int perf_marker__gettime(int clockid, struct perf_marker__timespec *time) __asm__("clock_gettime");
#endif

#ifdef SYS_clock_gettime
#define PERF_MARKER__SYS_GETTIME	SYS_clock_gettime
#else
#define PERF_MARKER__SYS_GETTIME	(-1)
#endif

#ifdef O_CLOEXEC
#define PERF_MARKER__CLOEXEC	O_CLOEXEC
#else
#define PERF_MARKER__CLOEXEC	__O_CLOEXEC
#endif

/*
 * More that such a library hides. Sockets are used through system calls, because
 * <sys/socket.h> would take names such as bind and send from the program.
 */
enum {
	PERF_MARKER__CLOCK_MONOTONIC_RAW	= 4,
	PERF_MARKER__MFD_CLOEXEC_AND_SEALING	= 1 | 2,
	PERF_MARKER__F_DUPFD_CLOEXEC		= 1030,
	PERF_MARKER__F_ADD_SEALS		= 1033,
	PERF_MARKER__F_SEAL_SEAL_SHRINK_GROW	= 1 | 2 | 4,
	PERF_MARKER__AF_UNIX			= 1,
	PERF_MARKER__SOCK_SEQPACKET		= 5,
	PERF_MARKER__SCM_RIGHTS			= 1,
	PERF_MARKER__MSG_CMSG_CLOEXEC		= 0x40000000
};

/* The kernel's struct sockaddr_un, with an abstract name that fills it. */
struct perf_marker__address {
	unsigned short family;
	char name[sizeof(PERF_MARKER_MEMFD) + 3];
};

#if defined(__x86_64__) || defined(__i386__)
#define PERF_MARKER__COUNTER	PERF_MARKER_TSC
#define PERF_MARKER__BARRIER	"lfence"
#elif defined(__aarch64__)
#define PERF_MARKER__COUNTER	PERF_MARKER_CNTVCT
#define PERF_MARKER__BARRIER	"isb"
#else
#define PERF_MARKER__COUNTER	0
#define PERF_MARKER__BARRIER	""
#endif

PERF_MARKER__FAST __u64 perf_marker__counter(void)
{
	__u64 cycles = 0;

#if defined(__x86_64__)
	__u64 high;

	__asm__ __volatile__("rdtsc" : "=a" (cycles), "=d" (high) : : "memory");
	cycles |= high << 32;
#elif defined(__i386__)
	__asm__ __volatile__("rdtsc" : "=A" (cycles) : : "memory");
#elif defined(__aarch64__)
	__asm__ __volatile__("mrs %0, cntvct_el0" : "=r" (cycles) : : "memory");
#endif
	return cycles;
}

/* The barriers keep the code of a span from starting before its begin or ending after its end. */
PERF_MARKER__FAST __u64 perf_marker__read(unsigned int kind)
{
	__u64 cycles;

#ifdef PERF_MARKER_ORDERED
	if (kind != PERF_MARKER_BEGIN)
		__asm__ __volatile__(PERF_MARKER__BARRIER : : : "memory");
	cycles = perf_marker__counter();
	if (kind != PERF_MARKER_END)
		__asm__ __volatile__(PERF_MARKER__BARRIER : : : "memory");
#else
	(void)kind;
	cycles = perf_marker__counter();
#endif
	return cycles;
}

PERF_MARKER__SLOW __u64 perf_marker__read_raw(const struct perf_marker__thread *thread)
{
	struct perf_marker__timespec now = { 0, 0 };

	if (!thread->without_vdso || sizeof(now.tv_sec) != sizeof(long) ||
	    perf_marker__syscall(PERF_MARKER__SYS_GETTIME, PERF_MARKER__CLOCK_MONOTONIC_RAW, &now))
		perf_marker__gettime(PERF_MARKER__CLOCK_MONOTONIC_RAW, &now);
	return (__u64)now.tv_sec * 1000000000 + (__u64)now.tv_nsec;
}

/* Returns the descriptor of a new arena, which is none of the standard three; or -1. */
PERF_MARKER__SLOW int perf_marker__create(void)
{
	struct rlimit limit;
	int first, fd = -1;

	/* Growing a file past this limit would raise SIGXFSZ. */
	errno = EFBIG;
	if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < sizeof(struct perf_marker_arena))
		return -1;

	first = perf_marker__memfd_create(PERF_MARKER_MEMFD, PERF_MARKER__MFD_CLOEXEC_AND_SEALING);
	if (first < 0)
		return -1;

	/* With -std=c11 there is no ftruncate(). */
	if (lseek(first, sizeof(struct perf_marker_arena) - 1, SEEK_SET) > 0 &&
	    write(first, "", 1) == 1 &&
	    !fcntl(first, PERF_MARKER__F_ADD_SEALS, PERF_MARKER__F_SEAL_SEAL_SHRINK_GROW))
		fd = fcntl(first, PERF_MARKER__F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	close(first);
	return fd;
}

/* Open @path if it is an arena, with @inode unless that is 0. Returns -1 otherwise. */
PERF_MARKER__SLOW int perf_marker__open_path(const char *path, __u64 inode)
{
	struct stat status;

	if (!path || stat(path, &status) || status.st_nlink ||
	    status.st_size != sizeof(struct perf_marker_arena) || (inode && status.st_ino != inode))
		return -1;
	return open(path, O_RDWR | PERF_MARKER__CLOEXEC);
}

/* Each recorder listens at the first of these addresses that is free. */
PERF_MARKER__FAST struct perf_marker__address perf_marker__address_of(int slot)
{
	struct perf_marker__address address = { PERF_MARKER__AF_UNIX, "@" PERF_MARKER_MEMFD ".a" };

	address.name[0] = '\0';
	address.name[sizeof(address.name) - 2] = (char)('a' + slot);
	return address;
}

/* Returns the descriptor that the recorder at the other end of @link_fd sends, or -1. */
PERF_MARKER__SLOW int perf_marker__receive(int link_fd)
{
	/* The kernel's struct ucred, struct cmsghdr, struct iovec and struct msghdr. */
	struct { __u32 pid, uid, gid; } peer = { 0, 0, 0 };
	struct { size_t len; int level, type, fd; } control = { 0, 0, 0, -1 };
	struct { void *base; size_t len; } data = { &peer, 1 };
	struct {
		void *name;
		int name_len;
		void *data;
		size_t nr_data;
		void *control;
		size_t control_len;
		int flags;
	} message = { 0, 0, &data, 1, &control, sizeof(size_t) + 3 * sizeof(int), 0 };
	struct pollfd answer = { link_fd, POLLIN, 0 };
	time_t deadline = time(0) + 2;
	int size = sizeof(peer);

	/* Anyone can listen at such an address. Only root and our own user get our markers. */
	if (perf_marker__syscall(SYS_getsockopt, link_fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) ||
	    (peer.uid && peer.uid != geteuid()))
		return -1;

	/* A recorder that is stopped must not stop the program. */
	while (poll(&answer, 1, 1000) < 0 && time(0) < deadline)
		continue;
	if (perf_marker__syscall(SYS_recvmsg, link_fd, &message, PERF_MARKER__MSG_CMSG_CLOEXEC) < 1)
		return -1;
	return control.type == PERF_MARKER__SCM_RIGHTS ? control.fd : -1;
}

/* Returns a new descriptor for the arena of our recorder, or -1. @text is PERF_MARKERS. */
PERF_MARKER__SLOW int perf_marker__ask(const char *text)
{
	const char *inherited = "/proc/self/fd/" PERF_MARKER__TEXT(PERF_MARKER_FD);
	int type = PERF_MARKER__SOCK_SEQPACKET | O_NONBLOCK | PERF_MARKER__CLOEXEC;
	__u64 inode = text ? strtoull(text, 0, 10) : 0;
	int fd = perf_marker__open_path(text ? strchr(text, '/') : 0, inode), link_fd = -1, slot;

	if (fd < 0)
		fd = perf_marker__open_path(inherited, inode);

	for (slot = 0; fd < 0 && slot < PERF_MARKER_SOCKETS; slot++) {
		struct perf_marker__address address = perf_marker__address_of(slot);

		if (link_fd < 0)
			link_fd = (int)perf_marker__syscall(SYS_socket, PERF_MARKER__AF_UNIX, type,
							    0);
		if (link_fd < 0)
			break;
		if (perf_marker__syscall(SYS_connect, link_fd, &address, sizeof(address)))
			continue;
		fd = perf_marker__receive(link_fd);
		close(link_fd);
		link_fd = -1;
	}
	if (link_fd >= 0)
		close(link_fd);
	return fd;
}

/* Give the process the page that fork() clears, if it lacks it. Returns that page, or NULL. */
PERF_MARKER__SLOW struct perf_marker__life *perf_marker__make_life(void)
{
	struct perf_marker__process *process = &perf_marker__process2;
	struct perf_marker__life *life = __atomic_load_n(&process->life, __ATOMIC_ACQUIRE);
	void *page;

	if (life != &process->early)
		return life;

	page = mmap(0, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (page == MAP_FAILED)
		return 0;
	if (!perf_marker__madvise(page, 1, MADV_WIPEONFORK) &&
	    __atomic_compare_exchange_n(&process->life, &life, (struct perf_marker__life *)page, 0,
					__ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
		return (struct perf_marker__life *)page;
	munmap(page, 1);
	return life == &process->early ? 0 : life;
}

/* Set @life->gate, unless another thread or a signal handler does that first. */
PERF_MARKER__FAST int perf_marker__set_gate(struct perf_marker__life *life, void *gate)
{
	__u32 *none = 0;

	return __atomic_compare_exchange_n(&life->gate, &none, (__u32 *)gate, 0, __ATOMIC_SEQ_CST,
					   __ATOMIC_SEQ_CST);
}

PERF_MARKER__SLOW void perf_marker__map(struct perf_marker__life *life, const char *text)
{
	const size_t size = sizeof(struct perf_marker_arena);
	int fd = perf_marker__ask(text), is_own = fd < 0;
	void *arena;

	if (is_own)
		fd = perf_marker__create();
	if (fd < 0)
		return;

	arena = mmap(0, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	if (arena != MAP_FAILED) {
		if (!is_own)
			perf_marker__madvise(arena, size, MADV_DONTFORK);
		perf_marker__madvise(arena, size, MADV_DONTDUMP);
		if (!perf_marker__set_gate(life, arena)) {
			munmap(arena, size);
		} else if (is_own) {
			/* The descriptor stays open, for perf record -p. */
			__atomic_store_n(&perf_marker__process2.own, arena, __ATOMIC_RELEASE);
			return;
		}
	}
	close(fd);
}

PERF_MARKER__SLOW void perf_marker__open(void)
{
	struct perf_marker__process *process = &perf_marker__process2;
	void *own = __atomic_load_n(&process->own, __ATOMIC_ACQUIRE);
	struct perf_marker__life *life;
	int saved_errno = errno;

	/* So the fork of a program that nobody records makes no system call for its markers. */
	if (!own) {
		const char *text = getauxval(AT_SECURE) ? "off" : getenv(PERF_MARKER_ENV);

		life = !text || strcmp(text, "off") ? perf_marker__make_life() : 0;
		if (life)
			perf_marker__map(life, text);
	}

	life = __atomic_load_n(&process->life, __ATOMIC_ACQUIRE);
	perf_marker__set_gate(life, own ? own : &process->closed_gate);
	errno = saved_errno;
}

/* Returns the arena, which it looks for the first time, or NULL. */
PERF_MARKER__FAST struct perf_marker_arena *perf_marker__arena(void)
{
	struct perf_marker__process *process = &perf_marker__process2;
	void *gate;

	while (!(gate = __atomic_load_n(&__atomic_load_n(&process->life, __ATOMIC_ACQUIRE)->gate,
					__ATOMIC_ACQUIRE)))
		perf_marker__open();
	return gate == &process->closed_gate ? 0 : (struct perf_marker_arena *)gate;
}

#ifndef PERF_MARKER_LAZY
/* This runs before the program can change its environment, close descriptors or enter a sandbox. */
static __attribute__((__constructor__)) void perf_marker__start(void)
{
	perf_marker__arena();
}
#endif

PERF_MARKER__SLOW __s64 perf_marker__raw_offset_ns(void)
{
	int fd = open("/proc/self/timens_offsets", O_RDONLY);
	char text[64] = "", *end;
	__s64 seconds;

	if (fd < 0)
		return 0;
	if (read(fd, text, sizeof(text) - 1) < 0)
		text[0] = '\0';
	close(fd);

	seconds = strtoll(text + strcspn(text, " "), &end, 10);
	return seconds * 1000000000 + strtoll(end, &end, 10);
}

/* This is for a thread's first marker, and for its first after fork(). */
PERF_MARKER__SLOW void perf_marker__introduce(struct perf_marker_arena *arena,
					      struct perf_marker__thread *thread)
{
	struct perf_marker__process *process = &perf_marker__process2;
	__u32 life = __atomic_add_fetch(&process->nr_lives, 1, __ATOMIC_RELAXED), none = 0;
	int saved_errno = errno, tsc = PR_TSC_ENABLE;
	struct stat status;

	if (!__atomic_compare_exchange_n(&process->life->number, &none, life, 0, __ATOMIC_RELAXED,
					 __ATOMIC_RELAXED))
		life = none;

	prctl(PR_GET_TSC, &tsc, 0, 0, 0);
	thread->without_vdso = tsc != PR_TSC_ENABLE;
	thread->life = life;
	thread->chunk = 0;
	thread->next.writer = __atomic_add_fetch(&arena->nr_writers, 1, __ATOMIC_RELAXED);
	thread->next.pid = (__u32)getpid();
	thread->next.tid = (__u32)perf_marker__syscall(SYS_gettid);
	thread->next.pid_namespace = stat("/proc/self/ns/pid", &status) ? 0 : status.st_ino;
	thread->next.raw_offset_ns = perf_marker__raw_offset_ns();
	errno = saved_errno;
}

/* Take the lowest free chunk, whose pages are the likeliest to exist. Returns -1 if none is. */
PERF_MARKER__FAST int perf_marker__take(struct perf_marker_arena *arena)
{
	int word;

	for (word = 0; word < PERF_MARKER_CHUNKS / 32; word++) {
		__u32 taken = __atomic_load_n(&arena->taken[word], __ATOMIC_RELAXED);

		while (~taken) {
			if (__atomic_compare_exchange_n(&arena->taken[word], &taken,
							taken | (taken + 1), 0, __ATOMIC_ACQUIRE,
							__ATOMIC_RELAXED))
				return word * 32 + __builtin_ctz(~taken);
		}
	}
	return -1;
}

PERF_MARKER__SLOW void perf_marker__next_chunk(struct perf_marker_arena *arena,
					       struct perf_marker__thread *thread, __u32 gate)
{
	int index;

	if (thread->chunk)
		__atomic_store_n(&thread->chunk->state, PERF_MARKER_CLOSED, __ATOMIC_RELEASE);
	thread->next.position += thread->used;
	thread->fast_gate = 0;
	thread->used = 0;
	thread->chunk = 0;

	index = perf_marker__take(arena);
	if (index < 0)
		return;

	if ((gate & PERF_MARKER_CLOCK_MASK) == PERF_MARKER__COUNTER && !thread->without_vdso)
		thread->fast_gate = gate;
	thread->gate = gate;
	thread->next.gate = thread->fast_gate ? gate :
			    (gate & ~(__u32)PERF_MARKER_CLOCK_MASK) | PERF_MARKER_RAW;
	thread->data = arena->data[index];
	thread->chunk = &arena->chunks[index];
	/* This shows ThreadSanitizer that the chunk's last thread is done; it cannot see perf. */
	(void)__atomic_load_n(&thread->chunk->used, __ATOMIC_ACQUIRE);
	memcpy(&thread->chunk->used, &thread->next.used, sizeof(thread->next) - sizeof(__u32));
	__atomic_store_n(&thread->chunk->state, PERF_MARKER_OPEN, __ATOMIC_RELEASE);
}

/* The stores can cause a page fault, so they come before a begin and after an end. */
PERF_MARKER__FAST void perf_marker__append(struct perf_marker__thread *thread, int on_counter,
					   unsigned int kind, const char *name, __u32 len)
{
	struct perf_marker_chunk *chunk = thread->chunk;
	__u32 used = thread->used;
	__u8 *at = thread->data + used;
	__u64 stamp = 0;

	if (kind == PERF_MARKER_END)
		stamp = on_counter ? perf_marker__read(kind) : perf_marker__read_raw(thread);
	at[8] = (__u8)kind;
	at[9] = (__u8)len;
	memcpy(at + 10, name, len);
	used += PERF_MARKER_SIZE(len);
	thread->used = used;
	if (kind != PERF_MARKER_END)
		stamp = on_counter ? perf_marker__read(kind) : perf_marker__read_raw(thread);
	memcpy(at, &stamp, sizeof(stamp));
	__atomic_store_n(&chunk->used, used, __ATOMIC_RELEASE);
}

PERF_MARKER__FAST void perf_marker__set_busy(struct perf_marker__thread *thread, __u32 busy)
{
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
	__atomic_store_n(&thread->busy, busy, __ATOMIC_RELAXED);
	__atomic_signal_fence(__ATOMIC_SEQ_CST);
}

/* Returns 1 if the marker is stored, 0 if nothing records, and -1 if it is dropped. */
PERF_MARKER__SLOW int perf_marker__put_slowly(unsigned int kind, const char *name, __u32 len)
{
	struct perf_marker__thread *thread = &perf_marker__thread2[perf_marker__thread2[0].busy];
	struct perf_marker_arena *arena = perf_marker__arena();
	__u32 gate = arena ? __atomic_load_n(&arena->gate, __ATOMIC_RELAXED) : 0;
	int stored = 0;

	if (!gate)
		return 0;

	if (!thread->busy) {
		perf_marker__set_busy(thread, 1);
		if (!thread->life ||
		    thread->life != __atomic_load_n(&perf_marker__process2.life->number,
						    __ATOMIC_RELAXED))
			perf_marker__introduce(arena, thread);
		if (!thread->chunk || thread->gate != gate ||
		    thread->used > PERF_MARKER_CHUNK_SIZE - PERF_MARKER_SIZE(len))
			perf_marker__next_chunk(arena, thread, gate);

		stored = !!thread->chunk;
		if (stored)
			perf_marker__append(thread, !!thread->fast_gate, kind, name, len);
		else
			thread->next.position += PERF_MARKER_SIZE(len);
		perf_marker__set_busy(thread, 0);
	}

	if (!stored)
		__atomic_add_fetch(&arena->nr_dropped, 1, __ATOMIC_RELAXED);
	return stored ? 1 : -1;
}

PERF_MARKER__FAST void perf_marker__put(unsigned int kind, const char *name)
{
	struct perf_marker__life *life = __atomic_load_n(&perf_marker__process2.life,
							 __ATOMIC_RELAXED);
	__u32 *gate_at = __atomic_load_n(&life->gate, __ATOMIC_RELAXED);
	/* No thread has the gate ~0, so the first marker of a process takes the slow way. */
	__u32 gate = __builtin_expect(!gate_at, 0) ? ~0U :
		     __atomic_load_n(gate_at, __ATOMIC_RELAXED);
	struct perf_marker__thread *thread;
	size_t full_len;
	__u32 len;

	if (__builtin_expect(!gate, 1))
		return;

	full_len = strlen(name);
	len = full_len < PERF_MARKER_NAME_MAX ? (__u32)full_len : PERF_MARKER_NAME_MAX;
	thread = &perf_marker__thread2[0];
	if (__builtin_expect(!thread->busy, 1)) {
		perf_marker__set_busy(thread, 1);
		if (__builtin_expect(thread->fast_gate == gate &&
				     thread->life == __atomic_load_n(&life->number,
								     __ATOMIC_RELAXED) &&
				     thread->used <= PERF_MARKER_CHUNK_SIZE - PERF_MARKER_SIZE(len),
				     1)) {
			perf_marker__append(thread, 1, kind, name, len);
			perf_marker__set_busy(thread, 0);
			return;
		}
		perf_marker__set_busy(thread, 0);
	}
	perf_marker__put_slowly(kind, name, len);
}

PERF_MARKER__FAST void perf_marker__end_scope(const char *const *name)
{
	perf_marker__put(PERF_MARKER_END, *name);
}

#define PERF_MARKER__SCOPE(name, line)	PERF_MARKER__SCOPE_AT(name, line)
#define PERF_MARKER__SCOPE_AT(name, line)						\
	const char *const perf_marker__scope##line					\
	__attribute__((__cleanup__(perf_marker__end_scope), __unused__)) =		\
	perf_marker__begin_scope(name)

PERF_MARKER__FAST const char *perf_marker__begin_scope(const char *name)
{
	perf_marker__put(PERF_MARKER_BEGIN, name);
	return name;
}

/* The four calls. */

PERF_MARKER__FAST void perf_marker_begin(const char *name)
{
	perf_marker__put(PERF_MARKER_BEGIN, name);
}

PERF_MARKER__FAST void perf_marker_end(const char *name)
{
	perf_marker__put(PERF_MARKER_END, name);
}

PERF_MARKER__FAST void perf_marker_instant(const char *name)
{
	perf_marker__put(PERF_MARKER_INSTANT, name);
}

/* A span from here to the end of the block, however that is left. @name must last as long. */
#define PERF_MARKER_SCOPE(name)	PERF_MARKER__SCOPE(name, __COUNTER__)

#ifdef __cplusplus
}
#endif

#endif /* _PERF_MARKER_H */
