"""Write the files in this folder as NumPy, SciPy, pandas and scikit-learn save them.

The name up to the first hyphen tells the tests which matrix a file holds.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy import io, sparse
from sklearn.datasets import dump_svmlight_file

HERE = Path(__file__).parent
PLAIN = np.array([[1.0, 0, 3], [0, 0, 0], [0, 5, 0], [120, 0, 7]])
SYMMETRIC = np.array([[1.0, 2, 0], [2, 0, -4], [0, -4, 6]])
SKEW = np.array([[0.0, -2, 3], [2, 0, -4], [-3, 4, 0]])


def main() -> None:
    for dtype in ["<f8", ">f8", "<f4", "<f2", "i1", "u1", ">i2", "<u2", "<i4", ">u4", "<i8", "<u8"]:
        name = dtype.replace("<", "").replace(">", "big-")
        np.save(HERE / f"plain-{name}.npy", PLAIN.astype(dtype))
    np.save(HERE / "plain-fortran.npy", np.asfortranarray(PLAIN))
    np.save(HERE / "pattern-bool.npy", PLAIN != 0)
    with (HERE / "plain-version2.npy").open("wb") as file:
        np.lib.format.write_array(file, PLAIN, version=(2, 0))
    np.savez_compressed(HERE / "plain-dense.npz", PLAIN)
    for form in ["csr", "csc", "coo"]:
        x = sparse.coo_array(PLAIN).asformat(form)
        sparse.save_npz(HERE / f"plain-{form}.npz", x)
        sparse.save_npz(HERE / f"plain-{form}-stored.npz", x.astype(np.float32), compressed=False)

    for name, dense in [("plain", PLAIN), ("symmetric", SYMMETRIC), ("skew", SKEW)]:
        io.mmwrite(HERE / f"{name}-array.mtx", dense)
        io.mmwrite(HERE / f"{name}-coordinate.mtx", sparse.coo_array(dense.astype(int)))
    io.mmwrite(HERE / "pattern-coordinate.mtx", sparse.coo_array(PLAIN), field="pattern")

    classes = [1, 0, 2, 1]
    dump_svmlight_file(
        PLAIN, classes, str(HERE / "plain-zero.svm"), comment="rows", query_id=[1] * 4
    )
    dump_svmlight_file(PLAIN, classes, str(HERE / "plain-one.svm"), zero_based=False)
    np.savetxt(HERE / "plain-savetxt.txt", PLAIN, header="a b c")
    pd.DataFrame(PLAIN).to_csv(
        HERE / "plain-pandas.csv.gz", compression={"method": "gzip", "mtime": 0}
    )

    np.save(HERE / "labels-text.npy", np.array(["b", "añ", "ccc", "b"]))
    np.save(HERE / "labels-numbers.npy", np.array(classes, dtype=float))
    np.save(HERE / "refused-complex.npy", PLAIN.astype(complex))
    np.save(HERE / "refused-cube.npy", np.zeros((2, 2, 2)))
    sparse.save_npz(HERE / "refused-bsr.npz", sparse.bsr_array(PLAIN))


if __name__ == "__main__":
    main()
