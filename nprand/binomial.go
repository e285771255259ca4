package nprand

import "math"

// Binomial returns the number of successes in n trials of probability p, as
// binomial does. A p outside [0, 1] counts as the nearer end, and NaN as 0.
func (r *Rand) Binomial(n int, p float64) int {
	switch {
	case n <= 0 || !(p > 0):
		return 0
	case p > 0.5:
		return n - r.binomial(float64(n), max(1-p, 0))
	default:
		return r.binomial(float64(n), p)
	}
}

func (r *Rand) binomial(n, p float64) int {
	if n*p <= 30 {
		return int(r.invertBinomial(n, p))
	}
	return int(r.rejectBinomial(n, p))
}

// invertBinomial walks up the distribution function to one uniform number.
func (r *Rand) invertBinomial(n, p float64) float64 {
	q := 1 - p
	none := math.Exp(n * math.Log(q))
	bound := min(n, n*p+10*math.Sqrt(n*p*q+1))
	for {
		u, mass := r.Float64(), none
		for x := 0.0; x <= bound; x++ {
			if u <= mass {
				return x
			}
			u -= mass
			mass = (n - x) * p * mass / ((x + 1) * q)
		}
	}
}

// rejectBinomial is algorithm BTPE of Kachitvichyanukul and Schmeiser,
// Communications of the ACM 31(2), 1988. It samples under a hat made of a
// triangle, two parallelograms and two exponential tails.
func (r *Rand) rejectBinomial(n, p float64) float64 {
	q := 1 - p
	peak := n*p + p
	mode := math.Floor(peak)
	triangle := math.Floor(2.195*math.Sqrt(n*p*q)-4.6*q) + 0.5
	left, right := mode+0.5-triangle, mode+0.5+triangle
	height := 0.134 + 20.5/(15.3+mode)
	rate := func(a float64) float64 { return a * (1 + a/2) }
	leftRate, rightRate := rate((peak-left)/(peak-left*p)), rate((right-peak)/(right*q))
	body := triangle * (1 + 2*height)
	leftTail := body + height/leftRate
	area := leftTail + height/rightRate
	for {
		u, v := r.Float64()*area, r.Float64()
		var y float64
		switch {
		case u <= triangle:
			return math.Floor(mode + 0.5 - triangle*v + u)
		case u <= body:
			x := left + (u-triangle)/height
			y, v = math.Floor(x), v*height+1-math.Abs(mode-x+0.5)/triangle
		case u <= leftTail:
			y, v = math.Floor(left+math.Log(v)/leftRate), v*(u-body)*leftRate
		default:
			y, v = math.Floor(right-math.Log(v)/rightRate), v*(u-leftTail)*rightRate
		}
		if 0 <= y && y <= n && v <= 1 && underBinomial(n, p, mode, y, v) {
			return y
		}
	}
}

// underBinomial reports whether v is at most P(y)/P(mode).
func underBinomial(n, p, mode, y, v float64) bool {
	q := 1 - p
	variance, gap := n*p*q, math.Abs(y-mode)
	if gap <= 20 || gap >= variance/2-1 {
		odds, ratio := p/q, 1.0
		for i := mode + 1; i <= y; i++ {
			ratio *= odds*(n+1)/i - odds
		}
		for i := y + 1; i <= mode; i++ {
			ratio /= odds*(n+1)/i - odds
		}
		return v <= ratio
	}
	logV, normal := math.Log(v), -gap*gap/(2*variance)
	slack := gap / variance * ((gap*(gap/3+0.625)+1.0/6)/variance + 0.5)
	if math.Abs(logV-normal) > slack {
		return logV < normal
	}
	// Two of the Stirling terms should be subtracted. The paper and numpy add
	// all four, and the exact test would leave their stream.
	x, f, z, w := y+1, mode+1, n+1-mode, n-y+1
	return logV <= (mode+0.5)*math.Log(f/x)+(n-mode+0.5)*math.Log(z/w)+(y-mode)*math.Log(w*p/(x*q))+
		stirling(f)+stirling(z)+stirling(x)+stirling(w)
}

func stirling(x float64) float64 {
	s := x * x
	return (13680 - (462-(132-(99-140/s)/s)/s)/s) / x / 166320
}
