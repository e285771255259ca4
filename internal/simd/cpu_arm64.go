//go:build !noasm

package simd

const (
	instructionSet = "neon"
	hasWide        = false
)

// Accelerated reports whether the assembly runs on this CPU. Every arm64 has NEON.
const Accelerated = true
