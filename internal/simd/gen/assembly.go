package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// What is being written.
var (
	target  machine
	file    *assemblyFile
	current *function

	vectorBytes int // the target's
)

type assemblyFile struct {
	functions []*function
	constants []uint64
}

func (f *assemblyFile) String() string {
	var text strings.Builder
	for _, fn := range f.functions {
		fn.allocate()
		fmt.Fprintf(&text, "\n// func %s%s\nTEXT ·%[1]s(SB), NOSPLIT, $0-%[3]d\n", fn.name, fn.signature, fn.frame)
		for _, line := range fn.code {
			if !strings.HasSuffix(line.format, ":") {
				text.WriteByte('\t')
			}
			fmt.Fprintln(&text, line)
		}
	}
	text.WriteByte('\n')
	for i, word := range f.constants {
		fmt.Fprintf(&text, "DATA constants<>+%d(SB)/8, $0x%016x\n", 8*i, word)
	}
	fmt.Fprintf(&text, "GLOBL constants<>(SB), RODATA|NOPTR, $%d\n", 8*len(f.constants))
	return text.String()
}

// table returns the address of read-only words, which are whole vectors.
func table(words ...uint64) address {
	at := 0
	for ; at < len(file.constants); at += vectorBytes / 8 {
		if slices.Equal(file.constants[at:min(len(file.constants), at+len(words))], words) {
			return address{constant: true, offset: 8 * at}
		}
	}
	file.constants = append(file.constants, words...)
	return address{constant: true, offset: 8 * at}
}

// register is an integer or vector register that gets its name once the function is complete.
type register struct {
	vector      bool
	first, last int       // the lines that mention it, from 1
	same        *register // set if it has been merged into another
	number      int
}

func (r *register) resolved() *register {
	for r.same != nil {
		r = r.same
	}
	return r
}

// String returns the name of an integer register, or the number of a vector register.
func (r *register) String() string {
	if r = r.resolved(); r.vector {
		return fmt.Sprint(r.number)
	}
	return target.integerRegisters()[r.number]
}

// fragment is text that waits for its registers' names. Its arguments may be fragments too.
type fragment struct {
	format    string
	arguments []any
}

func text(format string, arguments ...any) fragment { return fragment{format, arguments} }

func (f fragment) String() string { return fmt.Sprintf(f.format, f.arguments...) }

func (f fragment) eachRegister(visit func(*register)) {
	for _, argument := range f.arguments {
		switch a := argument.(type) {
		case *register:
			visit(a.resolved())
		case fragment:
			a.eachRegister(visit)
		}
	}
}

// emit adds a line to the current function.
func emit(format string, arguments ...any) {
	line := text(format, arguments...)
	current.code = append(current.code, line)
	line.eachRegister(func(r *register) {
		if r.first == 0 {
			r.first, current.registers = len(current.code), append(current.registers, r)
		}
		r.last = len(current.code)
	})
}

// merge makes the line that produced value write to dst instead, if that is safe.
func merge(dst, value *register) bool {
	if dst, value = dst.resolved(), value.resolved(); dst == value {
		return true
	}
	if value.first < dst.last || value.first <= current.lastLabel {
		return false
	}
	value.same, dst.last = dst, value.last
	return true
}

type label struct {
	name string
	line int
}

func newLabel(purpose string) *label {
	current.labels++
	return &label{name: fmt.Sprint(purpose, current.labels)}
}

// place puts the label before the next line.
func (l *label) place() *label {
	emit("%s:", l.name)
	l.line, current.lastLabel = len(current.code), len(current.code)
	target.forget()
	return l
}

// jumped follows a jump to l. If that closes a loop, the registers that the loop
// takes from outside stay in use to its end.
func (l *label) jumped() {
	for _, r := range current.registers {
		if r.first < l.line && r.last > l.line {
			r.last = len(current.code)
		}
	}
}

// allocate numbers the registers by linear scan. Nothing is spilled: a kernel has to fit.
func (f *function) allocate() {
	holders := map[bool][]*register{
		false: make([]*register, len(target.integerRegisters())),
		true:  make([]*register, target.traits().vectorRegisters),
	}
	slices.SortStableFunc(f.registers, func(a, b *register) int { return cmp.Compare(a.first, b.first) })
	for _, r := range f.registers {
		if r.same != nil {
			continue
		}
		r.number = slices.IndexFunc(holders[r.vector], func(h *register) bool { return h == nil || h.last <= r.first && h.first < r.first })
		if r.number < 0 {
			panic(fmt.Sprintf("%s runs out of registers at line %d, %q", f.name, r.first, f.code[r.first-1].format))
		}
		holders[r.vector][r.number] = r
	}
}
