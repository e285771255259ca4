package main

import (
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/arch/arm64/arm64asm"
)

func TestEncodedInstructionsAreTheirComments(t *testing.T) {
	assembly := assemble(&neon{}, kernels)
	words := regexp.MustCompile(`WORD \$0x([0-9a-f]{8}) // (.*)`).FindAllStringSubmatch(assembly, -1)
	if len(words) == 0 || len(words) != strings.Count(assembly, "WORD") {
		t.Fatalf("%d of %d encoded instructions have a comment", len(words), strings.Count(assembly, "WORD"))
	}
	for _, word := range words {
		code, _ := strconv.ParseUint(word[1], 16, 32)
		instruction, err := arm64asm.Decode(binary.LittleEndian.AppendUint32(nil, uint32(code)))
		if got := arm64asm.GNUSyntax(instruction); err != nil || got != word[2] {
			t.Errorf("%s decodes to %q (%v), want %q", word[1], got, err, word[2])
		}
	}
}
