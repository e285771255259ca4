// Package conformance has only tests. They compare this module's results with
// those of scikit-learn 1.9.1, which are stored in testdata, and need no Python.
package conformance
