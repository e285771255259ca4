//go:build !(amd64 || arm64) || noasm

package simd

const (
	instructionSet = ""
	hasWide        = false
)

// Accelerated reports whether the assembly runs on this CPU.
const Accelerated = false
