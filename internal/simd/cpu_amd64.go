//go:build !noasm

package simd

import "golang.org/x/sys/cpu"

const instructionSet = "avx2"

// Accelerated reports whether the assembly runs on this CPU.
var Accelerated = cpu.X86.HasAVX2 && cpu.X86.HasFMA

// hasWide leaves out the first processors with AVX-512, which lack VNNI and slow their clocks for it.
var hasWide = Accelerated && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VNNI
