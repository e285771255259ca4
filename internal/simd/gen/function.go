package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/types"
	"strings"
)

// function is one kernel for one machine.
type function struct {
	name, signature string
	generic         string         // Go source that calls it or its twin of the other precision
	offsets         map[string]int // of the parameters in the frame
	frame           int

	code              []fragment
	registers         []*register
	labels, lastLabel int
}

type parameter struct{ name, kind string }

// parse returns the parameters of a signature such as "(x, y []T) T", and the result as "ret".
func parse(signature string) (all []parameter) {
	expression, err := parser.ParseExpr("func" + signature)
	if err != nil {
		panic(err)
	}
	kind := expression.(*ast.FuncType)
	for _, field := range kind.Params.List {
		for _, name := range field.Names {
			all = append(all, parameter{name.Name, types.ExprString(field.Type)})
		}
	}
	if kind.Results != nil {
		all = append(all, parameter{"ret", types.ExprString(kind.Results.List[0].Type)})
	}
	return all
}

// begin starts a kernel.
func begin(name, signature string) {
	current = &function{name: name, signature: signature, offsets: map[string]int{}}
	file.functions = append(file.functions, current)
	for _, p := range parse(signature) {
		size := cmp.Or(map[string]int{"float32": 4, "uint32": 4}[p.kind], 8)
		if size == 8 || p.name == "ret" {
			current.frame = (current.frame + 7) &^ 7
		}
		current.offsets[p.name] = current.frame
		if current.frame += size; strings.HasPrefix(p.kind, "[]") {
			current.offsets[p.name+"_base"], current.offsets[p.name+"_len"] = current.offsets[p.name], current.frame
			current.frame += 16
		}
	}
	target.forget()
}

// begin starts the kernel name+"F32" or name+"F64", in whose signature T is the
// element type. The generic function name+"Asm" calls whichever suits.
func (p element) begin(name, signature string) {
	begin(name+p.suffix(), strings.ReplaceAll(signature, "T", p.goType()))
	if p == double {
		current.generic = fmt.Sprintf("func %sAsm[T Float]%s {\nif Single[T]() {\n%s\n}\n%s\n}\n\n",
			name, signature, single.call(name, signature), strings.TrimSuffix(double.call(name, signature), "\nreturn"))
	}
}

// call returns the statements that pass generic parameters on to the kernel of p's precision.
func (p element) call(name, signature string) string {
	layout := "%s\nreturn"
	var arguments []string
	for _, a := range parse(signature) {
		switch {
		case a.name == "ret" && a.kind == "T":
			layout = "return T(%s)"
		case a.name == "ret":
			layout = "return %s"
		case a.kind == "[]T":
			arguments = append(arguments, fmt.Sprintf("As[%s](%s)", p.goType(), a.name))
		case a.kind == "T":
			arguments = append(arguments, fmt.Sprintf("%s(%s)", p.goType(), a.name))
		default:
			arguments = append(arguments, a.name)
		}
	}
	return fmt.Sprintf(layout, name+p.suffix()+"("+strings.Join(arguments, ", ")+")")
}

// param returns the address of a parameter, or with "ret" of the result.
func param(name string) address {
	offset, ok := current.offsets[name]
	if !ok {
		panic(current.name + " has no parameter " + name)
	}
	return address{param: fmt.Sprintf("%s+%d(FP)", name, offset)}
}

func integer(name string) *register { return loadInteger(param(name), 8) }
func base(name string) *register    { return integer(name + "_base") }
func length(name string) *register  { return integer(name + "_len") }

// splat loads a parameter into every lane.
func (p element) splat(name string) vector { return p.broadcast(param(name)) }

// byteStride loads a parameter that counts elements, and turns it into bytes.
func (p element) byteStride(name string) *register { return integer(name).apply(shiftLeft, p.log()) }

func finish() { target.finish() }

// result returns the first lane of v.
func (p element) result(v vector) {
	p.storeFirst(v, param("ret"))
	finish()
}

func integerResult(r *register) {
	target.storeInteger(r, param("ret"), 8)
	finish()
}
