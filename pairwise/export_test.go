package pairwise

// HeldPairs lets tests make a join run out of room.
var HeldPairs = &heldPairs
