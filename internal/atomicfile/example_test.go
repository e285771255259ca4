package atomicfile_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/lowrank-go/lowrank/internal/atomicfile"
)

func ExampleWrite() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	err = atomicfile.Write(filepath.Join(dir, "scores.csv"), func(w io.Writer) error {
		fmt.Fprintln(w, "half of the rows")
		return errors.New("interrupted")
	})
	left, _ := os.ReadDir(dir)
	fmt.Println(err, left)
	// Output: interrupted []
}
