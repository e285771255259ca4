package pairwise

// IntegerCodes lets tests choose how a search codes its directions.
var IntegerCodes = &integerCodes
