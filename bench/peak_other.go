//go:build !linux

package main

import "os"

// peakMemory is measured on Linux only.
func peakMemory(*os.ProcessState) float64 { return 0 }

func forgetPeak() {}
