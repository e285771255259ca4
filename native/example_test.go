package native_test

import (
	"fmt"

	"github.com/lowrank-go/lowrank/native"
)

func ExampleDescribe() {
	info := native.Describe()
	fmt.Println(info.Backend == "openblas" || info.Backend == "gonum")
	// Output: true
}
