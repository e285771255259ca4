package logistic

import (
	"math"

	"github.com/lowrank-go/lowrank/internal/backend"
	"github.com/lowrank-go/lowrank/internal/vec"
)

// lossRows is the most rows whose loss is taken at once.
const lossRows = 512

// logSum is a sum of logarithms, kept as a product so that few are taken.
type logSum struct{ logs, excess float64 }

// add adds log(1 + v), for a v from 0 to the number of classes.
func (s *logSum) add(v float64) {
	if s.excess = s.excess*(1+v) + v; s.excess > 0x1p900 {
		*s = logSum{logs: s.total()}
	}
}

func (s *logSum) total() float64 { return s.logs + math.Log1p(s.excess) }

// residuals returns the summed log loss of scores + intercept. It replaces each
// score with the loss's derivative in it, and adds their column sums to total.
// The rows of scores are contiguous, and may be padded beyond the classes.
func residuals(scores backend.Mat[float64], intercept []float64, codes []int, total []float64) (loss float64) {
	for lo := 0; lo < scores.Rows; lo += lossRows {
		hi := min(scores.Rows, lo+lossRows)
		if values := scores.Data[lo*scores.Cols : hi*scores.Cols]; len(intercept) == 1 {
			loss += binaryLoss(values, intercept[0], codes[lo:hi], total)
		} else {
			loss += softmaxLoss(values, intercept, codes[lo:hi], total)
		}
	}
	return loss
}

func binaryLoss(scores []float64, intercept float64, codes []int, total []float64) (loss float64) {
	var buffer [lossRows]float64
	odds := buffer[:len(scores)]
	for i, score := range scores {
		odds[i] = math.Abs(score + intercept)
	}
	vec.ExpNegative(odds)
	var logs logSum
	var sum float64
	for i, score := range scores {
		sign := float64(1 - 2*codes[i])
		wrong := sign * (score + intercept)
		loss += (wrong + math.Abs(wrong)) / 2
		logs.add(odds[i])
		scores[i] = sign * [2]float64{1, odds[i]}[math.Float64bits(wrong)>>63] / (1 + odds[i])
		sum += scores[i]
	}
	total[0] += sum
	return loss + logs.total()
}

func softmaxLoss(scores, intercept []float64, codes []int, total []float64) (loss float64) {
	width, stride := len(intercept), len(scores)/len(codes)
	for i, code := range codes {
		row := scores[i*stride:][:width]
		largest := row[code] + intercept[code]
		for c, b := range intercept {
			if row[c] += b; row[c] > largest {
				largest = row[c]
			}
		}
		for c, v := range row {
			row[c] = largest - v
		}
		loss += row[code]
	}
	vec.ExpNegative(scores)
	var logs logSum
	for i, code := range codes {
		row, sum := scores[i*stride:][:width], 0.0
		for _, v := range row {
			sum += v
		}
		logs.add(sum - 1)
		row[code] -= sum
		share, total := 1/sum, total[:len(row)]
		for c, v := range row {
			row[c], total[c] = v*share, total[c]+v*share
		}
	}
	return loss + logs.total()
}
