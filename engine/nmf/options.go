package nmf

import "github.com/lowrank-go/lowrank/internal/enum"

// Solver is the rule that improves one factor while the other is held.
type Solver int

const (
	// Auto is coordinate descent for the Frobenius loss, and otherwise Multiplicative.
	Auto Solver = iota
	// CoordinateDescent minimises over one entry at a time. It takes only the Frobenius loss.
	CoordinateDescent
	// Multiplicative is the update of Lee and Seung. A zero in a factor stays zero.
	Multiplicative
)

var solvers = enum.New[Solver]("solver", "auto", "cd", "mu")

// String returns the name on the command line.
func (s Solver) String() string { return solvers.String(s) }

// MarshalText implements encoding.TextMarshaler.
func (s Solver) MarshalText() ([]byte, error) { return solvers.Marshal(s) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Solver) UnmarshalText(text []byte) error { return solvers.Unmarshal(s, text) }

// Loss measures how far a prediction p is from a cell x.
type Loss int

const (
	// Frobenius is (x - p)²/2.
	Frobenius Loss = iota
	// KullbackLeibler is x·ln(x/p) - x + p, for counts.
	KullbackLeibler
	// ItakuraSaito is x/p - ln(x/p) - 1, for power spectra. It needs x > 0.
	ItakuraSaito
)

var losses = enum.New[Loss]("loss", "frobenius", "kullback-leibler", "itakura-saito")

// String returns the name on the command line.
func (l Loss) String() string { return losses.String(l) }

// MarshalText implements encoding.TextMarshaler.
func (l Loss) MarshalText() ([]byte, error) { return losses.Marshal(l) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Loss) UnmarshalText(text []byte) error { return losses.Unmarshal(l, text) }

// Init is the way to make the first factors.
type Init int

const (
	// AutoInit is NNDSVDA, or Random if there are more components than rows or columns.
	// Unless Config.Iterations is set, it takes the largest value as the data's unit.
	AutoInit Init = iota
	// NNDSVD takes the larger of the positive and negative parts of each singular pair.
	NNDSVD
	// NNDSVDA is NNDSVD with the mean of the data in place of zeros.
	NNDSVDA
	// NNDSVDAR is NNDSVD with small random numbers in place of zeros.
	NNDSVDAR
	// Random draws the magnitudes of normal numbers.
	Random
)

var inits = enum.New[Init]("start", "auto", "nndsvd", "nndsvda", "nndsvdar", "random")

// String returns the name on the command line.
func (i Init) String() string { return inits.String(i) }

// MarshalText implements encoding.TextMarshaler.
func (i Init) MarshalText() ([]byte, error) { return inits.Marshal(i) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (i *Init) UnmarshalText(text []byte) error { return inits.Unmarshal(i, text) }

// Missing tells which cells are unobserved, and so left out of the loss.
type Missing int

const (
	// NoneMissing counts every cell, zeros too, and refuses NaN.
	NoneMissing Missing = iota
	// ZeroMissing leaves out zeros and NaN.
	ZeroMissing
	// EmptyMissing leaves out NaN and the cells that a sparse matrix does not store.
	EmptyMissing
)

var missings = enum.New[Missing]("kind of missing cell", "none", "zero", "empty")

// String returns the name on the command line.
func (m Missing) String() string { return missings.String(m) }

// MarshalText implements encoding.TextMarshaler.
func (m Missing) MarshalText() ([]byte, error) { return missings.Marshal(m) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (m *Missing) UnmarshalText(text []byte) error { return missings.Unmarshal(m, text) }
