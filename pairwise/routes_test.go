package pairwise_test

import (
	"testing"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/screen"
)

// TestRoutesOfOtherCPUs repeats some tests with the tiles and codes that this CPU would not choose.
func TestRoutesOfOtherCPUs(t *testing.T) {
	defer backend.Force(backend.Force(backend.KernelsOnly))
	defer func(usual bool) { screen.Integers = usual }(screen.Integers)
	for name, c := range map[string]struct {
		cpu      backend.CPU
		integers bool
	}{"integer codes": {backend.KernelsOnly, true}, "float codes": {backend.KernelsOnly, false}, "library": {backend.LibraryOnly, false}} {
		backend.Force(c.cpu)
		screen.Integers = c.integers
		t.Run(name, func(t *testing.T) {
			t.Run("nearest", TestNearestIsExact)
			t.Run("ties", TestTiesGoByIndex)
			t.Run("copies", TestManyCopiesGoByIndex)
			t.Run("rotated", TestRotatedSearchIsExact)
			t.Run("batch", TestLongBatchIsExact)
			t.Run("pairs", TestRotatedPairsAreExact)
			if c.cpu == backend.LibraryOnly {
				t.Run("definition", TestMatchesTheDefinition)
				t.Run("near pairs", TestNearPairsKeepTheirDigits)
				t.Run("same bits", TestConsumersAgreeBitForBit)
				t.Run("symmetric", TestCopyIsAtZeroAndSymmetric)
				t.Run("sparse", TestSparseColumnsOfEveryFrequency)
			}
		})
	}
}
