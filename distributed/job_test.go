package distributed

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"

	"github.com/lowrank-go/lowrank/engine/lsa"
	"github.com/lowrank-go/lowrank/engine/tsvd"
	"github.com/lowrank-go/lowrank/internal/testkit"
	"github.com/lowrank-go/lowrank/matrix"
	"github.com/lowrank-go/lowrank/work"
)

// onRunner puts the shards on a runner of the test's own, which gets each job's number from 1.
func onRunner(t *testing.T, in Shards, run func(ctx context.Context, job int, p *beam.Pipeline) error) (Shards, *atomic.Int32) {
	jobs := new(atomic.Int32)
	in.Runner = t.TempDir() // a name that no other runner has
	beam.RegisterRunner(in.Runner, func(ctx context.Context, p *beam.Pipeline) (beam.PipelineResult, error) {
		return nil, run(ctx, int(jobs.Add(1)), p)
	})
	return in, jobs
}

func onPrism(ctx context.Context, _ int, p *beam.Pipeline) error {
	_, err := prism.Execute(ctx, p)
	return err
}

// fit returns the components, and the stage of each pass. It calls before, if not nil, with each pass's number.
func fit(ctx context.Context, in Shards, before func(pass int)) (components []float64, stages []string, err error) {
	m, err := FitLSA(work.WithProgress(ctx, func(p work.Progress) {
		if p.Total == 0 {
			if stages = append(stages, p.Stage); before != nil {
				before(len(stages))
			}
		}
	}), in, lsa.Config{Components: 5})
	if err == nil {
		components, _ = m.SVD().Components().Data()
	}
	return components, stages, err
}

func TestAJobTakesManyPasses(t *testing.T) {
	in, jobs := onRunner(t, shardText(t, corpus(600), 300), onPrism)
	in.limits.JobPasses = defaultLimits.JobPasses
	_, stages, err := fit(t.Context(), in, nil)
	if want := (len(stages) + 11) / 12; err != nil || len(stages) < 8 || int(jobs.Load()) != want {
		t.Errorf("%d passes took %d jobs, want %d: %v", len(stages), jobs.Load(), want, err)
	}
}

func TestAStoppedFitGoesOnFromItsLastPass(t *testing.T) {
	in := shardText(t, corpus(600), 100, 300)
	want, _, err := fit(t.Context(), in, nil)
	ok(t, err)
	for _, changed := range []bool{false, true} {
		ctx, cancel := context.WithCancel(t.Context())
		_, _, err = fit(ctx, in, func(pass int) {
			if pass == 7 {
				cancel()
			}
		})
		cancel()
		testkit.Fails(t, err, context.Canceled, "go on from pass 7", in.WorkDir)
		left, wantReused := testkit.Must(filepath.Glob(in.WorkDir+"/*")), 6
		if changed {
			ok(t, os.Chtimes(beside(in, "part1.txt"), time.Time{}, time.Unix(1e9, 0)))
			wantReused = 0
		}
		got, stages, err := fit(t.Context(), in, nil)
		reused := slices.DeleteFunc(stages, func(stage string) bool { return !strings.HasSuffix(stage, "done before") })
		if err != nil || len(reused) != wantReused || !slices.Equal(got, want) {
			t.Errorf("with a shard changed %v, it reused %q and the same model is %v: %v", changed, reused, slices.Equal(got, want), err)
		}
		if changed {
			ok(t, os.RemoveAll(left[0]))
		}
	}
}

func TestLostRestartedAndIdleJobsChangeNoBit(t *testing.T) {
	plain := shardText(t, corpus(600), 100, 300)
	want, _, err := fit(t.Context(), plain, nil)
	ok(t, err)
	same := func(t *testing.T, in Shards, before func(int)) {
		if got, _, err := fit(t.Context(), in, before); err != nil || !slices.Equal(got, want) {
			t.Errorf("the model differs: %v", err)
		}
	}
	// The runner runs the first job twice at once, as if it had restarted it, or cuts it short.
	for name, first := range map[string]func(context.Context, *beam.Pipeline, chan struct{}) error{
		"lost": func(ctx context.Context, p *beam.Pipeline, third chan struct{}) error {
			go func() { _ = onPrism(ctx, 0, p) }()
			<-third
			return errors.New("a worker was lost")
		},
		"restarted": func(ctx context.Context, p *beam.Pipeline, third chan struct{}) error {
			go func() { _ = onPrism(ctx, 0, p) }()
			<-third
			return onPrism(ctx, 0, p)
		},
	} {
		t.Run(name, func(t *testing.T) {
			third := make(chan struct{})
			in, _ := onRunner(t, plain, func(ctx context.Context, job int, p *beam.Pipeline) error {
				if job == 1 {
					return first(ctx, p, third)
				}
				return onPrism(ctx, job, p)
			})
			same(t, in, func(pass int) {
				if pass == 3 {
					close(third)
				}
			})
		})
	}
	t.Run("idle", func(t *testing.T) {
		ended := make(chan struct{}, 1000)
		in, _ := onRunner(t, plain, func(ctx context.Context, job int, p *beam.Pipeline) error {
			defer func() { ended <- struct{}{} }()
			return onPrism(ctx, job, p)
		})
		in.limits.Patience = 200 * time.Millisecond
		same(t, in, func(pass int) {
			if pass == 2 {
				<-ended
			}
		})
	})
}

func TestWhatARunnerHidesIsReported(t *testing.T) {
	shards := shardFiles(t, "a.csv", "x,y\n1,2\n3,oops\n")
	terse, _ := onRunner(t, shards, func(ctx context.Context, job int, p *beam.Pipeline) error {
		_ = onPrism(ctx, job, p)
		return errors.New("job failed")
	})
	_, err := FitSVD(t.Context(), terse, tsvd.Config{})
	testkit.Fails(t, err, matrix.ErrData, "a.csv", "line 3")

	cancelled, jobs := onRunner(t, shards, func(context.Context, int, *beam.Pipeline) error { return nil })
	cancelled.WorkDir = t.TempDir()
	_, err = FitSVD(t.Context(), cancelled, tsvd.Config{})
	if testkit.Fails(t, err, errJob, "cancelled on the runner"); jobs.Load() != 1 {
		t.Errorf("a cancelled job was followed by %d more", jobs.Load()-1)
	}
}

func TestWorkersGetAbsolutePaths(t *testing.T) {
	t.Chdir(filepath.Dir(shardText(t, corpus(100), 50).Pattern))
	home, elsewhere := testkit.Must(os.Getwd()), t.TempDir()
	in, _ := onRunner(t, Shards{Pattern: "*.txt", WorkDir: "work [1]"}, func(ctx context.Context, job int, p *beam.Pipeline) error {
		defer func() { _ = os.Chdir(home) }()                         //nolint:usetesting // for the length of a job
		return errors.Join(os.Chdir(elsewhere), onPrism(ctx, job, p)) //nolint:usetesting // likewise
	})
	ok(t, Save(t.Context(), "model", testkit.Must(FitLSA(t.Context(), in, lsa.Config{Components: 2}))))
	outputs, err := Transform(t.Context(), in, "model", "vectors/*.npy")
	ok(t, err)
	if written := testkit.Must(filepath.Glob("vectors/*")); len(written) != 2 || !slices.Equal(written, outputs) {
		t.Errorf("it wrote %q and returned %q", written, outputs)
	}
}
