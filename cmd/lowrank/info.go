package main

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/lowrank-go/lowrank/cmd/lowrank/internal/report"
	"github.com/lowrank-go/lowrank/internal/memory"
	"github.com/lowrank-go/lowrank/native"
	"github.com/lowrank-go/lowrank/work"
)

// release is set by the linker for an archive, whose name has the same version.
var release string

// version is the release, or else the module's version as the Go toolchain stamped it.
func version() string {
	if release != "" {
		return release
	}
	if build, ok := debug.ReadBuildInfo(); ok && build.Main.Version != "" {
		return build.Main.Version
	}
	return "(devel)"
}

func (s *session) info() *cobra.Command {
	cmd := &cobra.Command{Use: "info", Short: "Show the version and what this build computes with"}
	return s.command(cmd, func(ctx context.Context, _ []string) error {
		build := native.Describe()
		r := report.Report{Headline: "lowrank " + version()}
		r.Set("version", version())
		show := func(key string, value any, forPeople string) {
			r.Set(key, value)
			if text := cmp.Or(forPeople, fmt.Sprint(value)); text != "" {
				r.Fact(key, "%s", text)
			}
		}
		show("backend", build.Backend, "")
		show("core", build.Core, "")
		show("kernels", build.Kernels, "")
		show("threads", work.Threads(ctx), "")
		show("memory", memory.Limit(), memory.Format(float64(memory.Limit())))
		show("go", runtime.Version()+" "+runtime.GOOS+"/"+runtime.GOARCH, "")
		if build.Core == "Prescott" && build.Kernels == "avx2" {
			s.notice("OpenBLAS does not know this CPU and runs its slowest code; set OPENBLAS_CORETYPE=Haswell")
		}
		if s.json {
			return report.WriteJSON(s.stdout, r.Object)
		}
		return s.print(&r, 0)
	})
}
