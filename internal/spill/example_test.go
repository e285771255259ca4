package spill_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/lowrank-go/lowrank/internal/spill"
)

func ExampleRecords() {
	records, err := spill.NewRecords("")
	if err != nil {
		log.Fatal(err)
	}
	err = errors.Join(records.Append([]byte("first")), records.Append([]byte("second")))
	if err == nil {
		err = records.Each(context.Background(), func(i int, record []byte) error {
			fmt.Println(i, string(record))
			return nil
		})
	}
	if err := errors.Join(err, records.Close()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// 0 first
	// 1 second
}
