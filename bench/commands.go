package main

import "strconv"

// These rows time a whole command, from a CSV file to a CSV file, beside a script
// on pandas and scikit-learn.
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
}
