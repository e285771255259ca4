//go:build !noasm

package simd

import "golang.org/x/sys/cpu"

const instructionSet = "avx2"

// Accelerated reports whether the assembly runs on this CPU.
var Accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA
