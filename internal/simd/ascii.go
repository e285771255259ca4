package simd

// ScanASCII sets bit i%64 of words[i/64] where text[i] is an ASCII letter, digit
// or underscore, for the first 64·len(words) bytes. With lower it also lowers
// those letters in place. It reports whether all the bytes are ASCII.
func ScanASCII(text []byte, words []uint64, lower bool) bool {
	if h := split(len(words), 8); h > 0 {
		first := ScanASCII(text, words[:h], lower)
		return ScanASCII(text[64*h:], words[h:], lower) && first
	}
	text = text[:64*len(words)]
	var fold byte
	if lower {
		fold = 'a' - 'A'
	}
	if Accelerated {
		return scanASCIIAsm(text, words, uint32(fold)*0x01010101) == 0
	}
	return scanASCIIGo(text, words, fold)
}

// byteKinds has bit 0 set for word bytes, and the bit of case for letters.
var byteKinds = func() (kinds [256]byte) {
	for _, b := range "0123456789_" {
		kinds[b] = 1
	}
	for b := 'a'; b <= 'z'; b++ {
		kinds[b], kinds[b-'a'+'A'] = 1, 1|('a'-'A')
	}
	return kinds
}()

func scanASCIIGo(text []byte, words []uint64, fold byte) bool {
	var seen byte
	for w := range words {
		var mask uint64
		chunk := (*[64]byte)(text[64*w:])
		for i, b := range chunk {
			kind := byteKinds[b]
			seen |= b
			mask |= uint64(kind&1) << i
			chunk[i] = b | kind&fold
		}
		words[w] = mask
	}
	return seen < 0x80
}
