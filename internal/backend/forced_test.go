package backend_test

import (
	"fmt"
	"testing"

	"github.com/lowrank-go/lowrank/internal/backend"
)

func TestProductsOnEveryKindOfCPU(t *testing.T) {
	usual := backend.Force(backend.KernelsOnly)
	defer backend.Force(usual)
	for kind := range backend.LibraryOnly + 1 {
		if backend.Force(kind); kind != usual {
			t.Run(fmt.Sprint("products ", kind), testProducts[float32])
			t.Run(fmt.Sprint("maps ", kind), testAffine[float64])
		}
	}
}
