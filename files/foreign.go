package files

import (
	"bytes"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// foreign is a well-known format that lowrank does not read.
type foreign struct {
	name   string
	remedy string // a command line, in which FILE stands for the input
}

// throughPandas returns the line that saves a data frame as Parquet.
func throughPandas(frame string) string {
	return `python -c "import pandas as pd; ` + frame + `.to_parquet('out.parquet')"`
}

var (
	hdf5         = foreign{"an HDF5 file", `python -c "import h5py, numpy; numpy.save('out.npy', h5py.File('FILE')['DATASET'][:])"`}
	pickle       = foreign{"a Python pickle", throughPandas("pd.DataFrame(pd.read_pickle('FILE'))")}
	rData        = foreign{"an R workspace", `Rscript -e "write.csv(get(load('FILE')[1]), 'out.csv')"`}
	rObject      = foreign{"an R data file", `Rscript -e "write.csv(readRDS('FILE'), 'out.csv')"`}
	stata        = foreign{"a Stata file", throughPandas("pd.read_stata('FILE')")}
	sas          = foreign{"a SAS file", throughPandas("pd.read_sas('FILE')")}
	spss         = foreign{"an SPSS file", throughPandas("pd.read_spss('FILE')")}
	feather      = foreign{"an Arrow (Feather) file", throughPandas("pd.read_feather('FILE')")}
	netCDF       = foreign{"a NetCDF file", `python -c "import xarray; xarray.open_dataset('FILE').to_dataframe().to_parquet('out.parquet')"`}
	pyTorch      = foreign{"a PyTorch file", `python -c "import numpy, torch; numpy.save('out.npy', torch.load('FILE').numpy())"`}
	toXLSX       = "soffice --convert-to xlsx 'FILE'"
	openDocument = foreign{"an OpenDocument file", toXLSX}
	xlsb         = foreign{"a binary Excel workbook (.xlsb)", toXLSX}
	wordDocument = foreign{"a Word document", "pandoc 'FILE' -o out.txt"}
)

// signatures tell a foreign format by the bytes at an offset.
var signatures = []struct {
	offset int
	magic  string
	foreign
}{
	{0, "\x89HDF\r\n\x1a\n", hdf5},
	{512, "\x89HDF\r\n\x1a\n", hdf5}, // MATLAB 7.3
	{0, "MATLAB 5.0 MAT-file", foreign{"a MATLAB file", `python -c "import scipy.io as io; io.mmwrite('out.mtx', io.loadmat('FILE')['VARIABLE'])"`}},
	{0, "ARROW1\x00", feather},
	{0, "FEA1\x00", feather},
	{0, "\xff\xff\xff\xff", foreign{"an Arrow stream", `python -c "import pyarrow as pa; pa.ipc.open_stream('FILE').read_pandas().to_parquet('out.parquet')"`}},
	{0, "Obj\x01", foreign{"an Avro file", `python -c "import polars; polars.read_avro('FILE').write_parquet('out.parquet')"`}},
	{0, "SQLite format 3\x00", foreign{"an SQLite database", `sqlite3 -csv -header 'FILE' 'select * from TABLE' > out.csv`}},
	{8, "DUCK\x40\x00", foreign{"a DuckDB database", `duckdb 'FILE' "copy TABLE to 'out.parquet'"`}},
	{0, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", foreign{"an old Excel workbook (.xls), or one with a password", toXLSX}},
	{0, "\x80\x02", pickle},
	{0, "\x80\x03", pickle},
	{0, "\x80\x04\x95", pickle},
	{0, "\x80\x05\x95", pickle},
	{0, "RDX2\nX\n", rData},
	{0, "RDX3\nX\n", rData},
	{0, "X\n\x00\x00\x00", rObject},
	{0, "<stata_dta>", stata},
	{12, "\xc2\xea\x81\x60\xb3\x14\x11\xcf", sas},
	{0, "HEADER RECORD*******LIB", sas},
	{0, "$FL2@(#)", spss},
	{0, "$FL3@(#)", spss},
	{0, "CDF\x01", netCDF},
	{0, "CDF\x02", netCDF},
	{0, "%PDF-", foreign{"a PDF file", "pdftotext 'FILE' out.txt"}},
	{0, "\xfd7zXZ\x00", foreign{"compressed with xz", "xz -dk 'FILE'"}},
	{0, "\x04\x22\x4d\x18", foreign{"compressed with LZ4", "lz4 -d 'FILE'"}},
	{0, "7z\xbc\xaf\x27\x1c", foreign{"a 7-Zip archive", "7z x 'FILE'"}},
	{0, "Rar!\x1a\x07", foreign{"a RAR archive", "unrar x 'FILE'"}},
	{257, "ustar\x00", foreign{"a tar archive", "tar xf 'FILE'"}},
	{257, "ustar  \x00", foreign{"a tar archive", "tar xf 'FILE'"}},
}

// foreignExtensions tell the formats whose first bytes could begin a text, or vary.
var foreignExtensions = map[string]foreign{
	".orc":         {"an ORC file", throughPandas("pd.read_orc('FILE')")},
	".safetensors": {"a safetensors file", `python -c "import numpy, safetensors.numpy as s; numpy.save('out.npy', s.load_file('FILE')['TENSOR'])"`},
	".arff":        {"a Weka ARFF file", `python -c "import pandas as pd, scipy.io.arff as a; pd.DataFrame(a.loadarff('FILE')[0]).to_parquet('out.parquet')"`},
	".dta":         stata,
}

// recognise returns the foreign format that an input's first bytes or name show.
func recognise(start []byte, name string) (foreign, bool) {
	for _, s := range signatures {
		if len(start) > s.offset && bytes.HasPrefix(start[s.offset:], []byte(s.magic)) {
			return s.foreign, true
		}
	}
	found, ok := foreignExtensions[strings.ToLower(filepath.Ext(name))]
	return found, ok && (isBinary(start) || bytes.Contains(bytes.ToLower(start), []byte("@attribute")) || !utf8.Valid(start[:min(len(start), 64)]))
}

// refusal returns the error for a file in the format. The file's name goes into the
// command only if neither a shell nor Python could take any of it for code.
func (f foreign) refusal(path string) error {
	plain := func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(" ./_-", r)
	}
	if strings.HasPrefix(path, "-") || strings.TrimFunc(path, plain) != "" {
		path = "FILE"
	}
	return badData("it is %s, which lowrank does not read; convert it with: %s", f.name, strings.ReplaceAll(f.remedy, "FILE", path))
}
