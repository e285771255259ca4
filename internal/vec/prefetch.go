package vec

import "github.com/lowrank-go/lowrank/internal/simd"

// Prefetch starts to bring a row into the cache that is read soon, and out of order.
func Prefetch[T Float](row []T) { simd.Prefetch(row) }
