//go:build !amd64 || noasm

package simd

const hasAVX2 = false

const noAssembly = "simd: this build has no assembly"
