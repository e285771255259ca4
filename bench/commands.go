package main

import (
	"strconv"
	"strings"
)

const toNPY = " -o {scratch}/out.npy"

// These rows time a whole command beside the script that a user of scikit-learn would
// write. The command syncs its outputs to disk, and the script does not.
func init() {
	for _, c := range []struct {
		method, input, answer string
		k                     int
	}{
		{"pca", "fashion.csv", "explained_variance", 50},
		{"svd", "vectors.csv", "singular_values", 10},
		{"scale", "vectors.csv", "scale", 0},
	} {
		command := []string{c.method, "{input}", "--json", "-o", "{scratch}/out.csv"}
		if c.k > 0 {
			command = append(command, "-k", strconv.Itoa(c.k))
		}
		add(row{
			Name: "sweep/command/" + c.method, Job: "`lowrank " + c.method + "` of " + c.input + " to CSV, whole process",
			Input: c.input, K: c.k, Args: map[string]any{"method": c.method}, Command: command, Answer: c.answer,
			Peers: []peer{{Name: "pandas and scikit-learn", Func: "commands.run"}}, Tolerance: 1e-6,
		})
	}
	for _, c := range []struct {
		method, job, input, arguments, answer string
		k                                     int
	}{
		{"tfidf", "of FOLDOC to .npz", "foldoc.txt", "-o {scratch}/out.npz", "out.npz", 0},
		{"lda", "of 10,007 Fashion rows as CSV", "fashion-part.csv", "--label kind" + toNPY, "explained_variance_ratio", 0},
		{"kpca", "of 4,001 Vectors, rbf, k=5", "vectors-4k.npy", "--kernel rbf" + toNPY, "eigenvalues", 5},
		{"project", "of WordNet, Gaussian, k=128", "wordnet.npz", "--kind gaussian" + toNPY, "out.npy", 128},
		{"nmf", "of FOLDOC, k=7", "foldoc.npz", toNPY, "reconstruction_err", 7},
		{"agglomerate", "of 10,007 Fashion rows to 32", "fashion-part.npy", toNPY, "labels", 32},
		{"transform", "of 10,007 Fashion rows by PCA", "fashion-pca.lowrank", "{data}/fashion-part.npy" + toNPY, "out.npy", 0},
		{"inverse", "of their scores", "fashion-pca.lowrank", "{data}/fashion-scores.npy" + toNPY, "out.npy", 0},
		{"search", "of WordNet, one query", "wordnet-lsa.lowrank", "", "hits", 0},
		{"distances", "of 4,001 Vectors", "vectors-4k.npy", toNPY, "out.npy", 0},
		{"neighbors", "of 16,001 Vectors", "vectors-16k.npy", "-o {scratch}/indices.npy --distances {scratch}/out.npy", "out.npy", 0},
	} {
		r := row{
			Name: "sweep/command/" + c.method, Job: "`lowrank " + c.method + "` " + c.job + ", whole process", Input: c.input, K: c.k,
			Command: append([]string{c.method, "{input}", "--json"}, strings.Fields(c.arguments)...), Answer: c.answer,
			Peers: []peer{{Func: "commands." + c.method}}, Tolerance: 1e-6,
		}
		if c.k > 0 {
			r.Command = append(r.Command, "-k", strconv.Itoa(c.k))
		}
		switch c.method {
		case "search":
			r.Command = append(r.Command, "sailing ship")
		case "nmf":
			r.Error, r.Tolerance = excessError, 1e-4
		}
		add(r)
	}
}
