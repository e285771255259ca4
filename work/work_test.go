package work_test

import (
	"context"
	"fmt"

	"github.com/lowrank-go/lowrank/work"
)

func Example() {
	ctx := work.WithThreads(context.Background(), 1)
	ctx = work.WithProgress(ctx, func(p work.Progress) { fmt.Printf("%s: %d of %d\n", p.Stage, p.Done, p.Total) })

	// Any fit given ctx now runs on one thread and reports like this.
	work.Report(ctx, "counting terms", 3, 10)
	fmt.Println(work.Threads(ctx))
	// Output:
	// counting terms: 3 of 10
	// 1
}
