package main

// scanASCII returns nonzero if a byte is not ASCII. Each byte of fold is what to OR into a letter.
func scanASCII() {
	begin("scanASCIIAsm", "(text []byte, words []uint64, fold uint32) int")
	p, text, words, fold, seen, i := int8s, base("text"), base("words"), single.splat("fold"), zero(), copyOf(0)
	every := func(b byte) vector { return p.pattern(uint64(b)).loaded() }
	caseBit, underscore := every(0x20), every('_')
	// Comparisons are signed, so a byte outside ASCII is below every range.
	between := func(low, high byte) func(x vector) vector {
		below, above := every(low-1), every(high+1)
		return func(x vector) vector { return p.and(p.greater(x, below), p.greater(above, x)) }
	}
	isLetter, isDigit := between('a', 'z'), between('0', '9')
	loop(i, length("text"), vectorBytes, func() {
		x := load(p.at(text, i))
		seen.set(p.or(seen, x))
		letter := isLetter(p.or(x, caseBit))
		target.storeInteger(target.laneBits(p, p.or(letter, p.or(isDigit(x), p.equal(x, underscore)))), at(words), 4)
		words.advance(4)
		store(p.or(x, p.and(letter, fold)), p.at(text, i))
	})
	integerResult(target.laneBits(p, p.greater(zero(), seen)))
}
