//go:build !(amd64 || arm64) || noasm

package simd

const (
	instructionSet = ""
	noAssembly     = "simd: this build has no assembly"
)

// Accelerated reports whether the assembly runs on this CPU.
const Accelerated = false
