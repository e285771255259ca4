//go:build openblas && cgo

package openblas

/*
void openblas_set_num_threads(int);
char *openblas_get_corename(void);

// OpenBLAS stops its pool with this before a fork, and starts it again on demand.
// Builds without a pool lack it.
extern int blas_thread_shutdown_(void) __attribute__((weak));

static void stop_pool(void) { if (blas_thread_shutdown_) blas_thread_shutdown_(); }
*/
import "C"

// SetThreads sets OpenBLAS's process-wide thread count. No call may be running.
// Going back to one thread stops the others, which would spin for a tenth of a second.
func SetThreads(n int) {
	C.openblas_set_num_threads(C.int(n))
	if n == 1 {
		C.stop_pool()
	}
}

// Core returns the CPU type whose kernels OpenBLAS chose.
func Core() string { return C.GoString(C.openblas_get_corename()) }
