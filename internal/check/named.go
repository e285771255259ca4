package check

// Named puts a package's name before err, unless err is nil or has just got it.
func Named(name string, err error) error {
	if err == nil {
		return nil
	}
	if inner, ok := err.(*namedError); ok && inner.name == name { //nolint:errorlint // only the outermost name counts
		return err
	}
	return &namedError{name, err}
}

type namedError struct {
	name string
	err  error
}

func (e *namedError) Error() string { return e.name + ": " + e.err.Error() }
func (e *namedError) Unwrap() error { return e.err }
