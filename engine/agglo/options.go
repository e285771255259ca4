package agglo

import "github.com/lowrank-go/lowrank/internal/enum"

// Linkage is the distance between two clusters of columns.
type Linkage int

const (
	// Ward is √(2ab/(a+b)) times the distance between the means of a and b columns.
	// It merges what adds least to the variance, and takes only the Euclidean metric.
	Ward Linkage = iota
	// Complete is the largest distance from a column of one to a column of the other.
	Complete
	// Average is the mean of those distances.
	Average
	// Single is the least of them or, with connectivity, of those along its edges.
	Single
)

var linkages = enum.New[Linkage]("linkage", "ward", "complete", "average", "single")

// String returns the name on the command line.
func (l Linkage) String() string { return linkages.String(l) }

// MarshalText implements encoding.TextMarshaler.
func (l Linkage) MarshalText() ([]byte, error) { return linkages.Marshal(l) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (l *Linkage) UnmarshalText(text []byte) error { return linkages.Unmarshal(l, text) }

// Pooling is the way to make one value of a cluster's values in a row.
type Pooling int

const (
	// Mean is their mean.
	Mean Pooling = iota
	// Median is the middle one, or the mean of the middle two.
	Median
	// Max is the largest.
	Max
)

var poolings = enum.New[Pooling]("pooling", "mean", "median", "max")

// String returns the name on the command line.
func (p Pooling) String() string { return poolings.String(p) }

// MarshalText implements encoding.TextMarshaler.
func (p Pooling) MarshalText() ([]byte, error) { return poolings.Marshal(p) }

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Pooling) UnmarshalText(text []byte) error { return poolings.Unmarshal(p, text) }
