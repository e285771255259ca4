package terminal

import (
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/lowrank-go/lowrank/work"
)

// Progress shows the current stage of the work as a bar on one line. A terminal
// that cannot be written to is no reason to stop, so it drops those errors.
type Progress struct {
	w     io.Writer
	start time.Time

	mu      sync.Mutex
	stage   work.Progress
	bar     *progressbar.ProgressBar
	stopped bool
}

// NewProgress returns a display on w that stays blank for delay, so that quick
// commands do not flicker.
func NewProgress(w io.Writer, delay time.Duration) *Progress {
	return &Progress{w: w, start: time.Now().Add(delay)}
}

// Report is the callback for [work.WithProgress].
func (p *Progress) Report(now work.Progress) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopped || time.Now().Before(p.start) {
		return
	}
	if p.bar == nil || now.Stage != p.stage.Stage || now.Total != p.stage.Total || now.Done < p.stage.Done {
		p.clear()
		p.bar = p.newBar(now)
	}
	p.stage = now
	_ = p.bar.Set64(now.Done)
}

func (p *Progress) newBar(stage work.Progress) *progressbar.ProgressBar {
	options := []progressbar.Option{
		progressbar.OptionSetWriter(p.w),
		progressbar.OptionSetDescription(Clean(stage.Stage)),
		progressbar.OptionSetWidth(30),
		progressbar.OptionThrottle(100 * time.Millisecond),
		progressbar.OptionSetPredictTime(false),
		progressbar.OptionSetElapsedTime(false),
		progressbar.OptionSetSpinnerChangeInterval(0), // or a goroutine draws it after Clear
	}
	if stage.Total <= 0 {
		return progressbar.NewOptions64(-1, append(options, progressbar.OptionShowCount())...)
	}
	return progressbar.NewOptions64(stage.Total, options...)
}

// Clear wipes the bar, so that other text can follow. A nil Progress has none.
func (p *Progress) Clear() {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.clear()
	}
}

// Stop wipes the bar for good.
func (p *Progress) Stop() {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.clear()
		p.stopped = true
	}
}

func (p *Progress) clear() {
	if p.bar != nil {
		_ = p.bar.Clear()
		p.bar = nil
	}
}
