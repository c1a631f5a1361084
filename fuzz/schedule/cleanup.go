//go:build schedule

package schedule

import "runtime"

// A cleanup that ran during a race would take steps as whichever thread was current. So the
// runtime's cleanup goroutines are kept blocked, except inside runPendingCleanups.
var resumeCleanups = pauseCleanups()

// pauseCleanups returns once every cleanup goroutine is blocked, until resume is closed.
func pauseCleanups() (resume chan struct{}) {
	resume = make(chan struct{})
	blocked := make(chan struct{})
	for range max(runtime.GOMAXPROCS(0)/4, 1) { // as many as the runtime starts
		runtime.AddCleanup(new(*int), func(struct{}) {
			blocked <- struct{}{}
			<-resume
		}, struct{}{})
		runtime.GC()
		<-blocked
	}
	return resume
}

// runPendingCleanups frees what earlier races have left for cleanups.
func runPendingCleanups() {
	close(resumeCleanups)
	resumeCleanups = pauseCleanups()
}
