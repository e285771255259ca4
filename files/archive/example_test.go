package archive_test

import (
	"bytes"
	"context"
	"fmt"
	"log"

	"github.com/lowrank-go/lowrank/files/archive"
)

type weights []float64

func (weights) Kind() string                { return "weights" }
func (w weights) Encode(e *archive.Encoder) { archive.PutVector(e, "values", w) }

func decodeWeights(d *archive.Decoder) ([]float32, error) {
	d.Expect("weights")
	return archive.Vector[float32](d, "values", archive.Any), d.Err()
}

func Example() {
	ctx := context.Background()
	var file bytes.Buffer
	if err := archive.Write(ctx, &file, weights{0.5, 2}); err != nil {
		log.Fatal(err)
	}
	fmt.Println(archive.Read(ctx, bytes.NewReader(file.Bytes()), int64(file.Len()), decodeWeights))
	// Output: [0.5 2] <nil>
}
