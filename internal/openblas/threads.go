//go:build openblas && cgo

package openblas

/*
#define _GNU_SOURCE
#include <stddef.h>
#ifndef _WIN32
#include <dlfcn.h>
#endif

void openblas_set_num_threads(int);
int openblas_get_parallel(void);
char *openblas_get_corename(void);
char *openblas_get_config(void);

// OpenBLAS runs this before a fork, and starts its threads again if the count is raised. Builds without a pool lack it.
extern int blas_thread_shutdown_(void) __attribute__((weak));

static void end_idle_threads(void) { if (blas_thread_shutdown_) blas_thread_shutdown_(); }

static int (*get_team)(void);
static void (*set_team)(int);

// The OpenMP runtime is looked up and not linked, since only some builds of OpenBLAS load one.
static int find_openmp(void) {
#ifndef _WIN32
	if (openblas_get_parallel() == 2) {
		get_team = dlsym(RTLD_DEFAULT, "omp_get_max_threads");
		set_team = dlsym(RTLD_DEFAULT, "omp_set_num_threads");
	}
#endif
	return get_team && set_team;
}

static int swap_team(int size) {
	int before = get_team();
	set_team(size);
	return before;
}
*/
import "C"

import (
	"regexp"
	"runtime"
	"strconv"
)

var hasOpenMP = C.find_openmp() != 0

// The count is process-wide, and changing it under a running call is unsafe, so it is set once, before main.
// The threads that OpenBLAS started as it was loaded would each spin for the first tenth of a second.
func init() {
	C.openblas_set_num_threads(1)
	C.end_idle_threads()
}

// KeepToOneThread holds the calling goroutine's calls to one thread until it calls [RestoreThreads].
// That takes a step only under OpenMP, where each thread of the system has its own count.
func KeepToOneThread() (before int) {
	if !hasOpenMP {
		return 1
	}
	runtime.LockOSThread()
	return int(C.swap_team(1))
}

// RestoreThreads undoes [KeepToOneThread], given its result.
func RestoreThreads(before int) {
	if hasOpenMP {
		C.swap_team(C.int(before))
		runtime.UnlockOSThread()
	}
}

// MaxCallers returns how many calls may run at once. Each takes a buffer, and OpenBLAS crashes when they
// run out. It has two for each thread that it was built for and at least 50, and its own threads hold one each.
// A build without threads, such as Debian's serial one, hands out its buffers without a lock.
func MaxCallers() int {
	if C.openblas_get_parallel() == 0 {
		return 1
	}
	threads := 1
	if found := regexp.MustCompile(`MAX_THREADS=(\d+)`).FindStringSubmatch(C.GoString(C.openblas_get_config())); found != nil {
		threads, _ = strconv.Atoi(found[1])
	}
	return max(50, 2*threads) - threads
}

// Core returns the CPU type whose kernels OpenBLAS chose.
func Core() string { return C.GoString(C.openblas_get_corename()) }
